"""Brief a conversation, bind it to a task, gate its edits, and remind it."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from taskflow.clients.adapters import DEFAULT_CLIENT, claude_compatible, events, load_client
from taskflow.clients.adapters.client import Client, UntrustedFolder, served_root
from taskflow.clients.adapters.events import BINDING_TOOLS, PLANNING_TOOLS, Decision, Event, Payload
from taskflow.clients.hooks import plan_mode
from taskflow.model import checklist
from taskflow.model.config import EditGate
from taskflow.model.errors import EXPECTED, BrokenFile, InvalidInput, explain
from taskflow.model.steps import Action
from taskflow.queues.feature import remember_claim
from taskflow.registry import open_workspace
from taskflow.roles import ROLES
from taskflow.store.discovery import find_project
from taskflow.store.workspace import Workspace
from taskflow.text import byte_size, clip_bytes, loose_key, one_line
from taskflow.wording import AgentWording, Wording
from taskflow.workflow.changes import work_trees
from taskflow.workflow.gates import edit_gate, holds, reminder
from taskflow.workflow.rules import advice, blockers
from taskflow.workflow.rules.blockers import Work
from taskflow.workflow.tasks import calls
from taskflow.workflow.tasks.conversations import Conversation
from taskflow.workflow.tasks.task import Task, load

_TEXT_FIELD = re.compile(rb'"(\w+)"\s*:\s*("(?:[^"\\]|\\.)*")')
_BRIEF_BYTES = 990


def handle_event(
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
    plan_notice = None
    if plan_mode.was_cleared(conversation) and (plan := client.plan_carried_over(payload)):
        plan_mode.note_clearing(conversation, False)
        plan_notice = plan_mode.accept(conversation, plan)
    decision = _handle(conversation, event)
    if isinstance(event, events.ToolCalled):
        conversation.join_thread(client.thread_of(payload))
    decision = decision or (None if isinstance(event, events.Stopping) else plan_notice)
    return client.write_decision(payload, decision) if decision else None


def workspace_of(
    client: Client, payload: Payload, named_folder: str | None, environment: Mapping[str, str]
) -> Workspace:
    return open_workspace(_project_root(client, client.launch_folder(payload, environment), named_folder, environment))


def on_failure(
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
    status = 0 if not client and claude_compatible.sender_of(payload) is claude_compatible.Sender.COPILOT else 1
    return status, f"Error: The taskflow hook failed, and held nothing back. {explain(error)}"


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
        case events.SessionStarted():
            if event.is_fork:
                conversation.mark_as_fork()
            plan_mode.note_clearing(conversation, event.is_cleared)
            task = conversation.likeliest_task()
            return events.AddContext(_brief(task, AgentWording(conversation.workspace))) if task else None
        case events.ToolRequested():
            task = _task_named(conversation.workspace, event.arguments)
            work_trees.note_caller(conversation.workspace, task, event.folder)
            bound = None if task else conversation.task()
            caller = calls.Caller(event.agent if event.agent in ROLES else "", bound.id if bound else "")
            calls.save_caller(conversation.workspace, event.call_id, caller)
            return events.Allow() if event.needs_permission else None
        case events.ToolCalled():
            _after_tool_call(conversation, event)
            return None
        case events.EditRequested():
            return _check_edit(conversation, event)
        case events.BannedCommandRequested():
            return events.Deny(
                "This taskflow command is the user's own. Ask them to run it, and don't work around this."
            )
        case events.PlanningToolRequested():
            return events.Allow() if event.tool in PLANNING_TOOLS else None
        case events.PlanOffered():
            plan_mode.note_offer(conversation, event)
            return None
        case events.PlanAccepted():
            return plan_mode.accept(conversation, event)
        case events.TurnStarted():
            plan_mode.note_clearing(conversation, False)
            reminder.start_turn(conversation)
            return None
        case events.Stopping():
            unfinished = reminder.on_stop(conversation, event.agent_id)
            if unfinished is None or event.was_sent_back:
                return None
            return events.SendBack(
                f"taskflow: {AgentWording(conversation.workspace, ROLES.get(event.agent)).notice(unfinished)}"
            )


def _check_edit(conversation: Conversation, edit: events.EditRequested) -> events.Deny | None:
    role = ROLES.get(edit.agent)
    agent = role and edit_gate.Agent(role.name, edits_source=not role.never_edits_source)
    # An edit whose file we can't make out may be of source.
    for path in edit.paths or [conversation.workspace.root / "an unnamed file"]:
        reason = edit_gate.denial(conversation, path, edit.work_tree, agent)
        if reason and (edit.client_reports_calls or not reason.step or reason.step.action is not Action.TAKE_WORK):
            return events.Deny(AgentWording(conversation.workspace, role).notice(reason))
    return None


def _after_tool_call(conversation: Conversation, call: events.ToolCalled) -> None:
    if call.tool == "next_queue_item":
        try:
            item = json.loads(call.reply)
        except ValueError:
            return  # A client may replace a very long reply with a note.
        if item.get("text"):
            remember_claim(conversation, item["category"], item["text"].partition("\n")[0])
        return
    subject = calls.take_subject(conversation.workspace, call.call_id, call.tool, call.arguments)
    task = _task_named(conversation.workspace, {"id": subject.task_id} if subject else call.arguments)
    if task and task.folder.exists:
        conversation.mark_seen(task)
        with suppress(BrokenFile):
            holds.hold_if_rejected(task)
        if call.tool in BINDING_TOOLS:
            conversation.bind(task)
        if call.tool in (*BINDING_TOOLS, "complete_task"):
            reminder.note_work(conversation, task)
        if subject and subject.claimed_label:
            reminder.note_claim(conversation, call.agent_id, task, subject.claimed_label)


def _task_named(workspace: Workspace, arguments: Payload) -> Task | None:
    ids = (value for key, value in arguments.items() if loose_key(key) in ("taskid", "id") and value is not None)
    with suppress(InvalidInput, BrokenFile):
        return load(workspace, str(next(ids, "")))
    return None


def _text_fields(sent: bytes) -> Payload:
    """What can be read even of an event that is cut off. Clients name the event and the tool before its arguments."""
    fields: dict[str, object] = {}
    for key, value in _TEXT_FIELD.findall(sent):
        with suppress(ValueError):
            fields.setdefault(key.decode(), json.loads(value))
    return fields


def _is_gated_edit(client: Client, payload: Payload, folder: str | None, environment: Mapping[str, str]) -> bool:
    launch_folder = client.launch_folder(payload, environment)
    if not isinstance(client.read_event(payload, launch_folder), events.EditRequested):
        return False
    try:
        workspace = workspace_of(client, payload, folder, environment)
    except EXPECTED:
        workspace = Workspace(find_project(None, {}, launch_folder).root)
    try:
        return workspace.config().gates.edits is not EditGate.OFF
    except EXPECTED:
        return True


def _brief(task: Task, wording: Wording) -> str:
    """For an agent that has just started, or lost its context."""
    progress = f", {task.done_count}/{len(task.items)} items done" if task.items else ""
    title = clip_bytes(one_line(task.title), 150)
    head = (
        f"taskflow: task '{task.id}' is open (phase {task.phase}{progress}). {title}\n"
        "If the user's request is about it, call resume_task for its findings, plan and checklist first.\n"
    )
    try:
        lines = [f"Warning: {one_line(blocker.text, 200)}" for blocker in blockers.find(task, Work.ANY)[:1]]
        lines += wording.next_line(advice.next_step(task))
    except BrokenFile as error:
        lines = [f"Warning: {wording.describe(error)}"]
    lines += (f"- open: {one_line(label, 80)}" for label in checklist.unfinished(task.items)[:3])
    return head + clip_bytes("\n".join(lines), _BRIEF_BYTES - byte_size(head))
