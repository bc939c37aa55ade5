"""What TASK.json said about each version of a document, kept on this machine so that a restore brings it back too.

An entry is named after the first version that it applies to, and is written only when those facts change.
"""

from contextlib import suppress
from typing import cast

from taskflow.model import record
from taskflow.model.documents import RECORD_FILE, Document
from taskflow.model.errors import BrokenFile
from taskflow.model.item_order import Details
from taskflow.model.record import Record
from taskflow.model.shapes import dump_json
from taskflow.model.text import fingerprint
from taskflow.store import files, history
from taskflow.workflow.tasks.task import Task

_KEYS = {
    Document.INVESTIGATION: ("cited_files", "flags"),
    Document.PLAN: ("plan_written_against", "flags"),
    Document.CHECKLIST: ("checklist_written_against", "item_details", "definition_of_done"),
}


def remember(task: Task, document: Document) -> None:
    """For use within `editing`: before a change, since git or an editor may have been there, and after it."""
    facts = {key: task.record.get(key) for key in _KEYS[document] if key in task.record}
    if document is Document.CHECKLIST and (unchecked := task.unchecked_items):
        facts["checklist_written_against"] = task.added_items[unchecked[0]]
    text = dump_json(facts)
    folder = task.folder.local(f"{document}-context")
    names, digest = sorted(files.names_in(folder)), fingerprint(text)
    if not task.has(document) or (names and names[-1].endswith(digest)):
        return
    history.remember(task.folder, document.file)
    if versions := history.versions(task.folder, document.file):
        oldest, latest = (f"{version.number:06}" for version in (versions[0], versions[-1]))
        files.write(folder / f"{latest}-{digest}", text.encode(), durable=False)
        unused = [name for name in names if name[:6] <= oldest][:-1]
        for name in unused + [name for name in names if name[:6] >= latest and name != f"{latest}-{digest}"]:
            (folder / name).unlink(missing_ok=True)


def of_version(task: Task, document: Document, number: int) -> Record:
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
