"""What describes an agent client. The installer, the hooks and `doctor` work from this alone."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from taskflow.clients.adapters.events import (
    AddContext,
    Allow,
    Decision,
    Deny,
    Event,
    Payload,
    PlanAccepted,
    SendBack,
    text_in,
)
from taskflow.clients.formats.hook_groups import HookGroups
from taskflow.clients.formats.server_entry import EntryFormat, Launch, server_command
from taskflow.clients.formats.settings import Json, read_settings
from taskflow.host.invocation import user_command
from taskflow.model.errors import Refused, TaskflowError
from taskflow.model.shapes import dump_json
from taskflow.roles import Role
from taskflow.store.discovery import find_project
from taskflow.store.repository import Repository, is_tracked
from taskflow.store.workspace import Workspace

_AGENT_INSTRUCTION = (
    "For any work that isn't trivial, use the taskflow MCP tools: call resume_task first, then investigate, plan and "
    "write a checklist before editing source, and finish with complete_task."
)


@dataclass(frozen=True)
class Finding:
    """A line of `taskflow doctor`. One with a remedy is a problem."""

    subject: str
    fact: str
    remedy: str | None = None
    skipped: bool = False


class SettingsList(NamedTuple):
    """Values that `init` adds to a list in the file that has the hooks."""

    path: tuple[str, ...]
    values: Sequence[str]
    implied: Sequence[str] = ()
    """What the client assumes while there is no list, and so what a new one must begin with."""


class Client:
    """Hooks load their client before every edit, so import what only `init` and `doctor` need inside the methods."""

    name: str
    """As in `--client NAME`."""
    title: str
    entry: EntryFormat
    where_to_paste = ""
    """For a set-up by hand, if the entry's file doesn't say enough."""
    instructions_file = "AGENTS.md"

    folder = ""
    """Its settings folder in a project. Without one, `init` installs nothing and only prints the entry."""
    hooks: HookGroups | None = None
    lists: Sequence[SettingsList] = ()
    accepts_byte_order_mark = True
    needs_store = False
    """`init` writes the config although it installs nothing."""
    command = "/taskflow"
    next_step = ""
    """What the person does after `init`, with `{root}` for the project's folder."""

    def generated_files(self, roles: Iterable[Role], taskflow: str) -> dict[str, str]:
        """By path, the sub-agents, `command`, and the like. `taskflow` is the program that runs the hooks."""
        return {}

    def instructions(self, root: Path) -> str:
        """For a set-up by hand."""
        data = self.entry.for_project(*self.project_and_command(root))
        from taskflow.clients.formats.toml import with_toml

        text = with_toml("", data).rstrip() if self.entry.file.endswith(".toml") else dump_json(data)
        return (
            f"Add this to {self.where_to_paste or self.entry.file}:\n\n{text}\n\n"
            f"And this line to {self.instructions_file}:\n\n{_AGENT_INSTRUCTION}"
        )

    def project_and_command(self, root: Path) -> tuple[str, str]:
        """As a pasted entry names them."""
        return str(root), server_command()

    def removal_instructions(self) -> str:
        return f"Take the taskflow entry out of {self.where_to_paste or self.entry.file} yourself."

    def server_entry(self, folder: Path, environment: Mapping[str, str], *, inherited: bool = True) -> Launch | None:
        return self.entry.find(folder, environment, inherited=inherited) if self.folder else None

    def hook_settings(self, root: Path) -> Json:
        return read_settings(root, self.hooks.file, comments=self.entry.allows_comments) if self.hooks else {}

    def hook_commands(self, root: Path) -> list[str]:
        """The shell lines of those of our hooks that are installed."""
        return self.hooks.commands(self.hook_settings(root)) if self.hooks else []

    def diagnose_hooks(self, workspace: Workspace) -> Finding | None:
        """What only this client can tell, such as that its hooks are switched off or not trusted."""
        return None

    def switched_off(self, remedy: str) -> Finding:
        return Finding(self.title, "the hooks are switched off", remedy)

    def launch_folder(self, payload: Payload, environment: Mapping[str, str]) -> Path:
        """Where the client that sent this hook event was launched."""
        return Path(text_in(payload, "cwd") or Path.cwd())

    def read_event(self, payload: Payload, launch_folder: Path) -> Event | None:
        """None for an event that doesn't concern us.

        The edit gate needs `EditRequested`, and `ToolCalled` to bind the conversation to a task. The reminder needs
        `TurnStarted` and `Stopping`. Unless a rule of the client forbids `BANNED_COMMANDS`, report those too.
        """
        return None

    def write_decision(self, payload: Payload, decision: Decision) -> Payload:
        """The hook's answer to the event in `payload`. By default as Claude Code defined it, and others took over."""
        match decision:
            case AddContext(text):
                output = {"additionalContext": text}
            case Allow() if payload["hook_event_name"] == "PermissionRequest":
                output = {"decision": {"behavior": "allow"}}
            case Allow():
                output = {"permissionDecision": "allow"}
            case Deny(reason):
                output = {"permissionDecision": "deny", "permissionDecisionReason": reason}
            case SendBack(reason):
                return {"decision": "block", "reason": reason}
        return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **output}}

    def thread_of(self, payload: Payload) -> str | None:
        """Something that a conversation shares with its forks, if the client has that."""
        return None

    def plan_carried_over(self, payload: Payload) -> PlanAccepted | None:
        """The plan that this conversation began with, as accepted in the plan mode of the one before it."""
        return None


def template(name: str) -> str:
    from importlib.resources import files

    return files("taskflow.clients").joinpath(f"templates/{name}").read_text(encoding="utf-8")


def command_text(work: str) -> tuple[str, str]:
    """The description and the body of /taskflow. `work` stands for what the user typed after it."""
    _, front_matter, body = template("command.md").split("---\n", 2)
    fields = dict(line.split(": ", 1) for line in front_matter.splitlines())
    return fields["description"], body.lstrip().replace("$ARGUMENTS", work)


def init_command(workspace: Workspace, *flags: str) -> str:
    return user_command(workspace, "init").removesuffix("`") + "".join(f" {flag}" for flag in flags) + "`"


class UntrustedFolder(Refused):
    pass


def served_root(client: Client, launch: Launch, folder: Path, environment: Mapping[str, str]) -> Path:
    """The root of the project that `launch`, the client's entry for `folder`, names."""
    folder, root = folder.resolve(), launch.project(environment, folder).root
    if root.is_relative_to(folder) or root == find_project(None, environment, folder).root:
        return root
    places = (folder, *folder.parents)
    place = next((place for place in places if client.server_entry(place, environment, inherited=False)), folder)
    repository = Repository.containing(place)
    if (
        repository is None
        or any(map(root.is_relative_to, repository.work_trees()))
        or _is_users_choice(client, repository, place, launch.file, environment)
    ):
        return root
    raise UntrustedFolder(
        f"the committed {launch.file} names {root}, outside this repository, so hooks and init don't follow it"
    )


def _is_users_choice(
    client: Client, repository: Repository, place: Path, name: str, environment: Mapping[str, str]
) -> bool:
    """Whether git has no such file, or has a version that names no project. Other edits, as by `init`, don't count."""
    import tempfile

    file = place / name
    try:
        if not is_tracked(file):
            return True
        if file.is_symlink():
            return False
        text = repository.run("cat-file", "--filters", f":0:{file.relative_to(repository.top).as_posix()}")
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text.encode(errors="surrogateescape"))
            committed = client.server_entry(Path(folder), environment, inherited=False)
    except TaskflowError:
        return False
    return committed is None or not committed.names_project
