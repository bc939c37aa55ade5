"""Where a task stands: its stored status, and how urgent it is."""

from enum import StrEnum

from taskflow.model.errors import Refused
from taskflow.model.steps import Step


class Priority(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"


class Status(StrEnum):
    NOT_STARTED = "not_started"
    IN_PROGRESS = "in_progress"
    PAUSED = "paused"
    BLOCKED = "blocked"
    PARTIAL_DONE = "partial_done"
    DONE = "done"
    DROPPED = "dropped"

    @property
    def is_closed(self) -> bool:
        return self in (Status.DONE, Status.DROPPED)

    @property
    def is_halted(self) -> bool:
        return self in (Status.DROPPED, Status.BLOCKED)


TRANSITIONS = {
    Status.NOT_STARTED: (Status.IN_PROGRESS, Status.BLOCKED, Status.DONE, Status.DROPPED),
    Status.IN_PROGRESS: (Status.PAUSED, Status.BLOCKED, Status.PARTIAL_DONE, Status.DONE, Status.DROPPED),
    Status.PAUSED: (Status.IN_PROGRESS, Status.BLOCKED, Status.PARTIAL_DONE, Status.DONE, Status.DROPPED),
    Status.BLOCKED: (Status.NOT_STARTED, Status.IN_PROGRESS, Status.DROPPED),
    Status.PARTIAL_DONE: (Status.IN_PROGRESS, Status.DONE, Status.DROPPED),
    Status.DONE: (Status.IN_PROGRESS,),
    Status.DROPPED: (Status.IN_PROGRESS,),
}


def check_transition(current: Status, wanted: Status, step: Step | None = None) -> None:
    if wanted is not current and wanted not in TRANSITIONS[current]:
        allowed = ", ".join(TRANSITIONS[current])
        raise Refused(f"A task can't go from {current} to {wanted}, only to: {allowed}.", step=step)
