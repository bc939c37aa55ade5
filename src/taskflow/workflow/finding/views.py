"""Tasks as data for programs, whose keys are public, and the decisions that they wait for."""

from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum

from taskflow.model import item_details
from taskflow.model.documents import COMMENTS_FILE, Document
from taskflow.model.errors import TaskflowError
from taskflow.model.proof import Proof, explanation
from taskflow.model.record import TaskFields
from taskflow.model.shapes import View
from taskflow.text import timestamp
from taskflow.workflow.changes import drift
from taskflow.workflow.proving import run_state
from taskflow.workflow.tasks.catalog import Catalog, Summary
from taskflow.workflow.tasks.task import Task

_SET_BY_PEOPLE = (*TaskFields.__annotations__, "follow_up_of", "follow_ups")
_SET_BY_GATES = ("approval", "change_request", "removed_items", "evidence", "closed")


def summary(catalog: Catalog, task: Summary) -> View:
    return {
        "id": task.id,
        "title": task.details.title,
        "phase": task.details.phase,
        **{key: getattr(task, key) for key in ("status", "priority", "project_id", "tags", "dependencies", "due_date")},
        "progress": {"done": task.details.done, "total": task.details.total},
        "flags": catalog.flags(task),
        "changed_at": timestamp(task.changed_at),
    }


def fields(task: Task, *, brief: bool = False) -> View:
    """A task without its documents. `brief` leaves out what the gates have recorded."""
    return {
        "id": task.id,
        "title": task.title,
        "phase": task.phase,
        "status": task.status,
        "priority": task.priority,
        "progress": {"done": task.done_count, "total": len(task.items)},
        **{
            key: task.record.get(key) for key in _SET_BY_PEOPLE + (() if brief else _SET_BY_GATES) if key in task.record
        },
    }


def proof(stored: Proof, at: str, out_of_date: Sequence[str] = ()) -> View:
    tests = stored.get("tests", [])
    first = {"failure": {"check": stored.get("check"), "at": at, "output": tests[0]["failure"]}} if tests else {}
    return {
        **{key: value for key, value in stored.items() if key != "base_files"},
        **first,
        "explanation": explanation(stored),
        "files": list(stored["files"]),
        "tests": tests,
        "blocks": stored.get("blocks", []),
        "out_of_date": list(out_of_date),
    }


def detail(task: Task) -> View:
    return fields(task) | {
        "stale": task.stale,
        "approved": task.is_approved,
        "proof": task.proof and proof(task.proof, task.closed_at, drift.out_of_date(task)),
        "investigation": task.text(Document.INVESTIGATION),
        "plan": task.text(Document.PLAN),
        "flagged": task.flags,
        "proposed_checklist": task.proposal and task.proposal["items"],
        "checklist": item_details.joined(task.items, task.details),
        "claims": {
            label: {"agent": lease.agent, "expires_at": timestamp(lease.expires)}
            for label, lease in task.leases.items()
            if lease.is_live
        },
        "journal": task.record.get("journal", []),
        "comments": task.file_text(COMMENTS_FILE),
    }


class Need(StrEnum):
    APPROVAL = "approval"
    FLAG = "flag"
    COMPLETION = "completion"


def needs_in(catalog: Catalog) -> list[tuple[Need, Summary]]:
    """The decisions that open tasks wait for, in the catalog's order."""
    found: list[tuple[Need, Summary]] = []
    for summary in (summary for summary in catalog.tasks if not summary.status.is_closed):
        if catalog.needs_approval(summary):
            found.append((Need.APPROVAL, summary))
        if summary.details.flagged:
            found.append((Need.FLAG, summary))
        if awaits_completion(summary):
            found.append((Need.COMPLETION, summary))
    return found


def awaits_completion(summary: Summary) -> bool:
    """Whether only a person may complete the task, since it isn't proved."""
    with suppress(TaskflowError):
        if summary.details.done == summary.details.total and run_state.exists_for(summary.folder):
            return run_state.pending_sign_off(Task(summary.folder)) is not None
    return False
