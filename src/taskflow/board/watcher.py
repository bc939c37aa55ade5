"""Noticing changes, whoever makes them. While nothing happens, no task file is read."""

import logging
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any

import watchfiles

from taskflow.board.feed import LOGGED, RUN_OR_CLAIM, Event, local_records
from taskflow.model.errors import TaskflowError
from taskflow.model.pages import MAX_LIMIT
from taskflow.queues.folder import MCP_TASKS
from taskflow.queues.overview import overview
from taskflow.store.links import LOG_FILE
from taskflow.store.workspace import CONFIG_FILE, LOCAL, Workspace
from taskflow.tracker import preferences, projects
from taskflow.tracker.state import database
from taskflow.workflow.finding import views
from taskflow.workflow.proving import run_state
from taskflow.workflow.tasks.catalog import Catalog
from taskflow.workflow.tasks.task import LEASES_FILE

_TICK_MILLISECONDS = 250
_ENTITIES = {"sessions": "session", "messages": "message", "notifications": "notification", "activity": "activity"}
logger = logging.getLogger(__name__)


class _Changed(Enum):
    TASKS = auto()
    RUN_OR_CLAIM = auto()
    LOG = auto()


_PAGE_EVENTS = {_Changed.RUN_OR_CLAIM: RUN_OR_CLAIM, _Changed.LOG: LOGGED}


class Watcher:
    """Entering waits for the first scan of the store, which also warms the cache for the first page."""

    def __init__(self, workspace: Workspace, publish: Callable[[list[Event]], None]) -> None:
        self._workspace, self._publish = workspace, publish
        self._detector = _ChangeDetector(workspace)
        self._ready, self._stopped = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> None:
        self._thread.start()
        self._ready.wait()

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._thread.join(timeout=2)

    def _run(self) -> None:
        seen = None
        try:
            for changed in self._ticks():
                if _Changed.TASKS in changed:
                    self._report(self._detector.in_files)
                if events := [event for kind, event in _PAGE_EVENTS.items() if kind in changed]:
                    self._publish(events)
                if (signature := self._database_signature()) != seen:
                    seen = signature
                    self._report(self._detector.in_database)
                self._ready.set()
        finally:
            self._ready.set()

    def _report(self, compare: Callable[[], Iterator[Event]]) -> None:
        events: list[Event] = []
        try:
            events.extend(compare())
        except (TaskflowError, OSError):
            pass  # The pages show what is broken.
        except Exception:
            logger.exception("A change could not be reported. This is a bug in taskflow; please report it.")
        if events:
            self._publish(events)

    def _ticks(self) -> Iterator[set[_Changed]]:
        """Several a second, with what may have changed. Git can remove a whole folder and bring it back."""
        polling = False
        while not self._stopped.is_set():
            watched = self._folders()
            try:
                for number, changed in enumerate(self._changes(list(watched), polling=polling)):
                    yield changed | {_Changed.TASKS} if number == 0 else changed
                    if self._folders() != watched:
                        break
            except (OSError, RuntimeError) as error:
                if self._folders() == watched and not polling:
                    logger.warning("Can't watch for changes (%s), so the board will poll, which costs more.", error)
                    polling = True
                yield {_Changed.TASKS}
                self._stopped.wait(_TICK_MILLISECONDS / 1000)

    def _changes(self, folders: list[Path], *, polling: bool) -> Iterator[set[_Changed]]:
        if not folders:
            while not self._stopped.wait(_TICK_MILLISECONDS / 1000):
                yield set()
            return
        # Unfiltered, so that a stream of changes that we ignore can't hold up the ticks.
        batches = watchfiles.watch(
            *folders,
            watch_filter=None,
            debounce=_TICK_MILLISECONDS,
            rust_timeout=_TICK_MILLISECONDS,
            yield_on_timeout=True,
            stop_event=self._stopped,
            force_polling=polling or None,
            ignore_permission_denied=True,
        )
        for batch in batches:
            yield {kind for _, path in batch if (kind := self._kind_of(path))}
            # A deleted folder loses its watch, and its replacement may get the same inode, so start again.
            if any((watchfiles.Change.deleted, str(folder)) in batch for folder in folders):
                return

    def _kind_of(self, path: str) -> _Changed | None:
        store = f"{self._workspace.store}{os.sep}"
        if path.startswith(store + LOG_FILE):
            return _Changed.LOG
        # Taking a queue item changes no file but its lease.
        if not path.startswith(store + LOCAL) or path.startswith(f"{store}{LOCAL}{os.sep}queues"):
            return _Changed.TASKS
        # A new folder may be filled before the watch on it begins.
        is_new_folder = os.path.dirname(path) == f"{store}{LOCAL}{os.sep}tasks"
        is_shown = is_new_folder or os.path.basename(path) in (run_state.FILE, LEASES_FILE)
        return _Changed.RUN_OR_CLAIM if is_shown else None

    def _folders(self) -> dict[Path, int]:
        """The folders to watch, each with its inode."""
        found: dict[Path, int] = {}
        for folder in (self._workspace.store, (self._workspace.root / MCP_TASKS).resolve()):
            with suppress(OSError):
                found[folder] = folder.stat().st_ino
        return found

    def _database_signature(self) -> list[tuple[int, int, int]]:
        # Not left to the watch: merely reading makes SQLite create and remove an empty log, which would wake us again.
        signature: list[tuple[int, int, int]] = []
        for name in (database.FILE, f"{database.FILE}-wal"):
            with suppress(OSError):
                stat = os.stat(self._workspace.store / LOCAL / name)
                if stat.st_size:
                    signature.append((stat.st_mtime_ns, stat.st_size, stat.st_ino))
        return signature


class _ChangeDetector:
    """Compares the store with how it was last time, and yields the differences as events."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._previous: dict[str, Mapping[Any, Any]] = {}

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
        records = local_records(self._workspace, activity_limit=MAX_LIMIT)
        for name, entity in _ENTITIES.items():
            # A running timer's duration grows by itself, which is not a change.
            current = {view["id"]: view | {"duration_seconds": None} for view in reversed(records[name])}
            shown = {view["id"]: view for view in records[name]}
            for event in self._compare(entity, current, lambda view, shown=shown: shown[view["id"]]):
                # Old activity that merely left the page was not deleted.
                if event.action != "deleted" or entity != "activity" or not current:
                    yield event
        settings = preferences.everything(self._workspace)
        yield from self._compare("setting", {key: {"id": key, "value": value} for key, value in settings.items()})

    def _compare(
        self, entity: str, current: Mapping[Any, Any], payload: Callable[[Any], object] = lambda value: value
    ) -> Iterator[Event]:
        """The first call for an entity only sets the baseline."""
        before, self._previous[entity] = self._previous.get(entity, current), current
        for key, value in current.items():
            if value != before.get(key):
                yield Event(entity, "updated" if key in before else "created", payload(value))
        yield from (Event(entity, "deleted", {"id": key}) for key in before if key not in current)
