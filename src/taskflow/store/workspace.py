"""One project's store."""

import os
import stat
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, TypeVar

from taskflow.model import config
from taskflow.model.config import Config
from taskflow.model.errors import BrokenFile
from taskflow.store import files, links
from taskflow.store.discovery import STORE
from taskflow.store.locks import POLL_SECONDS, Lock
from taskflow.store.repository import GitFailed, Repository, is_tracked
from taskflow.text import fingerprint

LOCAL = ".local"
# An empty folder that isn't ignored. `git status` doesn't show it, and it keeps `git clean -X` from taking a new store
# for an ignored folder, and removing it together with the first task.
_ANCHOR = "anchor"
# The first ignores itself: git overwrites an ignored file, but refuses a checkout that would overwrite any other.
# The second holds where the user has their own in place of the first.
_IGNORE_FILES = {
    ".gitignore": f"/.gitignore\n/{LOCAL}/*\n!/{LOCAL}/{_ANCHOR}/\n/tool_actions.log*\n.*.tmp\n".encode(),
    f"{LOCAL}/.gitignore": f"*\n!/{_ANCHOR}/\n".encode(),
}
_EARLIER_IGNORE_FILE = b"/.local/\n/tool_actions.log*\n.*.tmp\n"

T = TypeVar("T")

CONFIG_FILE = "config.toml"
_TURN_SECONDS = 0.1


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
        self._tops: dict[tuple[str, int, int], Path] = {}
        self.store = self._usual_store = self.root / STORE
        with suppress(BrokenFile):  # Every use will say so.
            self.path()
        self.launch_folder: Path | None = None
        """Where the server or the command was started, which may be another work tree of the repository."""
        self.features: Sequence[StoreLayout] = ()
        self._locks: dict[str, Lock] = {}
        self._config: tuple[object, Config] | None = None
        self._shared: dict[object, Any] = {}

    def path(self, *parts: str, top: str = STORE) -> Path:
        """The one way to a file of the store. `top` may name another folder of the project that holds our data."""
        folder = self._top(top)
        if top == STORE:
            self.store = folder
        return links.resolve_inside(folder, top, *parts)

    def read(self, *parts: str) -> str | None:
        return files.read_text(self.path(*parts), display_path(*parts))

    def write(self, *parts: str, text: str) -> None:
        self.replace(self.path(*parts), files.encode(text, display_path(*parts)))

    def replace(self, path: Path, content: bytes) -> None:
        """Write a file that git may track. Hold the lock that covers it."""
        files.write_via(self.path(LOCAL, f".{fingerprint(str(path))}.tmp"), path, content)

    def config(self) -> Config:
        """Read afresh each time, so that an edit needs no restart."""
        tables = dict(feature.config_table for feature in self.features if feature.config_table)
        source = (self.read(CONFIG_FILE) or "", tables)
        if (parsed := self._config) is None or parsed[0] != source:
            parsed = self._config = source, config.parse(source[0], display_path(CONFIG_FILE), tables)
        return parsed[1]

    def lock(
        self, name: str = "tasks", folder: Callable[[], Path] | None = None, seconds: float | None = None
    ) -> AbstractContextManager[None]:
        """One lock covers all tasks: writes are short, and rules that span tasks need no lock order.

        A lock of another name covers the tracked files in `_<name>`, or in `folder`.
        """
        if name not in self._locks:
            covered = folder or (lambda: self.store if name == "tasks" else self.store / f"_{name}")
            self._locks.setdefault(
                name, Lock(lambda: self._prepare_lock(name), display_path(LOCAL, f"{name}.lock"), covered)
            )
        return self._locks[name].held(seconds)

    def in_turns(self, entries: Iterable[T], change: Callable[[T], object]) -> None:
        """Make many changes, each under the lock, and let other writers in between."""
        waiting = deque(entries)
        while waiting:
            with self.lock():
                deadline = time.monotonic() + _TURN_SECONDS
                while waiting and time.monotonic() < deadline:
                    change(waiting.popleft())
            if waiting:
                time.sleep(10 * POLL_SECONDS)

    def shared(self, make: Callable[[], T]) -> T:
        """The one object that `make` builds for this workspace, such as a cache."""
        if make not in self._shared:
            self._shared.setdefault(make, make())
        return self._shared[make]

    def _top(self, name: str) -> Path:
        """Looked at on every use, since a checkout may put a link there under a running server."""
        place = self._usual_store if name == STORE else self.root / name
        try:
            entry = os.lstat(place)
        except OSError:
            return place
        if not (stat.S_ISLNK(entry.st_mode) or getattr(entry, "st_reparse_tag", 0)):
            return place
        if (key := (name, entry.st_ino, entry.st_ctime_ns)) not in self._tops:
            self._tops[key] = links.resolve_top(self.root, name)
        return self._tops[key]

    def _prepare_lock(self, name: str) -> Path:
        # Checked on every use, since `git clean` may take these away under a running server.
        path = self.path(LOCAL, f"{name}.lock")
        files.make_folder(path.parent)
        if name != "setup" and not _has_ignore_files(self.store):
            with self.lock("setup"):
                _ignore_local_files(self.store)
        return path


def display_path(*parts: str) -> str:
    """A path in the store as replies spell it."""
    return "/".join((STORE, *parts))


def _has_ignore_files(store: Path) -> bool:
    return all(os.path.lexists(f"{store}/{name}") for name in (*_IGNORE_FILES, f"{LOCAL}/{_ANCHOR}"))


def _ignore_local_files(store: Path) -> None:
    """Keep the log and `.local` out of git, without ever getting in git's way."""
    if not os.path.lexists(store / LOCAL / _ANCHOR):
        files.make_folder(store / LOCAL / _ANCHOR)
        _upgrade_ignore_file(store / ".gitignore")
    for name, patterns in _IGNORE_FILES.items():
        if not os.path.lexists(store / name):
            files.write(store / name, patterns)


def _upgrade_ignore_file(path: Path) -> None:
    """Version 1.0 wrote one that doesn't ignore itself. If that has been committed, it does no harm."""
    with suppress(OSError, GitFailed):
        may_be_ours = path.lstat().st_size == len(_EARLIER_IGNORE_FILE) and not path.is_symlink()
        if (
            may_be_ours
            and path.read_bytes() == _EARLIER_IGNORE_FILE
            and Repository.containing(path)
            and not is_tracked(path)
        ):
            files.write(path, _IGNORE_FILES[".gitignore"])
