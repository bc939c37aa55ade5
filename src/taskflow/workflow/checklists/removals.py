"""Unfinished items that left a checklist. They are listed at completion, so deleting work can't pass for doing it."""

from contextlib import suppress
from pathlib import Path

from taskflow.model import checklist
from taskflow.model.checklist import Item, ItemStatus
from taskflow.model.clock import timestamp
from taskflow.model.documents import Document
from taskflow.model.errors import BrokenFile
from taskflow.model.record import RemovedItem
from taskflow.model.steps import Notice
from taskflow.model.text import one_line, quote_list
from taskflow.store import history
from taskflow.store.repository import Repository
from taskflow.workflow.tasks.task import Task

_FILE = Document.CHECKLIST.file
# These two keep TASK.json far below the size limit.
_MOST_KEPT = 1_000
_LABEL_CHARACTERS = 200


def warnings(task: Task) -> list[Notice]:
    """Names those that haven't come back. A broken file has lost nothing yet."""
    entries = task.record.get("removed_items", []) if _FILE in task.problems else _removals(task, task.items)
    labels = [entry["label"] for entry in entries]
    return [Notice(f"Removed before they were done: {quote_list(labels, 20)}.")] if labels else []


def record(task: Task, new: list[Item]) -> None:
    """Note in TASK.json the unfinished items that `new` lacks, also those that an editor took out."""
    if (entries := _removals(task, new)) != task.record.get("removed_items", []):
        task.save_record(task.record | {"removed_items": entries})


def prepare(task: Task) -> None:
    """Run git now, if `record` will need it under the lock."""
    _deleted_by_hand(task)


def items_in_history(task: Task) -> list[Item]:
    """The last sound checklist that this machine saw a tool save."""
    return task.memoized("items in history", task.text(Document.CHECKLIST), lambda: _last_sound_items(task))


def _last_sound_items(task: Task) -> list[Item]:
    if task.items and history.is_latest(task.folder, _FILE, task.require_text(Document.CHECKLIST)):
        return task.items
    # History outlives a deleted folder, and a new task of the same id owes nothing to the old one.
    if task.has(Document.CHECKLIST) or task.baseline(Document.CHECKLIST):
        for text in history.texts(task.folder, _FILE):
            with suppress(BrokenFile):
                return checklist.parse(text, _FILE)
    return []


def _removals(task: Task, new: list[Item]) -> list[RemovedItem]:
    entries = {entry["label"]: entry for entry in task.record.get("removed_items", [])}
    # An item that came back is no longer removed, and may yet be finished and then removed in good order.
    for item in task.items if entries else ():
        entries.pop(one_line(item["label"], _LABEL_CHARACTERS), None)
    for item in _unfinished_beyond(_deleted_by_hand(task) + task.items, new):
        label = one_line(item["label"], _LABEL_CHARACTERS)
        entries.setdefault(label, RemovedItem(label=label, status=item["status"].value, at=timestamp()))
    return list(entries.values())[-_MOST_KEPT:]


def _deleted_by_hand(task: Task) -> list[Item]:
    """What a pull or a change of branch took away is not among them: the file is then as git has it."""

    def find() -> list[Item]:
        missing = _unfinished_beyond(items_in_history(task), task.items)
        path = Path(task.folder.path, _FILE)
        if missing and (repository := Repository.holding(task.workspace.store)):
            status = repository.attempt("status", "--porcelain", "--ignored", "-uall", "--", repository.pathspec(path))
            if status.returncode == 0 and not status.stdout:
                return []
        return missing

    return task.memoized("deleted by hand", task.text(Document.CHECKLIST), find)


def _unfinished_beyond(before: list[Item], after: list[Item]) -> list[Item]:
    kept = {item["label"] for item in after}
    return [item for item in before if item["label"] not in kept and item["status"] is not ItemStatus.DONE]
