"""The changes that a person can make from the board. They pass the same gates as an agent's, and are logged."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple, get_type_hints
from urllib.parse import quote

from anyio import to_thread
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse

from taskflow.board.controls import BoardWording, control_for
from taskflow.model.checklist import ItemStatus
from taskflow.model.documents import Document
from taskflow.model.errors import InvalidInput, NotFound, Refused, TaskflowError
from taskflow.model.record import Remark, TaskFields
from taskflow.model.shapes import load_json, parse_as
from taskflow.model.status import Status
from taskflow.model.steps import Result
from taskflow.model.text import printable, quote_list
from taskflow.store.audit import audited
from taskflow.store.workspace import Workspace
from taskflow.tracker import creation, inbox, preferences, tasks
from taskflow.tracker.fields import Changes
from taskflow.tracker.state import notifications
from taskflow.tracker.state.database import writing
from taskflow.workflow.checklists import items
from taskflow.workflow.documents import versions
from taskflow.workflow.gates import approval
from taskflow.workflow.progress import Progress
from taskflow.workflow.tasks import archive, comments
from taskflow.workflow.tasks.task import editing

_TASK_FIELDS = {"title": str, **get_type_hints(TaskFields)}
logger = logging.getLogger(__name__)


class Done(NamedTuple):
    result: Result
    go_to: str | None = None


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
    wording = BoardWording(workspace)

    @audited(
        workspace, "board", lambda outcome: wording.describe(outcome.result if isinstance(outcome, Done) else outcome)
    )
    def act(name: str, sent: Mapping[str, Any]) -> Done:
        if name not in _ACTIONS:
            raise NotFound(f"Unknown action: {quote_list([name])}.")
        done = _ACTIONS[name](workspace, Form(sent))
        return done if isinstance(done, Done) else Done(Result(done) if isinstance(done, str) else done)

    async def respond(request: Request) -> JSONResponse:
        try:
            body = (await request.body()).decode(errors="replace")
            sent = parse_as(load_json(body, "The request"), dict[str, object])
            done = await to_thread.run_sync(act, request.path_params["name"], sent, abandon_on_cancel=True)
        except Exception as error:
            if not isinstance(error, TaskflowError | OSError | ClientDisconnect):
                logger.exception("%s failed", request.url.path)
            # A refusal is an ordinary answer. With an error status, browsers would log it as a fault of the page.
            return JSONResponse({"error": printable(wording.describe(error)), "control": control_for(error)})
        reply = {"message": wording.describe(done.result), "has_warning": bool(done.result.warnings)}
        return JSONResponse(reply | {"go_to": done.go_to, "control": control_for(done.result)})

    return respond


def create_task(workspace: Workspace, form: Form) -> Done:
    wanted = form.task_fields()
    wanted["title"] = form["title"]
    (task,) = creation.create(workspace, [creation.NewTask(**wanted)], Progress())
    return Done(Result(f"Created '{task.id}'"), _page_of(task.id))


def update_task(workspace: Workspace, form: Form) -> str:
    task = tasks.update(workspace, form["task_id"], Changes(**form.task_fields()), Progress())
    return f"Updated '{task['id']}'"


def update_task_status(workspace: Workspace, form: Form) -> Result | str:
    status, reason = form.get("status", Status), form.get("reason", str, "")
    task = tasks.update(
        workspace, form["task_id"], Changes(), Progress(), status, reason, person=approval.user_name(workspace)
    )
    return task.get("message") or f"'{task['id']}' is now {task['status']}"


def set_checklist_item_status(workspace: Workspace, form: Form) -> Result:
    notes = form.get("notes", str, "") or None
    return items.set_status(workspace, form["task_id"], form["task_label"], form.get("status", ItemStatus), notes)


def add_checklist_item(workspace: Workspace, form: Form) -> Result:
    return items.add(workspace, form["task_id"], form["task_label"])


def add_comment(workspace: Workspace, form: Form) -> Result:
    person = approval.user_name(workspace)
    with editing(workspace, form["task_id"]) as task:
        return comments.append(task, person, form["comment"])


def review(workspace: Workspace, form: Form) -> Done:
    task_id, reason, remarks = form["task_id"], form.get("reason", str, ""), form.get("remarks", list[Remark], [])
    if form["verdict"] not in ("approve", "reject"):
        raise InvalidInput("verdict must be approve or reject.")
    decide = approval.approve if form["verdict"] == "approve" else approval.reject
    return Done(decide(workspace, task_id, approval.Via.BOARD, reason, remarks, form["seen"]), _page_of(task_id))


def restore(workspace: Workspace, form: Form) -> Result:
    return versions.restore(workspace, form["task_id"], form.get("document", Document), form.get("version", int))


def archive_task(workspace: Workspace, form: Form) -> Done:
    archived = archive.archive(workspace, form["task_id"], by_person=True)
    return Done(Result(f"Archived as '{archived}'"), _page_of(archived))


def unarchive_task(workspace: Workspace, form: Form) -> Done:
    task_id = archive.unarchive(workspace, form["task_id"])
    return Done(Result(f"Brought back '{task_id}'"), _page_of(task_id))


def answer(workspace: Workspace, form: Form) -> str:
    return inbox.answer(workspace, form["message_id"], form["response"])


def dismiss(workspace: Workspace, form: Form) -> str:
    try:
        return inbox.dismiss(workspace, form["message_id"])
    except Refused as settled:  # The page keeps a settled question while it has a draft answer.
        return str(settled)


def mark_all_notifications_read(workspace: Workspace, _form: Form) -> str:
    with writing(workspace) as database:
        return f"Marked {notifications.mark_all_read(database)} as read"


def set_theme(workspace: Workspace, form: Form) -> str:
    return f"The theme is now {preferences.update(workspace, 'theme', form['theme'])}"


def _page_of(task_id: str) -> str:
    return f"/tasks/{quote(task_id)}"


_ACTIONS: dict[str, Callable[[Workspace, Form], Done | Result | str]] = {
    action.__name__: action
    for action in (
        *(create_task, update_task, update_task_status, set_checklist_item_status, add_checklist_item, add_comment),
        *(review, restore, archive_task, unarchive_task, answer, dismiss, mark_all_notifications_read, set_theme),
    )
}
