"""Where an imported task came from: the key `imported` of TASK.json, by which a plan is known again."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NotRequired, TypedDict, cast

from taskflow.model.errors import InvalidInput
from taskflow.model.record import Record
from taskflow.model.shapes import parse_as
from taskflow.text import fingerprint, normalize_name, printable

if TYPE_CHECKING:
    from taskflow.importing.sources import Source

_KEY = "imported"
_MARK_OR_SPACE = re.compile(r"\[[ xX~/-]?]|\s+")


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


def of(root: Path, source: "Source", texts: Iterable[str]) -> Origin:
    shown = _from_root(root, source.path) if source.path.is_relative_to(root) else source.path.name
    content = _MARK_OR_SPACE.sub("", "".join([normalize_name(source.path_before_archiving.name), *texts]))
    return Origin(
        kind=source.kind, source=printable(shown), location=location(root, source.path), content=fingerprint(content)
    )


def location(root: Path, path: Path) -> str:
    return fingerprint(_from_root(root, path))


def stored_in(record: Record) -> Origin | None:
    with suppress(InvalidInput):
        return parse_as(record.get(_KEY), Origin) if _KEY in record else None
    return None


def with_origin(record: Record, origin: Origin) -> Record:
    return cast(Record, {**record, _KEY: origin})


def _from_root(root: Path, path: Path) -> str:
    """The same in every clone, for a path in the project."""
    return normalize_name((path.relative_to(root) if path.is_relative_to(root) else path).as_posix())
