"""The inbox."""

from typing import Any

from starlette.requests import Request

from taskflow.board import waiting
from taskflow.board.controls import BoardWording
from taskflow.board.rendering import Content
from taskflow.host import trust
from taskflow.model.errors import TaskflowError
from taskflow.model.pages import paginate
from taskflow.store.workspace import Workspace
from taskflow.tracker.state import messages, notifications
from taskflow.tracker.state.database import reading
from taskflow.workflow.finding.views import Need
from taskflow.workflow.proving import run_state
from taskflow.workflow.tasks.task import Task

_HISTORY_LIMIT = 30


def inbox(workspace: Workspace, request: Request) -> Content:
    everything, query = waiting.for_request(workspace, request), request.query_params
    page = paginate(everything, None, query.get("cursor"))
    if not page.entries:  # Everything on that page has been dealt with.
        page = paginate(everything, None, None)
    values: dict[str, Any] = {"page": page, "cards": [_card(each) for each in page.entries]}
    try:
        with reading(workspace) as database:
            values["unread"] = notifications.latest(database, unread_only=True, cursor=query.get("unread"))
            values["read"] = notifications.already_read(database, _HISTORY_LIMIT)
            values["settled"] = messages.settled(database, _HISTORY_LIMIT)
    except TaskflowError as error:
        values["problem"] = BoardWording(workspace).describe(error)
    return Content("inbox.html", values)


def _card(entry: waiting.Entry) -> dict[str, Any]:
    match entry:
        case waiting.Question(message):
            return {"kind": "question", "message": message, "seen": messages.fingerprint_of(message)}
        case waiting.Problem(text):
            return {"kind": "problem", "text": text}
        case waiting.UntrustedChecks(checks):
            return {
                "kind": "trust",
                "commands": trust.describe(checks),
                "seen": trust.commands_fingerprint(checks),
            }
        case waiting.Decision(need, summary):
            task = Task(summary.folder)
            return {"kind": need, "task": task, "request": need is Need.COMPLETION and run_state.pending_sign_off(task)}
