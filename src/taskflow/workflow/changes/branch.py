"""What a branch holds, against the commit where it left its base."""

from contextlib import suppress

from taskflow.model import ids, record
from taskflow.model.documents import RECORD_FILE
from taskflow.model.errors import BrokenFile, NotFound, Refused, parsing
from taskflow.model.record import Record
from taskflow.model.text import quote_list
from taskflow.proof.snapshots import Blob, Snapshots
from taskflow.store.discovery import STORE
from taskflow.store.workspace import CONFIG_FILE, Workspace
from taskflow.workflow.tasks.task import Task, load


def merge_base(snapshots: Snapshots, ref: str) -> str:
    git, name = snapshots.repository.attempt, quote_list([ref])
    commit = git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}").stdout.strip()
    if commit and (base := git("merge-base", commit, "HEAD").stdout.strip()):
        return base
    if git("rev-parse", "--is-shallow-repository").stdout.strip() == "true":
        raise Refused(
            f"This clone is shallow, and lacks the commit where the branch left {name}. "
            "Run `git fetch --unshallow`, and fetch that branch too."
        )
    if commit:
        raise Refused(f"This branch and {name} have no commit in common.")
    raise NotFound(f"Git knows no commit {name}. Fetch it, or name another, such as origin/main.")


def with_untracked_tasks(snapshots: Snapshots, tree: str) -> str:
    """A snapshot has only those files of the store that git tracks."""
    store = snapshots.repository.pathspec(snapshots.root / STORE)
    listed = snapshots.git("ls-files", "-z", "--others", "--exclude-standard", "--", store).split("\0")
    paths = "".join(f"{path}\0" for path in listed if path.endswith((f"/{RECORD_FILE}", f"/{CONFIG_FILE}")))
    with snapshots.index_of(tree) as index:
        snapshots.git("update-index", "--add", "-z", "--stdin", stdin=paths, index=index)
        return snapshots.git("write-tree", "--missing-ok", index=index).strip()


def changes_config(snapshots: Snapshots, base: str, head: str) -> bool:
    config = snapshots.repository.pathspec(snapshots.root / STORE / CONFIG_FILE)
    return bool(snapshots.git("diff-tree", "-r", "--name-only", base, head, "--", config))


def changed_tasks(workspace: Workspace, snapshots: Snapshots, base: str, head: str) -> list[Task]:
    """Those that are new, or whose status or closing has changed. One that was only moved or edited is not."""
    store = f"{snapshots.prefix}{STORE}/"
    listed = snapshots.git("diff-tree", "-r", "-z", "--no-renames", base, head, "--", f":(literal){store}")
    fields = listed.split("\0")
    earlier: list[object] = []
    tasks: list[Task] = []
    for status, path in zip(fields[::2], fields[1::2], strict=False):
        task_id, _, file = path.removeprefix(store).rpartition("/")
        if not task_id or file != RECORD_FILE:
            continue
        old_mode, _, old_id, _, kind = status.removeprefix(":").split()
        if kind != "A":
            old = Blob(old_mode, old_id)
            with suppress(BrokenFile), parsing(path):
                earlier.append(_completion(task_id, record.parse(snapshots.texts([old])[old], path)))
        if kind != "D":
            tasks.append(load(workspace, task_id))
    return [task for task in tasks if _completion(task.id, task.require_record()) not in earlier]


def _completion(task_id: str, stored: Record) -> object:
    """What tells one completion from another, and stays the same in the archive."""
    return ids.plain_name(task_id), stored.get("status"), stored.get("closed")
