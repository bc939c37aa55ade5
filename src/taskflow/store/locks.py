"""A lock that holds across threads and processes, and that the system frees when its holder dies."""

import os
import sys
import threading
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING

from taskflow.model import limits
from taskflow.model.errors import TaskflowError
from taskflow.store import files

if TYPE_CHECKING:
    from filelock import BaseFileLock

# For waiting through filelock. At its default of 50 ms, a busy writer takes the lock back before others look again.
POLL_SECONDS = 0.002
_ATTEMPT_SECONDS = 0.05

_cancellation: ContextVar[threading.Event] = ContextVar("cancellation")
"""Set once the caller has given up. A call that has written nothing yet then gives up the next lock that it gets."""


class LockTimeout(TaskflowError):
    pass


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
        self._waiter: threading.Thread | None = None

    @contextmanager
    def held(self, seconds: float | None = None) -> Generator[None]:
        deadline = time.monotonic() + (limits.LOCK_SECONDS if seconds is None else seconds)
        # Threads wait here, so that only one of them waits for the file.
        self._wait_for(lambda: self._threads.acquire(timeout=_ATTEMPT_SECONDS), deadline)
        try:
            if self._held:
                yield
            else:
                with ExitStack() as releases:
                    files.retry_if_removed(lambda: self._wait_for(lambda: self._try_file(deadline, releases), deadline))
                    self._lock_folder(deadline, releases)
                    _stop_if_cancelled()
                    self._held = True
                    try:
                        yield
                    finally:
                        self._held = False
        finally:
            self._threads.release()

    def _wait_for(self, attempt: Callable[[], bool], deadline: float) -> None:
        while not attempt():
            if time.monotonic() > deadline:
                raise LockTimeout(
                    f"Waited {limits.LOCK_SECONDS} s for the lock {self._name}, and gave up. "
                    "Another taskflow process holds it and may be suspended; resume or end that one, then try again."
                )

    def _try_file(self, deadline: float, releases: ExitStack) -> bool:
        path = self._prepare_file()
        if not (self._flock(path, deadline, releases) or self._try_with_filelock(path, releases)):
            return False
        files.share(path, path.parent)
        return True

    def _try_with_filelock(self, path: Path, releases: ExitStack) -> bool:
        """It serves Windows and file systems without `flock`. It can only poll."""
        from filelock import FileLock, Timeout

        if self._file is None or self._file.lock_file != str(path):
            self._file = FileLock(path, thread_local=False)
        try:
            self._file.acquire(timeout=_ATTEMPT_SECONDS, poll_interval=POLL_SECONDS)
        except Timeout:
            return False
        releases.callback(self._file.release)
        return True

    def _lock_folder(self, deadline: float, releases: ExitStack) -> None:
        """`git clean` can remove the file under its holder, and the next writer then locks a new one. The folder stays.

        The file is still needed, for a folder that doesn't exist yet and for file systems that can't lock one.
        Windows needs no more than the file, since it lets nobody remove an open one.
        """
        if self._folder:
            self._flock(self._folder(), deadline, releases, is_folder=True)

    def _flock(self, path: Path, deadline: float, releases: ExitStack, *, is_folder: bool = False) -> bool:
        """Wait for the same `flock` that filelock takes. Returns False if `path` can't be locked in that way."""
        if sys.platform != "win32":
            with suppress(OSError), ExitStack() as opened:
                flags = os.O_DIRECTORY if is_folder else os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
                descriptor = os.open(path, flags, 0o666)
                opened.callback(os.close, descriptor)
                self._wait_for(lambda: self._take_or_line_up(descriptor, deadline), deadline)
                if os.fstat(descriptor).st_nlink:  # A file that was removed meanwhile excludes nobody.
                    releases.push(opened.pop_all())
                    return True
        return False

    def _take_or_line_up(self, descriptor: int, deadline: float) -> bool:
        """Waiters that poll pass each other, and a busy one can starve. In the system's line, each gets its turn."""
        with suppress(BlockingIOError):
            _lock_descriptor(descriptor, wait=False)
            return True
        if self._waiter and self._waiter.is_alive():  # An earlier call gave up, and left its thread in line.
            self._waiter.join(_ATTEMPT_SECONDS)
        else:
            self._waiter = threading.Thread(target=_wait_in_line, args=(os.dup(descriptor),), daemon=True)
            self._waiter.start()
            self._waiter.join(deadline - time.monotonic())
        return False


@contextmanager
def cancelled_by(event: threading.Event) -> Generator[None]:
    token = _cancellation.set(event)
    try:
        yield
    finally:
        _cancellation.reset(token)


def _wait_in_line(duplicate: int) -> None:
    """`flock` has no timeout, so a thread waits. The lock lasts only while the caller's descriptor is open too."""
    with suppress(OSError):
        _lock_descriptor(duplicate, wait=True)
    os.close(duplicate)


def _lock_descriptor(descriptor: int, *, wait: bool) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)


def _stop_if_cancelled() -> None:
    if (event := _cancellation.get(None)) and event.is_set() and not files.has_written():
        raise TaskflowError("Cancelled before anything was written.")
