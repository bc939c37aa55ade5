"""Cited files that have changed since the investigation, other than by the task itself."""

import time
from contextlib import suppress

from taskflow.model.checklist import ItemStatus
from taskflow.proof.snapshots import Unobservable, observing
from taskflow.workflow.changes import tracking, work_trees
from taskflow.workflow.changes.change import Change, snapshots_of
from taskflow.workflow.rules import citations
from taskflow.workflow.tasks.task import Task

_IDLE_SECONDS = 3600


def changed_files(task: Task) -> list[str]:
    if not (cited := task.record.get("cited_files")):
        return []
    root = work_trees.choose(task).root
    changed = citations.changed_files(root, cited)
    if not (changed and task.has_started_items):
        return changed
    stored, by_others = tracking.load(task), set[str]()
    # With an item in progress, an edit after the last call may still be the task's own.
    is_in_progress = any(item["status"] is ItemStatus.IN_PROGRESS for item in task.items)
    if not is_in_progress and time.time() - task.folder.changed_at() > _IDLE_SECONDS:
        as_left = stored.get("cited_as_left", {})
        by_others = {
            path for path in changed if path in as_left and citations.fingerprint_of(root, path) != as_left[path]
        }
    with suppress(Unobservable), observing():
        start = stored.get("starts", {}).get(str(root))
        if start and snapshots_of(task.workspace, root).head_commit() != start["head"]:
            change = Change(task, root)
            by_others |= change.snapshots.compare(
                stored.get("confirmed_baseline", start["tree"]), change.baseline
            ).keys()
    return [path for path in changed if path in by_others]


def record_own_edits(task: Task) -> None:
    """After a change to the items: whatever has changed by now counts as the task's own."""
    if (cited := task.record.get("cited_files")) and task.has_started_items:
        with suppress(Unobservable), observing():
            root = work_trees.choose(task).root
            as_left = {path: citations.fingerprint_of(root, path) for path in list(cited)[: citations.MOST_FILES]}
            tracking.update(task, lambda stored: stored | {"cited_as_left": as_left})


def record_confirmed(task: Task) -> None:
    """The investigation was checked against today's code, so what others have changed so far is dealt with."""
    if task.record.get("cited_files") and "began_at" in tracking.load(task):
        with suppress(Unobservable), observing():
            change = Change(task, work_trees.choose(task).root)
            tracking.update(task, lambda stored: stored | {"confirmed_baseline": change.baseline})
        record_own_edits(task)
