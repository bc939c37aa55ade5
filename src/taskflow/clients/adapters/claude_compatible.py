"""Cursor, VS Code and Copilot CLI, which may run a project's Claude Code hooks, with events in their own shapes.

This follows their documentation. None of them has been run.
"""

import json
import re
from contextlib import suppress
from enum import Enum, auto

from taskflow.clients.adapters.events import (
    AddContext,
    Allow,
    Decision,
    Deny,
    Payload,
    SendBack,
    as_object,
    object_in,
    text_in,
)
from taskflow.clients.formats.server_entry import SERVER_NAME

EDITING_TOOLS = (
    *("create_file", "replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file"),  # VS Code
    *("edit_notebook_file", "apply_patch", "create", "edit", "Delete"),  # VS Code, Copilot CLI and Cursor
)
# For the hooks' settings. VS Code ignores matchers.
EDITS_MATCHER = "^(apply_patch|create|edit|Delete)$"
CALLS_MATCHER = f"^(MCP:|{SERVER_NAME}-).*"
_OUR_TOOL = re.compile(f"^(?:mcp_{SERVER_NAME}_|{SERVER_NAME}-|MCP:)")  # Cursor doesn't name the server.


class Sender(Enum):
    CURSOR = auto()
    COPILOT = auto()
    """In VS Code, or the CLI."""


def sender_of(payload: Payload) -> Sender | None:
    if "conversation_id" in payload or "cursor_version" in payload:
        return Sender.CURSOR
    names_path = not {"path", "filePath"}.isdisjoint(object_in(payload, "tool_input"))
    return Sender.COPILOT if names_path or not {"hookEventName", "sessionId", "timestamp"}.isdisjoint(payload) else None


def as_claude_event(payload: Payload) -> Payload:
    """Empty for a refused call, and for a turn that was cut short: Claude Code reports neither."""
    event, output = _event_name(payload), as_object(_decoded(payload.get("tool_output")))
    if output.get("isError") or payload.get("status") in ("aborted", "error"):
        return {}
    copilots_reply = text_in(object_in(payload, "tool_result"), "text_result_for_llm")
    return {
        **payload,
        "hook_event_name": "UserPromptSubmit" if event == "beforeSubmitPrompt" else event[:1].upper() + event[1:],
        "session_id": payload.get("conversation_id") or payload.get("sessionId") or payload.get("session_id"),
        "tool_name": _OUR_TOOL.sub(f"mcp__{SERVER_NAME}__", text_in(payload, "tool_name")),
        "tool_input": _decoded(payload.get("tool_input")),
        "tool_response": output.get("content") or copilots_reply or payload.get("tool_response"),
        "stop_hook_active": payload.get("stop_hook_active") or payload.get("loop_count"),
    }


def write_decision(sender: Sender, payload: Payload, decision: Decision) -> Payload:
    match decision:
        case AddContext(text):
            cursor, copilot = {"additional_context": text}, {"additionalContext": text}
        case Allow():
            cursor, copilot = {"permission": "allow"}, {"permissionDecision": "allow"}
        case Deny(reason):
            cursor = {"permission": "deny", "agent_message": reason}
            copilot = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        case SendBack(reason):
            cursor, copilot = {"followup_message": reason}, {"decision": "block", "reason": reason}
    if sender is Sender.CURSOR:
        return cursor
    # The CLI reads the answer at the top, and VS Code within.
    return {**copilot, "hookSpecificOutput": {"hookEventName": _event_name(payload), **copilot}}


def _decoded(value: object) -> object:
    """Cursor sends some objects as JSON text."""
    with suppress(ValueError):
        return json.loads(value) if isinstance(value, str) else value
    return value


def _event_name(payload: Payload) -> str:
    return str(payload.get("hook_event_name") or payload.get("hookEventName"))
