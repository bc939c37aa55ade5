"""What the hooks do in every client: brief a conversation, bind it to a task, gate its edits, and remind it.

This runs before every edit, so it imports little.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from taskflow.clients import plan_mode
from taskflow.clients.adapter import (
    AddContext,
    Client,
    CommandRequested,
    Decision,
    Deny,
    EditRequested,
    Event,
    Payload,
    PlanAccepted,
    PlanningClient,
    PlanningToolRequested,
    PlanOffered,
    SendBack,
    SessionStarted,
    Stopping,
    ToolCalled,
    ToolRequested,
    TurnStarted,
)
from taskflow.clients.served_project import UntrustedFolder, served_root
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.steps import Action
from taskflow.model.text import loose_key
from taskflow.queues import holders
from taskflow.registry import open_workspace
from taskflow.roles import ROLES
from taskflow.store.discovery import find_project
from taskflow.store.workspace import Workspace
from taskflow.wording import overview
from taskflow.wording.agent import AgentWording
from taskflow.workflow.changes import work_trees
from taskflow.workflow.gates import edit_gate, holds, reminder
from taskflow.workflow.tasks import callers
from taskflow.workflow.tasks.conversations import Conversation
from taskflow.workflow.tasks.task import Task, load

BINDING_TOOLS = (
    *("write_investigation", "write_solution_plan", "write_checklist", "edit_document", "confirm_document"),
    *("add_checklist_item", "set_checklist_item_status", "remove_checklist_item", "claim_checklist_item"),
    *("flag_document", "run_checks", "next_queue_item"),
)
NOTED_TOOLS = (*BINDING_TOOLS, "resume_task", "complete_task", "delete_task")


def answer(
    client: Client, payload: Payload, named_folder: str | None, environment: Mapping[str, str]
) -> Payload | None:
    """Act on a hook event, and return what to tell the client, if anything."""
    launch_folder = client.launch_folder(payload, environment)
    workspace = workspace_of(client, payload, named_folder, environment)
    event = client.read_event(payload, launch_folder) if workspace.store.is_dir() else None
    if event is None:
        return None
    conversation = Conversation(workspace, event.conversation_id)
    conversation.take_over_if_forked(lambda: client.thread_of(payload))
    news = None
    if (
        isinstance(client, PlanningClient)
        and plan_mode.was_cleared(conversation)
        and (plan := client.plan_carried_over(payload))
    ):
        plan_mode.note_clearing(conversation, False)
        news = plan_mode.accept(conversation, plan)
    decision = _handle(conversation, event)
    if isinstance(event, ToolCalled):
        conversation.join_thread(client.thread_of(payload))
    if isinstance(client, PlanningClient) and _is_permitted(event):
        return client.write_permission(payload)
    decision = decision or (None if isinstance(event, Stopping) else news)
    return client.write_decision(payload, decision) if decision else None


def workspace_of(
    client: Client, payload: Payload, named_folder: str | None, environment: Mapping[str, str]
) -> Workspace:
    return open_workspace(_project_root(client, client.launch_folder(payload, environment), named_folder, environment))


def _is_permitted(event: Event) -> bool:
    if isinstance(event, PlanningToolRequested):
        return event.tool in plan_mode.PLANNING_TOOLS
    return isinstance(event, ToolRequested) and event.needs_permission


def _project_root(
    client: Client, launch_folder: Path, named_folder: str | None, environment: Mapping[str, str]
) -> Path:
    # Hooks don't get the server entry's environment, so they read the entry.
    with suppress(BrokenFile, UntrustedFolder):
        if not named_folder and (launch := client.server_entry(launch_folder, environment)):
            return served_root(client, launch, launch_folder, environment)
    return find_project(named_folder, environment, launch_folder).root


def _handle(conversation: Conversation, event: Event) -> Decision | None:
    match event:
        case SessionStarted():
            if event.is_fork:
                conversation.mark_as_fork()
            plan_mode.note_clearing(conversation, event.is_cleared)
            task = conversation.likeliest_task()
            return AddContext(overview.brief(task, AgentWording(conversation.workspace))) if task else None
        case ToolRequested():
            task = _task_named(conversation.workspace, event.arguments)
            work_trees.note_caller(conversation.workspace, task, event.folder)
            bound = None if task else conversation.task()
            caller = callers.Caller(event.agent if event.agent in ROLES else "", bound.id if bound else "")
            callers.announce(conversation.workspace, event.call_id, caller)
            return None
        case ToolCalled():
            _bind(conversation, event)
            return None
        case EditRequested():
            return _gate(conversation, event)
        case CommandRequested():
            return Deny("This taskflow command is the user's own. Ask them to run it, and don't work around this.")
        case PlanningToolRequested():
            return None
        case PlanOffered():
            plan_mode.note_offer(conversation, event)
            return None
        case PlanAccepted():
            return plan_mode.accept(conversation, event)
        case TurnStarted():
            plan_mode.note_clearing(conversation, False)
            reminder.start_turn(conversation)
            return None
        case Stopping():
            unfinished = reminder.on_stop(conversation, event.agent_id)
            if unfinished is None or event.was_sent_back:
                return None
            return SendBack(
                f"taskflow: {AgentWording(conversation.workspace, ROLES.get(event.agent)).notice(unfinished)}"
            )


def _gate(conversation: Conversation, edit: EditRequested) -> Deny | None:
    role = ROLES.get(edit.agent)
    agent = role and edit_gate.Agent(role.name, edits_source=not role.never_edits_source)
    # An edit whose file we can't make out may be of source.
    for path in edit.paths or [conversation.workspace.root / "an unnamed file"]:
        reason = edit_gate.denial(conversation, path, edit.work_tree, agent)
        if reason and (edit.shows_tool_calls or not reason.step or reason.step.action is not Action.TAKE_WORK):
            return Deny(AgentWording(conversation.workspace, role).notice(reason))
    return None


def _bind(conversation: Conversation, call: ToolCalled) -> None:
    if call.tool == "next_queue_item":
        try:
            item = json.loads(call.reply)
        except ValueError:
            return  # A client may replace a very long reply with a note.
        if item.get("text"):
            holders.bind(conversation, item["category"], item["text"].partition("\n")[0])
        return
    resumed = re.match("Task '(.+?)'(?::|$)", call.reply, re.MULTILINE) if call.tool == "resume_task" else None
    task = _task_named(conversation.workspace, {"id": resumed[1]} if resumed else call.arguments)
    if task and task.folder.exists:
        conversation.see(task)
        with suppress(BrokenFile):
            holds.place(task)
        if call.tool in BINDING_TOOLS:
            conversation.bind(task)
        if call.tool in (*BINDING_TOOLS, "complete_task"):
            reminder.note_work(conversation, task)
        if label := _claimed_label(call, task):
            reminder.note_claim(conversation, call.agent_id, task, label)


def _claimed_label(call: ToolCalled, task: Task) -> str | None:
    """Both tools that can take a claim name the item in their reply."""
    if call.tool not in ("claim_checklist_item", "set_checklist_item_status"):
        return None
    return next((label for label in task.leases if f"ed item '{label}' in " in call.reply), None)


def _task_named(workspace: Workspace, arguments: Payload) -> Task | None:
    ids = (value for key, value in arguments.items() if loose_key(key) in ("taskid", "id") and value is not None)
    with suppress(InvalidInput, BrokenFile):
        return load(workspace, str(next(ids, "")))
    return None
