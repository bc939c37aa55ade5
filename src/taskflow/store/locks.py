"""A lock that holds across threads and processes, and that the system frees when its holder dies."""

import os
import sys
import threading
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from taskflow.model import limits
from taskflow.model.errors import TaskflowError
from taskflow.store import files

if TYPE_CHECKING:
    from filelock import BaseFileLock

# At filelock's default of 50 ms, a busy writer takes the lock back before the waiting ones look again.
_POLL_SECONDS = 0.002


class Lock:
    """Re-entrant, so that one operation can be built from others."""

    def __init__(self, prepare_file: Callable[[], Path], name: str, folder: Callable[[], Path] | None = None) -> None:
        """`folder` holds the tracked files that the lock covers."""
        self._prepare_file = prepare_file
        self._name = name
        self._folder = folder
        self._threads = threading.RLock()
        self._held = False
        self._file: BaseFileLock | None = None

    @contextmanager
    def held(self) -> Generator[None]:
        deadline = time.monotonic() + limits.LOCK_SECONDS
        # Threads wait here, so that only one of them polls the file.
        if not self._threads.acquire(timeout=limits.LOCK_SECONDS):
            raise self._timeout()
        try:
            if self._held:
                yield
            else:
                with ExitStack() as releases:
                    files.retry_if_removed(lambda: self._lock_file(deadline, releases))
                    self._lock_folder(deadline, releases)
                    self._held = True
                    try:
                        yield
                    finally:
                        self._held = False
        finally:
            self._threads.release()

    def _lock_file(self, deadline: float, releases: ExitStack) -> None:
        from filelock import FileLock, Timeout

        path = self._prepare_file()
        lock = self._file = self._file or FileLock(path, thread_local=False)
        try:
            lock.acquire(timeout=max(deadline - time.monotonic(), 0), poll_interval=_POLL_SECONDS)
        except Timeout:
            raise self._timeout() from None
        releases.callback(lock.release)

    def _lock_folder(self, deadline: float, releases: ExitStack) -> None:
        """`git clean` can remove the file under its holder, and the next writer then locks a new one. The folder stays.

        The file is still needed, for a folder that doesn't exist yet and for file systems that can't lock one.
        """
        if self._folder and sys.platform != "win32":  # Windows lets nobody remove an open file.
            import fcntl

            with suppress(OSError):
                descriptor = os.open(self._folder(), os.O_RDONLY | os.O_DIRECTORY)
                releases.callback(os.close, descriptor)
                while True:
                    with suppress(BlockingIOError):
                        return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    if time.monotonic() > deadline:
                        raise self._timeout()
                    time.sleep(_POLL_SECONDS)
        return None

    def _timeout(self) -> TaskflowError:
        return TaskflowError(
            f"Waited {limits.LOCK_SECONDS} s for the lock {self._name}, and gave up. "
            "Another taskflow process holds it and may be suspended; resume or end that one, then try again."
        )
