"""What becomes of an event when the hook can't decide."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

from taskflow.clients.adapter import Client, EditRequested, Payload
from taskflow.clients.all_clients import DEFAULT_CLIENT, load_client
from taskflow.clients.claude_code import guests
from taskflow.clients.hooks import workspace_of
from taskflow.model.config import EditGate
from taskflow.model.errors import EXPECTED, explain
from taskflow.store.discovery import find_project
from taskflow.store.workspace import Workspace

_TEXT_FIELD = re.compile(rb'"(\w+)"\s*:\s*("(?:[^"\\]|\\.)*")')


def answer(
    error: Exception, sent: bytes, client: str | None, folder: str | None, environment: Mapping[str, str]
) -> tuple[int, str]:
    """The exit status, and the message for stderr."""
    payload = _text_fields(sent)
    with suppress(Exception):  # The same fault may strike again.
        if _is_gated_edit(load_client(client or DEFAULT_CLIENT), payload, folder, environment):
            # In every client, status 2 denies the call and shows the message to the agent.
            advice = "Try once more. If it fails again, ask the user to run `taskflow doctor`."
            return 2, f"taskflow holds back this edit, because its hook failed. {explain(error)}\n{advice}"
    # Status 1 lets the call through, and shows the message to the user. Only Copilot would take it for a denial.
    status = 0 if not client and guests.sender(payload) is guests.Guest.COPILOT else 1
    return status, f"Error: The taskflow hook failed, and held nothing back. {explain(error)}"


def _text_fields(sent: bytes) -> Payload:
    """What can be read even of an event that is cut off. Clients name the event and the tool before its arguments."""
    fields: dict[str, object] = {}
    for key, value in _TEXT_FIELD.findall(sent):
        with suppress(ValueError):
            fields.setdefault(key.decode(), json.loads(value))
    return fields


def _is_gated_edit(client: Client, payload: Payload, folder: str | None, environment: Mapping[str, str]) -> bool:
    launch_folder = client.launch_folder(payload, environment)
    if not isinstance(client.read_event(payload, launch_folder), EditRequested):
        return False
    try:
        workspace = workspace_of(client, payload, folder, environment)
    except EXPECTED:
        workspace = Workspace(find_project(None, {}, launch_folder).root)
    try:
        return workspace.config().gates.edits is not EditGate.OFF
    except EXPECTED:
        return True
