"""What `taskflow init` puts into a project for Claude Code, and takes out again."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

from taskflow.clients import changes
from taskflow.clients.changes import Change, Json
from taskflow.clients.claude_code import entry
from taskflow.clients.claude_code.hook import BINDING_TOOLS, EDITING_TOOLS, TOOL_PREFIX
from taskflow.clients.launch import SERVER_NAME, is_our_program, server_command
from taskflow.host.invocation import program
from taskflow.model.shapes import parse_as
from taskflow.roles import ROLES, Role

SETTINGS_FILE = ".claude/settings.json"
ALL_SETTINGS = (SETTINGS_FILE, ".claude/settings.local.json")
_PEOPLES_COMMANDS = ("approve", "trust", "complete", "board")  # The board prints a link that can approve.
_MATCHERS = {
    "SessionStart": None,
    "PreToolUse": "|".join(EDITING_TOOLS),
    "PostToolUse": f"{TOOL_PREFIX}({'|'.join(BINDING_TOOLS)})",
}
_OUR_HOOK = re.compile(r"""(?:^|[/\\ ])taskflow(?:\.exe)?['"]?(?P<arguments>(?: -C .+)? hook(?: .*)?)$""")
_OUR_TOOL_MATCHER = re.compile(rf"{TOOL_PREFIX}\([\w|]+\)")


def install(root: Path, *, force: bool) -> list[Change]:
    return [
        changes.edit_json(root, entry.FILE, lambda data: _add_server(data, force=force)),
        changes.edit_json(root, SETTINGS_FILE, lambda data: _add_settings(data, force=force)),
        *(changes.generated(root, name, text, force=force) for name, text in _markdown_files().items()),
    ]


def remove(root: Path, *, force: bool) -> list[Change]:
    return [
        changes.edit_json(root, entry.FILE, lambda data: _remove_server(data, force=force)),
        changes.edit_json(root, SETTINGS_FILE, _remove_settings),
        *(changes.generated(root, name, None, force=force) for name in _markdown_files()),
    ]


def hook_commands(settings: Json) -> list[str]:
    return [hook["command"] for event in _MATCHERS for group in _groups(settings, event) for hook in _ours(group)]


def _markdown_files() -> dict[str, str]:
    agents = {f".claude/agents/{role.name}.md": _agent(role) for role in ROLES.values()}
    return agents | {".claude/commands/taskflow.md": changes.template("command.md")}


def _agent(role: Role) -> str:
    tools = ", ".join([*role.claude_code_tools, *(TOOL_PREFIX + tool for tool in role.tools)])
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
            for hook in group["hooks"] if force else ():
                if ours := _OUR_HOOK.search(str(hook.get("command"))):
                    hook["command"] = taskflow + ours["arguments"]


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
    return [hook for hook in group.get("hooks", []) if _OUR_HOOK.search(str(hook.get("command")))]


def _member(parent: Json, key: str, kind: type) -> Any:
    """The list or object under `key`, added if it is missing."""
    parse_as(parent.setdefault(key, kind()), list[object] if kind is list else dict[str, object], key)
    return parent[key]


def _drop_empty(parent: Json, *keys: str) -> None:
    for key in keys:
        if not parent[key]:
            del parent[key]
