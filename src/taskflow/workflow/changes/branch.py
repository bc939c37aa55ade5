"""What a branch holds, against the commit where it left its base."""

import os
from contextlib import suppress

from taskflow.host.temporary import temporary_folder
from taskflow.model import ids, record
from taskflow.model.documents import RECORD_FILE, TASK_FILES
from taskflow.model.errors import BrokenFile, InvalidInput, NotFound, Refused, parsing
from taskflow.model.record import Record
from taskflow.proof.results import Revision
from taskflow.proof.snapshots import Blob, Snapshots, Unobservable, observing
from taskflow.store.discovery import STORE
from taskflow.store.workspace import CONFIG_FILE, Workspace
from taskflow.text import quote_list, seconds_of
from taskflow.workflow.tasks.task import Task, load

REMOTE_MAIN_LINES = ("upstream/HEAD", "origin/HEAD", "origin/main", "origin/master")
_MAIN_LINES = ("main", "master", "trunk", "develop")
_TRAILER = "Tests-Revised"


def base_of(snapshots: Snapshots, ref: str | None) -> str:
    """The commit where the branch left `ref`, or else the line that CI names, or else the nearest main line."""
    target = os.environ.get("GITHUB_BASE_REF")
    if ref := ref or os.environ.get("CI_MERGE_REQUEST_DIFF_BASE_SHA") or (target and f"origin/{target}"):
        return _merge_base(snapshots, ref)
    git, own = snapshots.repository.attempt, _name(snapshots)
    lines = [*REMOTE_MAIN_LINES, *(f"origin/{name}" for name in _MAIN_LINES[2:]), *({*_MAIN_LINES} - {own})]
    if own in _MAIN_LINES:  # Another main line is no base of this one.
        lines = [f"origin/{own}"]
    if bases := {base for line in lines if (base := git("merge-base", line, "HEAD").stdout.strip())}:
        return min(bases, key=lambda base: int(git("rev-list", "--count", f"{base}..HEAD").stdout))
    if own in _MAIN_LINES and snapshots.head_commit():
        return snapshots.head_commit()
    if not snapshots.head_commit():
        raise Refused("This repository has no commit to compare with. Commit the code as it was first.")
    _require_whole_history(snapshots, "its base")
    raise NotFound("Git knows no main or master that this branch has left. Name its base with --base.")


def revisions(snapshots: Snapshots, base: str) -> list[Revision]:
    """The reasons that commits give for changing tests. Oldest first."""
    trailers = f"--format=%x01%H %(trailers:key={_TRAILER},valueonly,unfold)"
    listed = snapshots.git("log", "--no-show-signature", "--reverse", trailers, f"{base}..HEAD").split("\x01")[1:]
    found = (entry.partition(" ") for entry in listed)
    return [Revision(tree=commit, reason=" ".join(reason.split())) for commit, _, reason in found if reason.strip()]


def recording_commit(snapshots: Snapshots, task: Task) -> str:
    """The one that brought the task's verdict, or "" if that isn't committed."""
    records = [
        f":(literal){snapshots.prefix}{STORE}/{name}/{RECORD_FILE}" for name in {task.id, ids.plain_name(task.id)}
    ]
    mark = task.proof.get("tree", task.closed_at) if task.proof else ""
    found = snapshots.repository.attempt("log", "--no-show-signature", "--format=%H", f"-S{mark}", "--", *records)
    return (found.stdout.split() or [""])[-1]


def is_plain_path(path: str) -> bool:
    """A record may name anything."""
    return "\0" not in path and not {"", ".", "..", ".git"} & {*path.split("/")}


def own_tasks(workspace: Workspace, ref: str | None) -> list[Task]:
    """The branch's tasks, in the order of their work. Empty if git can't tell."""
    with suppress(Unobservable), observing(), temporary_folder() as objects:
        snapshots = Snapshots(workspace.root, objects)
        if not snapshots.git("ls-files", "--cached", "--others", "--exclude-standard", "--", _store(snapshots)):
            return []
        try:
            base = base_of(snapshots, ref)
        except (NotFound, Refused):
            if ref:
                raise
            return []
        head = with_untracked_tasks(snapshots, snapshots.take())
        tasks = changed_tasks(workspace, snapshots, base, head)
        if not (tasks or ref) and base == snapshots.head_commit() and _name(snapshots) in ("", *_MAIN_LINES):
            # On the main line itself, the work at hand is the last commit.
            parent = snapshots.repository.attempt("rev-parse", "--verify", "--quiet", "HEAD^").stdout.strip()
            tasks = changed_tasks(workspace, snapshots, parent, head)
        if not tasks:
            raise NotFound("No task was begun or closed on this branch. To describe an earlier one, give its id.")
        return sorted(tasks, key=lambda task: (not task.status.is_closed, seconds_of(task.closed_at)))
    return []


def _name(snapshots: Snapshots) -> str:
    return snapshots.repository.branch().rpartition("refs/heads/")[2]


def _store(snapshots: Snapshots) -> str:
    return snapshots.repository.pathspec(snapshots.root / STORE)


def _require_whole_history(snapshots: Snapshots, base: str) -> None:
    if snapshots.git("rev-parse", "--is-shallow-repository").strip() == "true":
        raise Refused(
            f"This clone is shallow, and lacks the commit where the branch left {base}. "
            "Run `git fetch --unshallow`, and fetch that branch too."
        )


def _merge_base(snapshots: Snapshots, ref: str) -> str:
    git, name = snapshots.repository.attempt, quote_list([ref])
    commit = git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}").stdout.strip()
    if commit and (base := git("merge-base", commit, "HEAD").stdout.strip()):
        return base
    _require_whole_history(snapshots, name)
    if commit:
        raise Refused(f"This branch and {name} have no commit in common.")
    raise NotFound(f"Git knows no commit {name}. Fetch it, or name another, such as origin/main.")


def with_untracked_tasks(snapshots: Snapshots, tree: str) -> str:
    """A snapshot has only those files of the store that git tracks."""
    listed = snapshots.git("ls-files", "-z", "--others", "--exclude-standard", "--", _store(snapshots)).split("\0")
    paths = "".join(f"{path}\0" for path in listed if path.rpartition("/")[2] in (*TASK_FILES, CONFIG_FILE))
    with snapshots.index_of(tree) as index:
        snapshots.git("update-index", "--add", "-z", "--stdin", stdin=paths, index=index)
        return snapshots.git("write-tree", "--missing-ok", index=index).strip()


def changes_config(snapshots: Snapshots, base: str, head: str) -> bool:
    config = snapshots.repository.pathspec(snapshots.root / STORE / CONFIG_FILE)
    return bool(snapshots.git("diff-tree", "-r", "--name-only", base, head, "--", config))


def changed_tasks(workspace: Workspace, snapshots: Snapshots, base: str, head: str) -> list[Task]:
    """The tasks that are new, or whose status or closing has changed. Moving or editing one is no change."""
    store = f"{snapshots.prefix}{STORE}/"
    options = ("-r", "-z", "--no-renames", snapshots.valid_id(base), head)
    fields = snapshots.git("diff-tree", *options, "--", _store(snapshots)).split("\0")
    earlier: list[object] = []
    tasks: dict[str, Task] = {}
    for status, path in zip(fields[::2], fields[1::2], strict=False):
        task_id, _, file = path.removeprefix(store).rpartition("/")
        old_mode, _, old_id, _, kind = status.removeprefix(":").split()
        if not task_id or file not in TASK_FILES or (file != RECORD_FILE and kind != "A"):
            continue
        if kind != "A":
            old = Blob(old_mode, old_id)
            with suppress(BrokenFile), parsing(path):
                earlier.append(_completion(task_id, record.parse(snapshots.texts([old])[old], path)))
        with suppress(InvalidInput):  # A template has such a name too.
            if kind != "D" and (task := load(workspace, task_id)).folder.exists:
                tasks[task.id] = task
    changed = (task for task in tasks.values() if _completion(task.id, task.require_record()) not in earlier)
    return [task for task in changed if task.status.is_closed or not ids.is_archived(task.id)]


def _completion(task_id: str, stored: Record) -> object:
    """What tells one completion from another, and stays the same in the archive."""
    return ids.plain_name(task_id), stored.get("status"), stored.get("closed")
