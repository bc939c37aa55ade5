"""One project's store."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar

from taskflow.model import config
from taskflow.model.config import Config
from taskflow.store import files
from taskflow.store.discovery import STORE
from taskflow.store.locks import Lock

T = TypeVar("T")

CONFIG_FILE = "config.toml"
LOCAL = ".local"
# The second holds where the user has their own in place of the first.
_GITIGNORES = {".gitignore": b"/.local/\n/tool_actions.log*\n.*.tmp\n", f"{LOCAL}/.gitignore": b"*\n"}


class StoreLayout:
    """What an optional feature keeps in the store. `workflow.feature.Feature` adds what it does."""

    folder: str | None = None
    """Its folder at the top of the store. No new task may take that name."""
    data_folders: tuple[str, ...] = ()
    """Where it keeps Markdown files under names that people choose, and that may look like a task's."""
    config_table: tuple[str, type[Any]] | None = None
    """The name of its table in config.toml, and the dataclass that describes it."""


class Workspace:
    """Creating one touches nothing. The store appears when the first lock is taken."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        # `.tasks` itself may be a link, which is how work trees share a store.
        self.store = (self.root / STORE).resolve()
        self.features: Sequence[StoreLayout] = ()
        self._locks: dict[str, Lock] = {}
        self._shared: dict[object, Any] = {}

    def path(self, *parts: str) -> Path:
        return files.inside(self.store, STORE, *parts)

    def read(self, *parts: str) -> str | None:
        return files.read_text(self.path(*parts), display_path(*parts))

    def write(self, *parts: str, text: str) -> None:
        files.write(self.path(*parts), files.encode(text, display_path(*parts)))

    def config(self) -> Config:
        """Read afresh each time, so that an edit needs no restart."""
        tables = dict(feature.config_table for feature in self.features if feature.config_table)
        return config.parse(self.read(CONFIG_FILE) or "", display_path(CONFIG_FILE), tables)

    def lock(self, name: str = "tasks", folder: Callable[[], Path] | None = None) -> AbstractContextManager[None]:
        """One lock covers all tasks: writes are short, and rules that span tasks need no lock order.

        A lock of another name that covers tracked files needs their `folder`.
        """
        if name not in self._locks:
            covered = (lambda: self.store) if name == "tasks" else folder
            self._locks.setdefault(
                name, Lock(lambda: self._prepare_lock(name), display_path(LOCAL, f"{name}.lock"), covered)
            )
        return self._locks[name].held()

    def shared(self, make: Callable[[], T]) -> T:
        """The one object that `make` builds for this workspace, such as a cache."""
        if make not in self._shared:
            self._shared.setdefault(make, make())
        return self._shared[make]

    def _prepare_lock(self, name: str) -> Path:
        # Checked on every use, since `git clean` may take these away under a running server.
        files.make_folder(self.path(LOCAL))
        for file, patterns in _GITIGNORES.items():
            if name != "setup" and not os.path.lexists(self.store / file):
                with self.lock("setup"):
                    if not os.path.lexists(self.store / file):
                        files.write(self.store / file, patterns)
        return self.path(LOCAL, f"{name}.lock")


def display_path(*parts: str) -> str:
    """A path in the store as replies spell it."""
    return "/".join((STORE, *parts))
