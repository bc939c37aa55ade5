"""Where an imported task came from: the key `imported` of TASK.json, by which a plan is known again."""

from contextlib import suppress
from pathlib import Path
from typing import NotRequired, TypedDict, cast

from taskflow.model.errors import InvalidInput
from taskflow.model.record import Record
from taskflow.model.shapes import parse_as
from taskflow.text import fingerprint, normalize_name

_KEY = "imported"


class Origin(TypedDict):
    kind: str
    source: str
    """Its path in the project. Of a source elsewhere, only the name."""
    location: str
    """A fingerprint of the path, which tells namesakes apart without showing it."""
    content: str
    """A fingerprint of the name and the documents, whatever is ticked in them."""
    unfinished: NotRequired[bool]
    """The import has yet to write all documents."""


def location(root: Path, path: Path) -> str:
    return fingerprint(portable_path(root, path))


def stored_in(record: Record) -> Origin | None:
    with suppress(InvalidInput):
        return parse_as(record.get(_KEY), Origin) if _KEY in record else None
    return None


def with_origin(record: Record, origin: Origin) -> Record:
    return cast(Record, {**record, _KEY: origin})


def portable_path(root: Path, path: Path) -> str:
    """The same in every clone, for a path in the project."""
    return normalize_name((path.relative_to(root) if path.is_relative_to(root) else path).as_posix())
