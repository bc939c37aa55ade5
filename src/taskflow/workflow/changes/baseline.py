"""The code as it would be without the task: its start, plus what others have changed since."""

import re
import time
from contextlib import suppress
from typing import NamedTuple

from taskflow.proof.snapshots import Snapshots
from taskflow.store.repository import GitFailed
from taskflow.workflow.changes.tracking import Start

# How the reflog describes a commit that was made in this work tree, as opposed to one that HEAD only moved to.
_MADE_HERE = re.compile(
    r"commit|cherry-pick|revert|am\b|(rebase|pull)\b[^:]*\((pick|reword|squash|fixup|edit|continue)\)"
)
_MOST_PATCHES = 50
_PLAIN_LOG = ("--no-show-signature", "--no-color", "--root")  # Whatever the user has configured.


def start_now(snapshots: Snapshots) -> Start:
    at = time.time()
    return Start(tree=snapshots.take(), head=snapshots.head(), reflog_entries=len(_reflog(snapshots)), at=at)


def start_in_retrospect(snapshots: Snapshots, at: float) -> Start:
    """For a work tree that the agent entered later: its commit at that time, or its first, and the older edits."""
    reflog = _reflog(snapshots)
    earlier = [entry for entry in reflog if entry.at < int(at)] or reflog[-1:]
    # The reflog counts whole seconds. Within the task's first second, only a commit can be its work.
    while len(earlier) < len(reflog) and (entry := reflog[-len(earlier) - 1]).at <= at and not entry.is_made_here:
        earlier.insert(0, entry)
    head = earlier[0].commit if earlier else snapshots.head()
    uncommitted = snapshots.compare(snapshots.head(), snapshots.take())
    older = {path: d.new for path, d in uncommitted.items() if d.new and (snapshots.root / path).lstat().st_mtime < at}
    return Start(tree=snapshots.replaced(head, older), head=head, reflog_entries=len(earlier), at=at)


def with_others_commits(snapshots: Snapshots, start: Start, tree: str, now: str, *, worked_elsewhere: bool) -> str:
    """`tree`, with what a pull, merge, rebase or checkout has brought since the start. `now` is the latest snapshot."""
    head = snapshots.head()
    if not (moved := snapshots.compare(start["head"], head)):
        return tree
    commits = _new_commits(snapshots, start["head"], head)
    own = _own_commits(snapshots, start, commits, worked_elsewhere=worked_elsewhere)
    own_paths = {path for commit in commits if commit.id in own for path in commit.paths}
    edited_before, differing = snapshots.compare(start["head"], tree), snapshots.compare(tree, now)
    arrived = [path for path in moved if path in differing]
    mixed = {path for path in arrived if path in own_paths or path in edited_before}
    tree = snapshots.replaced(tree, {path: moved[path].new for path in arrived if path not in mixed})
    patches = [
        (commit.id, path) for commit in commits if commit.id not in own for path in commit.paths if path in mixed
    ]
    return _patched(snapshots, tree, patches[:_MOST_PATCHES]) if patches else tree


class _ReflogEntry(NamedTuple):
    commit: str
    at: int
    is_made_here: bool


class _Commit(NamedTuple):
    id: str
    author: str
    at: int
    paths: list[str]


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
    span = [new, *([f"^{snapshots.checked(old)}"] if old else [])]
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
    """Those that were made here since the start: on this branch, or by this user on one that was merged."""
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


def _patched(snapshots: Snapshots, tree: str, patches: list[tuple[str, str]]) -> str:
    """For files that both sides changed. A patch that doesn't apply leaves its change counted as the task's."""
    with snapshots.index_of(tree) as index:
        for commit, path in patches:
            patch = snapshots.git(
                "diff-tree", "-p", "--root", "--binary", commit, "--", f":(literal){snapshots.prefix}{path}"
            )
            with suppress(GitFailed):
                snapshots.git("apply", "--cached", "-C1", "--whitespace=nowarn", stdin=patch, index=index)
        return snapshots.git("write-tree", index=index).strip()
