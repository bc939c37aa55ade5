"""Reading with a limit, and writing so that a crash leaves the old file or the new one."""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, TypeVar

from taskflow.model import limits
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.shapes import load_json, parse_as
from taskflow.text import caseless_key

T = TypeVar("T")

# What the shared folders of virtual machines answer.
_CANNOT_SYNC_FOLDERS = (errno.EINVAL, errno.EBADF, errno.ENOTSUP)
_changed: ContextVar[list[Path]] = ContextVar("changed")


def read_text(path: Path | str, name: str) -> str | None:
    """The file's text exactly as stored, or None if there is no such file. `name` is for messages."""
    try:
        details = os.stat(path)
        if not stat.S_ISREG(details.st_mode):
            raise BrokenFile(f"{name} is not a regular file. Move it out of the way.")
        if details.st_size > limits.FILE_BYTES:
            raise BrokenFile(f"{name} has {details.st_size:,} bytes; the limit is {limits.FILE_BYTES:,}. Shorten it.")
        with open(path, "rb", buffering=0) as file:
            return decode(file.read(), name)
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_optional_json(path: Path, shape: type[T]) -> T | None:
    """Local JSON that we can do without: a damaged file counts as none."""
    with suppress(BrokenFile, InvalidInput):
        return parse_as(load_json(read_text(path, path.name) or "", path.name), shape)
    return None


def decode(content: bytes, name: str) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BrokenFile(f"{name}, line {line}: the text is not UTF-8. Save the file as UTF-8.") from None


def encode(text: str, name: str) -> bytes:
    content = text.encode()
    limits.require_within(len(content), limits.FILE_BYTES, name, "bytes")
    return content


def require_storable(text: str, name: str) -> None:
    """For a change that spans several files: ask before the first is written."""
    encode(text, name)


def write(path: Path, content: bytes | BinaryIO, *, mode: int = 0o666, durable: bool = True) -> None:
    """Replace `path`. Hold the lock that covers it. A file that isn't `durable` survives a kill, but not power loss."""
    # Under the lock one name will do, and the next write clears what a killed process left.
    retry_if_removed(lambda: _write(path, path.with_name(f".{path.name}.tmp"), content, mode, durable=durable))


def write_via(draft: Path, path: Path, content: bytes) -> None:
    """Like `write`, for a tracked file. `draft` is in a folder that git ignores.

    Git would show a sibling that a kill has left. If it ignored that, `git clean -X` could find a new folder with
    nothing but the draft in it, and remove the folder just after the draft has become the file.
    """

    def step() -> None:
        make_folder(draft.parent)
        _write(path, draft, content, 0o666, durable=True)

    try:
        retry_if_removed(step)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        write(path, content)


def share(path: Path | str, folder: Path) -> None:
    """Let the folder's group write what we made, if it may write the folder. Otherwise one user locks out another."""
    with suppress(OSError):
        above = folder.stat()
        if sys.platform != "win32" and above.st_mode & (stat.S_IWGRP | stat.S_ISVTX) == stat.S_IWGRP:
            own = os.lstat(path)
            if not stat.S_ISLNK(own.st_mode):
                if own.st_gid != above.st_gid:
                    os.chown(path, -1, above.st_gid)
                if not own.st_mode & stat.S_IWGRP:
                    os.chmod(path, stat.S_IMODE(own.st_mode) | (own.st_mode & stat.S_IRWXU) >> 3)


def retry_if_removed(step: Callable[[], object]) -> None:
    """Take a step that makes its own files and folders. `git clean` may remove those while it runs."""
    for _ in range(99):
        # `mkdir(exist_ok=True)` raises the second if the folder that it met is gone when it looks again.
        with suppress(FileNotFoundError, FileExistsError):
            step()
            return
    step()


@contextmanager
def recording_writes() -> Generator[list[Path]]:
    """The paths that this thread writes or moves to within the block."""
    token = _changed.set([])
    try:
        yield _changed.get()
    finally:
        _changed.reset(token)


def has_written() -> bool:
    """Whether the `recording_writes` block that this thread is in has changed a file."""
    return any(path.name != ".gitignore" for path in _changed.get([]))


def move(source: Path, target: Path) -> None:
    make_folder(target.parent)
    _replace(source, target)
    _changed.get([]).append(target)
    _sync_folder(target.parent)
    _sync_folder(source.parent)


def remove(path: Path) -> None:
    with suppress(FileNotFoundError):
        path.unlink()
        _sync_folder(path.parent)


def make_folder(folder: Path) -> None:
    if not os.path.isdir(folder):
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        share(folder, folder.parent)
        _sync_folder(folder.parent)


def names_in(folder: Path | str) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []


def named_files(folder: Path, ending: str) -> dict[str, str]:
    """The visible files with that ending, in order, by their name without it, folded."""
    names = (name for name in sorted(names_in(folder)) if name.lower().endswith(ending) and not name.startswith("."))
    return {caseless_key(name[: -len(ending)]): name for name in names}


def _write(path: Path, draft: Path, content: bytes | BinaryIO, mode: int, *, durable: bool) -> None:
    make_folder(path.parent)
    try:
        draft.unlink(missing_ok=True)
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if isinstance(content, bytes):
                file.write(content)
            else:
                content.seek(0)
                file.writelines(iter(lambda: content.read(1 << 20), b""))
            if durable:
                file.flush()
                _sync(file.fileno())
        try:
            draft.chmod(stat.S_IMODE(path.stat().st_mode))
        except FileNotFoundError:
            share(draft, path.parent)
        _replace(draft, path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from error
    _changed.get([]).append(path)
    if durable:
        _sync_folder(path.parent)


def _replace(source: Path, target: Path) -> None:
    if sys.platform == "win32":
        # Windows refuses while a reader, an editor or a virus scanner has either file open.
        for _ in range(200):
            with suppress(PermissionError):
                return os.replace(source, target)
            time.sleep(0.01)
    return os.replace(source, target)


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # There fsync stops at the drive's cache. Some network volumes offer nothing more.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _sync_folder(folder: Path) -> None:
    if sys.platform != "win32":  # Windows can't open a folder this way; NTFS journals the rename.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        except OSError as error:
            if error.errno not in _CANNOT_SYNC_FOLDERS:
                raise
        finally:
            os.close(descriptor)
