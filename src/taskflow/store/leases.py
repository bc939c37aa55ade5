"""Who is working on what, and until when. Losing this file only frees the work again."""

import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from taskflow.model.shapes import dump_json
from taskflow.store import files


@dataclass(frozen=True)
class Lease:
    agent: str
    expires: float

    @classmethod
    def starting_now(cls, agent: str, minutes: float) -> "Lease":
        return cls(agent, time.time() + minutes * 60)

    @property
    def is_live(self) -> bool:
        return time.time() < self.expires

    @property
    def holder(self) -> str:
        return self.agent or "an unnamed agent"

    def __str__(self) -> str:
        if not self.is_live:
            return f"last held by {self.holder}, lease expired"
        return f"held by {self.holder}, {max(round((self.expires - time.time()) / 60), 1)} min left"


def load(path: Path, minutes: float | None = None) -> dict[str, Lease]:
    """A wrong clock or a clone can leave any end time. One beyond `minutes` from now counts from its saving."""
    stored = files.read_optional_json(path, dict[str, Lease]) or {}
    if not stored or minutes is None:
        return stored
    now, start = time.time(), 0.0
    with suppress(OSError):
        saved_at = path.stat().st_mtime
        start = saved_at if saved_at <= now else 0.0
    return {
        key: lease if lease.expires <= now + minutes * 60 else Lease(lease.agent, start + minutes * 60)
        for key, lease in stored.items()
    }


def save(path: Path, leases: dict[str, Lease]) -> None:
    files.write(path, dump_json({key: asdict(lease) for key, lease in leases.items()}).encode())
