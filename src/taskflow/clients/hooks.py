"""What the hooks do in every client: brief a new conversation, bind it to a task, and gate its edits.

This runs before every edit, so it imports little.
"""

import json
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
    SessionStarted,
    ToolCalled,
)
from taskflow.clients.served_project import UntrustedFolder, served_root
from taskflow.model.errors import BrokenFile
from taskflow.model.text import loose_key
from taskflow.queues import holders
from taskflow.registry import open_workspace
from taskflow.roles import ROLES
from taskflow.store.discovery import find_project
from taskflow.wording import overview
from taskflow.wording.agent import AgentWording
from taskflow.workflow.gates import edit_gate
from taskflow.workflow.tasks.conversations import Conversation

BINDING_TOOLS = (
    *("write_investigation", "write_solution_plan", "write_checklist", "edit_document", "confirm_document"),
    *("add_checklist_item", "set_checklist_item_status", "remove_checklist_item", "claim_checklist_item"),
    "next_queue_item",
)


def answer(
    client: Client, payload: Payload, named_folder: str | None, environment: Mapping[str, str]
) -> Payload | None:
    """Act on a hook event, and return what to tell the client, if anything."""
    launch_folder = client.launch_folder(payload, environment)
    workspace = open_workspace(_project_root(client, launch_folder, named_folder, environment))
    event = client.read_event(payload, launch_folder) if workspace.store.is_dir() else None
    decision = _handle(Conversation(workspace, event.conversation_id), event) if event else None
    return client.write_decision(payload, decision) if decision else None


def _project_root(
    client: Client, launch_folder: Path, named_folder: str | None, environment: Mapping[str, str]
) -> Path:
    # Hooks don't get the server entry's environment, so they read the entry.
    with suppress(BrokenFile, UntrustedFolder):
        if not named_folder and (launch := client.server_entry(launch_folder, environment)):
            return served_root(client, launch, launch_folder, environment)
    return find_project(named_folder, environment, launch_folder).root


def _handle(conversation: Conversation, event: Event) -> Decision | None:
    wording = AgentWording(conversation.workspace)
    match event:
        case SessionStarted():
            task = conversation.likeliest_task()
            return AddContext(overview.brief(task, wording)) if task else None
        case ToolCalled():
            _bind(conversation, event)
            return None
        case EditRequested():
            role = ROLES.get(event.agent)
            reader = role.name if role and role.never_edits_source else None
            reason = edit_gate.denial(conversation, event.path, event.work_tree, reader)
            return Deny(wording.notice(reason)) if reason else None


def _bind(conversation: Conversation, call: ToolCalled) -> None:
    if call.tool == "next_queue_item":
        try:
            item = json.loads(call.reply)
        except ValueError:
            return  # A client may replace a very long reply with a note.
        if item.get("text"):
            holders.bind(conversation, item["category"], item["text"].partition("\n")[0])
    elif call.tool in BINDING_TOOLS:
        ids = (value for key, value in call.arguments.items() if loose_key(key) in ("taskid", "id"))
        conversation.bind(next((str(value) for value in ids if value is not None), ""))
