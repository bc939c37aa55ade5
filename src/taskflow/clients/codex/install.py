"""What `taskflow init` puts into a project for Codex, takes out again, and `doctor` looks for."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import tomlkit

from taskflow.clients import changes, installation
from taskflow.clients.adapter import Plan
from taskflow.clients.changes import Change
from taskflow.clients.codex import config_file, entry, hook_trust
from taskflow.clients.codex.entry import TOOL_PREFIX
from taskflow.clients.codex.hook_trust import HOOKS_FILE
from taskflow.clients.findings import Finding
from taskflow.clients.hook_groups import HookGroups
from taskflow.clients.peoples_commands import PEOPLES_COMMANDS
from taskflow.roles import ROLES, Capability, Role
from taskflow.store.workspace import Workspace

# A changed matcher needs the person's trust again, so these name no tools that an upgrade might add to.
_MATCHERS = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    "PreToolUse": f"apply_patch|{TOOL_PREFIX}.*",
    "PostToolUse": f"{TOOL_PREFIX}.*",
    "Stop": None,
    "SubagentStop": None,
}
_HOOKS = HookGroups("codex", _MATCHERS, re.compile(rf"(apply_patch\|)?{TOOL_PREFIX}\.\*"))


def install(root: Path, *, force: bool) -> Plan:
    installation.refuse_home_folder(root, ".codex")
    next_step = (
        f"Next: Start Codex in {root}, trust the folder, and trust the {len(_MATCHERS)} taskflow hooks when it asks, "
        "or in /hooks. Until then, `codex exec` skips them silently. Then type $taskflow <what to do>."
    )
    return Plan(_additions(root, force=force), next_step)


def remove(root: Path, *, force: bool) -> Plan:
    hooks = changes.edit_json(root, HOOKS_FILE, lambda data: _HOOKS.remove(data, force=force))
    settings = [config_file.without_entry(root, force=force), hooks]
    return Plan([*settings, *(changes.generated(root, name, None, force=force) for name in _files(ROLES.values()))])


def diagnose(workspace: Workspace, subject: str) -> Iterator[Finding]:
    root = workspace.root
    commands = _HOOKS.commands(changes.read_json(root, HOOKS_FILE))
    additions = _additions(root, force=False)
    yield installation.diagnose(workspace, subject, _HOOKS.client, commands or None, additions, command="$taskflow")
    if commands:
        yield hook_trust.diagnose(root, _MATCHERS, subject)


def _additions(root: Path, *, force: bool) -> list[Change]:
    roles = installation.served_roles(root, entry.written_in(root))
    others = [
        changes.edit_json(root, HOOKS_FILE, lambda data: _HOOKS.add(data, force=force)),
        *(changes.generated(root, name, text, force=force) for name, text in _files(roles).items()),
    ]
    return [config_file.with_entry(root, force=force), *map(_without_byte_order_mark, others)]


def _without_byte_order_mark(change: Change) -> Change:
    """Codex ignores a hooks file or a skill that starts with one. A file that is the user's keeps it."""
    return replace(change, new=change.new.removeprefix("\ufeff")) if change.new and not change.remark else change


def _files(roles: Iterable[Role]) -> dict[str, str]:
    agents = {f".codex/agents/{role.name}.toml": _agent(role) for role in roles}
    # Not in .agents/skills, where other clients would find it beside their own /taskflow.
    return agents | {".codex/skills/taskflow/SKILL.md": _skill(), ".codex/rules/taskflow.rules": _rules()}


def _agent(role: Role) -> str:
    # Codex gives every sub-agent all the tools of its parent, whatever the agent's file says.
    limits = [f"Of the taskflow tools, use only these: {', '.join(f'`{tool}`' for tool in role.tools)}."]
    if Capability.EDIT_FILES not in role.capabilities:
        limits.append("Don't edit files.")
    if Capability.RUN_COMMANDS not in role.capabilities:
        limits.append("Use the shell only to read and search.")
    instructions = tomlkit.string(f"{role.instructions}\n- {' '.join(limits)}\n", multiline=True).as_string()
    header = tomlkit.dumps({"name": role.name, "description": role.purpose})
    return f"{header}developer_instructions = {instructions}\n"


def _skill() -> str:
    description, body = installation.command_text("what the user asked for in the message that led you here.")
    return f"---\nname: taskflow\ndescription: {json.dumps(description)}\n---\n\n{body}\n{changes.template('codex.md')}"


def _rules() -> str:
    """A rule matches the first words of a command, whatever the folder of its program."""
    theirs = "This command is the user's. Show it to them, and stop."
    bans = [
        (["taskflow", PEOPLES_COMMANDS], theirs),
        (["taskflow", "init", "--check"], theirs),  # That trusts a command.
        (["taskflow", "-C"], "Put -C after the subcommand."),  # A rule has no wildcard for the folder.
    ]
    return "".join(
        f'prefix_rule(\n    pattern = {json.dumps(pattern)},\n    decision = "forbidden",\n'
        f"    justification = {json.dumps(reason)},\n)\n"
        for pattern, reason in bans
    )
