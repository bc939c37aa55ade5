"""Which task is meant when none is named."""

from contextlib import suppress
from datetime import datetime

from taskflow.model import ids
from taskflow.model.documents import TASK_FILES
from taskflow.model.errors import NotFound
from taskflow.model.status import Status
from taskflow.model.steps import Action, Step
from taskflow.store import folders
from taskflow.store.discovery import STORE
from taskflow.store.repository import Repository
from taskflow.store.workspace import Workspace
from taskflow.text import (
    normalize_name,
)
from taskflow.workflow.tasks import recent
from taskflow.workflow.tasks.catalog import Catalog
from taskflow.workflow.tasks.task import Task, load

_MOST_COMMITS = "50"


def latest_open(workspace: Workspace, preferred: str = "") -> tuple[Task | None, list[str]]:
    """The open task that was last worked on here, or else changed last, and the ids of the other open ones."""
    unfinished = (task for task in Catalog(workspace).tasks if not task.status.is_closed)
    names = [
        task.id for task in sorted(unfinished, key=lambda task: (task.status is Status.NOT_STARTED, -task.changed_at))
    ]
    likely = [preferred, *(task.id for task in recent.open_tasks(workspace))]
    chosen = next((name for name in (*likely, *names[:1]) if name in names), None)
    return (load(workspace, chosen), [name for name in names if name != chosen]) if chosen else (None, [])


def current_task(workspace: Workspace) -> Task:
    """The one that has just been closed, or else the one to resume."""
    latest = latest_task(workspace)
    if latest.status.is_closed and not ids.is_archived(latest.id):
        return latest
    return latest_open(workspace)[0] or latest


def latest_task(workspace: Workspace) -> Task:
    tasks = [Task(folder) for archived in (False, True) for folder in folders.scan(workspace, archived=archived)]
    if not tasks:
        raise NotFound("There are no tasks yet.", step=Step(Action.START_TASK))
    if repository := Repository.containing(workspace.root):
        store = ("--", repository.pathspec(workspace.root / STORE))
        status = repository.attempt("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", *store)
        if uncommitted := _named_in(status.stdout, tasks):
            return max(uncommitted, key=lambda task: task.folder.changed_at())
        options = ("-n", _MOST_COMMITS, "--no-show-signature", "--root", "--format=%x01", "--name-only", "-z")
        for commit in repository.attempt("log", *options, *store).stdout.split("\x01"):
            if committed := _named_in(commit, tasks):
                return max(committed, key=lambda task: (_completed_at(task), task.folder.changed_at()))
    return max(tasks, key=lambda task: task.folder.changed_at())


def _named_in(listing: str, tasks: list[Task]) -> list[Task]:
    paths = (entry.partition(f"{STORE}/")[2].rpartition("/") for entry in listing.split("\0"))
    named = {normalize_name(folder) for folder, _, file in paths if file in TASK_FILES}
    return [task for task in tasks if task.id in named]


def _completed_at(task: Task) -> float:
    with suppress(ValueError, OverflowError):
        if task.status is Status.DONE and (closure := task.record.get("closed")):
            return datetime.fromisoformat(closure["at"]).timestamp()
    return 0
