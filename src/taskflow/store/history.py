"""Earlier versions of a task's files, kept on this machine."""

import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from taskflow.model.errors import BrokenFile
from taskflow.store import files
from taskflow.store.folders import TaskFolder

REPLACED_VERSIONS_KEPT = 100
_VERSION_NAME = re.compile(r"(\d+)-([0-9a-f]+)")


class Version(NamedTuple):
    number: int
    digest: str
    path: Path


def replace(folder: TaskFolder, file: str, content: bytes) -> None:
    """Write a task's file. Both the old and the new text are kept, since a hand edit may replace the new one."""
    remember(folder, file)
    folder.write(file, content)
    # The write stands whatever happens here, and the next one keeps this text before replacing it.
    with suppress(OSError):
        _keep(folder, file, io.BytesIO(content))


def remember(folder: TaskFolder, file: str) -> None:
    """Keep the file as it is now, unless that is the latest version already."""
    path = Path(folder.file(file))
    with suppress(FileNotFoundError):
        if path.is_file():  # Reading a pipe would never end.
            with path.open("rb") as content:
                _keep(folder, file, content)


def versions(folder: TaskFolder, file: str) -> list[Version]:
    """Oldest first."""
    found: list[Version] = []
    for number, digest, name in _stored_versions(folder.local(file)):
        with suppress(BrokenFile):  # A link is no version of ours.
            found.append(Version(number, digest, folder.local(file, name)))
    return found


def texts(folder: TaskFolder, file: str) -> Iterator[str]:
    """The versions that can be read as text, newest first."""
    for _, _, name in reversed(_stored_versions(folder.local(file))):
        with suppress(BrokenFile):
            if (text := files.read_text(folder.local(file, name), file)) is not None:
                yield text


def digest_of(content: io.BufferedReader | io.BytesIO) -> str:
    """A file that was written by hand may have any size."""
    return hashlib.file_digest(content, "sha256").hexdigest()[:16]


def _keep(folder: TaskFolder, file: str, content: io.BufferedReader | io.BytesIO) -> None:
    directory = folder.local(file)
    kept, digest = _stored_versions(directory), digest_of(content)
    last_number, last_digest, _ = kept[-1] if kept else (0, "", "")
    if digest != last_digest:
        files.write(directory / f"{last_number + 1:06}-{digest}", content)
        for _, _, name in kept[:-REPLACED_VERSIONS_KEPT]:
            (directory / name).unlink(missing_ok=True)


def _stored_versions(directory: Path) -> list[tuple[int, str, str]]:
    matches = filter(None, map(_VERSION_NAME.fullmatch, files.names_in(directory)))
    return sorted((int(match[1]), match[2], match[0]) for match in matches)
