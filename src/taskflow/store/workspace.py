"""One project's store."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar

from taskflow.model import config
from taskflow.model.config import Config
from taskflow.store import files
from taskflow.store.discovery import MCP_TASKS, STORE
from taskflow.store.locks import Lock

T = TypeVar("T")

CONFIG_FILE = "config.toml"
LOCAL = ".local"
# The second holds where the user has their own in place of the first.
_GITIGNORES = {".gitignore": b"/.local/\n/tool_actions.log*\n.*.tmp\n", f"{LOCAL}/.gitignore": b"*\n"}


class Workspace:
    """Creating one touches nothing. The store appears when the first lock is taken."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        # `.tasks` itself may be a link, which is how work trees share a store.
        self.store = (self.root / STORE).resolve()
        self._locks: dict[str, Lock] = {}
        self._kept: dict[object, Any] = {}

    def path(self, *parts: str) -> Path:
        return files.inside(self.store, STORE, *parts)

    def queue_folder(self) -> str:
        """From the project's top. A project that comes from mcp-tasks keeps its folder."""
        return MCP_TASKS if (self.root / MCP_TASKS).is_dir() else display_path("_queues")

    def read(self, *parts: str) -> str | None:
        return files.read_text(self.path(*parts), display_path(*parts))

    def write(self, *parts: str, text: str) -> None:
        files.write(self.path(*parts), files.encode(text, display_path(*parts)))

    def config(self) -> Config:
        """Read afresh each time, so that an edit needs no restart."""
        text = self.read(CONFIG_FILE)
        return Config() if text is None else config.parse(text, display_path(CONFIG_FILE))

    def lock(self, name: str = "tasks") -> AbstractContextManager[None]:
        """One lock covers all tasks: writes are short, and rules that span tasks need no lock order."""
        if name not in self._locks:
            covered = {
                "tasks": lambda: self.store,
                "notes": lambda: self.store / "_notes",
                "queues": lambda: self.root / self.queue_folder(),
            }
            lock = Lock(lambda: self._prepare_lock(name), display_path(LOCAL, f"{name}.lock"), covered.get(name))
            self._locks.setdefault(name, lock)
        return self._locks[name].held()

    def shared(self, make: Callable[[], T]) -> T:
        """The one object that `make` builds for this workspace, such as a cache."""
        if make not in self._kept:
            self._kept.setdefault(make, make())
        return self._kept[make]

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
