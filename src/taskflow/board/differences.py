"""Turning two looks at the store into events."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from taskflow.board.feed import Event
from taskflow.board.state import local_records
from taskflow.queues.overview import overview
from taskflow.store.workspace import CONFIG_FILE, Workspace
from taskflow.tracker import preferences, projects
from taskflow.workflow.finding import views
from taskflow.workflow.tasks.catalog import Catalog

_ENTITIES = {"sessions": "session", "messages": "message", "notifications": "notification", "activity": "activity"}


class Differences:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._seen: dict[str, Mapping[Any, Any]] = {}

    def in_files(self) -> Iterator[Event]:
        catalog = Catalog(self._workspace)
        # Flags are compared too: closing one task changes those of another.
        tasks = {task.id: (task, task.details, catalog.flags(task)) for task in catalog.tasks}
        yield from self._compare("task", tasks, lambda entry: views.summary(catalog, entry[0]))
        yield from self._compare(
            "project", {view["id"]: view for view in projects.overview(self._workspace, catalog.tasks)}
        )
        yield from self._compare("queue", {queue["category"]: queue for queue in overview(self._workspace)})
        config = self._workspace.read(CONFIG_FILE)
        yield from self._compare(
            "config", {} if config is None else {CONFIG_FILE: config}, lambda _: {"id": CONFIG_FILE}
        )

    def in_database(self) -> Iterator[Event]:
        records = local_records(self._workspace, activity_pages=1)
        for name, entity in _ENTITIES.items():
            # A running timer's duration grows by itself, which is no news.
            current = {view["id"]: view | {"duration_seconds": None} for view in reversed(records[name])}
            shown = {view["id"]: view for view in records[name]}
            for event in self._compare(entity, current, lambda view, shown=shown: shown[view["id"]]):
                # Old activity that merely left the page was not deleted.
                if event.action != "deleted" or entity != "activity" or not current:
                    yield event
        settings = preferences.everything(self._workspace)
        yield from self._compare("setting", {key: {"id": key, "value": value} for key, value in settings.items()})

    def _compare(
        self, entity: str, current: Mapping[Any, Any], show: Callable[[Any], object] = lambda value: value
    ) -> Iterator[Event]:
        """The first look at an entity only sets the baseline."""
        before, self._seen[entity] = self._seen.get(entity, current), current
        for key, value in current.items():
            if value != before.get(key):
                yield Event(entity, "updated" if key in before else "created", show(value))
        yield from (Event(entity, "deleted", {"id": key}) for key in before if key not in current)
