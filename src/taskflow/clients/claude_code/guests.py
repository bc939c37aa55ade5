"""Cursor, VS Code and Copilot CLI, which may run a project's Claude Code hooks, with events in their own shapes.

This follows their documentation. None of them has been run.
"""

import re
from enum import Enum, auto

from taskflow.clients.adapter import AddContext, Decision, Deny, Payload, SendBack
from taskflow.clients.claude_code.names import TOOL_PREFIX
from taskflow.clients.launch import SERVER_NAME
from taskflow.clients.payloads import object_in

_VSCODE_EDITORS = ("create_file", "replace_string_in_file", "insert_edit_into_file", "edit_notebook_file")
_OUR_TOOL = re.compile(rf"^(?:mcp_{SERVER_NAME}_|{SERVER_NAME}-)")


class Guest(Enum):
    CURSOR = auto()
    COPILOT = auto()
    """In VS Code, or the CLI."""


def sender(payload: Payload) -> Guest | None:
    if "conversation_id" in payload or "cursor_version" in payload:
        return Guest.CURSOR
    names_path = not {"path", "filePath"}.isdisjoint(object_in(payload, "tool_input"))
    return Guest.COPILOT if names_path or not {"hookEventName", "sessionId", "timestamp"}.isdisjoint(payload) else None


def in_claudes_shape(payload: Payload) -> Payload:
    event, tool = _event_name(payload), str(payload.get("tool_name"))
    arguments = object_in(payload, "tool_input")
    path = arguments.get("file_path") or arguments.get("filePath") or arguments.get("path")
    return {
        **payload,
        "hook_event_name": event[:1].upper() + event[1:],
        "session_id": payload.get("conversation_id") or payload.get("sessionId") or payload.get("session_id"),
        "tool_name": "Write" if tool in _VSCODE_EDITORS else _OUR_TOOL.sub(TOOL_PREFIX, tool),
        "tool_input": {**arguments, "file_path": path},
        "stop_hook_active": payload.get("stop_hook_active") or payload.get("loop_count"),
    }


def write_decision(guest: Guest, payload: Payload, decision: Decision) -> Payload:
    match decision:
        case AddContext(text):
            cursor, copilot = {"additional_context": text}, {"additionalContext": text}
        case Deny(reason):
            cursor = {"permission": "deny", "agent_message": reason}
            copilot = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        case SendBack(reason):
            cursor, copilot = {"followup_message": reason}, {"decision": "block", "reason": reason}
    if guest is Guest.CURSOR:
        return cursor
    # The CLI reads the answer at the top, and VS Code within.
    return {**copilot, "hookSpecificOutput": {"hookEventName": _event_name(payload), **copilot}}


def _event_name(payload: Payload) -> str:
    return str(payload.get("hook_event_name") or payload.get("hookEventName"))
