"""What an adapter for an agent client provides, and the client-neutral values that it deals in."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

from taskflow.clients.launch import Launch
from taskflow.store.workspace import Workspace

if TYPE_CHECKING:
    from taskflow.clients.changes import Change
    from taskflow.clients.findings import Finding

Payload = Mapping[str, Any]
"""JSON in a client's own format."""


class Plan(NamedTuple):
    """What `init` would do to the project's files, and what it leaves to the person."""

    changes: "list[Change]"
    instructions: str = ""
    needs_store: bool = False
    """Write the config even if there are no other changes."""


class SessionStarted(NamedTuple):
    conversation_id: str
    is_fork: bool = False
    is_cleared: bool = False


class ToolRequested(NamedTuple):
    """One of our tools is about to run, for an agent that works in `folder`."""

    conversation_id: str
    arguments: Payload
    folder: Path
    agent: str
    call_id: str
    """The client also sends this to the server, with the call."""
    needs_permission: bool = False
    """No setting lets it run without a prompt, so the hook should."""


class ToolCalled(NamedTuple):
    """One of our tools has run. `tool` is its name without the client's prefix."""

    conversation_id: str
    tool: str
    arguments: Payload
    reply: str
    agent_id: str = ""
    """Tells a conversation's sub-agents apart. Empty for the conversation itself."""


class EditRequested(NamedTuple):
    """`work_tree` is the top of the checkout that the agent is in, and `agent` the sub-agent's name, if any."""

    conversation_id: str
    paths: Sequence[Path]
    """Empty if the event doesn't say."""
    work_tree: Path
    agent: str
    shows_tool_calls: bool = True
    """False for a client that may not tell us of tool calls, so that we can't know whether it has taken a task."""


class CommandRequested(NamedTuple):
    """The agent is about to run one of the person's own commands, where no rule of the client forbids that."""

    conversation_id: str


class PlanningToolRequested(NamedTuple):
    """Plan mode is about to ask the person whether one of our tools may write."""

    conversation_id: str
    tool: str


class PlanOffered(NamedTuple):
    """The agent wants to leave plan mode. Another hook may allow that before the plan is shown to the person."""

    conversation_id: str
    is_shown: bool


class PlanAccepted(NamedTuple):
    conversation_id: str
    text: str


class TurnStarted(NamedTuple):
    """The person has sent a message."""

    conversation_id: str


class Stopping(NamedTuple):
    """The conversation is about to end its turn, or the sub-agent with `agent_id` its work."""

    conversation_id: str
    was_sent_back: bool
    agent: str = ""
    agent_id: str = ""


class AddContext(NamedTuple):
    text: str


class Deny(NamedTuple):
    reason: str


class SendBack(NamedTuple):
    """The agent that was stopping goes on, and is told this."""

    reason: str


PlanModeEvent = PlanningToolRequested | PlanOffered | PlanAccepted
Event = (
    SessionStarted
    | TurnStarted
    | ToolRequested
    | ToolCalled
    | EditRequested
    | CommandRequested
    | PlanModeEvent
    | Stopping
)
Decision = AddContext | Deny | SendBack


class Client(Protocol):
    """A hook loads the adapter before every edit, so import what only `init` and `doctor` need inside the methods."""

    title: str
    entry_file: str
    """Where the client keeps the command that starts the server."""

    def install(self, root: Path, *, force: bool) -> Plan: ...

    def remove(self, root: Path, *, force: bool) -> Plan: ...

    def diagnose(self, workspace: Workspace) -> "Iterable[Finding]":
        """A generator, so that `doctor` can report an error in it as one more finding."""
        ...

    def server_entry(self, folder: Path, environment: Mapping[str, str], *, inherited: bool = True) -> Launch | None:
        """How the client, launched in `folder`, starts the server. An inherited entry is one in a parent folder."""

    def launch_folder(self, payload: Payload, environment: Mapping[str, str]) -> Path:
        """Where the client that sent this hook event was launched."""
        ...

    def read_event(self, payload: Payload, launch_folder: Path) -> Event | None:
        """None for an event that doesn't concern us."""

    def thread_of(self, payload: Payload) -> str | None:
        """Something that a conversation shares with its forks, if the client has that."""

    def write_decision(self, payload: Payload, decision: Decision) -> Payload:
        """The hook's answer to the event in `payload`."""
        ...


@runtime_checkable
class PlanningClient(Protocol):
    """What a client adds if it has a plan mode, or permission prompts that a hook can answer."""

    def plan_carried_over(self, payload: Payload) -> PlanAccepted | None:
        """The plan that this conversation began with, as accepted in the one before it."""

    def write_permission(self, payload: Payload) -> Payload:
        """The answer that lets a tool run without a prompt."""
        ...
