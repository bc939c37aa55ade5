"""Recording when a task starts, is planned, begins to be implemented, and ends.

Call these without the store's lock, because they run git. `record_finish` is the exception.
"""

import time
from collections.abc import Sequence
from contextlib import suppress

from taskflow.model import file_kinds
from taskflow.proof.snapshots import Snapshots, Unobservable, observing
from taskflow.workflow.changes import concerns, tracking, work_trees
from taskflow.workflow.changes.change import (
    LONGEST_IDLE_SECONDS,
    Change,
    ensure_start_recorded,
    snapshots_of,
    start_now,
)
from taskflow.workflow.changes.tracking import EndState, Start, Tracking
from taskflow.workflow.tasks.task import Task


def record_start(task: Task, *, reset: bool = False) -> None:
    """`reset` is for a new task, which may have the id of one that was deleted."""
    with suppress(Unobservable), observing():
        if reset or "starts" not in tracking.load(task):
            snapshots = snapshots_of(task.workspace, work_trees.choose(task).root)
            first = Tracking(starts={str(snapshots.root): _with_leftovers(task, snapshots, start_now(snapshots))})
            tracking.update(task, lambda stored: first if reset else first | stored)


def record_drop(task: Task) -> None:
    with suppress(Unobservable), observing():
        if "starts" in tracking.load(task) and (left := end_state(Change(task, work_trees.choose(task).root))):
            tracking.update(task, lambda stored: stored | {"left_behind": left})


def _with_leftovers(task: Task, snapshots: Snapshots, start: Start) -> Start:
    """What a dropped task has left uncommitted is the next task's to answer for."""
    uncommitted = snapshots.compare(start["head"], start["tree"])
    others = list(tracking.of_others(task, start["at"] - LONGEST_IDLE_SECONDS)) if uncommitted else []
    finishes = [other["finish"] for other in others if "finish" in other]
    for left in (other["left_behind"] for other in others if "left_behind" in other):
        taken_over = {path for finish in finishes if finish["at"] > left["at"] for path in finish["files"]}
        is_ours = (
            left["root"] == str(snapshots.root) and snapshots.has(left["baseline"]) and snapshots.has(left["tree"])
        )
        changed = snapshots.compare(left["baseline"], left["tree"]) if is_ours else {}
        paths = (changed.keys() & uncommitted.keys() & {*left["files"]}) - taken_over
        undone = {path: changed[path].old for path in paths if changed[path].new == uncommitted[path].new}
        start["tree"] = snapshots.with_files(start["tree"], undone)
    return start


def record_planned(task: Task) -> None:
    """The task has just got its checklist or its approval, so any source that has changed by now was edited early."""
    with suppress(Unobservable), observing():
        change = Change(task, work_trees.choose(task).root)
        early = [path for path in change.trees.source if not file_kinds.is_prose(path)]
        tracking.update(task, lambda stored: stored | {"planned_at": time.time(), "edited_early": early})


def record_approved(task: Task) -> None:
    if task.config.gates.approval and not task.has_started_items:
        record_planned(task)


def on_items_changed(task: Task, *, was_empty: bool = False) -> None:
    """After a change to the items. `was_empty` says that the task had none before."""
    if was_empty and task.items:
        record_planned(task)
    if task.status.is_closed or not task.has_started_items:
        return
    with suppress(Unobservable), observing():
        stored = tracking.load(task)
        if "began_at" not in stored or "finish" in stored:
            ensure_start_recorded(task, snapshots_of(task.workspace, work_trees.choose(task).root))
            tracking.update(task, lambda now: Tracking(began_at=time.time()) | now)


def end_state(change: Change | None, proving: Sequence[str] = ()) -> EndState | None:
    with suppress(Unobservable), observing():
        if change:
            return EndState(
                root=str(change.root),
                baseline=change.baseline,
                tree=change.tree,
                files=list(change.files),
                shared_with=concerns.sharing_tasks(change),
                tests=list(proving),
                at=time.time(),
            )
    return None


def record_finish(task: Task, finish: EndState | None) -> None:
    """Record the task's files, so that later tasks in this work tree don't take them for their own.

    This one runs no git. Call it under the lock, just before the task closes: a kill in between then leaves what
    looks like a reopened task, and never a closed one whose fix would prove the next.
    """
    with suppress(Unobservable), observing():
        if finish:
            tracking.update(task, lambda stored: stored | {"finish": finish})
