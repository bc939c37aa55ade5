"""One function for each action. Its name is the end of its URL, and what the audit log shows."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from taskflow.board.controls import task_url
from taskflow.board.forms import Form, require_unchanged
from taskflow.host import trust
from taskflow.model.checklist import ItemStatus
from taskflow.model.documents import Document
from taskflow.model.errors import InvalidInput, Refused
from taskflow.model.record import Remark
from taskflow.model.status import Status
from taskflow.model.steps import Notice, Result
from taskflow.store.workspace import Workspace
from taskflow.text import count
from taskflow.tracker import creation, inbox, preferences, tasks
from taskflow.tracker.fields import Changes
from taskflow.tracker.state import messages, notifications
from taskflow.tracker.state.database import reading, writing
from taskflow.workflow.archive import Archive
from taskflow.workflow.checklists import items
from taskflow.workflow.documents import versions
from taskflow.workflow.documents import writing as documents
from taskflow.workflow.gates import approval, completion
from taskflow.workflow.tasks import comments
from taskflow.workflow.tasks.task import Task, editing, load


class Redirect(NamedTuple):
    result: Result
    url: str


Handler = Callable[[Workspace, Form], Redirect | Result | str]
BY_NAME: dict[str, Handler] = {}


def _action(handler: Handler) -> Handler:
    BY_NAME[handler.__name__] = handler
    return handler


@_action
def create_task(workspace: Workspace, form: Form) -> Redirect:
    fields = form.task_fields()
    fields["title"] = form["title"]
    (task,) = creation.create(workspace, [creation.NewTask(**fields)], form.progress)
    return Redirect(Result(f"Created '{task.id}'"), task_url(task.id))


@_action
def update_task(workspace: Workspace, form: Form) -> str:
    fields, was = form.task_fields(), form.get("was", dict[str, str], {})

    def precondition(task: Task) -> None:
        require_unchanged(task, was, fields)

    task = tasks.update(workspace, form["task_id"], Changes(**fields), form.progress, precondition=precondition)
    return f"Updated '{task['id']}'"


@_action
def update_task_status(workspace: Workspace, form: Form) -> Result | str:
    status, reason = form.get("status", Status), form.get("reason", str, "")
    task = tasks.update(
        workspace, form["task_id"], Changes(), form.progress, status, reason, person=approval.user_name(workspace)
    )
    if status.is_closed:
        return _keep_unused_reason(workspace, task["id"], reason, task["message"])
    return task.get("message") or f"'{task['id']}' is now {task['status']}"


@_action
def complete_unproved(workspace: Workspace, form: Form) -> Result:
    reason = form.get("reason", str, "")
    closing = completion.CloseRequest(None, reason, person=approval.user_name(workspace))
    result = completion.complete(workspace, form["task_id"], closing, form.progress)
    return _keep_unused_reason(workspace, form["task_id"], reason, result)


@_action
def send_back(workspace: Workspace, form: Form) -> Result:
    return approval.send_back(workspace, form["task_id"], form["reason"])


@_action
def confirm_document(workspace: Workspace, form: Form) -> Result:
    return documents.confirm(workspace, form["task_id"], form.get("document", Document), form["seen"])


@_action
def trust_checks(workspace: Workspace, form: Form) -> str:
    checks = workspace.config().checks
    if form["commands"] != trust.commands_fingerprint(checks):
        raise Refused("The commands have changed since you opened this page. Read the new ones first.")
    trust.grant(workspace, checks)
    return f"Trusted {count(len(checks), 'check')}:\n{trust.describe(checks)}"


@_action
def set_checklist_item_status(workspace: Workspace, form: Form) -> Result:
    notes = form.get("notes", str, "") or None
    return items.set_status(workspace, form["task_id"], form["task_label"], form.get("status", ItemStatus), notes)


@_action
def add_checklist_item(workspace: Workspace, form: Form) -> Result:
    return items.add(workspace, form["task_id"], form["task_label"])


@_action
def rename_checklist_item(workspace: Workspace, form: Form) -> Result:
    return items.rename(workspace, form["task_id"], form["task_label"], form["new_label"].strip())


@_action
def remove_checklist_item(workspace: Workspace, form: Form) -> Result:
    return items.remove(workspace, form["task_id"], form["task_label"])


@_action
def add_comment(workspace: Workspace, form: Form) -> Result:
    person = approval.user_name(workspace)
    with editing(workspace, form["task_id"]) as task:
        return comments.append(task, person, form["comment"])


@_action
def review(workspace: Workspace, form: Form) -> Redirect:
    task_id, reason, remarks = form["task_id"], form.get("reason", str, ""), form.get("remarks", list[Remark], [])
    arguments = (workspace, task_id, approval.Via.BOARD, reason, remarks, form["seen"])
    match form["verdict"]:
        case "approve":
            return Redirect(approval.approve(*arguments), task_url(task_id))
        case "reject":
            return Redirect(approval.reject(*arguments, form.optional("kept", list[Remark])), task_url(task_id))
        case _:
            raise InvalidInput("verdict must be approve or reject.")


@_action
def restore(workspace: Workspace, form: Form) -> Result:
    return versions.restore(workspace, form["task_id"], form.get("document", Document), form.get("version", int))


@_action
def archive_task(workspace: Workspace, form: Form) -> Redirect:
    archived = Archive(workspace).put(form["task_id"])
    return Redirect(Result(f"Archived as '{archived}'"), task_url(archived))


@_action
def unarchive_task(workspace: Workspace, form: Form) -> Redirect:
    task_id = Archive(workspace).bring_back(form["task_id"])
    return Redirect(Result(f"Brought back '{task_id}'"), task_url(task_id))


@_action
def answer(workspace: Workspace, form: Form) -> str:
    parts = (form.get(name, str, "") for name in ("choice", "response"))
    return inbox.answer(workspace, _question_id(workspace, form), "\n".join(filter(str.strip, parts)))


@_action
def dismiss(workspace: Workspace, form: Form) -> str:
    try:
        return inbox.dismiss(workspace, _question_id(workspace, form))
    except Refused as settled:  # The page keeps a settled question while it has a draft answer.
        return str(settled)


@_action
def mark_notification_read(workspace: Workspace, form: Form) -> str:
    with writing(workspace) as database:
        notifications.mark_read(database, form["notification_id"])
    return "Marked as read"


@_action
def remove_notification(workspace: Workspace, form: Form) -> str:
    with writing(workspace) as database:
        notifications.remove(database, form["notification_id"])
    return "Removed the notification"


@_action
def mark_all_notifications_read(workspace: Workspace, form: Form) -> str:
    with writing(workspace) as database:
        return f"Marked {notifications.mark_all_read(database, form.optional('up_to', int))} as read"


@_action
def clear_notifications(workspace: Workspace, form: Form) -> str:
    with writing(workspace) as database:
        return f"Removed {count(notifications.clear(database, form.optional('up_to', int)), 'notification')}"


@_action
def set_theme(workspace: Workspace, form: Form) -> str:
    return f"The theme is now {preferences.update(workspace, 'theme', form['theme'])}"


def _keep_unused_reason(workspace: Workspace, task_id: str, reason: str, result: Result) -> Result:
    """If an agent closed the task first, the person's reason was not recorded, so it becomes a comment."""
    closure = load(workspace, task_id).record.get("closed", {})
    unproved_reason = closure.get("proof", {}).get("unproved_reason", "")
    if reason.strip() == closure.get("summary") or reason.strip() in unproved_reason:
        return result
    person = approval.user_name(workspace)
    with editing(workspace, task_id) as task:
        comments.append(task, person, reason)
    return replace(result, warnings=[*result.warnings, Notice("Your text was kept as a comment.")])


def _question_id(workspace: Workspace, form: Form) -> str:
    """A new database counts from 1 again, so the page also says which question it showed."""
    with reading(workspace) as database:
        message = messages.get(database, form["message_id"])
    if form.optional("seen", str) not in (None, messages.fingerprint_of(message)):
        raise Refused("That question is gone, and another has its number.")
    return form["message_id"]
