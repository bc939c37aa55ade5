"""Time, as it is stored."""

import time
from datetime import UTC, datetime


def timestamp(seconds: float | None = None) -> str:
    """A moment, by default now, in ISO 8601 with the local offset."""
    moment = datetime.fromtimestamp(time.time() if seconds is None else seconds, UTC)
    return moment.astimezone().isoformat(timespec="seconds")
