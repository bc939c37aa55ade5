"""What an action takes, and what it gives."""

from collections.abc import Mapping
from typing import Any, NamedTuple, get_type_hints

from taskflow.host.progress import Progress
from taskflow.model.record import TaskFields
from taskflow.model.shapes import parse_as
from taskflow.model.steps import Result

_TASK_FIELDS = {"title": str, **get_type_hints(TaskFields)}


class Done(NamedTuple):
    result: Result
    go_to: str | None = None


class Form:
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
