"""The append-only part of TASK.json: verdicts, flags, answers, earlier summaries, and notes that were replaced."""

import json
from enum import StrEnum

from taskflow.model.record import JournalEntry, Record
from taskflow.model.shapes import dump_json
from taskflow.text import byte_size, fingerprint, timestamp
from taskflow.workflow.tasks.task import Task

_MOST_BYTES = 500_000  # A quarter of the limit for the file.


class Kind(StrEnum):
    APPROVED = "approved"
    REJECTED = "rejected"
    CLOSED = "closed"
    FLAGGED = "flagged"
    NOTES = "notes"
    ANSWERED = "answered"
    RENAMED = "renamed"
    """Its text is the item's earlier label."""
    REMOVED = "removed"
    """A done item left the list. Git may have seen it only unfinished."""


def entry(kind: Kind, text: str, *, by: str = "", item: str = "", at: str = "") -> JournalEntry:
    made = JournalEntry(at=at or timestamp(), kind=kind.value, text=text)
    if by:
        made["by"] = by
    if item:
        made["item"] = item
    return made


def with_entries(task: Task, record: Record, *entries: JournalEntry) -> Record:
    """The record with these entries. For use within `editing`: a long journal first moves to a file beside it."""
    journal = [*record.get("journal", []), *entries]
    if byte_size(json.dumps(journal, ensure_ascii=False)) > _MOST_BYTES:
        text, journal = dump_json(journal) + "\n", []
        path = task.workspace.path(*task.folder.parts, f"journal-{fingerprint(text)}.json")
        task.workspace.replace(path, text.encode())
    return record | {"journal": journal}


def of_kind(task: Task, *kinds: Kind) -> list[JournalEntry]:
    return [each for each in task.record.get("journal", []) if each["kind"] in kinds]


def earlier_notes(task: Task) -> dict[str, list[JournalEntry]]:
    """By the item's present label, oldest first."""
    found: dict[str, list[JournalEntry]] = {}
    for each in of_kind(task, Kind.NOTES, Kind.RENAMED):
        if each["kind"] == Kind.NOTES:
            found.setdefault(each.get("item", ""), []).append(each)
        else:
            found[each.get("item", "")] = found.pop(each["text"], [])
    return found
