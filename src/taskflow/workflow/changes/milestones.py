"""Recording when a task starts, is planned, begins to be implemented, and ends.

Call these without the store's lock, because they run git. `record_finish` is the exception.
"""

import time
from collections.abc import Sequence
from contextlib import suppress

from taskflow.model import file_kinds
from taskflow.proof.snapshots import Snapshots, Unobservable, observing
from taskflow.workflow.changes import concerns, tracking, work_trees
from taskflow.workflow.changes.change import LONGEST_IDLE_SECONDS, Change, snapshots_of, start_now, with_start
from taskflow.workflow.changes.tracking import Finish, Start, Tracking
from taskflow.workflow.tasks.task import Task


def record_start(task: Task, *, afresh: bool = False) -> None:
    """`afresh` is for a new task, which may have the id of one that was deleted."""
    with suppress(Unobservable), observing():
        if afresh or "starts" not in tracking.load(task):
            snapshots = snapshots_of(task.workspace, work_trees.choose(task).root)
            first = Tracking(starts={str(snapshots.root): _with_leftovers(task, snapshots, start_now(snapshots))})
            tracking.update(task, lambda seen: first if afresh else first | seen)


def record_drop(task: Task) -> None:
    with suppress(Unobservable), observing():
        if "starts" in tracking.load(task) and (left := prepare_finish(Change(task, work_trees.choose(task).root))):
            tracking.update(task, lambda seen: seen | {"left_behind": left})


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
        start["tree"] = snapshots.replaced(start["tree"], undone)
    return start


def record_planned(task: Task) -> None:
    """The task has just got its checklist or its approval, so any source that has changed by now was edited early."""
    with suppress(Unobservable), observing():
        change = Change(task, work_trees.choose(task).root)
        early = [path for path in change.trees.source if not file_kinds.is_prose(path)]
        tracking.update(task, lambda seen: seen | {"planned_at": time.time(), "edited_early": early})


def record_approved(task: Task) -> None:
    if task.config.gates.approval and not task.has_begun:
        record_planned(task)


def record_items(task: Task, *, are_first: bool = False) -> None:
    """After a change to the items. `are_first` says that the task had none before."""
    if are_first and task.items:
        record_planned(task)
    if task.status.is_closed or not task.has_begun:
        return
    with suppress(Unobservable), observing():
        seen = tracking.load(task)
        if "began_at" not in seen or "finish" in seen:
            with_start(task, snapshots_of(task.workspace, work_trees.choose(task).root))
            tracking.update(task, lambda now: Tracking(began_at=time.time()) | now)


def prepare_finish(change: Change | None, proving: Sequence[str] = ()) -> Finish | None:
    with suppress(Unobservable), observing():
        if change:
            return Finish(
                root=str(change.root),
                baseline=change.baseline,
                tree=change.tree,
                files=list(change.files),
                shared_with=concerns.sharing_tasks(change),
                tests=list(proving),
                at=time.time(),
            )
    return None


def record_finish(task: Task, finish: Finish | None) -> None:
    """So that the tasks that come after it in this work tree don't take its files for their own.

    This one runs no git. Call it under the lock, just before the task closes: a kill in between then leaves what
    looks like a reopened task, and never a closed one whose fix would prove the next.
    """
    with suppress(Unobservable), observing():
        if finish:
            tracking.update(task, lambda seen: seen | {"finish": finish})
