"""The pages that create, show and review a task, and the frame that all of a task's pages share."""

import re
from contextlib import suppress
from typing import Any

from starlette.requests import Request

from taskflow.board.controls import BoardWording
from taskflow.board.forms import field_texts
from taskflow.board.pages import proof
from taskflow.board.rendering import Content
from taskflow.model import ids, limits
from taskflow.model.documents import RECORD_FILE, Document
from taskflow.model.errors import TaskflowError
from taskflow.model.status import TRANSITIONS, Status
from taskflow.model.steps import Action
from taskflow.store.workspace import Workspace
from taskflow.text import caseless_key, fingerprint, printable
from taskflow.tracker import projects, timers
from taskflow.workflow.documents import flags
from taskflow.workflow.finding import resume
from taskflow.workflow.gates import approval
from taskflow.workflow.rules import blockers, change_requests
from taskflow.workflow.rules.blockers import Work
from taskflow.workflow.tasks import comments, journal
from taskflow.workflow.tasks.task import Task, load

_CONFIRMABLE = (Action.REVISE_OR_CONFIRM, Action.REVISE_FLAGGED, Action.CONFIRM)
_MIN_ATTACHMENT_COST = 10_000  # So that a page doesn't read very many small files either.
_SIGNED_COMMENT = re.compile(r"\*\*(?P<by>[^\n]+), (?P<at>\d{4}-\S+)\*\*\n(?P<text>.*)", re.DOTALL)


def new(workspace: Workspace, _request: Request) -> Content:
    return Content("new.html", {"projects": projects.overview(workspace, [])})


def overview(workspace: Workspace, request: Request) -> Content:
    task, known = load_task(workspace, request), projects.overview(workspace, [])
    values: dict[str, Any] = {
        "investigation": task.text(Document.INVESTIGATION),
        "plan": task.text(Document.PLAN),
        "attachments": _attachments(task, request.query_params.get("file")),
        "has_checklist": task.has(Document.CHECKLIST) and Document.CHECKLIST.file not in task.problems,
        "earlier_notes": journal.earlier_notes(task),
        "earlier_closings": journal.of_kind(task, journal.Kind.CLOSED),
        "comments": [_comment(text) for text in comments.each(task)],
        "fields": field_texts(task),
        "projects": known,
        "project": next((project for project in known if caseless_key(project["id"]) == task.project_key), None),
        "next_statuses": [status for status in TRANSITIONS[task.status] if status is not Status.DONE],
        "can_complete": Status.DONE in TRANSITIONS[task.status],
    }
    with suppress(TaskflowError):
        values["time"] = timers.time_spent(task)
    with suppress(TaskflowError):
        values["is_id_in_archive"] = load(workspace, f"{ids.ARCHIVE}/{task.id}").folder.exists
    try:
        values |= _notices(task) | proof.values(task, request.query_params)
    except TaskflowError as error:
        values["warnings"] = [str(error)]
    return task_page(task, "task.html", values)


def review(workspace: Workspace, request: Request) -> Content:
    task = load_task(workspace, request)
    plan, opened = task.require_text(Document.PLAN), request.query_params.get("opened")
    comparisons = [since_verdict] if (since_verdict := approval.changes_since_verdict(task, context=2)) else []
    if opened and not task.is_current_plan(opened):
        comparisons.insert(0, ("you opened it", approval.changes_since(task, opened, context=2)))
    values = {
        "plan": plan,
        "plan_fingerprint": fingerprint(plan),
        "seen": approval.review_fingerprint(task),
        "comparisons": comparisons,
        "earlier_comments": change_requests.earlier_comments(task),
    }
    return task_page(task, "review.html", values)


def load_task(workspace: Workspace, request: Request) -> Task:
    return load(workspace, request.path_params["task_id"]).require_existing()


def task_page(task: Task, template: str, values: dict[str, Any]) -> Content:
    return Content(
        template, values | {"task": task, "has_plan": task.has(Document.PLAN), "archived": ids.is_archived(task.id)}
    )


def _comment(source: str) -> dict[str, str]:
    signed = _SIGNED_COMMENT.match(source)
    return {"source": source, "text": source} | (signed.groupdict() if signed else {})


def _attachments(task: Task, chosen: str | None) -> list[tuple[str, comments.Attachment | None]]:
    """Each one's name, and the file if the page has room for it. The `chosen` one always has."""
    room, found = limits.PROSE_CHARACTERS, list[tuple[str, comments.Attachment | None]]()
    for name in task.folder.attachments:
        file = comments.read_attachment(task.folder, name) if room > 0 or printable(name) == chosen else None
        room -= max(len(file.text), _MIN_ATTACHMENT_COST) if file else 0
        found.append((printable(name), file))
    return found


def _notices(task: Task) -> dict[str, Any]:
    """What the person can settle here comes with its control, and the rest as plain warnings."""
    found, warnings = blockers.find(task, Work.ANY), list(resume.warnings(task))
    unapproved = [blocker.text for blocker in found if blockers.is_approval(blocker)]
    to_confirm: dict[Document, list[str]] = {}
    if not ids.is_archived(task.id):
        for text, step in (*found, *warnings):
            if step and step.document and step.action in _CONFIRMABLE:
                to_confirm.setdefault(step.document, []).append(text)
    with_control = {*unapproved, *(text for texts in to_confirm.values() for text in texts)}
    return {
        "warnings": [BoardWording(task.workspace).notice(each) for each in warnings if each.text not in with_control],
        "to_confirm": [(each, texts, flags.confirmation_fingerprint(task, each)) for each, texts in to_confirm.items()],
        "awaits_approval": unapproved and RECORD_FILE not in task.problems,
        "needs_notes": task.config.gates.require_notes,
    }
