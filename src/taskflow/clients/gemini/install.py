"""What `taskflow init` puts into a project for Gemini CLI, takes out again, and `doctor` looks for."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

import tomlkit

from taskflow.clients import changes, installation, peoples_commands, server_entries
from taskflow.clients.adapter import Plan
from taskflow.clients.changes import Change
from taskflow.clients.findings import Finding
from taskflow.clients.gemini import entry
from taskflow.clients.gemini.names import EDITING_TOOLS, SHELL_TOOL, TOOL_PREFIX, built_in_tools
from taskflow.clients.hook_groups import HookGroups
from taskflow.clients.hooks import NOTED_TOOLS
from taskflow.clients.json_files import read_json
from taskflow.clients.json_members import Json, drop_empty, member
from taskflow.clients.payloads import object_in
from taskflow.roles import ROLES, Role
from taskflow.store.workspace import Workspace

_EDITING = f"^({'|'.join(EDITING_TOOLS)})$"
_MATCHERS = {
    "BeforeAgent": None,
    "BeforeTool": f"{_EDITING}|^{TOOL_PREFIX}",
    "AfterTool": f"^{TOOL_PREFIX}({'|'.join(NOTED_TOOLS)})$",
    "AfterAgent": None,
}
_OUR_TOOL_MATCHER = re.compile(rf"({re.escape(_EDITING)}\|)?\^{TOOL_PREFIX}(\([\w|]+\)\$)?")
_HOOKS = HookGroups("gemini", _MATCHERS, _OUR_TOOL_MATCHER, {"name": "taskflow"})
_POLICY_FILE = ".gemini/policies/taskflow.toml"
_USERS_POLICIES = "~/.gemini/policies"


def install(root: Path, *, force: bool) -> Plan:
    installation.refuse_home_folder(root, ".gemini")
    next_step = (
        f"Next: Start Gemini CLI in {root}, trust the folder, acknowledge the four agents when it asks, "
        "and type /taskflow <what to do>."
    )
    return Plan(_additions(root, force=force), next_step)


def remove(root: Path, *, force: bool) -> Plan:
    settings = changes.edit_json(root, entry.FILE, lambda data: _remove_settings(data, force=force), comments=True)
    return Plan([settings, *(changes.generated(root, name, None, force=force) for name in _files(ROLES.values()))])


def diagnose(workspace: Workspace, subject: str) -> list[Finding]:
    settings = read_json(workspace.root, entry.FILE, comments=True)
    commands = _HOOKS.commands(settings)
    if commands and object_in(settings, "hooksConfig").get("enabled") is False:
        return [Finding(subject, "the hooks are switched off", f"Take hooksConfig.enabled out of {entry.FILE}.")]
    if commands and "taskflow" in (object_in(settings, "hooksConfig").get("disabled") or ()):
        return [Finding(subject, "the hooks are switched off", "Type /hooks enable taskflow in Gemini CLI.")]
    return [
        installation.diagnose(
            workspace, subject, _HOOKS.client, commands or None, _additions(workspace.root, force=False)
        )
    ]


def _additions(root: Path, *, force: bool) -> list[Change]:
    roles = installation.served_roles(root, entry.written_in(root, os.environ))
    return [
        changes.edit_json(root, entry.FILE, lambda data: _add_settings(data, force=force), comments=True),
        *(changes.generated(root, name, text, force=force) for name, text in _files(roles).items()),
    ]


def _add_settings(settings: Json, *, force: bool) -> str | None:
    remark = server_entries.add(settings, entry.DEFAULTS, force=force)
    _HOOKS.add(settings, force=force)
    # A project's policies count only if they are listed, and any list takes the place of the user's own folder.
    if _POLICY_FILE not in (paths := member(settings, "policyPaths", list)):
        paths.extend([_POLICY_FILE] if paths else [_USERS_POLICIES, _POLICY_FILE])
    return remark


def _remove_settings(settings: Json, *, force: bool) -> str | None:
    remark = _HOOKS.remove(settings, force=force)
    paths = member(settings, "policyPaths", list)
    paths[:] = [] if paths == [_USERS_POLICIES, _POLICY_FILE] else [path for path in paths if path != _POLICY_FILE]
    drop_empty(settings, "policyPaths")
    return server_entries.remove(settings, entry.DEFAULTS, force=force) or remark


def _files(roles: Iterable[Role]) -> dict[str, str]:
    agents = {f".gemini/agents/{role.name}.md": _agent(role) for role in roles}
    return agents | {".gemini/commands/taskflow.toml": _command(), _POLICY_FILE: _policy()}


def _agent(role: Role) -> str:
    tools = ", ".join([*built_in_tools(role), *(TOOL_PREFIX + tool for tool in role.tools)])
    # The usual 30 turns and ten minutes would cut off an implementer, or a slow check.
    fields = f"name: {role.name}\ndescription: {json.dumps(role.purpose)}\ntools: [{tools}]\n"
    limits = "max_turns: 300\ntimeout_mins: 120\n"
    # Gemini CLI gives each sub-agent a tool with the same name as one of ours.
    names = (
        f"- The taskflow tools' names start with `{TOOL_PREFIX}`. The `complete_task` without that prefix only hands "
        "your report back, and completes no task.\n"
    )
    return f"---\n{fields}{limits}---\n\n{role.instructions}\n{names}"


def _command() -> str:
    description, body = installation.command_text("{{args}}")
    prompt = tomlkit.string(f"\n{body}", multiline=True).as_string()
    return f"description = {json.dumps(description)}\nprompt = {prompt}\n"


def _policy() -> str:
    return (
        f'[[rule]]\ntoolName = "{SHELL_TOOL}"\n'
        f"commandRegex = '''{peoples_commands.PATTERN}'''\n"
        'decision = "deny"\npriority = 999\n'
        'denyMessage = "Only the user may run this taskflow command. Show it to them, and stop."\n'
    )
