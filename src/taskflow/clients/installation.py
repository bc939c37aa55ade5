"""What installing and diagnosing have in common in every client."""

import os
from collections.abc import Sequence
from pathlib import Path

from taskflow.clients import changes, command_lines
from taskflow.clients.adapter import Client
from taskflow.clients.all_clients import CLIENTS, DEFAULT_CLIENT, load_client
from taskflow.clients.changes import Change
from taskflow.clients.findings import Finding, init_command
from taskflow.clients.launch import SERVER_NAME, Launch
from taskflow.model.errors import Refused, TaskflowError
from taskflow.model.text import quote_list
from taskflow.registry import choose_toolsets, open_workspace
from taskflow.roles import ROLES, Role
from taskflow.store.workspace import Workspace


def refuse_home_folder(root: Path, settings_folder: str) -> None:
    if root == Path(os.path.expanduser("~")).resolve():
        raise Refused(
            f"This is your home folder, whose {settings_folder} applies to every project. Name a project with -C."
        )


def served_roles(root: Path, launch: Launch | None) -> list[Role]:
    """The roles, each with its tools of the toolsets that the project's server will serve."""
    environment = os.environ | (launch.env if launch else {})
    toolsets = choose_toolsets(open_workspace(root), launch and launch.option("--toolsets"), environment).names
    return [role.with_toolsets(toolsets) for role in ROLES.values()]


def command_text(work: str) -> tuple[str, str]:
    """The description and the body of /taskflow. `work` stands for what the user typed after it."""
    _, front_matter, body = changes.template("command.md").split("---\n", 2)
    fields = dict(line.split(": ", 1) for line in front_matter.splitlines())
    return fields["description"], body.lstrip().replace("$ARGUMENTS", work)


def install_command(workspace: Workspace, client: str, *flags: str) -> str:
    return init_command(workspace, *(() if client == DEFAULT_CLIENT else ("--client", client, "--write")), *flags)


def clients_in_use(root: Path) -> list[Client]:
    """Those for which the project has our server entry, or a file from `init`."""
    return [client for client in map(load_client, CLIENTS) if _is_in_use(client, root)]


def diagnose(
    workspace: Workspace,
    subject: str,
    client: str,
    hook_commands: Sequence[str] | None,
    additions: Sequence[Change],
    command: str = "/taskflow",
) -> Finding:
    """`additions` is what `init` would do. `hook_commands` are the installed shell lines, or None without hooks."""
    init = install_command(workspace, client)
    if hook_commands is None:
        # A pasted entry is a complete set-up too, where that is all that plain `init` offers.
        is_pasted = client != DEFAULT_CLIENT and not _has_generated_file(additions)
        if is_pasted or workspace.config().gates.edits == "off":
            return Finding(subject, f"no hooks or sub-agents; {init} adds them")
        return Finding(subject, "gates.edits is on, but no hook enforces it", f"Run {init}.")
    for line in hook_commands:
        if problem := command_lines.find_problem(line, "hook", workspace.root):
            return Finding(subject, f"the hooks run {problem}", f"Run {install_command(workspace, client, '--force')}.")
    if outdated := [change.name for change in additions if change.old != change.new]:
        return Finding(subject, f"missing or out of date: {quote_list(outdated)}", f"Run {init}.")
    return Finding(subject, f"hooks, sub-agents and {command} are installed")


def _is_in_use(client: Client, root: Path) -> bool:
    try:
        entry = client.server_entry(root, os.environ, inherited=False)
        return entry is not None or _has_generated_file(client.remove(root, force=False).changes)
    except TaskflowError:
        # Broken settings of a client that has nothing to do with us are not ours to report.
        file = root / client.entry_file
        return os.path.isfile(file) and os.access(file, os.R_OK) and SERVER_NAME.encode() in file.read_bytes()


def _has_generated_file(planned: Sequence[Change]) -> bool:
    return any(changes.is_generated(change.old) for change in planned)
