"""A task's main page, and the frame that all its pages share."""

import re
from contextlib import suppress
from typing import Any

from starlette.requests import Request

from taskflow.board import task_form
from taskflow.board.controls import BoardWording
from taskflow.board.pages import proof
from taskflow.board.rendering import Content
from taskflow.model import ids, limits
from taskflow.model.documents import RECORD_FILE, Document
from taskflow.model.errors import TaskflowError
from taskflow.model.status import TRANSITIONS, Status
from taskflow.model.steps import Action
from taskflow.store.workspace import Workspace
from taskflow.text import caseless_key, printable
from taskflow.tracker import projects, timers
from taskflow.workflow.documents import flags
from taskflow.workflow.finding import resume
from taskflow.workflow.rules import blockers
from taskflow.workflow.rules.blockers import Work
from taskflow.workflow.tasks import comments, journal
from taskflow.workflow.tasks.task import Task, load

_CONFIRMABLE = (Action.REVISE_OR_CONFIRM, Action.REVISE_FLAGGED, Action.CONFIRM)
_LEAST_ROOM_A_FILE = 10_000
_SIGNED = re.compile(r"\*\*(?P<by>[^\n]+), (?P<at>\d{4}-\S+)\*\*\n(?P<text>.*)", re.DOTALL)


def new(workspace: Workspace, _request: Request) -> Content:
    return Content("new.html", {"projects": projects.overview(workspace, [])})


def overview(workspace: Workspace, request: Request) -> Content:
    task, known = requested(workspace, request), projects.overview(workspace, [])
    values: dict[str, Any] = {
        "investigation": task.text(Document.INVESTIGATION),
        "plan": task.text(Document.PLAN),
        "attachments": _attachments(task, request.query_params.get("file")),
        "has_checklist": task.has(Document.CHECKLIST) and Document.CHECKLIST.file not in task.problems,
        "earlier_notes": journal.earlier_notes(task),
        "earlier_closings": journal.of_kind(task, journal.Kind.CLOSED),
        "comments": [_comment(text) for text in comments.each(task)],
        "fields": task_form.values(task),
        "projects": known,
        "project": next((project for project in known if caseless_key(project["id"]) == task.project_key), None),
        "moves": [status for status in TRANSITIONS[task.status] if status is not Status.DONE],
        "can_complete": Status.DONE in TRANSITIONS[task.status],
    }
    with suppress(TaskflowError):
        values["time"] = timers.time_spent(task)
    with suppress(TaskflowError):
        values["has_archived_namesake"] = load(workspace, f"{ids.ARCHIVE}/{task.id}").folder.exists
    try:
        values |= _notices(task) | proof.values(task, request.query_params)
    except TaskflowError as error:
        values["warnings"] = [str(error)]
    return about(task, "task.html", values)


def requested(workspace: Workspace, request: Request) -> Task:
    return load(workspace, request.path_params["task_id"]).require_existing()


def about(task: Task, template: str, values: dict[str, Any]) -> Content:
    return Content(
        template, values | {"task": task, "has_plan": task.has(Document.PLAN), "archived": ids.is_archived(task.id)}
    )


def _comment(source: str) -> dict[str, str]:
    signed = _SIGNED.match(source)
    return {"source": source, "text": source} | (signed.groupdict() if signed else {})


def _attachments(task: Task, chosen: str | None) -> list[tuple[str, comments.Attachment | None]]:
    """Each one's name, and the file if the page has room for it. The `chosen` one always has."""
    room, found = limits.PROSE_CHARACTERS, list[tuple[str, comments.Attachment | None]]()
    for name in task.folder.attachments:
        file = comments.read_attachment(task.folder, name) if room > 0 or printable(name) == chosen else None
        room -= max(len(file.text), _LEAST_ROOM_A_FILE) if file else 0
        found.append((printable(name), file))
    return found


def _notices(task: Task) -> dict[str, Any]:
    """What the person can settle here comes with its control, and the rest as plain warnings."""
    found, warnings = blockers.find(task, Work.ANY), list(resume.warnings(task))
    unapproved = [blocker.text for blocker in found if blockers.is_approval(blocker)]
    in_doubt: dict[Document, list[str]] = {}
    for text, step in () if ids.is_archived(task.id) else (*found, *warnings):
        if step and step.document and step.action in _CONFIRMABLE:
            in_doubt.setdefault(step.document, []).append(text)
    with_control = {*unapproved, *(text for texts in in_doubt.values() for text in texts)}
    return {
        "warnings": [BoardWording(task.workspace).notice(each) for each in warnings if each.text not in with_control],
        "doubts": [(each, texts, flags.confirmation_fingerprint(task, each)) for each, texts in in_doubt.items()],
        "awaits_approval": unapproved and RECORD_FILE not in task.problems,
        "needs_notes": task.config.gates.require_notes,
    }
