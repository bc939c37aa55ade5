"""Who is working on what, and until when. Losing this file only frees the work again."""

import time
from dataclasses import asdict, dataclass
from pathlib import Path

from taskflow.model.shapes import dump_json
from taskflow.model.text import caseless_key, fingerprint
from taskflow.store import files
from taskflow.store.workspace import LOCAL, Workspace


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


def of_queue(workspace: Workspace, category: str) -> Path:
    return workspace.path(LOCAL, "queues", fingerprint(caseless_key(category)), "leases.json")


def queue_key(title: str, copy: int) -> str:
    """A lease goes by title, not position, so it survives edits to the rest of the queue."""
    return f"{copy} {title}"


def is_taken(workspace: Workspace, category: str, title: str) -> bool:
    """The queue item was handed out and is not completed. Slow work outlasts its lease, so that may have run out."""
    return any(key.partition(" ")[2] == title for key in load(of_queue(workspace, category)))


def load(path: Path) -> dict[str, Lease]:
    return files.read_optional_json(path, dict[str, Lease]) or {}


def save(path: Path, leases: dict[str, Lease]) -> None:
    files.write(path, dump_json({key: asdict(lease) for key, lease in leases.items()}).encode())
