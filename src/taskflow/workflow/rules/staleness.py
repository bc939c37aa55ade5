"""Each document remembers the upstream text that it was written against.

What TASK.json said about each version is also kept on this machine, so that a restore brings it back too. An entry is
named after the first version that it applies to, and is written only when those facts change.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import cast

from taskflow.model import record
from taskflow.model.documents import RECORD_FILE, Document
from taskflow.model.errors import BrokenFile
from taskflow.model.item_details import Details
from taskflow.model.record import Record
from taskflow.model.shapes import dump_json
from taskflow.store import files, history
from taskflow.text import fingerprint
from taskflow.workflow.tasks.task import Task

_KEYS_BY_DOCUMENT = {
    Document.INVESTIGATION: ("cited_files", "flags"),
    Document.PLAN: ("plan_written_against", "flags"),
    Document.CHECKLIST: ("checklist_written_against", "item_details", "definition_of_done"),
}


def backfill_downstream(task: Task, document: Document, new_text: str) -> None:
    """A document from 0.1.0 or from an editor has no upstream fingerprint yet: give it the text that is about to go."""
    below = document.downstream
    if below and task.has(below) and task.written_against(below) is None:
        old = fingerprint(task.text(document) or "")
        if old != fingerprint(new_text):
            set_written_against(task, below, old)


def backfill_fingerprints(task: Task) -> None:
    """Mark documents that have no upstream fingerprint as current, so that later changes make them stale."""
    for document in Document:
        if (
            document.upstream
            and task.has(document)
            and task.text(document.upstream)
            and not task.written_against(document)
        ):
            mark_current(task, document)


def mark_current(task: Task, document: Document) -> None:
    """Call this after saving the document, so that a crash in between leaves it stale and never falsely fresh."""
    if document.upstream:
        upstream = fingerprint(task.require_text(document.upstream))
        if upstream != task.written_against(document):
            history.save_version(task.folder, document.upstream.file)
            set_written_against(task, document, upstream)
        if document is Document.CHECKLIST:
            added = task.record.get("added_items", {})
            if (current := {label: plan for label, plan in added.items() if plan == upstream}) != added:
                task.save_record(task.record | {"added_items": current})
            backfill_fingerprints(task)
    save_version_metadata(task, document)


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


def set_written_against(task: Task, document: Document, baseline: str) -> None:
    task.save_record(cast(Record, {**task.record, f"{document}_written_against": baseline}))


def metadata_json(task: Task, document: Document) -> str:
    """What the record says about the document, as JSON."""
    facts = {key: task.record.get(key) for key in _KEYS_BY_DOCUMENT[document] if key in task.record}
    if document is Document.CHECKLIST and (unchecked := task.stale_items):
        facts["checklist_written_against"] = task.added_items[unchecked[0]]
    return dump_json(facts)


def save_version_metadata(task: Task, document: Document) -> None:
    """For use within `editing`: before a change, since git or an editor may have been there, and after it."""
    text = metadata_json(task, document)
    folder = task.folder.local(f"{document}-context")
    names, digest = sorted(files.names_in(folder)), fingerprint(text)
    if not task.has(document) or (names and names[-1].endswith(digest)):
        return
    history.save_version(task.folder, document.file)
    if versions := history.versions(task.folder, document.file):
        oldest, latest = (f"{version.number:06}" for version in (versions[0], versions[-1]))
        files.write(folder / f"{latest}-{digest}", text.encode(), durable=False)
        unused = [name for name in names if name[:6] <= oldest][:-1]
        for name in unused + [name for name in names if name[:6] >= latest and name != f"{latest}-{digest}"]:
            (folder / name).unlink(missing_ok=True)


def load_version_metadata(task: Task, document: Document, number: int) -> Record:
    folder = task.folder.local(f"{document}-context")
    names = [name for name in files.names_in(folder) if name[:6] <= f"{number:06}"]
    found = files.read_optional_json(folder / max(names), Record) if names else None
    if found is None:
        found = Record(item_details=_last_known_details(task) if document is Document.CHECKLIST else {})
    if (upstream := document.upstream) and f"{document}_written_against" not in found:
        # For all we know, it is as old as the first upstream text.
        first = [task.require_text(upstream), *history.texts(task.folder, upstream.file)][-1]
        found = cast(Record, {**found, f"{document}_written_against": fingerprint(first)})
    return found


def _last_known_details(task: Task) -> Details:
    """For a version from before these entries were kept."""
    details = task.details
    for text in history.texts(task.folder, RECORD_FILE):
        with suppress(BrokenFile):
            details = record.parse(text, RECORD_FILE).get("item_details", {}) | details
    return details
