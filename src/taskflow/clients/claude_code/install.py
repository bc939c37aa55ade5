"""What `taskflow init` puts into a project for Claude Code, takes out again, and `doctor` looks for."""

import json
import os
import re
import shlex
from collections.abc import Collection
from pathlib import Path
from typing import Any

from taskflow.clients import changes, command_lines
from taskflow.clients.adapter import Plan
from taskflow.clients.changes import Change, Json
from taskflow.clients.claude_code import entry
from taskflow.clients.claude_code.names import EDITING_TOOLS, TOOL_PREFIX, built_in_tools
from taskflow.clients.findings import Finding, init_command
from taskflow.clients.hooks import NOTED_TOOLS
from taskflow.clients.launch import SERVER_NAME, is_our_program, server_command
from taskflow.host.invocation import program
from taskflow.model.errors import Refused
from taskflow.model.shapes import parse_as
from taskflow.model.text import quote_list
from taskflow.registry import choose_toolsets, open_workspace
from taskflow.roles import ROLES, Role
from taskflow.store.workspace import Workspace

SETTINGS_FILE = ".claude/settings.json"
_ALL_SETTINGS = (SETTINGS_FILE, ".claude/settings.local.json")
# The board prints a link that can approve, and closing a task as a person lifts the hold on a rejected plan's files.
_PEOPLES_COMMANDS = ("approve", "trust", "complete", "board", "drop", "archive")
_MATCHERS = {
    "SessionStart": None,
    "PreToolUse": f"{'|'.join(EDITING_TOOLS)}|{TOOL_PREFIX}.*",
    "PostToolUse": f"{TOOL_PREFIX}({'|'.join(NOTED_TOOLS)})",
}
_OUR_TOOL_MATCHER = re.compile(rf"({re.escape('|'.join(EDITING_TOOLS))})?(\|?{TOOL_PREFIX}(\([\w|]+\)|\.\*))?")


def install(root: Path, *, force: bool) -> Plan:
    if root == Path(os.path.expanduser("~")).resolve():
        raise Refused("This is your home folder, whose .claude applies to every project. Name a project with -C.")
    next_step = f"Next: Start Claude Code in {root}, trust the folder, and type /taskflow <what to do>."
    return Plan(_additions(root, force=force), next_step)


def remove(root: Path, *, force: bool) -> Plan:
    server = changes.edit_json(root, entry.FILE, lambda data: _remove_server(data, force=force))
    settings = changes.edit_json(root, SETTINGS_FILE, _remove_settings)
    return Plan([server, settings, *(changes.generated(root, name, None, force=force) for name in _markdown_files())])


def diagnose(workspace: Workspace, subject: str) -> Finding:
    root, init = workspace.root, init_command(workspace)
    settings = changes.read_json(root, SETTINGS_FILE)
    lines = [hook["command"] for event in _MATCHERS for group in _groups(settings, event) for hook in _ours(group)]
    if not lines:
        if workspace.config().gates.edits == "off":
            return Finding(subject, f"no hooks or sub-agents; {init} adds them")
        return Finding(subject, "gates.edits is on, but no hook enforces it", f"Run {init}.")
    outdated = [change.name for change in _additions(root, force=False) if change.old != change.new]
    if off := [name for name in _ALL_SETTINGS if changes.read_json(root, name).get("disableAllHooks")]:
        return Finding(subject, "the hooks are switched off", f"Take disableAllHooks out of {off[0]}.")
    for line in lines:
        if problem := command_lines.find_problem(line, "hook", root):
            return Finding(subject, f"the hooks run {problem}", f"Run {init_command(workspace, '--force')}.")
    if outdated:
        return Finding(subject, f"missing or out of date: {quote_list(outdated)}", f"Run {init}.")
    return Finding(subject, "hooks, sub-agents and /taskflow are installed")


def _additions(root: Path, *, force: bool) -> list[Change]:
    return [
        changes.edit_json(root, entry.FILE, lambda data: _add_server(data, force=force)),
        changes.edit_json(root, SETTINGS_FILE, lambda data: _add_settings(data, force=force)),
        *(changes.generated(root, name, text, force=force) for name, text in _markdown_files(_toolsets(root)).items()),
    ]


def _toolsets(root: Path) -> list[str]:
    """Those that the project's server will serve."""
    launch = entry.written_in(root, os.environ)
    environment = os.environ | (launch.env if launch else {})
    return choose_toolsets(open_workspace(root), launch and launch.option("--toolsets"), environment).names


def _markdown_files(toolsets: Collection[str] = ()) -> dict[str, str]:
    agents = {f".claude/agents/{role.name}.md": _agent(role.with_toolsets(toolsets)) for role in ROLES.values()}
    return agents | {".claude/commands/taskflow.md": changes.template("command.md")}


def _agent(role: Role) -> str:
    tools = ", ".join([*built_in_tools(role), *(TOOL_PREFIX + tool for tool in role.tools)])
    return (
        f"---\nname: {role.name}\ndescription: {json.dumps(role.purpose)}\ntools: {tools}\n---\n\n{role.instructions}\n"
    )


def _add_server(data: Json, *, force: bool) -> str | None:
    servers = _member(data, "mcpServers", dict)
    server = _member(servers, SERVER_NAME, dict)
    if not server or (force and server.get("command") != server_command()):
        # The arguments of another program, such as uvx, mean nothing to ours.
        kept = server if _runs_us(server) else {"env": server["env"]} if "env" in server else {}
        servers[SERVER_NAME] = {"type": "stdio", "command": "", "args": [], **kept} | {"command": server_command()}
    elif server.get("command") != server_command():
        return "it has a taskflow entry of its own; --force replaces that"
    return None


def _remove_server(data: Json, *, force: bool) -> str | None:
    server = _member(_member(data, "mcpServers", dict), SERVER_NAME, dict)
    has_additions = any(value for key, value in server.items() if key not in ("type", "command"))
    if server and not force and (has_additions or not _runs_us(server)):
        return "you changed the taskflow entry; --force removes it"
    del data["mcpServers"][SERVER_NAME]
    _drop_empty(data, "mcpServers")
    return None


def _runs_us(server: Json) -> bool:
    return is_our_program(str(server.get("command")))


def _lists(settings: Json) -> list[tuple[list[Any], list[str]]]:
    """Each list in the settings, with what we want in it."""
    spellings = ("taskflow {}:*", "*/taskflow {}*", "*/taskflow' {}*", "*taskflow -C * {}*")
    denied = [f"Bash({spelling.format(command)})" for command in _PEOPLES_COMMANDS for spelling in spellings]
    denied.append("Bash(*taskflow* init *--check*)")  # That trusts a command.
    permissions = _member(settings, "permissions", dict)
    return [
        (_member(permissions, "allow", list), [f"{TOOL_PREFIX}*"]),
        (_member(permissions, "deny", list), denied),
        (_member(settings, "enabledMcpjsonServers", list), [SERVER_NAME]),
    ]


def _add_settings(settings: Json, *, force: bool) -> None:
    for present, wanted in _lists(settings):
        present.extend([rule for rule in wanted if rule not in present])
    taskflow = shlex.quote(program("taskflow"))
    for event, matcher in _MATCHERS.items():
        groups = _groups(settings, event)
        if not any(map(_ours, groups)):
            hooks = [{"type": "command", "command": f"{taskflow} hook"}]
            groups.append({"matcher": matcher, "hooks": hooks} if matcher else {"hooks": hooks})
        for group in filter(_ours, groups):
            # An upgrade may bring more tools that bind. Any other matcher that differs is the user's.
            is_from_init = _OUR_TOOL_MATCHER.fullmatch(str(group.get("matcher")))
            if matcher and _ours(group) == group["hooks"] and (force or is_from_init):
                group["matcher"] = matcher
            for hook in _ours(group) if force else ():
                hook["command"] = command_lines.replace_program(hook["command"], "hook", taskflow)


def _remove_settings(settings: Json) -> None:
    for present, wanted in _lists(settings):
        present[:] = [rule for rule in present if rule not in wanted]
    for event in _MATCHERS:
        groups = _groups(settings, event)
        for group in list(filter(_ours, groups)):
            group["hooks"] = [hook for hook in group["hooks"] if hook not in _ours(group)]
            if not group["hooks"]:
                groups.remove(group)
    _drop_empty(settings["hooks"], *_MATCHERS)
    _drop_empty(settings["permissions"], "allow", "deny")
    _drop_empty(settings, "hooks", "permissions", "enabledMcpjsonServers")


def _groups(settings: Json, event: str) -> list[Json]:
    groups = _member(_member(settings, "hooks", dict), event, list)
    parse_as(groups, list[dict[str, object]], f"hooks.{event}")
    return groups


def _ours(group: Json) -> list[Json]:
    parse_as(group.get("hooks", []), list[dict[str, object]], "hooks")
    hooks = [hook for hook in group.get("hooks", []) if isinstance(hook.get("command"), str)]
    return [hook for hook in hooks if command_lines.runs_taskflow(hook["command"], "hook")]


def _member(parent: Json, key: str, kind: type) -> Any:
    """The list or object under `key`, added if it is missing."""
    parse_as(parent.setdefault(key, kind()), list[object] if kind is list else dict[str, object], key)
    return parent[key]


def _drop_empty(parent: Json, *keys: str) -> None:
    for key in keys:
        if not parent[key]:
            del parent[key]
