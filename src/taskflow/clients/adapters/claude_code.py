"""Claude Code, set up by `init` or through the plug-in."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from taskflow.clients.adapters import claude_compatible, events
from taskflow.clients.adapters.claude_compatible import CALLS_MATCHER, EDITS_MATCHER
from taskflow.clients.adapters.client import Client, Finding, SettingsList, init_command, template
from taskflow.clients.adapters.events import (
    PLANNING_TOOLS,
    REPORTED_TOOLS,
    Decision,
    Event,
    Payload,
    edited_files,
    list_in,
    object_in,
    objects_in,
    reply_in,
    text_in,
)
from taskflow.clients.formats import shell_lines
from taskflow.clients.formats.hook_groups import HookGroups, groups_of, our_hooks
from taskflow.clients.formats.server_entry import SERVER_NAME, EntryFormat
from taskflow.clients.formats.settings import Json, read_settings
from taskflow.clients.formats.shell_lines import BANNED_COMMANDS
from taskflow.model.errors import BrokenFile, InvalidInput, TaskflowError
from taskflow.roles import Capability, Role
from taskflow.store.discovery import find_project
from taskflow.store.workspace import Workspace

PLUGIN_NAME = "taskflow"
TOOL_PREFIX = f"mcp__{SERVER_NAME}__"
PLUGIN_TOOL_PREFIX = f"mcp__plugin_{PLUGIN_NAME}_{SERVER_NAME}__"
PLUGIN_AGENT_PREFIX = f"{PLUGIN_NAME}:"
EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
SHELLS = ("Bash", "PowerShell")
EXIT_PLAN_MODE = "ExitPlanMode"
_SETTINGS_FILES = (".claude/settings.local.json", ".claude/settings.json")  # The first takes precedence.
_TOOLS = {
    Capability.READ_FILES: ("Read", "Grep", "Glob"),
    Capability.RUN_COMMANDS: SHELLS,
    Capability.EDIT_FILES: ("Write", "Edit"),
    Capability.EDIT_NOTEBOOKS: ("NotebookEdit",),
}
_BANNED_SPELLINGS = {
    "Bash": ("taskflow {}:*", "*/taskflow {}*", "*/taskflow' {}*", "*taskflow -C * {}*"),
    "PowerShell": ("*taskflow {}*", "*taskflow.exe* {}*", "*taskflow -C * {}*"),
}
_OPENING_BYTES = 5_000_000


def matchers(tool_prefix: str) -> dict[str, str | None]:
    """By event. `tool_prefix` is a regular expression."""
    return {
        "SessionStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": f"{'|'.join(EDITING_TOOLS)}|{tool_prefix}.*|{EXIT_PLAN_MODE}|{EDITS_MATCHER}",
        "PermissionRequest": f"{tool_prefix}({'|'.join(PLANNING_TOOLS)})|{EXIT_PLAN_MODE}",
        "PostToolUse": f"{tool_prefix}({'|'.join(REPORTED_TOOLS)})|{EXIT_PLAN_MODE}|{CALLS_MATCHER}",
        "Stop": None,
        "SubagentStop": None,
    }


def built_in_tools(role: Role) -> list[str]:
    return [tool for capability in role.capabilities for tool in _TOOLS[capability]]


def agent_file(role: Role, tool_prefixes: Sequence[str]) -> str:
    tools = ", ".join([*built_in_tools(role), *(prefix + tool for tool in role.tools for prefix in tool_prefixes)])
    fields = f"name: {role.name}\ndescription: {json.dumps(role.purpose)}\ntools: {tools}\n"
    return f"---\n{fields}---\n\n{role.instructions}\n"


def _deny_rules() -> Iterator[str]:
    for shell, spellings in _BANNED_SPELLINGS.items():
        yield from (f"{shell}({spelling.format(command)})" for command in BANNED_COMMANDS for spelling in spellings)
        yield f"{shell}(*taskflow* init *--check*)"  # That trusts a command.


class _ClaudeCode(Client):
    name = "claude-code"
    title = "Claude Code"
    folder = ".claude"
    entry = EntryFormat(".mcp.json", {"type": "stdio"}, variable=r"\$\{(?P<name>\w+)(?::-(?P<default>[^}]*))?}")
    hooks = HookGroups(
        _SETTINGS_FILES[-1],
        matchers(TOOL_PREFIX),
        rf"({re.escape('|'.join(EDITING_TOOLS))})?(\|?{TOOL_PREFIX}(\([\w|]+\)|\.\*))?(\|{EXIT_PLAN_MODE})?"
        rf"(\|{re.escape(EDITS_MATCHER)}|\|{re.escape(CALLS_MATCHER)})?",
    )
    lists = (
        SettingsList(("permissions", "allow"), [f"{TOOL_PREFIX}*"]),
        SettingsList(("permissions", "deny"), list(_deny_rules())),
        SettingsList(("enabledMcpjsonServers",), [SERVER_NAME]),
    )
    next_step = "Start Claude Code in {root}, trust the folder, and type /taskflow <what to do>."

    def generated_files(self, roles: Iterable[Role], taskflow: str) -> dict[str, str]:
        agents = {f".claude/agents/{role.name}.md": agent_file(role, [TOOL_PREFIX]) for role in roles}
        return agents | {".claude/commands/taskflow.md": template("command.md")}

    def diagnose_hooks(self, workspace: Workspace) -> Finding | None:
        root = workspace.root
        if self.hook_commands(root):
            off = next((name for name in _SETTINGS_FILES if read_settings(root, name).get("disableAllHooks")), None)
            return self.switched_off(f"Take disableAllHooks out of {off}.") if off else None
        if not _is_plugin_enabled(root):
            return None
        if not (shutil.which("taskflow") and shutil.which("taskflow-mcp")):
            remedy = "Install it, with `uv tool install .`."
            return Finding(self.title, "the plug-in needs taskflow on the PATH", remedy)
        if not workspace.store.is_dir():
            start = init_command(workspace, "--client", "claude-plugin")
            return Finding(self.title, f"the plug-in is idle here; {start} starts it")
        return Finding(self.title, "the plug-in brings the hooks, the sub-agents and /taskflow")

    def launch_folder(self, payload: Payload, environment: Mapping[str, str]) -> Path:
        # `cwd` follows the agent's `cd`, while the server stays where Claude Code was launched.
        places = (environment.get("CLAUDE_PROJECT_DIR"), *list_in(payload, "workspace_roots"), payload.get("cwd"))
        return Path(next((place for place in places if place and isinstance(place, str)), None) or Path.cwd())

    def read_event(self, payload: Payload, launch_folder: Path) -> Event | None:
        is_claude = claude_compatible.sender_of(payload) is None
        payload = payload if is_claude else claude_compatible.as_claude_event(payload)
        conversation_id, tool = text_in(payload, "session_id"), text_in(payload, "tool_name")
        arguments, ours = object_in(payload, "tool_input"), _our_tool(tool)
        agent = text_in(payload, "agent_type").removeprefix(PLUGIN_AGENT_PREFIX)
        agent_id, call_id = text_in(payload, "agent_id"), text_in(payload, "tool_use_id")
        folder = Path(text_in(payload, "cwd") or launch_folder)
        match event := payload.get("hook_event_name"):
            case "SessionStart":
                return events.SessionStarted(
                    conversation_id, payload.get("source") == "fork", payload.get("source") == "clear"
                )
            # A background agent's report goes on with the turn that started it.
            case "UserPromptSubmit" if not text_in(payload, "prompt").startswith("<task-notification>"):
                return events.TurnStarted(conversation_id)
            case "PreToolUse" if ours:
                from_plugin = tool.startswith(PLUGIN_TOOL_PREFIX)
                return events.ToolRequested(conversation_id, arguments, folder, agent, call_id, from_plugin)
            case "PermissionRequest" if ours and payload.get("permission_mode") == "plan":
                return events.PlanningToolRequested(conversation_id, ours)
            case "PostToolUse" if ours:
                return events.ToolCalled(
                    conversation_id, ours, arguments, reply_in(payload, "tool_response"), agent_id, call_id
                )
            case "PreToolUse" if tool in (*EDITING_TOOLS, *claude_compatible.EDITING_TOOLS):
                paths = [folder / name for name in edited_files(payload.get("tool_input"))]
                if len(paths) == 1 and _is_plan_file(paths[0], payload, launch_folder):
                    return None
                work_tree = _work_tree(paths[0] if paths else folder, launch_folder)
                return events.EditRequested(conversation_id, paths, work_tree, agent, is_claude)
            case "PreToolUse" if tool in SHELLS and shell_lines.is_banned(text_in(arguments, "command")):
                return events.BannedCommandRequested(conversation_id)
            case "PreToolUse" | "PermissionRequest" if tool == EXIT_PLAN_MODE and not agent_id:
                return events.PlanOffered(conversation_id, is_shown=event == "PermissionRequest")
            case "PostToolUse" if tool == EXIT_PLAN_MODE and not agent_id:
                return events.PlanAccepted(conversation_id, text_in(object_in(payload, "tool_response"), "plan"))
            case "Stop" if not _has_agents_at_work(payload):
                return events.Stopping(conversation_id, bool(payload.get("stop_hook_active")))
            case "SubagentStop" if agent_id:
                return events.Stopping(conversation_id, bool(payload.get("stop_hook_active")), agent, agent_id)
            case _:
                return None

    def write_decision(self, payload: Payload, decision: Decision) -> Payload:
        if sender := claude_compatible.sender_of(payload):
            return claude_compatible.write_decision(sender, payload, decision)
        return super().write_decision(payload, decision)

    def thread_of(self, payload: Payload) -> str | None:
        """A fork copies the transcript's first message."""
        found = re.search(rb'"uuid": ?"([\w-]+)"', _transcript(payload, 1_000_000))
        return found[1].decode() if found else None

    def plan_carried_over(self, payload: Payload) -> events.PlanAccepted | None:
        """After "Yes, clear context", the first message holds the plan, and names the planning conversation's file."""
        for line in _transcript(payload, _OPENING_BYTES).splitlines():
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                text, message = entry["planContent"], entry["message"]["content"]
                if planner := re.search(r"([\w-]+)\.jsonl", message.partition(text)[2]):
                    return events.PlanAccepted(planner[1], text)
        return None


CLAUDE_CODE = _ClaudeCode()


def should_plugin_serve(launch_folder: Path) -> bool:
    """The plug-in is installed once for all projects. It serves those with a store and no entry of their own."""
    with suppress(TaskflowError):
        if CLAUDE_CODE.server_entry(launch_folder, os.environ):
            return False
    with suppress(TaskflowError):
        return Workspace(find_project(None, os.environ, launch_folder).root).store.is_dir()
    return False


def should_plugin_answer_hooks(launch_folder: Path) -> bool:
    """The project's own hooks run only if Claude Code was launched in their folder."""
    for each in _settings(launch_folder, with_users=False):
        with suppress(InvalidInput):
            if any(map(our_hooks, groups_of(each, "PreToolUse"))):
                return False
    return launch_folder != launch_folder.parent


def _is_plugin_enabled(root: Path) -> bool:
    switches = (switch for each in _settings(root) for switch in object_in(each, "enabledPlugins").items())
    return next((is_on is True for name, is_on in switches if name.startswith(f"{PLUGIN_NAME}@")), False)


def _settings(folder: Path, *, with_users: bool = True) -> Iterator[Json]:
    """The one that takes precedence comes first. To a hook, a broken file counts as empty."""
    paths = [folder / name for name in _SETTINGS_FILES] + ([_user_folder() / "settings.json"] if with_users else [])
    for path in paths:
        with suppress(OSError, BrokenFile):
            yield read_settings(path.parent, path.name)


def _user_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude"))


def _our_tool(name: str) -> str | None:
    """The name without its prefix, if the tool is ours."""
    prefix = next((prefix for prefix in (TOOL_PREFIX, PLUGIN_TOOL_PREFIX) if name.startswith(prefix)), None)
    return prefix and name.removeprefix(prefix)


def _is_plan_file(path: Path, payload: Payload, launch_folder: Path) -> bool:
    if path.suffix != ".md":
        return False
    chosen = next(filter(None, (text_in(each, "plansDirectory") for each in _settings(launch_folder))), None)
    folder = launch_folder / chosen if chosen else _user_folder() / "plans"
    if Path(os.path.realpath(path)).parent == Path(os.path.realpath(folder)):
        return True
    # Where the plans' folder is set by a flag or a policy, only the transcript names the file.
    mention = f'"planFilePath":{json.dumps(str(path), ensure_ascii=False)}'.encode(errors="replace")
    return payload.get("permission_mode") == "plan" and mention in _transcript(payload, -1)


def _has_agents_at_work(payload: Payload) -> bool:
    return any(text_in(task, "type") not in ("shell", "monitor") for task in objects_in(payload, "background_tasks"))


def _work_tree(path: Path, launch_folder: Path) -> Path:
    """It isn't the store's if that is shared, or if the agent has entered a worktree that Claude Code made."""
    launched_in = find_project(None, {}, launch_folder).root
    parents = Path(os.path.realpath(path)).parents
    return next((folder for folder in parents if folder.parent == launched_in / ".claude/worktrees"), launched_in)


def _transcript(payload: Payload, most_bytes: int) -> bytes:
    with suppress(OSError, KeyError, TypeError), open(payload["transcript_path"], "rb") as transcript:
        return transcript.read(most_bytes)
    return b""
