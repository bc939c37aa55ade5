"""The adapter for Claude Code."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from taskflow.clients.adapter import (
    AddContext,
    Client,
    Decision,
    Deny,
    EditRequested,
    Event,
    Payload,
    Plan,
    SendBack,
    SessionStarted,
    ToolCalled,
    ToolRequested,
)
from taskflow.clients.claude_code import entry
from taskflow.clients.claude_code.names import EDITING_TOOLS, TOOL_PREFIX
from taskflow.clients.launch import Launch
from taskflow.store.discovery import find_project
from taskflow.store.workspace import Workspace

if TYPE_CHECKING:
    from taskflow.clients.findings import Finding


class _ClaudeCode:
    title = "Claude Code"
    entry_file = entry.FILE

    def install(self, root: Path, *, force: bool) -> Plan:
        from taskflow.clients.claude_code.install import install

        return install(root, force=force)

    def remove(self, root: Path, *, force: bool) -> Plan:
        from taskflow.clients.claude_code.install import remove

        return remove(root, force=force)

    def diagnose(self, workspace: Workspace) -> "Iterable[Finding]":
        from taskflow.clients.claude_code.install import diagnose

        yield diagnose(workspace, self.title)

    def server_entry(self, folder: Path, environment: Mapping[str, str], *, inherited: bool = True) -> Launch | None:
        places = (folder, *folder.parents) if inherited else (folder,)
        return next(filter(None, (entry.written_in(place, environment) for place in places)), None)

    def launch_folder(self, payload: Payload, environment: Mapping[str, str]) -> Path:
        # `cwd` follows the agent's `cd`, while the server stays where Claude Code was launched.
        return Path(environment.get("CLAUDE_PROJECT_DIR") or payload.get("cwd") or Path.cwd())

    def read_event(self, payload: Payload, launch_folder: Path) -> Event | None:
        conversation_id, tool = str(payload.get("session_id", "")), payload.get("tool_name", "")
        arguments: Payload = payload.get("tool_input") or {}
        match payload["hook_event_name"]:
            case "SessionStart":
                return SessionStarted(conversation_id, is_fork=payload.get("source") == "fork")
            case "PostToolUse" if tool.startswith(TOOL_PREFIX):
                reply = _text(payload.get("tool_response"))
                return ToolCalled(conversation_id, tool.removeprefix(TOOL_PREFIX), arguments, reply)
            case "PreToolUse" if tool.startswith(TOOL_PREFIX):
                folder, agent = Path(payload.get("cwd") or launch_folder), payload.get("agent_type", "")
                return ToolRequested(conversation_id, arguments, folder, agent, payload.get("tool_use_id", ""))
            case "PreToolUse" if tool in EDITING_TOOLS:
                name = arguments.get("file_path") or arguments["notebook_path"]
                path, agent = Path(payload.get("cwd") or launch_folder, name), payload.get("agent_type", "")
                return EditRequested(conversation_id, [path], _work_tree(path, launch_folder), agent)
            case _:
                return None

    def thread_of(self, payload: Payload) -> str | None:
        """The id of the transcript's first message, which a fork copies."""
        with suppress(OSError, KeyError, TypeError), open(payload["transcript_path"], "rb") as transcript:
            found = re.search(rb'"uuid": ?"([\w-]+)"', transcript.read(1_000_000))
            return found[1].decode() if found else None
        return None

    def write_decision(self, payload: Payload, decision: Decision) -> Payload:
        match decision:
            case AddContext(text):
                output = {"additionalContext": text}
            case SendBack(reason):
                return {"decision": "block", "reason": reason}
            case Deny(reason):
                output = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **output}}


CLAUDE_CODE: Client = _ClaudeCode()


def _work_tree(path: Path, launch_folder: Path) -> Path:
    """It isn't the store's if that is shared, or if the agent has entered a worktree that Claude Code made."""
    launched_in = find_project(None, {}, launch_folder).root
    parents = Path(os.path.realpath(path)).parents
    return next((folder for folder in parents if folder.parent == launched_in / ".claude/worktrees"), launched_in)


def _text(response: str | list[Payload] | Payload | None) -> str:
    if isinstance(response, list):
        return "".join(block.get("text", "") for block in response)
    return response if isinstance(response, str) else ""
