"""What `taskflow init` puts into a project for Claude Code, takes out again, and `doctor` looks for."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from taskflow.clients import changes, installation, server_entries
from taskflow.clients.adapter import Plan
from taskflow.clients.changes import Change
from taskflow.clients.claude_code import definitions, entry, plugin
from taskflow.clients.claude_code.names import EDITING_TOOLS, EXIT_PLAN_MODE, TOOL_PREFIX
from taskflow.clients.claude_code.settings import PROJECT_FILE, PROJECT_FILES
from taskflow.clients.findings import Finding
from taskflow.clients.hook_groups import HookGroups
from taskflow.clients.json_members import Json, drop_empty, member
from taskflow.clients.launch import SERVER_NAME
from taskflow.clients.peoples_commands import PEOPLES_COMMANDS
from taskflow.roles import ROLES, Role
from taskflow.store.workspace import Workspace

_OUR_TOOL_MATCHER = re.compile(
    rf"({re.escape('|'.join(EDITING_TOOLS))})?(\|?{TOOL_PREFIX}(\([\w|]+\)|\.\*))?(\|{EXIT_PLAN_MODE})?"
    rf"(\|{re.escape(definitions.GUESTS_EDITS)}|\|{re.escape(definitions.GUESTS_CALLS)})?"
)
_HOOKS = HookGroups("claude-code", definitions.matchers(TOOL_PREFIX), _OUR_TOOL_MATCHER)
_SPELLINGS = {
    "Bash": ("taskflow {}:*", "*/taskflow {}*", "*/taskflow' {}*", "*taskflow -C * {}*"),
    "PowerShell": ("*taskflow {}*", "*taskflow.exe* {}*", "*taskflow -C * {}*"),
}


def install(root: Path, *, force: bool) -> Plan:
    installation.refuse_home_folder(root, ".claude")
    next_step = f"Next: Start Claude Code in {root}, trust the folder, and type /taskflow <what to do>."
    return Plan(_additions(root, force=force), next_step)


def remove(root: Path, *, force: bool) -> Plan:
    server = changes.edit_json(root, entry.FILE, lambda data: server_entries.remove(data, entry.DEFAULTS, force=force))
    settings = changes.edit_json(root, PROJECT_FILE, lambda data: _remove_settings(data, force=force))
    generated = [changes.generated(root, name, None, force=force) for name in _markdown_files(ROLES.values())]
    return Plan([server, settings, *generated])


def diagnose(workspace: Workspace, subject: str) -> list[Finding]:
    root = workspace.root
    commands = _HOOKS.commands(changes.read_json(root, PROJECT_FILE))
    if not commands:
        if plugin.is_enabled(root):
            return [plugin.diagnose(workspace, subject)]
        return [installation.diagnose(workspace, subject, _HOOKS.client, None, [])]
    if off := [name for name in PROJECT_FILES if changes.read_json(root, name).get("disableAllHooks")]:
        return [Finding(subject, "the hooks are switched off", f"Take disableAllHooks out of {off[0]}.")]
    return [installation.diagnose(workspace, subject, _HOOKS.client, commands, _additions(root, force=False))]


def _additions(root: Path, *, force: bool) -> list[Change]:
    roles = installation.served_roles(root, entry.written_in(root, os.environ))
    return [
        changes.edit_json(root, entry.FILE, lambda data: server_entries.add(data, entry.DEFAULTS, force=force)),
        changes.edit_json(root, PROJECT_FILE, lambda data: _add_settings(data, force=force)),
        *(changes.generated(root, name, text, force=force) for name, text in _markdown_files(roles).items()),
    ]


def _markdown_files(roles: Iterable[Role]) -> dict[str, str]:
    agents = {
        f".claude/agents/{role.name}.md": definitions.agent_file(role, role.tools, [TOOL_PREFIX]) for role in roles
    }
    return agents | {".claude/commands/taskflow.md": changes.template("command.md")}


def _lists(settings: Json) -> list[tuple[list[Any], list[str]]]:
    """Each list in the settings, with what we want in it."""
    denied: list[str] = []
    for shell, spellings in _SPELLINGS.items():
        denied += (f"{shell}({spelling.format(command)})" for command in PEOPLES_COMMANDS for spelling in spellings)
        denied.append(f"{shell}(*taskflow* init *--check*)")  # That trusts a command.
    permissions = member(settings, "permissions", dict)
    return [
        (member(permissions, "allow", list), [f"{TOOL_PREFIX}*"]),
        (member(permissions, "deny", list), denied),
        (member(settings, "enabledMcpjsonServers", list), [SERVER_NAME]),
    ]


def _add_settings(settings: Json, *, force: bool) -> None:
    for present, wanted in _lists(settings):
        present.extend([rule for rule in wanted if rule not in present])
    _HOOKS.add(settings, force=force)


def _remove_settings(settings: Json, *, force: bool) -> str | None:
    for present, wanted in _lists(settings):
        present[:] = [rule for rule in present if rule not in wanted]
    drop_empty(settings["permissions"], "allow", "deny")
    drop_empty(settings, "permissions", "enabledMcpjsonServers")
    return _HOOKS.remove(settings, force=force)
