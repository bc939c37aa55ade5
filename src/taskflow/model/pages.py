"""Long lists come in pages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from taskflow.model.errors import InvalidInput

T = TypeVar("T")

DEFAULT_LIMIT = 50
MAX_LIMIT = 200


@dataclass(frozen=True)
class Page(Generic[T]):
    entries: Sequence[T]
    total: int
    next_cursor: str | None

    def view(self, name: str, show: Callable[[T], object] = lambda entry: entry) -> dict[str, object]:
        return {name: [*map(show, self.entries)], "total": self.total, "next_cursor": self.next_cursor}


def page_bounds(limit: int | None, cursor: str | None) -> tuple[int, int]:
    """The offset and the size of the page asked for. Some clients send 0 for a limit that isn't set."""
    if limit is not None and limit < 0:
        raise InvalidInput(f"limit can't be negative. A page holds up to {MAX_LIMIT} entries.")
    if cursor and not (cursor.isdecimal() and len(cursor) < 12):
        raise InvalidInput("Invalid cursor. Pass the one from the previous page, or none to start again.")
    return int(cursor or 0), min(limit or DEFAULT_LIMIT, MAX_LIMIT)


def paginate(entries: Sequence[T], limit: int | None, cursor: str | None) -> Page[T]:
    start, size = page_bounds(limit, cursor)
    end = start + size
    return Page(entries[start:end], len(entries), str(end) if end < len(entries) else None)
