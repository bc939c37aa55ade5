"""What each page shows."""

from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from starlette.requests import Request

from taskflow.board.columns import board
from taskflow.board.controls import BoardWording
from taskflow.board.rendering import Content, PageFunction
from taskflow.model import diffs, ids
from taskflow.model.documents import COMMENTS_FILE, RECORD_FILE, Document
from taskflow.model.errors import TaskflowError
from taskflow.model.shapes import parse_choice
from taskflow.model.status import TRANSITIONS, Status
from taskflow.model.text import caseless_key
from taskflow.store import audit_reader
from taskflow.store.workspace import Workspace
from taskflow.tracker import analytics, projects, timers
from taskflow.tracker.periods import Grouping, Period
from taskflow.tracker.state import messages, notifications
from taskflow.tracker.state.database import reading
from taskflow.workflow.documents import versions
from taskflow.workflow.finding import resume
from taskflow.workflow.gates import approval, blockers
from taskflow.workflow.gates.blockers import Work
from taskflow.workflow.tasks.task import Task, load

_LOG_ENTRIES = 100
_SPANS_IN_DAYS = ("7", "14", "30")


def new_task(workspace: Workspace, _request: Request) -> Content:
    return Content("new.html", {"projects": projects.overview(workspace, [])})


def task_page(workspace: Workspace, request: Request) -> Content:
    task = _task(workspace, request)
    values: dict[str, Any] = {
        "investigation": task.text(Document.INVESTIGATION),
        "plan": task.text(Document.PLAN),
        "comments": task.file_text(COMMENTS_FILE),
        "projects": (known := projects.overview(workspace, [])),
        "project": next((project for project in known if caseless_key(project["id"]) == task.project_key), None),
        "moves": [status for status in TRANSITIONS[task.status] if status is not Status.DONE],
        "can_complete": Status.DONE in TRANSITIONS[task.status],
    }
    with suppress(TaskflowError):
        values["time"] = timers.time_spent(task)
    try:
        unapproved = [blocker.text for blocker in blockers.find(task, Work.ANY) if blockers.is_approval(blocker)]
        warnings = (warning for warning in resume.warnings(task) if warning.text not in unapproved)
        values["warnings"] = [BoardWording(workspace).notice(warning) for warning in warnings]
        values["awaits_approval"] = unapproved and RECORD_FILE not in task.problems
        values["needs_notes"] = task.config.gates.require_notes
    except TaskflowError as error:
        values["warnings"] = [str(error)]
    return _about(task, "task.html", values)


def review(workspace: Workspace, request: Request) -> Content:
    task = _task(workspace, request)
    plan = task.require_text(Document.PLAN)
    values: dict[str, Any] = {"plan": plan, "seen": approval.review_fingerprint(task)}
    if changes := approval.changes_since_verdict(task, context=2):
        values["since"], values["changes"] = changes
    return _about(task, "review.html", values)


def history(workspace: Workspace, request: Request) -> Content:
    task, asked = _task(workspace, request), request.query_params
    default = Document.PLAN if task.has(Document.PLAN) else Document.INVESTIGATION
    document = parse_choice(Document, asked.get("document", default), "document")
    available = versions.list_versions(task, document)
    values: dict[str, Any] = {"documents": Document, "document": document, "versions": available[::-1]}
    if available:
        position = next(
            (n for n, v in enumerate(available) if str(v.number) == asked.get("version")), len(available) - 1
        )
        before = available[position - 1].text() if position else ""
        values |= {
            "chosen": available[position],
            "changes": diffs.diff(before, available[position].text(), context=3),
        }
    return _about(task, "history.html", values)


def audit_trail(workspace: Workspace, request: Request) -> Content:
    task = _task(workspace, request)
    name = task.id.removeprefix(f"{ids.ARCHIVE}/")
    names = (name, f"{ids.ARCHIVE}/{name}")
    calls = (entry for entry in audit_reader.newest_first(workspace, name) if str(entry.get("task_id")) in names)
    return _about(task, "log.html", {"entries": list(islice(calls, _LOG_ENTRIES)), "most": _LOG_ENTRIES})


def inbox(workspace: Workspace, request: Request) -> Content:
    with reading(workspace) as database:
        values = {
            "questions": messages.latest(database, pending_only=True, cursor=request.query_params.get("cursor")),
            "settled": [m for m in messages.latest(database, pending_only=False, limit=20).entries if m["settled_at"]],
            "notifications": notifications.latest(database, unread_only=False, limit=30).entries,
        }
    return Content("inbox.html", values)


def time_spent(workspace: Workspace, request: Request) -> Content:
    span = request.query_params.get("days")
    days = int(span if span in _SPANS_IN_DAYS else _SPANS_IN_DAYS[1])
    period = Period.last_days(days)
    seconds = {row["period"]: row["total_seconds"] for row in analytics.timeline(workspace, period, Grouping.DAY)}
    first = datetime.fromtimestamp(period.start).date()  # noqa: DTZ006 - Days are local.
    by_day = [(day, seconds.get(day.isoformat(), 0)) for day in (first + timedelta(days=n) for n in range(days))]
    values = {"spans": _SPANS_IN_DAYS, "days": days, "by_day": by_day, "summary": analytics.summary(workspace, period)}
    return Content("time.html", values)


def _task(workspace: Workspace, request: Request) -> Task:
    return load(workspace, request.path_params["task_id"]).require_existing()


def _about(task: Task, template: str, values: dict[str, Any]) -> Content:
    return Content(
        template, values | {"task": task, "has_plan": task.has(Document.PLAN), "archived": ids.is_archived(task.id)}
    )


# An id may hold slashes, so it comes last.
ROUTES: dict[str, PageFunction] = {
    "/": board,
    "/new": new_task,
    "/tasks/{task_id:path}": task_page,
    "/review/{task_id:path}": review,
    "/history/{task_id:path}": history,
    "/log/{task_id:path}": audit_trail,
    "/inbox": inbox,
    "/time": time_spent,
}
