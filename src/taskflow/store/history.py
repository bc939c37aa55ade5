"""Earlier versions of a task's files, kept on this machine.

A copy of what a tool wrote isn't synced, since that would double the time of a write. Power loss can therefore tear
one. Its name holds its digest, so a torn copy is recognised, and counts as missing.
"""

import hashlib
import io
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from taskflow.model.errors import BrokenFile
from taskflow.store import files
from taskflow.store.folders import TaskFolder

REPLACED_VERSIONS_KEPT = 100
DESCRIPTION = "description"
_VERSION_NAME = re.compile(r"(\d+)-([0-9a-f]+)")

_Content = io.BufferedReader | io.BytesIO


class Version(NamedTuple):
    number: int
    digest: str
    path: Path


class _Name(NamedTuple):
    number: int
    digest: str
    file: str


def replace(folder: TaskFolder, file: str, content: bytes) -> None:
    """Write a task's file. Both the old and the new text are kept, since a hand edit may replace the new one."""
    copies = _Copies(folder, file)
    copies.keep_current()
    folder.write(file, content)
    # The write stands whatever happens here, and the next one keeps this text before replacing it.
    with suppress(OSError):
        copies.keep(io.BytesIO(content), durable=False)


def save_version(folder: TaskFolder, file: str) -> None:
    """Keep the file as it is now, unless that is the latest version already."""
    _Copies(folder, file).keep_current()


def keep_description(folder: TaskFolder, text: str) -> None:
    """Apart from the record's versions, where a busy task would soon push it out."""
    _Copies(folder, DESCRIPTION).keep(io.BytesIO(text.encode(errors="replace")), durable=True)


def versions(folder: TaskFolder, file: str) -> list[Version]:
    """Oldest first."""
    return list(_intact_versions(folder, file))[::-1]


def texts(folder: TaskFolder, file: str) -> Iterator[str]:
    """The versions that can be read as text, newest first."""
    for version in _intact_versions(folder, file):
        with suppress(BrokenFile):
            if (text := files.read_text(version.path, file)) is not None:
                yield text


def is_latest(folder: TaskFolder, file: str, text: str) -> bool:
    """Whether `text` is what was kept last. The copy's name says so, and the copy needn't be read."""
    names = _names_in(folder.local(file))
    return bool(names) and names[-1].digest == digest_of(io.BytesIO(text.encode()))


def digest_of(content: _Content) -> str:
    """A file that was written by hand may have any size."""
    digest = hashlib.sha256()
    while block := content.read(1 << 16):
        digest.update(block)
    return digest.hexdigest()[:16]


class _Copies:
    """The kept versions of one file, for use under the lock."""

    def __init__(self, folder: TaskFolder, file: str) -> None:
        self._current, self._directory = Path(folder.file(file)), folder.local(file)
        self._names = _names_in(self._directory)
        while self._names and not _matches_digest(self._directory / self._names[-1].file, self._names[-1].digest):
            with suppress(OSError):
                (self._directory / self._names.pop().file).unlink()

    def keep_current(self) -> None:
        """Usually history has this text already. If not, it is a hand edit, of which this will be the only copy."""
        with suppress(FileNotFoundError):
            if self._current.is_file():  # Reading a pipe would never end.
                with self._current.open("rb") as content:
                    self.keep(content, durable=True)

    def keep(self, content: _Content, *, durable: bool) -> None:
        digest, last = digest_of(content), self._names[-1] if self._names else _Name(0, "", "")
        if digest != last.digest:
            name = _Name(last.number + 1, digest, f"{last.number + 1:06}-{digest}")
            files.write(self._directory / name.file, content, durable=durable)
            for old in self._names[:-REPLACED_VERSIONS_KEPT]:
                (self._directory / old.file).unlink(missing_ok=True)
            self._names = [*self._names[-REPLACED_VERSIONS_KEPT:], name]


def _intact_versions(folder: TaskFolder, file: str) -> Iterator[Version]:
    """Newest first."""
    directory = folder.local(file)
    for name in reversed(_names_in(directory)):
        if _matches_digest(path := directory / name.file, name.digest):
            yield Version(name.number, name.digest, path)


def _matches_digest(path: Path, digest: str) -> bool:
    """A link is no copy of ours."""
    with suppress(FileNotFoundError):  # A writer may be pruning the oldest.
        if stat.S_ISREG(path.lstat().st_mode):
            with path.open("rb") as content:
                return digest_of(content) == digest
    return False


def _names_in(directory: Path) -> list[_Name]:
    matches = filter(None, map(_VERSION_NAME.fullmatch, files.names_in(directory)))
    return sorted(_Name(int(match[1]), match[2], match[0]) for match in matches)
