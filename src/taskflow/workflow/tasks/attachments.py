"""A task's other Markdown files. No gate looks at them, so a broken one holds nothing up."""

from typing import NamedTuple

from taskflow.model.errors import BrokenFile, explain
from taskflow.model.text import printable
from taskflow.store.folders import TaskFolder


class Attachment(NamedTuple):
    name: str
    text: str
    problem: str = ""


def read(folder: TaskFolder, name: str) -> Attachment:
    try:
        return Attachment(printable(name), folder.read(name) or "")
    except (BrokenFile, OSError) as error:
        return Attachment(printable(name), "", printable(explain(error)))


def read_all(folder: TaskFolder) -> list[Attachment]:
    return [read(folder, name) for name in folder.attachments]
