"""A lock that holds across threads and processes, and that the system frees when its holder dies."""

import threading
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from taskflow.model import limits
from taskflow.model.errors import TaskflowError

if TYPE_CHECKING:
    from filelock import BaseFileLock

# At filelock's default of 50 ms, a busy writer takes the lock back before the waiting ones look again.
_POLL_SECONDS = 0.002


class Lock:
    """Re-entrant, so that one operation can be built from others."""

    def __init__(self, prepare_file: Callable[[], Path], name: str) -> None:
        self._prepare_file = prepare_file
        self._name = name
        self._threads = threading.RLock()
        self._held = False
        self._file: BaseFileLock | None = None

    @contextmanager
    def held(self) -> Generator[None]:
        deadline = time.monotonic() + limits.LOCK_SECONDS
        # Threads queue here, so that only one of them polls the file.
        if not self._threads.acquire(timeout=limits.LOCK_SECONDS):
            raise self._timeout()
        try:
            if self._held:
                yield
            else:
                with self._file_held(deadline):
                    yield
        finally:
            self._threads.release()

    @contextmanager
    def _file_held(self, deadline: float) -> Generator[None]:
        from filelock import FileLock, Timeout

        path = self._prepare_file()
        lock = self._file = self._file or FileLock(path, thread_local=False)
        try:
            lock.acquire(timeout=max(deadline - time.monotonic(), 0), poll_interval=_POLL_SECONDS)
        except Timeout:
            raise self._timeout() from None
        self._held = True
        try:
            yield
        finally:
            self._held = False
            lock.release()

    def _timeout(self) -> TaskflowError:
        return TaskflowError(
            f"Waited {limits.LOCK_SECONDS} s for the lock {self._name}, and changed nothing. "
            "Another taskflow process holds it and may be suspended; resume or end that one, then try again."
        )
