"""Whether the code is still what a recorded proof was made on. It needs nothing from the machine that made it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from taskflow.host.temporary import temporary_folder
from taskflow.model import file_kinds
from taskflow.model.clock import seconds_of
from taskflow.model.proof import Proof
from taskflow.model.text import quote_list, without_surrogates
from taskflow.proof.snapshots import Snapshots, Unobservable, observing
from taskflow.store.discovery import STORE
from taskflow.store.repository import GitFailed
from taskflow.workflow.changes import branch, tracking
from taskflow.workflow.changes.change import snapshots_of
from taskflow.workflow.finding.catalog import Catalog, Summary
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
    catalog.out_of_date = set(among(Task(each.folder) for each in shown if each.details.proof))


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
            differing, on_branch = _differing_in(snapshots, now), _changed_on_branch(snapshots, now)
            for task, proof in proved:
                paths = [p for p in differing(proof) if on_branch is None or p in on_branch or p not in proof["files"]]
                if paths and (commit := branch.recording_commit(snapshots, task)):
                    paths = _edited_since(snapshots, proof, commit, now, paths)
                found[task.id] = _not_by_later_tasks(task, snapshots, now, paths) if paths else []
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
        for path, (old, _) in snapshots.compare(snapshots.head(), tree).items()
        if not (old or path in proof["files"]) and (file_kinds.is_build_output(path) or not file_kinds.is_code(path))
    }
    return proof.get("tree", "") in map(snapshots.code_id, {tree, snapshots.replaced(tree, leftovers)})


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
    return None if uncommitted else committed | snapshots.compare(snapshots.head(), now).keys()


def _edited_since(snapshots: Snapshots, proof: Proof, commit: str, now: str, paths: list[str]) -> list[str]:
    """Of `paths`, those that were committed with other content, or edited on the task's own branch afterwards."""
    git = snapshots.repository.attempt
    own_line = git("rev-list", "--first-parent", "--parents", f"{commit}..HEAD").stdout.splitlines()
    was_merged = bool(own_line) and own_line[-1].split()[1:2] != [commit]
    if was_merged or any(
        git("merge-base", "--is-ancestor", commit, ref).returncode == 0 for ref in branch.REMOTE_MAIN_LINES
    ):
        # Commits on the main line are other people's work. Only an edit of the very text that was proved counts.
        committed = _differing(snapshots, proof, snapshots.head())
        return [path for path in paths if path not in committed]
    edited = {*_differing(snapshots, proof, commit), *snapshots.compare(snapshots.head(), now)}
    with suppress(GitFailed):
        options = ("--no-show-signature", "--first-parent", "--no-merges", "--format=", "--name-only", "-z")
        names = snapshots.git("log", *options, f"{commit}..HEAD").split("\0")
        edited |= {name.removeprefix("\n").removeprefix(snapshots.prefix) for name in names}
    return [path for path in paths if path in edited or path not in proof["files"]]


def _not_by_later_tasks(task: Task, snapshots: Snapshots, now: str, paths: list[str]) -> list[str]:
    for other in (Task(summary.folder) for summary in Catalog(task.workspace).tasks if summary.id != task.id):
        if other.proof and (shared := other.proof["files"].keys() & paths):
            is_later = seconds_of(other.closed_at) > seconds_of(task.closed_at)
            theirs = shared if is_later else shared - {*_differing(snapshots, other.proof, now)}
            paths = [path for path in paths if path not in theirs]
        elif not other.status.is_closed and other.items:
            # Those that still were as proved when the other task began are being changed by that one.
            start = tracking.load(other).get("starts", {}).get(str(snapshots.root))
            if start and task.proof:
                with suppress(Unobservable), observing():
                    then = _differing(snapshots_of(task.workspace, snapshots.root), task.proof, start["tree"])
                    paths = [path for path in paths if path in then]
    return paths
