"""A disposable cache of what was derived from task folders, checked against the files on every use."""

import time
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from taskflow.store.folders import TaskFolder

T = TypeVar("T")
_SECOND = 1_000_000_000


class FolderCache(Generic[T]):
    def __init__(self) -> None:
        self._entries: dict[str, tuple[object, T]] = {}

    def refresh(self, folders: Iterable[TaskFolder], derive: Callable[[TaskFolder, float], T]) -> list[T]:
        """A value for each folder. `derive` also gets the time of the folder's last change."""
        values: list[T] = []
        entries: dict[str, tuple[object, T]] = {}
        now = time.time_ns()
        for folder in folders:
            stats = folder.stats()
            # `git checkout` can keep size and inode, and tools can set mtime; ctime gives both away.
            signature = tuple((stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino) for stat in stats)
            entry = self._entries.get(folder.path)
            if entry and entry[0] == signature:
                entries[folder.path] = entry
            else:
                entry = (signature, derive(folder, max((stat.st_mtime for stat in stats), default=0)))
                if all(_has_settled(stat.st_ctime_ns, now) for stat in stats):
                    entries[folder.path] = entry
            values.append(entry[1])
        self._entries = entries
        return values


def _has_settled(changed_ns: int, now_ns: int) -> bool:
    """A second edit within one tick of the file system's clock would leave the signature as it is."""
    tick = _SECOND // 20 if changed_ns % _SECOND else 2 * _SECOND
    return now_ns - changed_ns > tick
