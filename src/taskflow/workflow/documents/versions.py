"""Looking back at a document, and undoing changes to it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from taskflow.model import checklist, item_details
from taskflow.model.documents import Document
from taskflow.model.errors import NotFound
from taskflow.model.item_details import Details
from taskflow.model.record import Record
from taskflow.model.steps import Notice, Result
from taskflow.store import files, history
from taskflow.store.workspace import Workspace
from taskflow.text import diffs, fingerprint, timestamp
from taskflow.workflow.checklists import items
from taskflow.workflow.documents import writing
from taskflow.workflow.rules import advice, blockers, staleness
from taskflow.workflow.tasks.task import Task, editing


@dataclass(frozen=True)
class Version:
    number: int
    saved_at: str
    size_bytes: int
    is_current: bool
    path: Path

    def text(self) -> str:
        return files.read_text(self.path, f"Version {self.number}") or ""


def list_versions(task: Task, document: Document) -> list[Version]:
    """Oldest first. A hand edit that history hasn't met yet comes last, with the number that it will get."""
    kept = history.versions(task.folder, document.file)
    live, digest = Path(task.folder.file(document.file)), None
    if live.is_file():
        with live.open("rb") as content:
            digest = history.digest_of(content)
        if not kept or kept[-1].digest != digest:
            kept.append(history.Version(kept[-1].number + 1 if kept else 1, digest, live))
    found: list[Version] = []
    for version in kept:
        with suppress(FileNotFoundError):  # A writer may be pruning the oldest.
            stat = version.path.stat()
            is_current = version is kept[-1] and version.digest == digest
            found.append(Version(version.number, timestamp(stat.st_mtime), stat.st_size, is_current, version.path))
    return found


def pick(task: Task, document: Document, number: int | None) -> Version:
    """The version with that number, or else the one before the current text."""
    available = list_versions(task, document)
    for version in reversed(available):
        if version.number == number or (number is None and not version.is_current):
            return version
    if number is None or not available:
        raise NotFound(f"This machine has no earlier version of {task.folder.display_path(document.file)}.")
    raise NotFound(f"{document.file} has no version {number}, only {available[0].number} to {available[-1].number}.")


def diff(task: Task, document: Document, old: int | None, new: int | None) -> str:
    before = pick(task, document, old)
    after = (task.text(document) or "") if new is None else pick(task, document, new).text()
    hunks = diffs.diff(before.text(), after, context=3)
    to = "current" if new is None else f"version {new}"
    return f"--- {document.file} (version {before.number})\n+++ {document.file} ({to})\n{hunks}" if hunks else ""


def restore(workspace: Workspace, task_id: str, document: Document, number: int | None) -> Result:
    """Bring back an earlier version, through the same gates as a write. It is as stale or flagged as it was."""
    warnings: list[Notice] = []
    with editing(workspace, task_id, partial(writing.prepare, document)) as task:
        version = pick(task, document, number)
        blockers.require_writable(task, document)
        then = task.record if version.is_current else staleness.load_version_metadata(task, document, version.number)
        basis: str | None = then.get(f"{document}_written_against")
        is_current = document.upstream and basis == fingerprint(task.require_text(document.upstream))
        if document is Document.CHECKLIST:
            warnings = _restore_items(task, version, then, None if is_current else basis)
        else:
            writing.save_text(task, document, version.text(), None if is_current else basis)
            if flag := then.get("flags", {}).get(document):
                task.save_record(task.record | {"flags": task.record.get("flags", {}) | {document.value: flag}})
        if basis:
            staleness.set_written_against(task, document, basis)
        elif document is Document.INVESTIGATION:
            task.save_record(task.record | {"cited_files": then.get("cited_files", {})})
        staleness.save_version_metadata(task, document)
    writing.announce_plan(task, document)
    headline = f"Restored {task.folder.display_path(document.file)} to version {version.number}"
    return advice.result(headline, task, warnings, routine=True)


def _restore_items(task: Task, version: Version, then: Record, written_against: str | None) -> list[Notice]:
    restored = checklist.parse(version.text(), f"Version {version.number}")
    details = item_details.updated(restored, item_details.respelled(restored, then.get("item_details", {})), {})
    whole: Details = {item["label"]: {"after": [], "detail": "", **details.get(item["label"], {})} for item in restored}
    warnings = items.replace_all(task, restored, whole, written_against)
    closing = [*then.get("definition_of_done", []), *task.record.get("definition_of_done", [])]
    task.save_record(task.record | {"definition_of_done": list(dict.fromkeys(closing))})
    return warnings
