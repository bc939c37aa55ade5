"""Each document remembers the upstream text that it was written against."""

from collections.abc import Iterable
from typing import cast

from taskflow.model.documents import Document
from taskflow.model.record import Record
from taskflow.model.text import fingerprint
from taskflow.store import history
from taskflow.workflow.documents import context
from taskflow.workflow.tasks.task import Task


def before_change(task: Task, document: Document, new_text: str) -> None:
    """A document from 0.1.0 or from an editor has no baseline yet: give it the text that is about to go."""
    below = document.downstream
    if below and task.has(below) and task.baseline(below) is None:
        old = fingerprint(task.text(document) or "")
        if old != fingerprint(new_text):
            set_baseline(task, below, old)


def start_tracking(task: Task) -> None:
    """Such documents count as current when work on the items first passes through us, and can go stale from then on."""
    for document in Document:
        if document.upstream and task.has(document) and task.text(document.upstream) and not task.baseline(document):
            mark_current(task, document)


def mark_current(task: Task, document: Document) -> None:
    """Call this after saving the document, so that a crash in between leaves it stale and never falsely fresh."""
    if document.upstream:
        upstream = fingerprint(task.require_text(document.upstream))
        if upstream != task.baseline(document):
            history.remember(task.folder, document.upstream.file)
            set_baseline(task, document, upstream)
        if document is Document.CHECKLIST:
            added = task.record.get("added_items", {})
            if (current := {label: plan for label, plan in added.items() if plan == upstream}) != added:
                task.save_record(task.record | {"added_items": current})
            start_tracking(task)
    context.remember(task, document)


def with_added_items(task: Task, labels: Iterable[str]) -> Record:
    """The record, saying which plan these items are written against. Another branch may be changing that plan."""
    plan, keys = task.text(Document.PLAN), [*map(fingerprint, labels)]
    if plan is None or not keys:
        return task.record
    added = task.record.get("added_items", {}) | dict.fromkeys(keys, fingerprint(plan))
    return task.record | {"added_items": dict(sorted(added.items()))}


def earlier_text(task: Task, document: Document, wanted: str | None) -> str | None:
    """The version of a document with that fingerprint, if this machine's history has it."""
    return next((text for text in history.texts(task.folder, document.file) if fingerprint(text) == wanted), None)


def set_baseline(task: Task, document: Document, baseline: str) -> None:
    task.save_record(cast(Record, {**task.record, f"{document}_written_against": baseline}))
