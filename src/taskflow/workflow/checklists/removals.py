"""Unfinished items that left a checklist. They are listed at completion, so deleting work can't pass for doing it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from taskflow.model import checklist
from taskflow.model.checklist import Item, ItemStatus
from taskflow.model.documents import Document
from taskflow.model.errors import BrokenFile
from taskflow.model.record import RemovedItem
from taskflow.model.status import Status
from taskflow.model.steps import Notice
from taskflow.store import history
from taskflow.store.repository import Repository
from taskflow.text import caseless_key, fingerprint, one_line, quote_list, timestamp
from taskflow.workflow.tasks import journal
from taskflow.workflow.tasks.journal import Kind
from taskflow.workflow.tasks.task import Task

_FILE = Document.CHECKLIST.file
# These two keep TASK.json far below the size limit.
_MOST_KEPT = 1_000
_LABEL_CHARACTERS = 200
_NO_DOWNLOAD = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}  # In a partial clone.


def warnings(task: Task) -> list[Notice]:
    """Name the removed items that weren't added back. If the checklist is broken, only the recorded ones."""
    uses_record_only = _FILE in task.problems or task.status is Status.DONE
    entries = (
        task.record.get("removed_items", [])
        if uses_record_only
        else _removals(task, task.items, always_search_git=True)
    )
    labels = [entry["label"] for entry in entries]
    return [Notice(f"Removed before they were done: {quote_list(labels, 20)}.")] if labels else []


def record_removed(task: Task, new: list[Item]) -> None:
    """Note in TASK.json the items that `new` lacks, also those that an editor took out."""
    changed = task.record
    if (entries := _removals(task, new, always_search_git=_is_finished(task))) != task.record.get("removed_items", []):
        changed = changed | {"removed_items": entries}
    if done := [item for item in _missing_from(task.items, new) if item["status"] is ItemStatus.DONE]:
        changed = journal.with_entries(task, changed, *(journal.entry(Kind.REMOVED, "", item=i["label"]) for i in done))
    task.save_record(changed)


def prefetch(task: Task) -> None:
    """Run git now, if `record` will need it under the lock."""
    _deleted_by_hand(task, always_search_git=_is_finished(task))


def items_in_history(task: Task) -> list[Item]:
    """The last sound checklist that this machine saw a tool save."""
    return task.memoized("items in history", task.text(Document.CHECKLIST), lambda: _last_valid_items(task))


def _is_finished(task: Task) -> bool:
    return bool(task.items) and task.done_count == len(task.items)


def _last_valid_items(task: Task) -> list[Item]:
    if task.items and history.is_latest(task.folder, _FILE, task.require_text(Document.CHECKLIST)):
        return task.items
    # History outlives a deleted folder, and a new task of the same id owes nothing to the old one.
    if task.has(Document.CHECKLIST) or task.written_against(Document.CHECKLIST):
        return next(_valid_versions(task), list[Item]())
    return []


def _valid_versions(task: Task) -> Iterator[list[Item]]:
    for text in history.texts(task.folder, _FILE):
        with suppress(BrokenFile):
            yield checklist.parse(text, _FILE)


def _removals(task: Task, new: list[Item], *, always_search_git: bool) -> list[RemovedItem]:
    entries = {entry["label"]: entry for entry in task.record.get("removed_items", [])}
    # An item that came back is no longer removed, and may yet be finished and then removed in good order.
    for item in task.items if entries else ():
        entries.pop(one_line(item["label"], _LABEL_CHARACTERS), None)
    for item in _unfinished(
        _missing_from(_deleted_by_hand(task, always_search_git=always_search_git) + task.items, new)
    ):
        label = one_line(item["label"], _LABEL_CHARACTERS)
        entries.setdefault(label, RemovedItem(label=label, status=item["status"].value, at=timestamp()))
    return list(entries.values())[-_MOST_KEPT:]


def _deleted_by_hand(task: Task, *, always_search_git: bool) -> list[Item]:
    """Searching git also finds what was taken out on another machine."""

    def find() -> list[Item]:
        missing = _unfinished(_missing_from(items_in_history(task), task.items))
        if not (missing or (always_search_git and task.has(Document.CHECKLIST))):
            return []
        on_branch = _committed_items(task)
        uncommitted = _not_removed_by_git(task, [item for item in missing if item["label"] not in on_branch])
        present = {caseless_key(item["label"]).strip() for item in task.items}
        gone = [i for i in _unfinished([*on_branch.values()]) if caseless_key(i["label"]).strip() not in present]
        # Between two commits, an item may have been renamed, or finished and then removed.
        settled = {entry["text"] or entry.get("item") for entry in journal.of_kind(task, Kind.RENAMED, Kind.REMOVED)}
        gone = [item for item in gone if item["label"] not in settled] + uncommitted
        last = {i["label"]: i for version in [*_valid_versions(task)][::-1] for i in version} if gone else {}
        return [item for item in gone if last.get(item["label"], item)["status"] is not ItemStatus.DONE]

    return task.memoized(f"deleted by hand {always_search_git}", task.text(Document.CHECKLIST), find)


def _not_removed_by_git(task: Task, missing: list[Item]) -> list[Item]:
    """Without those that git took away: another branch's, and those that it rolled back along with TASK.json."""
    if missing and (task.text(Document.CHECKLIST) or "") in history.texts(task.folder, _FILE):
        missing = [item for item in missing if fingerprint(item["label"]) in task.record.get("added_items", {})]
    return _missing_from(missing, [*_committed_items(task, on_any_branch=True).values()]) if missing else []


def _missing_from(before: list[Item], after: list[Item]) -> list[Item]:
    kept = {item["label"] for item in after}
    return [item for item in before if item["label"] not in kept]


def _unfinished(items: list[Item]) -> list[Item]:
    return [item for item in items if item["status"] is not ItemStatus.DONE]


def _committed_items(task: Task, *, on_any_branch: bool = False) -> dict[str, Item]:
    """By label, each as it was last committed."""
    if not (repository := Repository.containing(task.workspace.store)):
        return {}

    def git(*arguments: str, stdin: str = "") -> str:
        return repository.attempt(*arguments, stdin=stdin, variables=_NO_DOWNLOAD).stdout

    path = repository.pathspec(Path(task.folder.path, _FILE))
    if not (on_any_branch or git("ls-tree", "HEAD", "--", path)):
        return {}
    # --remove-empty stops where the file began, and so before a deleted task of the same id.
    options = (
        "--remove-empty",
        "--topo-order",
        "--root",
        "--raw",
        "--no-abbrev",
        "--no-renames",
        "--no-show-signature",
    )
    log = git("log", *options, "--format=", *(("--all", "--reflog") if on_any_branch else ("HEAD",)), "--", path)
    blobs = [line.split()[3] for line in log.split("\n") if line.startswith(":")]
    found: dict[str, Item] = {}
    for text in git("cat-file", "--batch=\x01", stdin="".join(f"{blob}\n" for blob in blobs)).split("\x01\n"):
        with suppress(BrokenFile):
            found = {item["label"]: item for item in checklist.parse(text, _FILE)} | found
    return found
