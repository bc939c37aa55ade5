"""Codex."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from taskflow.clients.adapters import events
from taskflow.clients.adapters.client import Client, Finding, command_text, template
from taskflow.clients.adapters.events import Event, Payload, as_object, edited_files, object_in, reply_in, text_in
from taskflow.clients.formats.hook_groups import HookGroups, groups_of, our_hooks
from taskflow.clients.formats.server_entry import OUR_VARIABLES, SERVER_NAME, EntryFormat
from taskflow.clients.formats.settings import Json, read_settings
from taskflow.clients.formats.shell_lines import BANNED_COMMANDS
from taskflow.roles import Capability, Role
from taskflow.store.discovery import find_project
from taskflow.store.repository import Repository
from taskflow.store.workspace import Workspace
from taskflow.text import quote_list

TOOL_PREFIX = f"mcp__{SERVER_NAME}__"
_ENTRY_DEFAULTS: Json = {
    # Or the first turn may begin without the tools.
    "required": True,
    # Or `codex exec` refuses the tools that write.
    "default_tools_approval_mode": "approve",
    # A first start may have to build its environment.
    "startup_timeout_sec": 120,
    # Codex would cancel a call after 300 s, and a proof runs the checks more than once.
    "tool_timeout_sec": 3600,
    # Codex gives a server little more than HOME and PATH, and checks inherit the server's environment.
    "env_vars": [
        *(*OUR_VARIABLES, "XDG_STATE_HOME", "XDG_CACHE_HOME"),
        *("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "UV_PROJECT_ENVIRONMENT", "NODE_PATH", "NODE_OPTIONS"),
        *("GOPATH", "GOROOT", "GOFLAGS", "CARGO_HOME", "RUSTUP_HOME", "JAVA_HOME", "GEM_HOME", "DOTNET_ROOT"),
        *("LD_LIBRARY_PATH", "DOCKER_HOST", "CI"),
    ],
}
# A changed matcher needs the person's trust again, so these name no tools that an upgrade might add to.
_HOOKS = HookGroups(
    ".codex/hooks.json",
    {
        "SessionStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": f"apply_patch|{TOOL_PREFIX}.*",
        "PostToolUse": f"{TOOL_PREFIX}.*",
        "Stop": None,
        "SubagentStop": None,
    },
    rf"(apply_patch\|)?{TOOL_PREFIX}\.\*",
)
_HOOK_DEFAULTS: Json = {"timeout": 600, "async": False}
_HASHED_FIELDS = {"type", "command", "statusMessage", *_HOOK_DEFAULTS}


class _Codex(Client):
    name = "codex"
    title = "Codex"
    folder = ".codex"
    entry = EntryFormat(".codex/config.toml", _ENTRY_DEFAULTS, "mcp_servers")
    where_to_paste = f"{entry.file} (read in trusted projects only)"
    hooks = _HOOKS
    accepts_byte_order_mark = False
    command = "$taskflow"
    next_step = (
        f"Start Codex in {{root}}, trust the folder, and trust the {len(_HOOKS.matchers)} taskflow hooks when it asks, "
        "or in /hooks. Until then, `codex exec` skips them silently. Then type $taskflow <what to do>."
    )

    def generated_files(self, roles: Iterable[Role], taskflow: str) -> dict[str, str]:
        description, body = command_text("what the user asked for in the message that led you here.")
        skill = f"---\nname: taskflow\ndescription: {json.dumps(description)}\n---\n\n{body}\n{template('codex.md')}"
        agents = {f".codex/agents/{role.name}.toml": _agent(role) for role in roles}
        # Not in .agents/skills, where other clients would find it beside their own /taskflow.
        return agents | {".codex/skills/taskflow/SKILL.md": skill, ".codex/rules/taskflow.rules": _rules()}

    def diagnose_hooks(self, workspace: Workspace) -> Finding | None:
        """Codex skips, without a word, the hooks that the person hasn't trusted. Their own settings tell."""
        root, home = workspace.root, Path(os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex"))
        if not self.hook_commands(root):
            return None
        if not home.is_dir():  # It may be a teammate who uses Codex.
            fact = f"trust was not examined: Codex has not run here ({home} is missing)"
            return Finding(self.title, fact, skipped=True)
        file = str(home / "config.toml")
        personal = read_settings(home, file)
        # In a linked worktree, Codex goes by the trust and the hooks of the main checkout.
        repository = Repository.containing(root)
        top, work_trees = (repository.top, repository.work_trees()) if repository else (root, [root])
        main_top = next((tree for tree in work_trees if (tree / ".git").is_dir()), top)
        levels = (object_in(personal, "projects", str(folder)).get("trust_level") for folder in (root, top, main_top))
        if next(filter(None, levels), None) != "trusted":
            fact = "the folder is not trusted, so Codex loads neither the server nor the hooks"
            return Finding(self.title, fact, f"Start Codex in {root}, and trust the folder and then the hooks.")
        for name, settings in ((self.entry.file, read_settings(root, self.entry.file)), (file, personal)):
            if is_on := object_in(settings, "features").get("hooks"):
                break
            if is_on is not None:
                return self.switched_off(f"Take features.hooks out of {name}.")
        if not self.hook_commands(main_root := main_top / root.relative_to(top)):
            fact = f"in a worktree Codex runs the hooks of {main_root}, which has none of ours"
            return Finding(self.title, fact, "Bring .codex/hooks.json there, or run init there too.")
        if skipped := list(_untrusted_events(main_root, object_in(personal, "hooks", "state"))):
            fact = f"Codex skips the hooks that are not trusted, changed since, or disabled: {quote_list(skipped, 10)}"
            return Finding(self.title, fact, f"Start Codex in {root}, and trust them in /hooks.")
        return Finding(self.title, f"the folder and the hooks are trusted in {file}")

    def launch_folder(self, payload: Payload, environment: Mapping[str, str]) -> Path:
        # For a patch that is applied from the shell, `cwd` is that command's folder.
        return Path(text_in(payload, "workspace_cwd") or text_in(payload, "cwd") or Path.cwd())

    def read_event(self, payload: Payload, launch_folder: Path) -> Event | None:
        conversation_id, tool = text_in(payload, "session_id"), text_in(payload, "tool_name")
        agent, agent_id = text_in(payload, "agent_type"), text_in(payload, "agent_id")
        arguments, folder = object_in(payload, "tool_input"), launch_folder / text_in(payload, "cwd")
        call_id = text_in(payload, "tool_use_id")
        match payload.get("hook_event_name"):
            case "SessionStart":
                return events.SessionStarted(conversation_id, is_fork=payload.get("source") == "fork")
            case "UserPromptSubmit" if not agent_id:
                return events.TurnStarted(conversation_id)
            case "PreToolUse" if tool == "apply_patch":
                paths = [folder / name for name in edited_files(arguments)]
                return events.EditRequested(conversation_id, paths, find_project(None, {}, launch_folder).root, agent)
            case "PreToolUse" if tool.startswith(TOOL_PREFIX):
                return events.ToolRequested(conversation_id, arguments, folder, agent, call_id)
            case "PostToolUse" if tool.startswith(TOOL_PREFIX):
                result = object_in(payload, "tool_response")
                if result.get("isError"):
                    return None  # A refused call binds nothing.
                reply = reply_in(result, "content")
                return events.ToolCalled(
                    conversation_id, tool.removeprefix(TOOL_PREFIX), arguments, reply, agent_id, call_id
                )
            case "Stop" | "SubagentStop":
                return events.Stopping(conversation_id, bool(payload.get("stop_hook_active")), agent, agent_id)
            case _:
                return None

    def thread_of(self, payload: Payload) -> str | None:
        """A fork names its parent, so each conversation is a thread of its own, which its forks look up."""
        if payload.get("hook_event_name") == "PostToolUse":
            return text_in(payload, "session_id")
        with suppress(OSError, ValueError), open(text_in(payload, "transcript_path"), "rb") as transcript:
            return text_in(object_in(as_object(json.loads(transcript.readline())), "payload"), "forked_from_id")
        return None


CODEX = _Codex()


def _agent(role: Role) -> str:
    import tomlkit

    # Codex gives every sub-agent all the tools of its parent, whatever the agent's file says.
    limits = [f"Of the taskflow tools, use only these: {', '.join(f'`{tool}`' for tool in role.tools)}."]
    if Capability.EDIT_FILES not in role.capabilities:
        limits.append("Don't edit files.")
    if Capability.RUN_COMMANDS not in role.capabilities:
        limits.append("Use the shell only to read and search.")
    instructions = tomlkit.string(f"{role.instructions}\n- {' '.join(limits)}\n", multiline=True).as_string()
    header = tomlkit.dumps({"name": role.name, "description": role.purpose})
    return f"{header}developer_instructions = {instructions}\n"


def _rules() -> str:
    """A rule matches the first words of a command, whatever the folder of its program."""
    theirs = "This command is the user's. Show it to them, and stop."
    bans = [
        (["taskflow", BANNED_COMMANDS], theirs),
        (["taskflow", "init", "--check"], theirs),  # That trusts a command.
        (["taskflow", "-C"], "Put -C after the subcommand."),  # A rule has no wildcard for the folder.
    ]
    return "".join(
        f'prefix_rule(\n    pattern = {json.dumps(pattern)},\n    decision = "forbidden",\n'
        f"    justification = {json.dumps(reason)},\n)\n"
        for pattern, reason in bans
    )


def _untrusted_events(root: Path, states: Payload) -> Iterator[str]:
    settings = read_settings(root, _HOOKS.file)
    for event in _HOOKS.matchers:
        name = re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
        for number, group in enumerate(groups_of(settings, event)):
            for hook in our_hooks(group):
                state = object_in(states, f"{root / _HOOKS.file}:{name}:{number}:{group['hooks'].index(hook)}")
                trusted, current = state.get("trusted_hash"), _hash(name, group.get("matcher"), hook)
                if not trusted or current not in (None, trusted) or state.get("enabled") is False:
                    yield event


def _hash(event_name: str, matcher: object, hook: Json) -> str | None:
    """As Codex computes it. None for a hook with a field whose part in it we don't know."""
    if not hook.keys() <= _HASHED_FIELDS:
        return None
    identity: Json = {"event_name": event_name, "hooks": [_HOOK_DEFAULTS | hook]}
    if matcher is not None and event_name not in ("user_prompt_submit", "stop"):
        identity["matcher"] = matcher
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
