"""What this machine has seen of a task's work. It is local: losing it loses the base of the proof, and nothing else."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NotRequired, TypedDict

from taskflow.model.errors import BrokenFile
from taskflow.proof.results import FailedRun, Revision
from taskflow.store import files
from taskflow.store.workspace import LOCAL, Workspace
from taskflow.workflow.tasks.task import Task

_FILE = "work.json"


class Start(TypedDict):
    """A work tree as it was when the task began."""

    tree: str
    head: str
    reflog_entries: int
    at: float


class EndState(TypedDict):
    root: str
    baseline: str
    tree: str
    files: list[str]
    shared_with: list[str]
    tests: NotRequired[list[str]]
    """The ids of its proving tests."""
    at: float


class Tracking(TypedDict, total=False):
    task_id: str
    root: str
    """The project's folder in the work tree that was used last."""
    starts: dict[str, Start]
    first_started_at: float
    """When a task that was reopened first started."""
    is_late: bool
    """The work may have begun before the start was recorded."""
    planned_at: float
    began_at: float
    """When the first item was taken or ticked."""
    edited_early: list[str]
    """The source that had changed before the task had its checklist, or its approval."""
    drafts: list[FailedRun]
    revisions: list[Revision]
    artifacts: list[str]
    """Files that the checks write."""
    touched_once: list[str]
    """Files that changed during a run. If one does so again, the checks write it."""
    cited_as_left: dict[str, str]
    """The fingerprint of each cited file, at the last change to the items."""
    confirmed_baseline: str
    """The baseline when the investigation was last checked against the code."""
    finish: EndState
    left_behind: EndState
    """The change of a task that was dropped."""


def load(task: Task) -> Tracking:
    return files.read_optional_json(task.folder.local(_FILE), Tracking) or {}


def update(task: Task, change: Callable[[Tracking], Tracking]) -> Tracking:
    with task.workspace.lock("proof"):
        stored = load(task)
        if (changed := change(stored.copy()) | {"task_id": task.id}) != stored:
            files.write(task.folder.local(_FILE), json.dumps(changed).encode())
        return changed


def of_others(task: Task, since: float) -> Iterator[Tracking]:
    return changed_since(task.workspace, since, task.folder.local().name)


def changed_since(workspace: Workspace, since: float, except_folder: str = "") -> Iterator[Tracking]:
    top = workspace.path(LOCAL, "tasks")
    for name in files.names_in(top):
        with suppress(OSError, BrokenFile):
            if name != except_folder and os.stat(f"{top}/{name}/{_FILE}").st_mtime >= since:
                yield files.read_optional_json(workspace.path(LOCAL, "tasks", name, _FILE), Tracking) or {}
