"""Whether the code is still what a recorded proof was made on. It needs nothing from the machine that made it."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from taskflow.host.temporary import temporary_folder
from taskflow.model import file_kinds, ids
from taskflow.model.proof import Proof
from taskflow.model.status import Status
from taskflow.proof.snapshots import Snapshots, Unobservable, observing
from taskflow.store.discovery import STORE
from taskflow.store.repository import GitFailed
from taskflow.store.workspace import Workspace
from taskflow.text import quote_list, seconds_of, without_surrogates
from taskflow.workflow.changes import branch, tracking
from taskflow.workflow.changes.change import snapshots_of
from taskflow.workflow.tasks.catalog import Catalog, Summary
from taskflow.workflow.tasks.task import Task


def describe(task: Task) -> str:
    """A sentence, or "" if the verdict is current."""
    paths = out_of_date(task)
    return f"The verdict is out of date: {quote_list(paths)} changed after it." if paths else ""


def out_of_date(task: Task) -> list[str]:
    """The task's files that have changed since its verdict, other than by a later task or by a merge."""
    return among([task]).get(task.id, [])


def mark(catalog: Catalog, shown: Iterable[Summary]) -> None:
    """Have the catalog flag those of these tasks that are out of date."""
    done = (each for each in shown if each.status is Status.DONE and not ids.is_archived(each.id))
    catalog.out_of_date = set(among(Task(each.folder) for each in done))


def among(tasks: Iterable[Task]) -> dict[str, list[str]]:
    by_root: dict[Path, list[tuple[Task, Proof]]] = {}
    for task in tasks:
        if task.proof and task.proof["files"]:
            by_root.setdefault(_root(task), []).append((task, task.proof))
    found: dict[str, list[str]] = {}
    for root, proved in by_root.items():
        with suppress(Unobservable), observing(), temporary_folder() as objects:
            snapshots = Snapshots(root, objects)
            now = snapshots.take()
            differing = _differing_in(snapshots, now)
            if not (proved := [(task, proof) for task, proof in proved if differing(proof)]):
                continue
            on_branch, others = (
                _changed_on_branch(snapshots, now),
                _OtherWork(proved[0][0].workspace, snapshots, differing),
            )
            for task, proof in proved:
                paths = [p for p in differing(proof) if on_branch is None or p in on_branch or p not in proof["files"]]
                paths = others.unexplained(task, proof, paths)
                commit = branch.recording_commit(snapshots, task) if paths else ""
                found[task.id] = _edited_since(snapshots, proof, commit, now, paths) if commit else paths
    return {task_id: paths for task_id, paths in found.items() if paths}


def is_same_tree(task: Task, proof: Proof) -> bool:
    """Whether all other code is unchanged too. Raises Unobservable."""
    with observing(), temporary_folder() as objects:
        snapshots = Snapshots(_root(task), objects)
        return _has_tree(snapshots, proof, snapshots.take())


def _root(task: Task) -> Path:
    """The work tree in which the task was done, while that exists."""
    finish = tracking.load(task).get("finish")
    return Path(finish["root"]) if finish and Path(finish["root"]).is_dir() else task.workspace.root


def _has_tree(snapshots: Snapshots, proof: Proof, tree: str) -> bool:
    # Reports and build output that the checks leave behind were no part of the tested tree.
    leftovers = {
        path: None
        for path, (old, _) in snapshots.compare(snapshots.head_commit(), tree).items()
        if not (old or path in proof["files"]) and (file_kinds.is_build_output(path) or not file_kinds.is_code(path))
    }
    return proof.get("tree", "") in map(snapshots.code_tree_id, {tree, snapshots.with_files(tree, leftovers)})


def _differing(snapshots: Snapshots, proof: Proof, tree: str) -> list[str]:
    return _differing_in(snapshots, tree)(proof)


def _differing_in(snapshots: Snapshots, tree: str) -> Callable[[Proof], list[str]]:
    """The tree is listed once, for any number of proofs."""
    blobs = {without_surrogates(path): blob.id for path, blob in snapshots.files(tree).items()}

    def differing(proof: Proof) -> list[str]:
        paths = [path for path, start in proof["files"].items() if blobs.get(path, "")[: len(start) or None] != start]
        # The record is too short to name them all, so any change may be to one of the task's files.
        if not paths and "file_count" in proof and not _has_tree(snapshots, proof, tree):
            return ["a file that the record doesn't list"]
        return paths

    return differing


def _changed_on_branch(snapshots: Snapshots, now: str) -> set[str] | None:
    """Looking into history is slow, and most old tasks have none of these files. None if that can't be told."""
    git = snapshots.repository.attempt
    bases = (git("merge-base", line, "HEAD").stdout.strip() for line in branch.REMOTE_MAIN_LINES)
    if not (base := next(filter(None, bases), "")):
        return None
    names = git("log", "--no-show-signature", "--format=", "--name-only", "-z", f"{base}..HEAD").stdout.split("\0")
    uncommitted = git("status", "--porcelain", "--", snapshots.repository.pathspec(snapshots.root / STORE)).stdout
    committed = {name.removeprefix("\n").removeprefix(snapshots.prefix) for name in names}
    return None if uncommitted else committed | snapshots.compare(snapshots.head_commit(), now).keys()


def _edited_since(snapshots: Snapshots, proof: Proof, commit: str, now: str, paths: list[str]) -> list[str]:
    """Of `paths`, those that were committed with other content, or edited on the task's own branch afterwards."""
    git = snapshots.repository.attempt
    own_line = git("rev-list", "--first-parent", "--parents", f"{commit}..HEAD").stdout.splitlines()
    was_merged = bool(own_line) and own_line[-1].split()[1:2] != [commit]
    if was_merged or any(
        git("merge-base", "--is-ancestor", commit, ref).returncode == 0 for ref in branch.REMOTE_MAIN_LINES
    ):
        # Commits on the main line are other people's work. Only an edit of the very text that was proved counts.
        committed = _differing(snapshots, proof, snapshots.head_commit())
        return [path for path in paths if path not in committed]
    edited = {*_differing(snapshots, proof, commit), *snapshots.compare(snapshots.head_commit(), now)}
    with suppress(GitFailed):
        options = ("--no-show-signature", "--first-parent", "--no-merges", "--format=", "--name-only", "-z")
        names = snapshots.git("log", *options, f"{commit}..HEAD").split("\0")
        edited |= {name.removeprefix("\n").removeprefix(snapshots.prefix) for name in names}
    return [path for path in paths if path in edited or path not in proof["files"]]


class _OtherWork:
    """The tasks that may have changed a file after an earlier task's verdict."""

    def __init__(self, workspace: Workspace, snapshots: Snapshots, differing: Callable[[Proof], list[str]]) -> None:
        self._workspace, self._root = workspace, snapshots.root
        self._last_closed: dict[str, float] = {}
        self._starts: list[str] = []
        for task in (Task(summary.folder) for summary in Catalog(workspace).tasks):
            if task.proof:
                changed_since = set(differing(task.proof))
                for path in task.proof["files"]:
                    at = seconds_of(task.closed_at) if path in changed_since else math.inf
                    self._last_closed[path] = max(at, self._last_closed.get(path, 0))
            elif task.items and not task.status.is_closed:
                start = tracking.load(task).get("starts", {}).get(str(self._root))
                self._starts += [start["tree"]] if start else []

    def unexplained(self, task: Task, proof: Proof, paths: list[str]) -> list[str]:
        paths = [path for path in paths if self._last_closed.get(path, 0) <= seconds_of(task.closed_at)]
        # A file that still was as proved when an open task began is being changed by that task.
        for tree in self._starts if paths else ():
            with suppress(Unobservable), observing():
                then = _differing(snapshots_of(self._workspace, self._root), proof, tree)
                paths = [path for path in paths if path in then]
        return paths
