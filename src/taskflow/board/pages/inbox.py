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
from taskflow.workflow.proving import runs
from taskflow.workflow.tasks.task import Task

_EARLIER = 30


def inbox(workspace: Workspace, request: Request) -> Content:
    everything, asked = waiting.for_request(workspace, request), request.query_params
    page = paginate(everything, None, asked.get("cursor"))
    page = page if page.entries else paginate(everything, None, None)  # That page has been worked off.
    values: dict[str, Any] = {"page": page, "cards": [_card(each) for each in page.entries]}
    try:
        with reading(workspace) as database:
            values["unread"] = notifications.latest(database, unread_only=True, cursor=asked.get("unread"))
            values["read"] = notifications.already_read(database, _EARLIER)
            values["settled"] = messages.settled(database, _EARLIER)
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
            return {"kind": need, "task": task, "request": need is Need.COMPLETION and runs.request(task)}
