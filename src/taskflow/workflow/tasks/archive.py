"""Moving tasks out of the way, and back."""

import re
from contextlib import suppress
from itertools import count

from taskflow.model import ids
from taskflow.model.errors import BrokenFile, InvalidInput, NotFound, Refused
from taskflow.model.steps import Action, Step
from taskflow.store import folders
from taskflow.store.folders import TaskFolder
from taskflow.store.workspace import Workspace
from taskflow.workflow.feature import features_of
from taskflow.workflow.finding.catalog import Catalog
from taskflow.workflow.gates import holds
from taskflow.workflow.tasks.task import Task, editing, load
from taskflow.workflow.tasks.transitions import announce_freed


def archive(workspace: Workspace, task_id: str, catalog: Catalog | None = None, *, by_person: bool = False) -> str:
    """Unlink the task from those that depend on it, move it, and return its id in the archive.

    In this order, it can be repeated after a kill. To archive many tasks, pass the same `catalog` for all.
    """

    def unlink(dependent: str) -> None:
        other = load(workspace, dependent)
        if task.id in (dependencies := other.record.get("dependencies", [])):
            other.save_record(other.record | {"dependencies": [name for name in dependencies if name != task.id]})

    with editing(workspace, task_id) as task:
        was_open = not task.status.is_closed
    catalog = catalog or Catalog(workspace)
    workspace.in_turns((other.id for other in catalog.dependents(task.id) if other.id != task.id), unlink)
    with editing(workspace, task_id) as task:
        target = _free_place(workspace, task.require_existing().id)
        folders.move(task.folder, target)
        for feature in features_of(workspace):
            feature.on_moved(task.id, target.id)
    if by_person:
        holds.lift(workspace, task.id)
    catalog.forget(task.id)
    if was_open:
        announce_freed(catalog, task.id, "was archived")
    return target.id


def unarchive(workspace: Workspace, task_id: str) -> str:
    """Move the task back, and return the id that it has again."""
    name = task_id.removeprefix(f"{ids.ARCHIVE}/")
    with workspace.lock():
        archived = load(workspace, f"{ids.ARCHIVE}/{name}")
        if not archived.folder.exists:
            raise NotFound(f"The archive has no task '{name}'.", step=Step(Action.LIST_ARCHIVE))
        first = re.sub(r"~\d+$", "", name)
        # A later task of the same name takes the plain id back if that is free.
        candidates = [first, name] if load(workspace, f"{ids.ARCHIVE}/{first}").folder.exists else [name]
        for target in (folders.locate(workspace, candidate) for candidate in candidates):
            if not target.exists:
                folders.move(archived.folder, target)
                for feature in features_of(workspace):
                    feature.on_moved(archived.id, target.id)
                _forget_missing_dependencies(load(workspace, target.id))
                return target.id
        raise Refused(f"A task '{name}' exists. Archive or rename it first.")


def _forget_missing_dependencies(task: Task) -> None:
    """Those that were archived while it was away, as the live tasks forgot them then."""
    with suppress(BrokenFile, InvalidInput):  # `taskflow check` reports a damaged record.
        remaining = [name for name in task.record.get("dependencies", []) if load(task.workspace, name).folder.exists]
        if remaining != task.record.get("dependencies", []):
            task.save_record(task.record | {"dependencies": remaining})


def _free_place(workspace: Workspace, task_id: str) -> TaskFolder:
    """A second task of the same id is archived as `id~2`."""
    names = (task_id if n == 1 else f"{task_id.encode()[:190].decode(errors='ignore')}~{n}" for n in count(1))
    places = (folders.locate(workspace, f"{ids.ARCHIVE}/{name}") for name in names)
    return next(place for place in places if not place.exists)
