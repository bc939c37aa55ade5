"""The adapter for Gemini CLI. Its hook events don't say which sub-agent, if any, is at work."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from taskflow.clients.adapter import (
    AddContext,
    Client,
    Decision,
    Deny,
    EditRequested,
    Event,
    Payload,
    SendBack,
    SessionStarted,
    Stopping,
    ToolCalled,
    ToolRequested,
    TurnStarted,
)
from taskflow.clients.edits import edited_files
from taskflow.clients.gemini import entry
from taskflow.clients.gemini.names import EDITING_TOOLS, TOOL_PREFIX
from taskflow.clients.installable import InstallableClient, Installer
from taskflow.clients.launch import Launch
from taskflow.clients.payloads import object_in, text_in
from taskflow.store.discovery import find_project


class _Gemini(InstallableClient):
    title = "Gemini CLI"
    entry_file = entry.FILE

    def load_installer(self) -> Installer:
        from taskflow.clients.gemini import install

        return install

    def server_entry(self, folder: Path, environment: Mapping[str, str], *, inherited: bool = True) -> Launch | None:
        # Gemini CLI reads no settings of parent folders.
        return entry.written_in(folder, environment)

    def launch_folder(self, payload: Payload, environment: Mapping[str, str]) -> Path:
        return Path(text_in(payload, "cwd") or Path.cwd())

    def read_event(self, payload: Payload, launch_folder: Path) -> Event | None:
        conversation_id, tool = text_in(payload, "session_id"), text_in(payload, "tool_name")
        arguments, response = object_in(payload, "tool_input"), object_in(payload, "tool_response")
        match payload.get("hook_event_name"):
            case "BeforeAgent":
                # Not SessionStart: under -p its context goes in front of the prompt, which then is no /command.
                return TurnStarted(conversation_id) if _has_answered(payload) else SessionStarted(conversation_id)
            case "BeforeTool" if tool in EDITING_TOOLS:
                paths = [launch_folder / name for name in edited_files(arguments)]
                return EditRequested(conversation_id, paths, find_project(None, {}, launch_folder).root, agent="")
            case "BeforeTool" if tool.startswith(TOOL_PREFIX):
                return ToolRequested(conversation_id, arguments, launch_folder, agent="", call_id="")
            case "AfterTool" if tool.startswith(TOOL_PREFIX) and not response.get("error"):
                reply = text_in(response, "returnDisplay")
                return ToolCalled(conversation_id, tool.removeprefix(TOOL_PREFIX), arguments, reply)
            case "AfterAgent":
                return Stopping(conversation_id, was_sent_back=bool(payload.get("stop_hook_active")))
            case _:
                return None

    def thread_of(self, payload: Payload) -> None:
        return None

    def write_decision(self, payload: Payload, decision: Decision) -> Payload:
        match decision:
            case AddContext(text):
                return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], "additionalContext": text}}
            case Deny(reason) | SendBack(reason):
                return {"decision": "deny", "reason": reason}


GEMINI: Client = _Gemini()


def _has_answered(payload: Payload) -> bool:
    """Whether the conversation's transcript has a message from the model."""
    with suppress(OSError, ValueError), open(text_in(payload, "transcript_path"), "rb") as transcript:
        return any(re.search(rb'"type": ?"gemini"', line) for line in transcript)
    return False
