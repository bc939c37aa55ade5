"""Temporary folders that don't stay behind for good, even after a kill."""

import os
import shutil
import stat
import tempfile
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "taskflow-scratch-"


@contextmanager
def temporary_folder() -> Generator[Path]:
    with tempfile.TemporaryDirectory(prefix=f"{_PREFIX}{os.getpid()}-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


def remove_abandoned() -> None:
    """Delete the temporary folders whose process has ended."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        import psutil

        with suppress(ValueError, OverflowError):
            if not psutil.pid_exists(int(folder.name.removeprefix(_PREFIX).partition("-")[0])):
                _remove(folder)


def _remove(folder: Path) -> None:
    """A check may have made folders read-only, as Go does with its modules."""
    if not folder.is_symlink():
        for parent, names, _ in os.walk(folder):
            for inner in (Path(parent, name) for name in names):
                with suppress(OSError):
                    if not inner.is_symlink():
                        inner.chmod(stat.S_IRWXU)
        shutil.rmtree(folder, ignore_errors=True)
