"""What a reviewer should know about a change, whatever its verdict. A false alarm is as bad as a miss."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from taskflow.model import file_kinds
from taskflow.model.documents import Document
from taskflow.model.errors import TaskflowError
from taskflow.model.proof import Concern, ConcernKind, concern
from taskflow.store.repository import SUBMODULE_MODE
from taskflow.text import quote_list
from taskflow.workflow.changes.change import Change
from taskflow.workflow.tasks.task import Task, load


def of_change(change: Change, found: Iterable[Concern]) -> Iterator[Concern]:
    """What the proof has `found`, and what only the task can tell."""
    may_be_unseen = change.tracking.get("is_late") or _is_hidden(change)
    yield from (each for each in found if not (may_be_unseen and each["kind"] == ConcernKind.NO_SOURCE_CHANGE))
    if others := sharing_tasks(change):
        message = f"Work on {quote_list(others)} went on in the same work tree, so some of these files may be theirs."
        yield concern(ConcernKind.SHARED_WORK_TREE, message)
        return
    if paths := [path for path in change.tracking.get("edited_early", []) if path in change.files]:
        gate = "checklist and the approval" if change.task.config.gates.approval else "checklist"
        yield concern(ConcernKind.EDITED_EARLY, f"Changed before the {gate}: {quote_list(paths, 10)}.")
    if paths := _unplanned(change):
        yield concern(ConcernKind.UNPLANNED_FILES, f"Neither the plan nor an item names {quote_list(paths, 10)}.")


def sharing_tasks(change: Change) -> list[str]:
    """The tasks that were being implemented in this work tree at the same time."""
    since, found = change.tracking.get("planned_at", change.start["at"]), list[str]()
    for other in change.others:
        with suppress(TaskflowError):
            task = load(change.task.workspace, other.get("task_id", ""))
            if finish := other.get("finish"):
                is_sharing = finish["at"] > change.start["at"] and finish["files"] and not change.began_after(finish)
            elif not task.items or task.status.is_closed or other.get("root", str(change.root)) != str(change.root):
                is_sharing = False
            else:
                is_active = task.folder.changed_at() >= since or any(map(task.is_held, task.leases))
                is_sharing = ("began_at" in other and is_active) or _changes_files_of(change, task)
            if is_sharing:
                found.append(task.id)
    return sorted(found)


def planned_names(task: Task) -> set[str]:
    return file_kinds.mentions(task.text(Document.PLAN) or "")


def named_by(task: Task) -> set[str]:
    return file_kinds.mentions(plan_and_items(task))


def plan_and_items(task: Task) -> str:
    items = (f"{item['label']}\n{item.get('notes') or ''}" for item in task.items)
    details = (each.get("detail", "") for each in task.details.values())
    return "\n".join([task.text(Document.PLAN) or "", *items, *details])


def _changes_files_of(change: Change, other: Task) -> bool:
    """An agent may edit before it claims or ticks anything."""
    theirs, ours = named_by(other), named_by(change.task)
    return any(
        file_kinds.is_named(path, theirs) and not file_kinds.is_named(path, ours) for path in change.trees.source
    )


def _unplanned(change: Change) -> list[str]:
    named = named_by(change.task)
    source = (path for path in change.files if path not in change.trees.tests and not file_kinds.is_housekeeping(path))
    unnamed = [path for path in source if not file_kinds.is_named(path, named)]
    # A plan that names only a test to run says nothing about which source will change.
    planned = {name for name in planned_names(change.task) if not name.endswith("/")}
    every_file = change.snapshots.compare("", change.tree).keys() | change.files.keys() if unnamed and planned else ()
    names_source = any(file_kinds.is_named(path, planned) for path in every_file if not change.kinds.is_test(path))
    return unnamed if names_source else []


def _is_hidden(change: Change) -> bool:
    """Snapshots don't look into a submodule, or into a project that its repository ignores."""
    repository = change.snapshots.repository
    if change.snapshots.prefix and repository.attempt("check-ignore", "--", change.snapshots.prefix).returncode == 0:
        return True
    if not (repository.top / ".gitmodules").exists():
        return False
    return f":{SUBMODULE_MODE}" in repository.attempt("diff-files", "--ignore-submodules=none").stdout
