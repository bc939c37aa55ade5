"""The adapter for Claude Code."""

from collections.abc import Mapping
from pathlib import Path

from taskflow.clients.adapter import (
    AddContext,
    Client,
    Decision,
    Deny,
    Event,
    Payload,
    PlanAccepted,
    SendBack,
)
from taskflow.clients.claude_code import entry, events, guests, transcript
from taskflow.clients.installable import InstallableClient, Installer
from taskflow.clients.launch import Launch
from taskflow.clients.payloads import list_in


class ClaudeCode(InstallableClient):
    title = "Claude Code"
    entry_file = entry.FILE

    def load_installer(self) -> Installer:
        from taskflow.clients.claude_code import install

        return install

    def server_entry(self, folder: Path, environment: Mapping[str, str], *, inherited: bool = True) -> Launch | None:
        places = (folder, *folder.parents) if inherited else (folder,)
        return next(filter(None, (entry.written_in(place, environment) for place in places)), None)

    def launch_folder(self, payload: Payload, environment: Mapping[str, str]) -> Path:
        # `cwd` follows the agent's `cd`, while the server stays where Claude Code was launched.
        places = (environment.get("CLAUDE_PROJECT_DIR"), *list_in(payload, "workspace_roots"), payload.get("cwd"))
        return Path(next((place for place in places if place and isinstance(place, str)), None) or Path.cwd())

    def read_event(self, payload: Payload, launch_folder: Path) -> Event | None:
        if guests.sender(payload):
            return events.read(guests.in_claudes_shape(payload), launch_folder, from_guest=True)
        return events.read(payload, launch_folder, from_guest=False)

    def thread_of(self, payload: Payload) -> str | None:
        """A fork copies the transcript's first message."""
        return transcript.first_message_id(payload)

    def plan_carried_over(self, payload: Payload) -> PlanAccepted | None:
        return transcript.opening_plan(payload)

    def write_decision(self, payload: Payload, decision: Decision) -> Payload:
        if guest := guests.sender(payload):
            return guests.write_decision(guest, payload, decision)
        match decision:
            case AddContext(text):
                return _answer(payload, additionalContext=text)
            case Deny(reason):
                return _answer(payload, permissionDecision="deny", permissionDecisionReason=reason)
            case SendBack(reason):
                return {"decision": "block", "reason": reason}

    def write_permission(self, payload: Payload) -> Payload:
        if payload["hook_event_name"] == "PermissionRequest":
            return _answer(payload, decision={"behavior": "allow"})
        return _answer(payload, permissionDecision="allow")


CLAUDE_CODE: Client = ClaudeCode()


def _answer(payload: Payload, **output: object) -> Payload:
    return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **output}}
