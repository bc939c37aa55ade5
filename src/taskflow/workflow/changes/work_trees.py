"""Which work tree an agent works in. Clients move an agent into one without telling the server."""

import json
import math
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from taskflow.model.errors import BrokenFile, InvalidInput, Refused
from taskflow.model.steps import Action, Step
from taskflow.store import files
from taskflow.store.discovery import STORE
from taskflow.store.links import LOG_FILE
from taskflow.store.repository import Repository, roots_in_work_trees
from taskflow.store.workspace import LOCAL, Workspace
from taskflow.text import quote_list
from taskflow.workflow.changes import tracking
from taskflow.workflow.tasks.task import Task

_FILE = "caller.json"
_FRESH_SECONDS = 30
_OTHER_TASKS_MAX_AGE_SECONDS = 30 * 24 * 3600


class WorkTree(NamedTuple):
    root: Path
    """The project's folder in it."""
    is_known: bool
    """False if it is only the default."""


def note_caller(workspace: Workspace, task: Task | None, folder: Path) -> None:
    """A hook has seen where the agent is. This matters only where the repository has several work trees."""
    if len(roots_in_work_trees(workspace.root)) > 1:
        with workspace.lock("proof"):
            files.write(_note_path(workspace, task), json.dumps(str(folder)).encode())


def of_caller(workspace: Workspace) -> Path:
    """For a call that names no task."""
    noted, age = _noted_caller(workspace, None)
    copies = roots_in_work_trees(workspace.root)
    return _root_containing(noted if age < _FRESH_SECONDS else workspace.launch_folder, copies) or workspace.root


def choose(task: Task, named: str | None = None) -> WorkTree:
    workspace = task.workspace
    copies = roots_in_work_trees(workspace.root)
    if named:
        if root := _root_containing(workspace.root / named, copies):
            return WorkTree(root, True)
        known = quote_list([str(copy) for copy in copies], 10, 500)
        raise InvalidInput(f"{quote_list([named], width=500)} is no work tree of this repository. There are: {known}.")
    if len(copies) == 1:
        return WorkTree(workspace.root, True)
    noted, age = _noted_caller(workspace, task)
    launched = _root_containing(workspace.launch_folder, copies)
    # A linked store is shared by servers that each run in their own work tree.
    is_own_server = launched != workspace.root or workspace.store != workspace.root / STORE
    last_used = tracking.load(task).get("root")
    hints = (noted if age < _FRESH_SECONDS else None, launched if is_own_server else None, noted)
    for hint in hints:
        if root := _root_containing(hint, copies):
            return WorkTree(root, True)
    if last_used and (root := _root_containing(Path(last_used), copies)):
        return WorkTree(root, True)
    return WorkTree(workspace.root, False)


def require_unambiguous(task: Task, since: float, *, has_changed: bool) -> None:
    """Refuse to assume the default work tree, if the task's work may be going on in another."""
    root, *others = roots_in_work_trees(task.workspace.root)
    taken = {other.get("root") for other in tracking.of_others(task, time.time() - _OTHER_TASKS_MAX_AGE_SECONDS)}
    # One inside the project was made by a client, for an agent of this server.
    likely = (other for other in others if str(other) not in taken and (other.is_relative_to(root) or not has_changed))
    if rivals := [str(other) for other in likely if _was_worked_in(other, since) and not _has_own_server(other, since)]:
        cause = f"Work has also been going on in {quote_list(rivals, width=500)}, so the work tree to check is unclear."
        raise Refused(cause, step=Step(Action.NAME_WORK_TREE, task.id, detail=str(root)))


def _note_path(workspace: Workspace, task: Task | None) -> Path:
    return task.folder.local(_FILE) if task else workspace.path(LOCAL, _FILE)


def _noted_caller(workspace: Workspace, task: Task | None) -> tuple[Path | None, float]:
    with suppress(OSError, BrokenFile):
        path = _note_path(workspace, task)
        if folder := files.read_optional_json(path, str):
            return Path(folder), time.time() - path.stat().st_mtime
    return None, math.inf


def _root_containing(folder: Path | None, copies: list[Path]) -> Path | None:
    with suppress(OSError, ValueError):
        if folder and folder.is_dir() and (repository := Repository.containing(folder.resolve())):
            return next((copy for copy in copies if Repository.containing(copy) == repository), None)
    return None


def _was_worked_in(root: Path, since: float) -> bool:
    if (repository := Repository.containing(root)) is None:
        return False
    changed = repository.attempt("ls-files", "-z", "--modified", "--others", "--exclude-standard").stdout.split("\0")
    reflogs = repository.attempt("rev-parse", "--git-path", "logs/HEAD", "--git-path", "reftable/tables.list").stdout
    paths = [repository.top / path for path in (*changed, *reflogs.splitlines(), ".git") if path]
    # A deleted file shows in the time of its folder.
    return any(_changed_since(path if path.exists() else path.parent, since) for path in paths)


def _has_own_server(root: Path, since: float) -> bool:
    return not (root / STORE).is_symlink() and _changed_since(root / STORE / LOG_FILE, since)


def _changed_since(path: Path, moment: float) -> bool:
    with suppress(OSError):
        return path.lstat().st_mtime >= moment
    return False
