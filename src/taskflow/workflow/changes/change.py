"""A task's change: the work tree now, against the code as it would be without the task. All of this runs git."""

import getpass
import os
import re
import sys
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from taskflow.model.checklist import ItemStatus
from taskflow.model.file_kinds import FileKinds
from taskflow.proof.snapshots import Differences, Snapshots, Unobservable, observing
from taskflow.store.repository import GitFailed, is_tracked
from taskflow.store.workspace import LOCAL, Workspace, display_path
from taskflow.workflow.changes import tracking
from taskflow.workflow.changes.tracking import EndState, Start, Tracking
from taskflow.workflow.tasks.task import Task

if TYPE_CHECKING:
    from taskflow.proof.trees import Trees


LONGEST_IDLE_SECONDS = 7 * 24 * 3600  # A task that has been idle for longer no longer shares the work tree.

# How the reflog describes a commit that was made in this work tree, as opposed to one that HEAD only moved to.
_MADE_HERE = re.compile(
    r"commit|cherry-pick|revert|am\b|(rebase|pull)\b[^:]*\((pick|reword|squash|fixup|edit|continue)\)"
)
_MOST_PATCHES = 50
_PLAIN_LOG = ("--no-show-signature", "--no-color", "--root")  # Whatever the user has configured.


class Change:
    def __init__(self, task: Task, root: Path) -> None:
        """Raises Unobservable."""
        self.task, self.root, self.kinds = task, root, FileKinds(task.config)
        with observing():
            self.snapshots = snapshots_of(task.workspace, root)
            self.tracking = ensure_start_recorded(task, self.snapshots)
            self.start = self.tracking.get("starts", {})[str(root)]
            self.tree = self.snapshots.take()
            self.baseline = _with_others_commits(
                self.snapshots,
                self.start,
                self._with_finished_tasks(),
                self.tree,
                worked_elsewhere=len(self.tracking.get("starts", {})) > 1,
            )
            self._differences = self.snapshots.compare(self.baseline, self.tree)
        self._files, self._files_for = self.without_artifacts(self._differences), self.tracking

    @property
    def files(self) -> Differences:
        """Without what the checks have written, which a run may add to."""
        if self._files_for is not self.tracking:
            self._files, self._files_for = self.without_artifacts(self._differences), self.tracking
        return self._files

    @property
    def head(self) -> str:
        """The work tree, without what the checks have written."""
        return self.without_check_output(self.tree)

    def without_check_output(self, tree: str) -> str:
        artifacts = self.tracking.get("artifacts", [])
        written = self.snapshots.compare(self.baseline, tree) if artifacts else {}
        return self.snapshots.with_files(tree, {path: written[path].old for path in artifacts if path in written})

    def code_tree_id(self) -> str:
        """The tested code as a git tree, without what the checks have written."""
        written = (
            self.snapshots.compare(self.snapshots.head_commit(), self.tree) if self.tracking.get("artifacts") else {}
        )
        committed = {path: written[path].old for path in self.tracking.get("artifacts", []) if path in written}
        return self.snapshots.code_tree_id(self.snapshots.with_files(self.tree, committed))

    def without_artifacts(self, differences: Differences) -> Differences:
        artifacts = set(self.tracking.get("artifacts", []))
        return {path: difference for path, difference in differences.items() if path not in artifacts}

    @cached_property
    def trees(self) -> "Trees":
        from taskflow.proof.trees import Trees

        return Trees(self.snapshots, self.baseline, self.head, self.kinds)

    @cached_property
    def others(self) -> list[Tracking]:
        """What is known of the other tasks in this work tree."""
        found = tracking.of_others(self.task, self.start["at"] - LONGEST_IDLE_SECONDS)
        return [other for other in found if str(self.root) in other.get("starts", {})]

    def began_after(self, finish: EndState) -> bool:
        """Whether another task was finished before this one's implementation began."""
        return finish["at"] < self.tracking.get("began_at", time.time()) and self.task.id not in finish["shared_with"]

    def _with_finished_tasks(self) -> str:
        """A task may wait, investigated or planned, while others are done in the same work tree."""
        tree = self.start["tree"]
        finishes = (other["finish"] for other in self.others if "finish" in other)
        for finish in sorted(finishes, key=lambda finish: finish["at"]):
            if finish["root"] == str(self.root) and finish["at"] > self.start["at"] and self.began_after(finish):
                if not self.snapshots.has(finish["tree"]):
                    continue
                since = self.snapshots.compare(tree, finish["tree"])
                tree = self.snapshots.with_files(
                    tree, {path: since[path].new for path in finish["files"] if path in since}
                )
        return tree


def objects_folder(workspace: Workspace) -> Path:
    """Where two users share a store, each has a folder that the other can't read."""
    folder = workspace.path(LOCAL, "objects")
    is_anothers = sys.platform != "win32" and folder.exists() and folder.stat().st_uid != os.getuid()
    return workspace.path(LOCAL, f"objects-{getpass.getuser()}") if is_anothers else folder


def snapshots_of(workspace: Workspace, root: Path) -> Snapshots:
    """Kept in the store's local folder. Raises Unobservable."""
    snapshots = Snapshots(root, objects := objects_folder(workspace))
    with workspace.lock("proof"):  # The lock sets up `.local`, and the files that keep it out of git.
        objects.mkdir(exist_ok=True)
        objects.chmod(0o700)
    if any(entry.is_symlink() for entry in objects.iterdir()):
        raise Unobservable(f"{display_path(LOCAL, objects.name)} holds a link. Remove that folder.")
    if is_tracked(objects.parent):
        raise Unobservable(f"{display_path(LOCAL)} is committed, so what it records can't be believed. Untrack it.")
    return snapshots


def ensure_start_recorded(task: Task, snapshots: Snapshots) -> Tracking:
    """The task's tracking, with a start for this work tree."""
    stored, root = tracking.load(task), str(snapshots.root)
    starts, defaults = stored.get("starts", {}), Tracking()
    if "finish" in stored and not task.status.is_closed:
        stored = _restart_tracking(task, snapshots, stored["finish"])
        starts = stored.get("starts", {})
    if root in starts and snapshots.has(starts[root]["tree"]):
        return stored
    if starts:  # In another work tree, by another user, or so long ago that its snapshot is gone.
        start = _start_at(snapshots, min(start["at"] for start in starts.values()))
    else:
        start = start_now(snapshots)
        defaults["is_late"] = not task.has_documents or any(item["status"] is ItemStatus.DONE for item in task.items)
    return tracking.update(task, lambda now: defaults | now | {"starts": now.get("starts", {}) | {root: start}})


def start_now(snapshots: Snapshots) -> Start:
    at = time.time()
    return Start(tree=snapshots.take(), head=snapshots.head_commit(), reflog_entries=len(_reflog(snapshots)), at=at)


def _start_at(snapshots: Snapshots, at: float) -> Start:
    """Reconstruct a start: HEAD as of `at`, or else its oldest entry, with the uncommitted files that are older."""
    reflog = _reflog(snapshots)
    earlier = [entry for entry in reflog if entry.at < int(at)] or reflog[-1:]
    # The reflog counts whole seconds. Within the task's first second, only a commit can be its work.
    while len(earlier) < len(reflog) and (entry := reflog[-len(earlier) - 1]).at <= at and not entry.is_made_here:
        earlier.insert(0, entry)
    head = earlier[0].commit if earlier else snapshots.head_commit()
    uncommitted = snapshots.compare(snapshots.head_commit(), snapshots.take())
    older = {path: d.new for path, d in uncommitted.items() if d.new and (snapshots.root / path).lstat().st_mtime < at}
    return Start(tree=snapshots.with_files(head, older), head=head, reflog_entries=len(earlier), at=at)


def _with_others_commits(snapshots: Snapshots, start: Start, tree: str, now: str, *, worked_elsewhere: bool) -> str:
    """`tree`, with what a pull, merge, rebase or checkout has brought since the start. `now` is the latest snapshot."""
    head = snapshots.head_commit()
    if not (moved := snapshots.compare(start["head"], head)):
        return tree
    commits = _new_commits(snapshots, start["head"], head)
    own = _own_commits(snapshots, start, commits, worked_elsewhere=worked_elsewhere)
    own_paths = {path for commit in commits if commit.id in own for path in commit.paths}
    edited_before, differing = snapshots.compare(start["head"], tree), snapshots.compare(tree, now)
    arrived = [path for path in moved if path in differing]
    mixed = {path for path in arrived if path in own_paths or path in edited_before}
    tree = snapshots.with_files(tree, {path: moved[path].new for path in arrived if path not in mixed})
    patches = [
        (commit.id, path) for commit in commits if commit.id not in own for path in commit.paths if path in mixed
    ]
    return _with_patches_applied(snapshots, tree, patches[:_MOST_PATCHES]) if patches else tree


class _ReflogEntry(NamedTuple):
    commit: str
    at: int
    is_made_here: bool


class _Commit(NamedTuple):
    id: str
    author: str
    at: int
    paths: list[str]


def _restart_tracking(task: Task, snapshots: Snapshots, finish: EndState) -> Tracking:
    """What was committed while the task was closed is not its work."""
    start: Start = start_now(snapshots)
    if not (snapshots.has(finish["tree"]) and snapshots.has(finish["baseline"])):
        return tracking.update(task, lambda _: Tracking(starts={str(snapshots.root): start}, is_late=True))
    uncommitted, since = (
        snapshots.compare(start["head"], start["tree"]),
        snapshots.compare(finish["tree"], start["tree"]),
    )
    own = {*finish["files"], *(uncommitted.keys() & since.keys())}
    undone = {path: d.old for path, d in snapshots.compare(finish["baseline"], start["tree"]).items() if path in own}
    start["tree"] = snapshots.with_files(start["tree"], undone)

    def restart(stored: Tracking) -> Tracking:
        stored.pop("finish", None)
        stored.pop("began_at", None)
        first_at = min((each["at"] for each in stored.get("starts", {}).values()), default=start["at"])
        return Tracking(first_started_at=first_at) | stored | {"starts": {str(snapshots.root): start}}

    return tracking.update(task, restart)


def _reflog(snapshots: Snapshots, ref: str = "HEAD") -> list[_ReflogEntry]:
    """Newest first."""
    output = snapshots.repository.attempt(
        "log", *_PLAIN_LOG, "-g", "--date=unix", "--format=%H %gd %gs", ref, "--"
    ).stdout
    entries = re.findall(r"^(\w+) \S*@\{(\d+)} (.*)", output, re.MULTILINE)
    return [_ReflogEntry(commit, int(at), bool(_MADE_HERE.match(action))) for commit, at, action in entries]


def _new_commits(snapshots: Snapshots, old: str, new: str) -> list[_Commit]:
    """Oldest first, without merges."""
    if not new:
        return []
    span = [new, *([f"^{snapshots.valid_id(old)}"] if old else [])]
    options = ("--topo-order", "--reverse", "--no-merges", "--no-renames", "--name-only", "-z")
    output = snapshots.git("log", *_PLAIN_LOG, *options, "--format=%x01%H %at %ae", *span, "--")
    commits: list[_Commit] = []
    for heading, *names in (record.split("\0") for record in output.split("\x01")[1:]):
        commit_id, at, author = heading.split(" ", 2)
        paths = (name.removeprefix("\n") for name in names)
        inside = [path.removeprefix(snapshots.prefix) for path in paths if path.startswith(snapshots.prefix)]
        commits.append(_Commit(commit_id, author, int(at), inside))
    return commits


def _own_commits(snapshots: Snapshots, start: Start, commits: list[_Commit], *, worked_elsewhere: bool) -> set[str]:
    """The commits made here since the start: on this branch, or by this user on one that was merged."""
    reflog = _reflog(snapshots)
    added = len(reflog) - start["reflog_entries"]  # Too few if old entries have expired, so the time counts too.
    made_here = {e.commit for n, e in enumerate(reflog) if e.is_made_here and (n < added or e.at > start["at"] + 1)}
    branch = snapshots.repository.attempt("symbolic-ref", "--quiet", "HEAD").stdout.strip()
    on_branch = {entry.commit for entry in _reflog(snapshots, branch) if entry.is_made_here} if branch else made_here
    identity = snapshots.repository.attempt("var", "GIT_AUTHOR_IDENT").stdout
    by_user = [commit for commit in commits if f"<{commit.author}>" in identity]
    if worked_elsewhere or not reflog:  # Another work tree's reflog goes when that work tree does.
        made_here |= {commit.id for commit in by_user if commit.at >= int(start["at"])}
    return made_here & (on_branch | {commit.id for commit in by_user})


def _with_patches_applied(snapshots: Snapshots, tree: str, patches: list[tuple[str, str]]) -> str:
    """For files that both sides changed. A patch that doesn't apply leaves its change counted as the task's."""
    with snapshots.index_of(tree) as index:
        for commit, path in patches:
            patch = snapshots.git(
                "diff-tree", "-p", "--root", "--binary", commit, "--", f":(literal){snapshots.prefix}{path}"
            )
            with suppress(GitFailed):
                snapshots.git("apply", "--cached", "-C1", "--whitespace=nowarn", stdin=patch, index=index)
        return snapshots.git("write-tree", index=index).strip()
