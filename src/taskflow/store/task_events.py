"""What a call has created, moved or changed. The audit log notes that, since the arguments may not say it."""

from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypedDict, cast

from taskflow.text import one_line


class TaskEvents(TypedDict, total=False):
    created: list[str]
    moved: dict[str, str]
    """From the old id to the new one."""
    changed: dict[str, dict[str, list[str]]]
    """By task and field, the beginning of the old value and of the new one."""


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


def note_changed(task_id: str, field: str, old: object, new: object) -> None:
    events = _current.get({})
    if (old or None) != (new or None) and task_id not in events.get("created", []):
        events.setdefault("changed", {}).setdefault(task_id, {})[field] = [_brief(old), _brief(new)]


def _brief(value: object) -> str:
    return one_line(", ".join(cast(list[str], value)) if isinstance(value, list) else str(value or ""))


def note_moved(old_id: str, new_id: str) -> None:
    _current.get({}).setdefault("moved", {})[old_id] = new_id
