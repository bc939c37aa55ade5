"""Snapshots hold copies of the user's files, so they go when no task needs them."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from taskflow.proof.snapshots import Snapshots, Unobservable, observing
from taskflow.store.workspace import Workspace
from taskflow.workflow.changes import tracking
from taskflow.workflow.changes.change import objects_folder, snapshots_of
from taskflow.workflow.changes.tracking import Start, Tracking
from taskflow.workflow.tasks.task import load

# After these, a task's diff and its first base are gone from this machine.
_OPEN_SECONDS = 180 * 24 * 3600
_CLOSED_SECONDS = 30 * 24 * 3600
# A proof that is under way has made trees that no task lists.
_GRACE_SECONDS = 24 * 3600


def release(workspace: Workspace, task_ids: Iterable[str]) -> None:
    """For tasks that have gone to the archive."""
    with suppress(Unobservable), observing():
        tasks = [(task, stored) for task_id in task_ids if (stored := tracking.load(task := load(workspace, task_id)))]
        if not tasks:
            return
        snapshots = snapshots_of(workspace, workspace.root)
        released = _reachable(snapshots, (tree for _, stored in tasks for tree in _trees(stored)))
        waiting = (stored.get("starts", {}).values() for stored in _needed(workspace) if "finish" not in stored)
        first_start = min((start["at"] for starts in waiting for start in starts), default=math.inf)
        for task, stored in tasks:
            kept = Tracking()
            # A task that has waited meanwhile must still be able to tell this one's files from its own.
            if (finish := stored.get("finish")) and first_start < finish["at"]:
                end = Start(tree=finish["tree"], head="", reflog_entries=0, at=finish["at"])
                kept = Tracking(starts={finish["root"]: end}, finish={**finish, "baseline": finish["tree"]})
            tracking.update(task, lambda _, kept=kept: kept)
        _sweep(workspace, snapshots, released)


def sweep_now_and_then(workspace: Workspace) -> None:
    with suppress(Unobservable), observing():
        stamp = objects_folder(workspace) / "swept"
        if not stamp.exists() or stamp.stat().st_mtime < time.time() - _GRACE_SECONDS:
            stamp.touch()
            _sweep(workspace, snapshots_of(workspace, workspace.root), set())


def _sweep(workspace: Workspace, snapshots: Snapshots, released: set[str]) -> None:
    stored = {path.parent.name + path.name: path for path in snapshots.objects.glob("??/*")}
    oldest = time.time() - _GRACE_SECONDS
    if candidates := {name for name, path in stored.items() if name in released or path.lstat().st_mtime < oldest}:
        trees = [tree for stored in _needed(workspace) for tree in _trees(stored)]
        # A task that is starting at this moment has these files, and no record of them yet.
        for name in candidates - _reachable(snapshots, [*trees, snapshots.take()]):
            with suppress(FileNotFoundError):
                stored[name].chmod(0o600)  # Windows removes no read-only file.
                stored[name].unlink()


def _needed(workspace: Workspace) -> Iterator[Tracking]:
    for stored in tracking.changed_since(workspace, time.time() - _OPEN_SECONDS):
        end = stored.get("finish") or stored.get("left_behind")
        if end is None or end["at"] > time.time() - _CLOSED_SECONDS:
            yield stored


def _trees(stored: Tracking) -> Iterator[str]:
    yield from (start["tree"] for start in stored.get("starts", {}).values())
    yield from (tree for draft in stored.get("drafts", []) for tree in (draft["base"], draft["tree"]))
    yield from (revision["tree"] for revision in stored.get("revisions", []))
    for end in filter(None, (stored.get("finish"), stored.get("left_behind"))):
        yield from (end["baseline"], end["tree"])
    yield from filter(None, [stored.get("confirmed_baseline")])


def _reachable(snapshots: Snapshots, trees: Iterable[str]) -> set[str]:
    listed = "".join(f"{snapshots.valid_id(tree)}\n" for tree in set(trees))
    options = ("--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin")
    return set(snapshots.git("rev-list", *options, stdin=listed).split())
