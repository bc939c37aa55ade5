"""Answering Claude Code's hooks. This runs before every edit, so it imports little."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from taskflow.clients.claude_code import entry
from taskflow.clients.launch import SERVER_NAME
from taskflow.model.text import loose_key
from taskflow.queues import holders
from taskflow.registry import open_workspace
from taskflow.roles import ROLES
from taskflow.store.discovery import find_project
from taskflow.wording import overview
from taskflow.wording.agent import AgentWording
from taskflow.workflow.gates import edit_gate
from taskflow.workflow.tasks.conversations import Conversation

Json = Mapping[str, Any]

TOOL_PREFIX = f"mcp__{SERVER_NAME}__"
EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
BINDING_TOOLS = (
    *("write_investigation", "write_solution_plan", "write_checklist", "edit_document", "confirm_document"),
    *("add_checklist_item", "set_checklist_item_status", "remove_checklist_item", "claim_checklist_item"),
    "next_queue_item",
)


def answer(event: Json, named_folder: str | None, environment: Mapping[str, str]) -> Json | None:
    # `cwd` follows the agent's `cd`, while the server stays where Claude Code was launched.
    launch_folder = Path(environment.get("CLAUDE_PROJECT_DIR") or event.get("cwd") or Path.cwd())
    # Hooks don't get the server entry's environment, so they read the entry.
    served = None if named_folder else entry.served_root(launch_folder, environment)
    workspace = open_workspace(served or find_project(named_folder, environment, launch_folder).root)
    if not workspace.store.is_dir():
        return None
    conversation = Conversation(workspace, str(event.get("session_id", "")))
    name, tool = event["hook_event_name"], event.get("tool_name", "")
    sent: Json = event.get("tool_input") or {}
    output: Json | None = None
    if name == "SessionStart" and (task := conversation.likeliest_task()):
        output = {"additionalContext": overview.brief(task, AgentWording(workspace))}
    elif name == "PostToolUse" and tool == f"{TOOL_PREFIX}next_queue_item":
        if (item := _reply(event.get("tool_response"))).get("text"):
            holders.bind(conversation, item["category"], item["text"].partition("\n")[0])
    elif name == "PostToolUse" and tool.removeprefix(TOOL_PREFIX) in BINDING_TOOLS:
        ids = (value for key, value in sent.items() if loose_key(key) in ("taskid", "id") and value is not None)
        conversation.bind(str(next(ids, "")))
    elif name == "PreToolUse" and tool in EDITING_TOOLS:
        path = Path(event.get("cwd") or launch_folder, sent.get("file_path") or sent["notebook_path"])
        role = ROLES.get(event.get("agent_type", ""))
        reader = role.name if role and role.never_edits_source else None
        if reason := edit_gate.denial(conversation, path, _work_tree(path, launch_folder), reader):
            output = {"permissionDecision": "deny", "permissionDecisionReason": AgentWording(workspace).notice(reason)}
    return output and {"hookSpecificOutput": {"hookEventName": name, **output}}


def _work_tree(path: Path, launch_folder: Path) -> Path:
    """It isn't the store's if that is shared, or if the agent has entered a worktree that Claude Code made."""
    launched_in = find_project(None, {}, launch_folder).root
    parents = Path(os.path.realpath(path)).parents
    return next((folder for folder in parents if folder.parent == launched_in / ".claude/worktrees"), launched_in)


def _reply(response: str | list[Json] | None) -> Json:
    """The JSON that a tool gave. Claude Code replaces a very long reply with a note."""
    with suppress(ValueError):
        return json.loads(response if isinstance(response, str) else "".join(block["text"] for block in response or []))
    return {}
