"""The changes that a person can make from the board. They pass the same gates as an agent's, and are logged."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from anyio import to_thread
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse

from taskflow.model.checklist import ItemStatus
from taskflow.model.documents import Document
from taskflow.model.errors import InvalidInput, NotFound, Refused, TaskflowError, explain
from taskflow.model.record import Remark
from taskflow.model.shapes import load_json, parse_as
from taskflow.model.status import Priority, Status
from taskflow.model.text import printable, quote_list
from taskflow.store.audit import audited
from taskflow.store.state import notifications
from taskflow.store.state.database import writing
from taskflow.store.workspace import Workspace
from taskflow.tracker import creation, inbox, preferences, tasks
from taskflow.tracker.fields import Fields
from taskflow.workflow.checklists import items
from taskflow.workflow.documents import versions
from taskflow.workflow.gates import approval
from taskflow.workflow.progress import Progress
from taskflow.workflow.tasks import archive, comments
from taskflow.workflow.tasks.task import editing

_TASK_FIELDS: Mapping[str, Any] = {
    **dict.fromkeys(("title", "description", "project_id", "due_date"), str),
    **dict.fromkeys(("tags", "dependencies", "links"), list[str]),
    "priority": Priority,
    "estimated_minutes": int,
}
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Done:
    message: str
    go_to: str | None = None

    def __str__(self) -> str:
        return self.message


class Form:
    def __init__(self, sent: Mapping[str, Any]) -> None:
        self.sent = sent

    def __getitem__(self, name: str) -> str:
        return self.get(name, str)

    def get(self, name: str, shape: Any, default: object = None) -> Any:
        return parse_as(self.sent.get(name, default), shape, name)

    def task_fields(self) -> dict[str, Any]:
        return {name: self.get(name, shape) for name, shape in _TASK_FIELDS.items() if name in self.sent}


def endpoint(workspace: Workspace) -> Callable[[Request], Awaitable[JSONResponse]]:
    @audited(workspace, "board")
    def act(name: str, sent: Mapping[str, Any]) -> Done:
        if name not in _ACTIONS:
            raise NotFound(f"Unknown action: {quote_list([name])}.")
        done = _ACTIONS[name](workspace, Form(sent))
        return Done(done) if isinstance(done, str) else done

    async def respond(request: Request) -> JSONResponse:
        try:
            body = (await request.body()).decode(errors="replace")
            sent = parse_as(load_json(body, "The request"), dict[str, object])
            done = await to_thread.run_sync(act, request.path_params["name"], sent, abandon_on_cancel=True)
        except Exception as error:
            if not isinstance(error, TaskflowError | OSError | ClientDisconnect):
                logger.exception("%s failed", request.url.path)
            # A refusal is an ordinary answer. With an error status, browsers would log it as a fault of the page.
            return JSONResponse({"error": printable(explain(error))})
        # What follows "Next:" is advice for agents.
        return JSONResponse({"message": done.message.partition("\nNext: ")[0], "go_to": done.go_to})

    return respond


def create_task(workspace: Workspace, form: Form) -> Done:
    wanted = form.task_fields()
    wanted["title"] = form["title"]
    (task,) = creation.create(workspace, [creation.NewTask(**wanted)], Progress())
    return Done(f"Created '{task.id}'", _page_of(task.id))


def update_task(workspace: Workspace, form: Form) -> str:
    task = tasks.update(workspace, form["task_id"], Fields(**form.task_fields()), Progress())
    return f"Updated '{task['id']}'"


def update_task_status(workspace: Workspace, form: Form) -> str:
    status, reason = form.get("status", Status), form.get("reason", str, "")
    task = tasks.update(workspace, form["task_id"], Fields(), Progress(), status, reason)
    return task.get("message") or f"'{task['id']}' is now {task['status']}"


def set_checklist_item_status(workspace: Workspace, form: Form) -> str:
    notes = form.get("notes", str, "") or None
    return items.set_status(workspace, form["task_id"], form["task_label"], form.get("status", ItemStatus), notes)


def add_checklist_item(workspace: Workspace, form: Form) -> str:
    return items.add(workspace, form["task_id"], form["task_label"])


def add_comment(workspace: Workspace, form: Form) -> str:
    with editing(workspace, form["task_id"]) as task:
        return comments.append(task, approval.user_name(), form["comment"])


def review(workspace: Workspace, form: Form) -> Done:
    task_id, reason, remarks = form["task_id"], form.get("reason", str, ""), form.get("remarks", list[Remark], [])
    if form["verdict"] not in ("approve", "reject"):
        raise InvalidInput("verdict must be approve or reject.")
    decide = approval.approve if form["verdict"] == "approve" else approval.reject
    return Done(decide(workspace, task_id, reason, remarks, form["seen"]), _page_of(task_id))


def restore(workspace: Workspace, form: Form) -> str:
    return versions.restore(workspace, form["task_id"], form.get("document", Document), form.get("version", int))


def archive_task(workspace: Workspace, form: Form) -> Done:
    archived = archive.archive(workspace, form["task_id"])
    return Done(f"Archived as '{archived}'", _page_of(archived))


def unarchive_task(workspace: Workspace, form: Form) -> Done:
    task_id = archive.unarchive(workspace, form["task_id"])
    return Done(f"Brought back '{task_id}'", _page_of(task_id))


def answer(workspace: Workspace, form: Form) -> str:
    return inbox.answer(workspace, form["message_id"], form["response"])


def dismiss(workspace: Workspace, form: Form) -> str:
    try:
        return inbox.dismiss(workspace, form["message_id"])
    except Refused as settled:  # Half an answer has kept it on the page, and the person wants it gone.
        return str(settled)


def mark_all_notifications_read(workspace: Workspace, _form: Form) -> str:
    with writing(workspace) as database:
        return f"Marked {notifications.mark_all_read(database)} as read"


def set_theme(workspace: Workspace, form: Form) -> str:
    return f"The theme is now {preferences.update(workspace, 'theme', form['theme'])}"


def _page_of(task_id: str) -> str:
    return f"/tasks/{quote(task_id)}"


_ACTIONS: dict[str, Callable[[Workspace, Form], Done | str]] = {
    action.__name__: action
    for action in (
        *(create_task, update_task, update_task_status, set_checklist_item_status, add_checklist_item, add_comment),
        *(review, restore, archive_task, unarchive_task, answer, dismiss, mark_all_notifications_read, set_theme),
    )
}
