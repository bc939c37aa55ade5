"""Each document remembers the upstream text that it was written against."""

from typing import cast

from taskflow.model.documents import Document
from taskflow.model.record import Record
from taskflow.model.text import fingerprint
from taskflow.store import history
from taskflow.workflow.tasks.task import Task


def before_change(task: Task, document: Document, new_text: str) -> None:
    """A document from 0.1.0 or from an editor has no baseline yet: give it the text that is about to go."""
    below = document.downstream
    if below and task.has(below) and task.baseline(below) is None:
        old = fingerprint(task.text(document) or "")
        if old != fingerprint(new_text):
            _set_baseline(task, below, old)


def mark_current(task: Task, document: Document) -> None:
    """Call this after saving the document, so that a crash in between leaves it stale and never falsely fresh."""
    if document.upstream:
        upstream = fingerprint(task.require_text(document.upstream))
        if upstream != task.baseline(document):
            history.remember(task.folder, document.upstream.file)
            _set_baseline(task, document, upstream)
    if document is Document.CHECKLIST and _has_plan_from_an_editor(task):
        mark_current(task, Document.PLAN)


def earlier_text(task: Task, document: Document, wanted: str | None) -> str | None:
    """The version of a document with that fingerprint, if this machine's history has it."""
    return next((text for text in history.texts(task.folder, document.file) if fingerprint(text) == wanted), None)


def _has_plan_from_an_editor(task: Task) -> bool:
    """A plan from 0.1.0 has no baseline either, but its investigation never came through us."""
    if task.baseline(Document.PLAN) or task.text(Document.INVESTIGATION) is None:
        return False
    return bool(history.versions(task.folder, Document.INVESTIGATION.file))


def _set_baseline(task: Task, document: Document, baseline: str) -> None:
    task.save_record(cast(Record, {**task.record, f"{document}_written_against": baseline}))
