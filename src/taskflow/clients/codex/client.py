"""The adapter for Codex."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from taskflow.clients.adapter import (
    Client,
    Decision,
    EditRequested,
    Event,
    Payload,
    SessionStarted,
    Stopping,
    ToolCalled,
    ToolRequested,
    TurnStarted,
)
from taskflow.clients.claude_code.client import CLAUDE_CODE
from taskflow.clients.codex import entry
from taskflow.clients.codex.entry import TOOL_PREFIX
from taskflow.clients.edits import edited_files
from taskflow.clients.installable import InstallableClient, Installer
from taskflow.clients.launch import Launch
from taskflow.clients.payloads import as_object, object_in, reply_in, text_in
from taskflow.store.discovery import find_project


class _Codex(InstallableClient):
    title = "Codex"
    entry_file = entry.FILE

    def load_installer(self) -> Installer:
        from taskflow.clients.codex import install

        return install

    def server_entry(self, folder: Path, environment: Mapping[str, str], *, inherited: bool = True) -> Launch | None:
        places = (folder, *folder.parents) if inherited else (folder,)
        return next(filter(None, map(entry.written_in, places)), None)

    def launch_folder(self, payload: Payload, environment: Mapping[str, str]) -> Path:
        # For a patch that is applied from the shell, `cwd` is that command's folder.
        return Path(text_in(payload, "workspace_cwd") or text_in(payload, "cwd") or Path.cwd())

    def read_event(self, payload: Payload, launch_folder: Path) -> Event | None:
        conversation_id, tool = text_in(payload, "session_id"), text_in(payload, "tool_name")
        agent, agent_id = text_in(payload, "agent_type"), text_in(payload, "agent_id")
        arguments, folder = object_in(payload, "tool_input"), launch_folder / text_in(payload, "cwd")
        match payload.get("hook_event_name"):
            case "SessionStart":
                return SessionStarted(conversation_id, is_fork=payload.get("source") == "fork")
            case "UserPromptSubmit" if not agent_id:
                return TurnStarted(conversation_id)
            case "PreToolUse" if tool == "apply_patch":
                paths = [folder / name for name in edited_files(arguments)]
                return EditRequested(conversation_id, paths, find_project(None, {}, launch_folder).root, agent)
            case "PreToolUse" if tool.startswith(TOOL_PREFIX):
                return ToolRequested(conversation_id, arguments, folder, agent, text_in(payload, "tool_use_id"))
            case "PostToolUse" if tool.startswith(TOOL_PREFIX):
                result = object_in(payload, "tool_response")
                if result.get("isError"):
                    return None  # A refused call binds nothing.
                reply = reply_in(result, "content")
                return ToolCalled(conversation_id, tool.removeprefix(TOOL_PREFIX), arguments, reply, agent_id)
            case "Stop" | "SubagentStop":
                return Stopping(conversation_id, bool(payload.get("stop_hook_active")), agent, agent_id)
            case _:
                return None

    def thread_of(self, payload: Payload) -> str | None:
        """A fork names its parent, so each conversation is a thread of its own, which its forks look up."""
        if payload.get("hook_event_name") == "PostToolUse":
            return text_in(payload, "session_id")
        with suppress(OSError, ValueError), open(text_in(payload, "transcript_path"), "rb") as transcript:
            return text_in(object_in(as_object(json.loads(transcript.readline())), "payload"), "forked_from_id")
        return None

    def write_decision(self, payload: Payload, decision: Decision) -> Payload:
        # Codex adopted Claude Code's answers.
        return CLAUDE_CODE.write_decision(payload, decision)


CODEX: Client = _Codex()
