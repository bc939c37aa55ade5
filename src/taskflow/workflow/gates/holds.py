"""The files of a rejected plan. They stay closed to agents until a person says otherwise."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress

from taskflow.model import file_kinds
from taskflow.model.documents import Document
from taskflow.model.errors import TaskflowError
from taskflow.model.status import Status
from taskflow.store import files
from taskflow.store.workspace import LOCAL, Workspace
from taskflow.workflow.tasks.conversations import Conversation
from taskflow.workflow.tasks.task import Task, load

Holds = dict[str, list[str]]
"""The names of files, by the task whose plan was rejected. Hooks can't afford to look through all tasks for them."""

_FILE = (LOCAL, "holds.json")


def hold_if_rejected(task: Task) -> None:
    """If the task's plan stands rejected. A rejection may also have arrived through git."""
    if _is_rejected(task):
        names = _planned(task) | set(task.record.get("cited_files", {}))
        _update(task.workspace, lambda holds: holds | {task.id: sorted(names.union(holds.get(task.id, [])))})


def lift(workspace: Workspace, task_id: str) -> None:
    _update(workspace, lambda holds: {other: names for other, names in holds.items() if other != task_id})


def lift_for_plan(task: Task) -> None:
    """A person has approved this plan, and so changes to the files that it names."""
    covered = _planned(task)

    def uncovered(names: list[str]) -> list[str]:
        return [name for name in names if not any(_overlap(name, other) for other in covered)]

    _update(task.workspace, lambda holds: {other: uncovered(holds[other]) for other in holds if other != task.id})


def holders(conversation: Conversation, path: str) -> Iterator[str]:
    """The rejected tasks that hold a file: an open one for everybody, any other for those who have worked on it."""
    for task_id, names in _load(conversation.workspace).items():
        with suppress(TaskflowError):
            task = load(conversation.workspace, task_id)
            if task.folder.exists and task.status is not Status.DROPPED:
                applies = _is_rejected(task)
            else:
                applies = task_id in conversation.seen_tasks()
            if applies and file_kinds.is_named(path, set(names)):
                yield task_id


def _is_rejected(task: Task) -> bool:
    """Where approval isn't required, a revised plan needs no new verdict."""
    stands = "change_request" in task.record if task.config.gates.approval else task.open_request is not None
    return stands and not task.status.is_closed


def _planned(task: Task) -> set[str]:
    return file_kinds.mentions(task.text(Document.PLAN) or "")


def _overlap(name: str, other: str) -> bool:
    return file_kinds.is_named(name, {other}) or other.endswith(f"/{name}")


def _load(workspace: Workspace) -> Holds:
    return files.read_optional_json(workspace.path(*_FILE), Holds) or {}


def _update(workspace: Workspace, change: Callable[[Holds], Holds]) -> None:
    if change(stored := _load(workspace)) != stored:
        with workspace.lock("holds"):
            files.write(workspace.path(*_FILE), json.dumps(change(_load(workspace))).encode())
