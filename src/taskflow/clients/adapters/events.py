"""Hook events and their answers, in no client's own format, and reading the JSON that they come in."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

Payload = Mapping[str, Any]
"""JSON in a client's own format."""

BINDING_TOOLS = (
    *("write_investigation", "write_solution_plan", "write_checklist", "edit_document", "confirm_document"),
    *("add_checklist_item", "set_checklist_item_status", "remove_checklist_item", "claim_checklist_item"),
    *("flag_document", "run_checks", "next_queue_item"),
)
"""A conversation that calls one of these works on that task from then on."""
REPORTED_TOOLS = (*BINDING_TOOLS, "resume_task", "complete_task", "delete_task")
"""The hooks need to hear when these have run."""
PLANNING_TOOLS = ("write_investigation", "write_solution_plan", "edit_document", "confirm_document")
"""These may run in a client's plan mode."""

_PATH_KEYS = ("file_path", "notebook_path", "filePath", "path")
_PATCH_KEYS = ("command", "patchText", "input", "patch")
_UPDATE_MARKERS = ("*** Update File:", "*** Move to:")
_MARKERS = ("*** Add File:", "*** Delete File:", *_UPDATE_MARKERS)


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
    call_id: str = ""


class EditRequested(NamedTuple):
    """`work_tree` is the top of the checkout that the agent is in, and `agent` the sub-agent's name, if any."""

    conversation_id: str
    paths: Sequence[Path]
    """Empty if the event doesn't say."""
    work_tree: Path
    agent: str
    client_reports_calls: bool = True
    """False for a client that may not tell us of tool calls, so that we can't know whether it has taken a task."""


class BannedCommandRequested(NamedTuple):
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


class Allow:
    """The tool runs without a prompt."""


class Deny(NamedTuple):
    reason: str


class SendBack(NamedTuple):
    """The agent that was stopping goes on, and is told this."""

    reason: str


Event = (
    SessionStarted
    | TurnStarted
    | ToolRequested
    | ToolCalled
    | EditRequested
    | BannedCommandRequested
    | PlanningToolRequested
    | PlanOffered
    | PlanAccepted
    | Stopping
)
Decision = AddContext | Allow | Deny | SendBack


def text_in(payload: Payload, key: str) -> str:
    return value if isinstance(value := payload.get(key), str) else ""


def object_in(payload: Payload, *keys: str) -> Payload:
    return object_in(as_object(payload.get(keys[0])), *keys[1:]) if keys else payload


def list_in(payload: Payload, key: str) -> list[object]:
    return cast(list[object], value) if isinstance(value := payload.get(key), list) else []


def objects_in(payload: Payload, key: str) -> list[Payload]:
    return [*map(as_object, list_in(payload, key))]


def reply_in(payload: Payload, key: str) -> str:
    """A tool's reply, given as text or as MCP's list of blocks."""
    return text_in(payload, key) or "".join(text_in(block, "text") for block in objects_in(payload, key))


def as_object(value: object) -> Payload:
    return cast(Payload, value) if isinstance(value, dict) else {}


def edited_files(tool_input: object) -> list[str]:
    """As the call names them. Copilot CLI sends a patch as bare text."""
    arguments = as_object(tool_input)
    names = [text_in(edit, key) for edit in (arguments, *objects_in(arguments, "replacements")) for key in _PATH_KEYS]
    for patch in [tool_input] if isinstance(tool_input, str) else (text_in(arguments, key) for key in _PATCH_KEYS):
        names += _patched_files(patch)
    return list(dict.fromkeys(filter(None, names)))


def _patched_files(patch: str) -> list[str]:
    """A move touches both its source and its destination."""
    names: list[str] = []
    is_in_update = False
    for raw_line in patch.split("\n"):
        # Codex accepts an indented marker, except among the lines of an update, where a space marks context.
        line = raw_line if is_in_update else raw_line.lstrip()
        if line.startswith(_MARKERS):
            names.append(line.partition(":")[2].strip())  # OpenCode accepts any space around the name, or none.
            is_in_update = line.startswith(_UPDATE_MARKERS)
    return names
