"""Reading Claude Code's hook events."""

import os
from pathlib import Path

from taskflow.clients import peoples_commands
from taskflow.clients.adapter import (
    CommandRequested,
    EditRequested,
    Event,
    Payload,
    PlanAccepted,
    PlanningToolRequested,
    PlanOffered,
    SessionStarted,
    Stopping,
    ToolCalled,
    ToolRequested,
    TurnStarted,
)
from taskflow.clients.claude_code import names, settings, transcript
from taskflow.clients.edits import edited_files
from taskflow.clients.payloads import object_in, objects_in, reply_in, text_in
from taskflow.store.discovery import find_project


def read(payload: Payload, launch_folder: Path, *, from_guest: bool) -> Event | None:
    conversation_id, tool = text_in(payload, "session_id"), text_in(payload, "tool_name")
    arguments, ours = object_in(payload, "tool_input"), names.our_tool(tool)
    agent, agent_id = (
        text_in(payload, "agent_type").removeprefix(names.PLUGIN_AGENT_PREFIX),
        text_in(payload, "agent_id"),
    )
    folder = Path(text_in(payload, "cwd") or launch_folder)
    match event := payload.get("hook_event_name"):
        case "SessionStart":
            return SessionStarted(conversation_id, payload.get("source") == "fork", payload.get("source") == "clear")
        # A background agent's report goes on with the turn that started it.
        case "UserPromptSubmit" if not text_in(payload, "prompt").startswith("<task-notification>"):
            return TurnStarted(conversation_id)
        case "PreToolUse" if ours:
            is_plugins = tool.startswith(names.PLUGIN_TOOL_PREFIX)
            return ToolRequested(conversation_id, arguments, folder, agent, text_in(payload, "tool_use_id"), is_plugins)
        case "PermissionRequest" if ours and payload.get("permission_mode") == "plan":
            return PlanningToolRequested(conversation_id, ours)
        case "PostToolUse" if ours:
            return ToolCalled(conversation_id, ours, arguments, reply_in(payload, "tool_response"), agent_id)
        case "PreToolUse" if tool in (*names.EDITING_TOOLS, *names.GUESTS_EDITING_TOOLS):
            paths = [folder / name for name in edited_files(payload.get("tool_input"))]
            if len(paths) == 1 and _is_plan_file(paths[0], payload, launch_folder):
                return None
            work_tree = _work_tree(paths[0] if paths else folder, launch_folder)
            return EditRequested(conversation_id, paths, work_tree, agent, not from_guest)
        case "PreToolUse" if tool in names.SHELLS and peoples_commands.is_among(text_in(arguments, "command")):
            return CommandRequested(conversation_id)
        case "PreToolUse" | "PermissionRequest" if tool == names.EXIT_PLAN_MODE and not agent_id:
            return PlanOffered(conversation_id, is_shown=event == "PermissionRequest")
        case "PostToolUse" if tool == names.EXIT_PLAN_MODE and not agent_id:
            return PlanAccepted(conversation_id, text_in(object_in(payload, "tool_response"), "plan"))
        case "Stop" if not _has_agents_at_work(payload):
            return Stopping(conversation_id, bool(payload.get("stop_hook_active")))
        case "SubagentStop" if agent_id:
            return Stopping(conversation_id, bool(payload.get("stop_hook_active")), agent, agent_id)
        case _:
            return None


def _is_plan_file(path: Path, payload: Payload, launch_folder: Path) -> bool:
    """Where the plans' folder is set by a flag or a policy, only the transcript names the file."""
    if path.suffix != ".md":
        return False
    chosen = next(filter(None, (text_in(each, "plansDirectory") for each in settings.in_force(launch_folder))), None)
    folder = launch_folder / chosen if chosen else settings.user_folder() / "plans"
    if Path(os.path.realpath(path)).parent == Path(os.path.realpath(folder)):
        return True
    return payload.get("permission_mode") == "plan" and transcript.names_plan_file(payload, path)


def _has_agents_at_work(payload: Payload) -> bool:
    return any(text_in(task, "type") not in ("shell", "monitor") for task in objects_in(payload, "background_tasks"))


def _work_tree(path: Path, launch_folder: Path) -> Path:
    """It isn't the store's if that is shared, or if the agent has entered a worktree that Claude Code made."""
    launched_in = find_project(None, {}, launch_folder).root
    parents = Path(os.path.realpath(path)).parents
    return next((folder for folder in parents if folder.parent == launched_in / ".claude/worktrees"), launched_in)
