"""Time, as it is stored."""

import time
from contextlib import suppress
from datetime import UTC, datetime


def timestamp(seconds: float | None = None) -> str:
    """A moment, by default now, in ISO 8601 with the local offset."""
    moment = datetime.fromtimestamp(time.time() if seconds is None else seconds, UTC)
    return moment.astimezone().isoformat(timespec="seconds")


def seconds_of(stored: str) -> float:
    """For comparing: timestamps from different zones don't sort as text. 0 for one that can't be read."""
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(stored).timestamp()
    return 0
