"""Moving tasks out of the way, and back.

A dependency follows its task, as `_archive/<id>`, so that a new task of the same id doesn't take its place.
"""

from collections.abc import Generator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain, count

from taskflow.model import ids
from taskflow.model.errors import BrokenFile, InvalidInput, NotFound
from taskflow.model.steps import Action, Step
from taskflow.store import folders
from taskflow.store.folders import TaskFolder
from taskflow.store.workspace import Workspace
from taskflow.workflow.changes import retention
from taskflow.workflow.gates import holds
from taskflow.workflow.tasks.catalog import Catalog
from taskflow.workflow.tasks.feature import features_of
from taskflow.workflow.tasks.task import Task, editing, load
from taskflow.workflow.tasks.transitions import announce_unblocked


class Archive:
    """It looks at all tasks once, so use the same one to move many."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._moved: dict[str, str] = {}
        self._is_in_bulk = False

    @contextmanager
    def in_bulk(self) -> Generator[None]:
        """The snapshots of the tasks that are archived in this block are cleared away together."""
        self._is_in_bulk = True
        try:
            yield
        finally:
            self._is_in_bulk = False
            retention.release(self._workspace, self._moved.values())

    def put(self, task_id: str) -> str:
        """A person archives the task. Returns its id in the archive."""
        task = self._existing(task_id)
        dependents = self._dependents(task.id)
        # After a kill in between, a dependency still has the plain id, and holds nothing up.
        archived = self._move_in(task)
        self._relink(dependents, task.id, archived)
        holds.lift(self._workspace, task.id)
        return archived

    def delete(self, task_id: str) -> str:
        """Like `put`, but live tasks stop depending on it. In this order, it can be repeated after a kill."""
        task = self._existing(task_id)
        self._relink([other.id for other in self._live.dependents(task.id) if other.id != task.id], task.id, None)
        return self._move_in(task)

    def bring_back(self, task_id: str) -> str:
        """Returns the id that the task has again. If its own was reused meanwhile, that is `id~2`."""
        name = task_id.removeprefix(f"{ids.ARCHIVE}/")
        archived, target = self._way_back(name)
        self._relink(self._dependents(archived.id), archived.id, target.id)
        with self._workspace.lock():
            archived, target = self._way_back(name)
            self._move(archived, target)
            _forget_missing_dependencies(load(self._workspace, target.id))
        return target.id

    @cached_property
    def _live(self) -> Catalog:
        return Catalog(self._workspace)

    @cached_property
    def _archived(self) -> Catalog:
        return Catalog(self._workspace, archived=True)

    def _existing(self, task_id: str) -> Task:
        with editing(self._workspace, task_id) as task:
            return task.require_existing()

    def _dependents(self, task_id: str) -> list[str]:
        return [other.id for catalog in (self._live, self._archived) for other in catalog.dependents(task_id)]

    def _relink(self, dependents: list[str], old_id: str, new_id: str | None) -> None:
        def relink(dependent: str) -> None:
            other = load(self._workspace, self._moved.get(dependent, dependent))
            if old_id in (dependencies := other.record.get("dependencies", [])):
                renamed = (new_id if name == old_id else name for name in dependencies)
                other.save_record(other.record | {"dependencies": list(dict.fromkeys(filter(None, renamed)))})

        self._workspace.in_turns(dependents, relink)

    def _move_in(self, before: Task) -> str:
        was_open, catalog = not before.status.is_closed, self._live
        with editing(self._workspace, before.id) as task:
            target = _free_place(self._workspace, f"{ids.ARCHIVE}/", task.require_existing().id)
            self._move(task.folder, target)
        if not self._is_in_bulk:
            retention.release(self._workspace, [target.id])
        catalog.forget(task.id)
        if was_open:
            announce_unblocked(catalog, task.id, "was archived")
        return target.id

    def _move(self, source: TaskFolder, target: TaskFolder) -> None:
        folders.move(source, target)
        self._moved[source.id] = target.id
        for feature in features_of(self._workspace):
            feature.on_moved(source.id, target.id)

    def _way_back(self, name: str) -> tuple[TaskFolder, TaskFolder]:
        archived = folders.locate(self._workspace, f"{ids.ARCHIVE}/{name}")
        if not archived.exists:
            raise NotFound(f"The archive has no task '{name}'.", step=Step(Action.LIST_ARCHIVE))
        # A later task of the same name takes the plain id back if that is free.
        plain = ids.plain_name(name)
        is_namesake = folders.locate(self._workspace, f"{ids.ARCHIVE}/{plain}").exists
        return archived, _free_place(self._workspace, "", plain if is_namesake else name, name)


def _forget_missing_dependencies(task: Task) -> None:
    """Drop dependencies that were deleted while it was away, as the live tasks forgot them then."""
    with suppress(BrokenFile, InvalidInput):  # `taskflow check` reports a damaged record.
        remaining = [name for name in task.record.get("dependencies", []) if load(task.workspace, name).folder.exists]
        if remaining != task.record.get("dependencies", []):
            task.save_record(task.record | {"dependencies": remaining})


def _free_place(workspace: Workspace, prefix: str, *wanted: str) -> TaskFolder:
    """The first of these ids that is free, or else the first with a number, as in `id~2`."""
    numbered = (f"{wanted[0].encode()[:190].decode(errors='ignore')}~{number}" for number in count(2))
    places = (folders.locate(workspace, prefix + name) for name in chain(wanted, numbered))
    return next(place for place in places if not place.exists)
