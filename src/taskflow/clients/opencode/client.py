"""The adapter for OpenCode. The hook events come from our plug-in, templates/opencode-plugin.js."""

from collections.abc import Mapping
from pathlib import Path

from taskflow.clients import peoples_commands
from taskflow.clients.adapter import (
    AddContext,
    Client,
    CommandRequested,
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
from taskflow.clients.installable import InstallableClient, Installer
from taskflow.clients.launch import Launch
from taskflow.clients.opencode import entry
from taskflow.clients.opencode.names import EDITING_TOOLS, TOOL_PREFIX
from taskflow.clients.payloads import object_in, text_in
from taskflow.store.discovery import find_project


class _OpenCode(InstallableClient):
    title = "OpenCode"
    entry_file = entry.FILE

    def load_installer(self) -> Installer:
        from taskflow.clients.opencode import install

        return install

    def server_entry(self, folder: Path, environment: Mapping[str, str], *, inherited: bool = True) -> Launch | None:
        for place in (folder, *folder.parents) if inherited else (folder,):
            # OpenCode looks no higher than the top of the work tree.
            if (launch := entry.written_in(place, environment)) or (place / ".git").exists():
                return launch
        return None

    def launch_folder(self, payload: Payload, environment: Mapping[str, str]) -> Path:
        return Path(text_in(payload, "directory") or Path.cwd())

    def read_event(self, payload: Payload, launch_folder: Path) -> Event | None:
        conversation_id, tool = text_in(payload, "conversation_id"), text_in(payload, "tool")
        agent, agent_id = text_in(payload, "agent"), text_in(payload, "agent_id")
        arguments = object_in(payload, "arguments")
        match payload.get("event"):
            case "start":
                return SessionStarted(conversation_id)
            case "message":
                return TurnStarted(conversation_id)
            case "before-tool" if tool in EDITING_TOOLS:
                paths = [launch_folder / name for name in edited_files(arguments)]
                return EditRequested(conversation_id, paths, find_project(None, {}, launch_folder).root, agent)
            case "before-tool" if tool == "bash" and peoples_commands.is_among(text_in(arguments, "command")):
                return CommandRequested(conversation_id)
            case "before-tool" if tool.startswith(TOOL_PREFIX):
                return ToolRequested(conversation_id, arguments, launch_folder, agent, call_id="")
            case "after-tool" if tool.startswith(TOOL_PREFIX):
                reply = text_in(payload, "reply")
                return ToolCalled(conversation_id, tool.removeprefix(TOOL_PREFIX), arguments, reply, agent_id)
            case "stop":
                return Stopping(conversation_id, bool(payload.get("was_sent_back")), agent, agent_id)
            case _:
                return None

    def thread_of(self, payload: Payload) -> None:
        return None

    def write_decision(self, payload: Payload, decision: Decision) -> Payload:
        match decision:
            case AddContext(text):
                return {"context": text}
            case Deny(reason):
                return {"deny": reason}
            case SendBack(reason):
                return {"send_back": reason}


OPENCODE: Client = _OpenCode()
