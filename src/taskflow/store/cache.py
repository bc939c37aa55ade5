"""A disposable cache of what was derived from task folders, checked against the files on every use."""

import os
import time
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from taskflow.store import folders
from taskflow.store.folders import TaskFolder
from taskflow.store.workspace import Workspace

T = TypeVar("T")
Derive = Callable[[TaskFolder, float], T]

_SECOND = 1_000_000_000


class _Entry(NamedTuple, Generic[T]):
    paths: list[str]
    signature_hash: int | None
    """The signature itself would take 1 KB a task."""
    subfolders: list[str]
    value: T | None


class FolderCache(Generic[T]):
    """An unchanged task costs one `stat` for its folder and one for each of its files."""

    def __init__(self) -> None:
        self._entries: dict[str, _Entry[T]] = {}

    def refresh(self, workspace: Workspace, derive: Derive[T], *, archived: bool) -> list[T]:
        """A value for each task. `derive` also gets the time of the task's last change."""
        entries: dict[str, _Entry[T]] = {}
        waiting = [folders.top(workspace, archived=archived)]
        while waiting:
            path = waiting.pop()
            entry = self._entries.get(path)
            if entry is None or entry.signature_hash != hash(tuple(_signature(entry.paths))):
                entry = _read(workspace, path, derive)
            entries[path] = entry
            waiting += entry.subfolders
        self._entries = entries
        return [entry.value for entry in entries.values() if entry.value is not None]


def _read(workspace: Workspace, path: str, derive: Derive[T]) -> _Entry[T]:
    # Each part is signed before it is read, so that a change in between shows next time.
    now, signature = time.time_ns(), _signature([path])
    task, subfolders = folders.scan_folder(workspace, path)
    if task and task.name_problem:
        task = None
    files = [f"{path}{os.sep}{name}" for name in (*task.present, *task.attachments)] if task else []
    of_files = _signature(files)
    signature += of_files
    settled = all(_has_settled(changed, now) for changed in signature[1::4])
    value = task and derive(task, max(of_files[::4]) / _SECOND)
    return _Entry([path, *files], hash(tuple(signature)) if settled else None, subfolders, value)


def _signature(paths: list[str]) -> list[int]:
    """Four numbers a path. `git checkout` can keep size and inode, and tools can set mtime; ctime gives both away."""
    signature: list[int] = []
    for path in paths:
        try:
            stat = os.stat(path)
            signature += stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino
        except OSError:
            signature += 0, 0, 0, 0
    return signature


def _has_settled(changed_ns: int, now_ns: int) -> bool:
    """A second edit within one tick of the file system's clock would leave the signature as it is."""
    tick = _SECOND // 20 if changed_ns % _SECOND else 2 * _SECOND
    return now_ns - changed_ns > tick
