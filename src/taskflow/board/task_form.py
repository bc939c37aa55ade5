"""A task's fields as its form shows them, and what happens when someone else changes one meanwhile."""

from collections.abc import Mapping

from taskflow.model.errors import Refused
from taskflow.text import caseless_key, normalize_text
from taskflow.workflow.tasks.task import Task


class Conflict(Refused):
    def __init__(self, current: dict[str, str], sent: Mapping[str, object]) -> None:
        both = (
            f"{_name(field)}, as it reads now:\n{text or '(empty)'}\n\nYours:\n{_as_text(sent[field]) or '(empty)'}"
            for field, text in current.items()
        )
        headline = (
            "Nothing was saved, because someone else changed the same field while you were editing it. "
            "Copy what you want to keep into your text. Saving again replaces theirs."
        )
        super().__init__("\n\n".join([headline, *both]))
        self.current = current


def values(task: Task) -> dict[str, str]:
    record = task.record
    texts = ("title", "description", "project_id", "estimated_minutes", "tags", "dependencies", "links")
    shown = {field: _as_text(record.get(field)) for field in texts}
    return shown | {"priority": task.priority.value, "due_date": record.get("due_date", "")[:10]}


def require_unchanged(task: Task, was: Mapping[str, str], sent: Mapping[str, object]) -> None:
    """`was` has what the form showed in each field before the person changed it."""
    changed = {
        field: text
        for field, text in values(task).items()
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


def _name(field: str) -> str:
    return field.removesuffix("_id").replace("_", " ").capitalize()
