"""Which tasks were last worked on here. A pull makes a teammate's tasks look newer, so file times can't tell."""

import json
from collections.abc import Iterator
from contextlib import suppress

from taskflow.model.errors import TaskflowError
from taskflow.store import files
from taskflow.store.repository import Repository
from taskflow.store.workspace import LOCAL, Workspace
from taskflow.workflow.tasks.task import Task, load

_FILE = (LOCAL, "recent.json")
_MOST_KEPT = 100


class _ThisProcess:
    """Over stdio, a server has one conversation."""

    task_id: str | None = None


def mark_recent(task: Task) -> None:
    workspace = task.workspace
    workspace.shared(_ThisProcess).task_id = task.id
    entry = [task.id, *_place(workspace)]
    with suppress(OSError, TaskflowError):  # The work itself is saved, and this only orders a guess.
        # Usually it is first already, which shows without parsing the list.
        if not (workspace.read(*_FILE) or "").startswith(f"[{json.dumps(entry)}"):
            with workspace.lock("recent"):
                entries = [entry, *(other for other in _load(workspace) if other != entry)]
                files.write(workspace.path(*_FILE), json.dumps(entries[:_MOST_KEPT]).encode(), durable=False)


def open_tasks(workspace: Workspace) -> Iterator[Task]:
    """The likeliest first: this process's, then this branch's in this work tree, then this work tree's."""
    tree, branch = _place(workspace)
    here = [entry for entry in _load(workspace) if entry[1] == tree]
    names = [workspace.shared(_ThisProcess).task_id, *(entry[0] for entry in here if entry[2] == branch)]
    for name in dict.fromkeys([*filter(None, names), *(entry[0] for entry in here)]):
        with suppress(TaskflowError):
            if (task := load(workspace, name)).folder.exists and not task.status.is_closed:
                yield task


def _place(workspace: Workspace) -> list[str]:
    repository = Repository.containing(workspace.root)
    if workspace.launch_folder and workspace.launch_folder != workspace.root:
        launched_in = Repository.containing(workspace.launch_folder.resolve())
        if launched_in and (launched_in.top / ".git").is_file():  # Only a linked work tree says more than the project.
            repository = launched_in
    return [str(repository.top), repository.branch()] if repository else [str(workspace.root), ""]


def _load(workspace: Workspace) -> list[list[str]]:
    """Each entry is a task, a work tree and a branch; the latest comes first."""
    stored = files.read_optional_json(workspace.path(*_FILE), list[list[str]]) or []
    return [entry for entry in stored if len(entry) == 3]
