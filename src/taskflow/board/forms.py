"""Reading what a form sent, and noticing when someone else changed a task's field meanwhile."""

from collections.abc import Mapping
from typing import Any, get_type_hints

from taskflow.host.progress import Progress
from taskflow.model.errors import Refused
from taskflow.model.record import TaskFields
from taskflow.model.shapes import parse_as
from taskflow.text import caseless_key, normalize_text
from taskflow.workflow.tasks.task import Task

_TASK_FIELDS = {"title": str, **get_type_hints(TaskFields)}


class Form:
    """`progress` lets a long action notice that the board is stopping."""

    def __init__(self, sent: Mapping[str, Any], progress: Progress) -> None:
        self.sent, self.progress = sent, progress

    def __getitem__(self, name: str) -> str:
        return self.get(name, str)

    def get(self, name: str, shape: Any, default: object = None) -> Any:
        return parse_as(self.sent.get(name, default), shape, name)

    def optional(self, name: str, shape: Any) -> Any:
        return self.get(name, shape) if name in self.sent else None

    def task_fields(self) -> dict[str, Any]:
        return {name: self.get(name, shape) for name, shape in _TASK_FIELDS.items() if name in self.sent}


class Conflict(Refused):
    def __init__(self, current: dict[str, str], sent: Mapping[str, object]) -> None:
        both = (
            f"{_label(field)}, as it reads now:\n{text or '(empty)'}\n\nYours:\n{_as_text(sent[field]) or '(empty)'}"
            for field, text in current.items()
        )
        headline = (
            "Nothing was saved, because someone else changed the same field while you were editing it. "
            "Copy what you want to keep into your text. Saving again replaces theirs."
        )
        super().__init__("\n\n".join([headline, *both]))
        self.current = current


def field_texts(task: Task) -> dict[str, str]:
    """The task's fields as its form shows them."""
    record = task.record
    texts = ("title", "description", "project_id", "estimated_minutes", "tags", "dependencies", "links")
    shown = {field: _as_text(record.get(field)) for field in texts}
    return shown | {"priority": task.priority.value, "due_date": record.get("due_date", "")[:10]}


def require_unchanged(task: Task, was: Mapping[str, str], sent: Mapping[str, object]) -> None:
    """`was` has what the form showed in each field before the person changed it."""
    changed = {
        field: text
        for field, text in field_texts(task).items()
        if field in was and field in sent and not any(_same(field, text, other) for other in (was[field], sent[field]))
    }
    if changed:
        raise Conflict(changed, sent)


def _same(field: str, text: str, other: object) -> bool:
    if field == "project_id":  # The form has the project's own spelling.
        return caseless_key(text) == caseless_key(_as_text(other))
    return text.strip() == _as_text(other).strip()


def _as_text(value: object) -> str:
    match value:
        case list():
            return "\n".join(map(_as_text, value))  # pyright: ignore[reportUnknownArgumentType]
        case _:
            return normalize_text(str(value or ""))


def _label(field: str) -> str:
    return field.removesuffix("_id").replace("_", " ").capitalize()
