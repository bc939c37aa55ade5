"""What the person is asked before a click that would end or discard something.

The server decides, from the task as it is now: the page may not show yet that an agent has just taken an item.
"""

from collections.abc import Iterator
from contextlib import suppress

from taskflow.board.forms import Form
from taskflow.model.checklist import ItemStatus
from taskflow.model.documents import Document
from taskflow.model.errors import TaskflowError
from taskflow.model.status import Status
from taskflow.proof.snapshots import observing
from taskflow.store.workspace import Workspace
from taskflow.text import count, printable, quote_list
from taskflow.tracker import timers
from taskflow.tracker.state import messages
from taskflow.tracker.state.database import DatabaseUnavailable, reading
from taskflow.workflow.proving import observation
from taskflow.workflow.tasks.catalog import Catalog
from taskflow.workflow.tasks.task import Task, load


def question_for(action: str, workspace: Workspace, form: Form) -> str:
    """The question, or "" if nothing is at stake. Bad input is left for the action to refuse."""
    with suppress(TaskflowError):
        if "task_id" in form.sent and (facts := list(_consequences(action, load(workspace, form["task_id"]), form))):
            return printable(" ".join([*facts, "Go ahead?"]))
    return ""


def _consequences(action: str, task: Task, form: Form) -> Iterator[str]:
    label, status = form.get("task_label", str, ""), form.sent.get("status")
    match action:
        case "archive_task":
            yield from _dependents(task)
            yield from _work_in_progress(task)
        case "update_task_status" | "complete_unproved" if status in (None, Status.DONE):
            yield from _code_changed(task, form.get("seen_code", str, ""))
            yield from _open_questions(task)
        case "update_task_status" if status == Status.DROPPED:
            yield from _work_in_progress(task)
        case "update_task_status" | "add_checklist_item" | "send_back":
            yield from _reopening(task)
        case "set_checklist_item_status" if status != ItemStatus.DONE:
            yield from _reopening(task)
        case "rename_checklist_item":
            yield from _claims(task, label)
        case "remove_checklist_item":
            yield f"This removes the item {quote_list([label])}, with its order and detail."
            yield from _claims(task, label)
        case "restore" if form["document"] == Document.CHECKLIST:
            yield "This replaces every item, with its status and notes. History keeps the present list."
            yield from _reopening(task)
            yield from _claims(task)
        case "restore" if form["document"] == Document.PLAN and task.is_approved:
            yield "This voids the plan's approval."
        case _:
            pass


def _reopening(task: Task) -> Iterator[str]:
    if task.status is Status.DONE:
        yield "The task is finished, and this reopens it. Its summary is kept, but it will need a new verdict."


def _dependents(task: Task) -> Iterator[str]:
    if not task.status.is_closed:
        waiting = [other.id for other in Catalog(task.workspace).dependents(task.id) if not other.status.is_closed]
        if waiting:
            yield f"It is not finished, and {quote_list(waiting)} will stop waiting for it."


def _work_in_progress(task: Task) -> Iterator[str]:
    yield from _claims(task)
    with suppress(DatabaseUnavailable):
        if timers.time_spent(task)["running"]:
            yield "Its timer is running, and will be stopped."
    yield from _open_questions(task)


def _claims(task: Task, only: str | None = None) -> Iterator[str]:
    held = [label for label in task.leases if task.is_held(label) and only in (None, label)]
    for label in held[:5]:
        yield f"{task.leases[label].agent or 'An agent'} is working on {quote_list([label])}."


def _open_questions(task: Task) -> Iterator[str]:
    with suppress(DatabaseUnavailable), reading(task.workspace) as database:
        if waiting := len(messages.pending(database, task.id)):
            yield f"This dismisses {count(waiting, 'unanswered question')} about the task."


def _code_changed(task: Task, seen: str) -> Iterator[str]:
    if seen and (change := observation.observe_change(task).change):
        with observing():
            if change.code_tree_id() != seen:
                yield "The code has changed since this page showed it."
