"""Which tasks a call has created or moved. The audit log notes that, since the arguments may not name them."""

from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypedDict


class TaskEvents(TypedDict, total=False):
    created: list[str]
    moved: dict[str, str]
    """From the old id to the new one."""


_current = ContextVar[TaskEvents]("task_events")


@contextmanager
def recording() -> Generator[TaskEvents]:
    token = _current.set({})
    try:
        yield _current.get()
    finally:
        _current.reset(token)


def note_created(task_id: str) -> None:
    _current.get({}).setdefault("created", []).append(task_id)


def note_moved(old_id: str, new_id: str) -> None:
    _current.get({}).setdefault("moved", {})[old_id] = new_id
