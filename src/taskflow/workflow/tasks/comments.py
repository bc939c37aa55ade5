"""A task's Markdown that no gate looks at: COMMENTS.md, which only ever grows, and other files beside it."""

import re
from typing import NamedTuple

from taskflow.model import limits
from taskflow.model.documents import COMMENTS_FILE
from taskflow.model.errors import BrokenFile, InvalidInput, explain
from taskflow.model.steps import Result
from taskflow.store import files
from taskflow.store.folders import TaskFolder
from taskflow.text import normalize_text, printable, timestamp
from taskflow.workflow.tasks.task import Task

_HEADING = re.compile(r"^(?=\*\*.{1,300}, \d{4}-\d\d-\d\dT[\d:+-]+\*\*$)", re.MULTILINE)


def each(task: Task) -> list[str]:
    """Oldest first. Each is Markdown of its own: what one leaves open, such as a code fence, ends with it."""
    return [text for text in _HEADING.split(normalize_text(task.file_text(COMMENTS_FILE) or "")) if text.strip()]


def append(task: Task, author: str, text: str) -> Result:
    """Add a comment to the file. For use within `editing`."""
    check(text)
    earlier = task.require_existing().folder.read(COMMENTS_FILE) or ""
    line_end = "\r\n" if "\r\n" in earlier else "\n"
    gap = "" if not earlier or earlier.endswith(line_end * 2) else "\n" if earlier.endswith("\n") else "\n\n"
    entry = f"{gap}**{author}, {timestamp()}**\n\n{normalize_text(text).strip()}\n".replace("\n", line_end)
    task.folder.write(COMMENTS_FILE, files.encode(earlier + entry, COMMENTS_FILE))
    return Result(f"Added a comment to {task.folder.display_path(COMMENTS_FILE)}")


def check(text: str) -> None:
    limits.require_within(len(text), limits.PROSE_CHARACTERS, "The comment")
    if not text.strip():
        raise InvalidInput("The comment is empty. Give some text.")


class Attachment(NamedTuple):
    name: str
    text: str
    problem: str = ""


def read_attachment(folder: TaskFolder, name: str) -> Attachment:
    try:
        return Attachment(printable(name), folder.read(name) or "")
    except (BrokenFile, OSError) as error:
        return Attachment(printable(name), "", printable(explain(error)))


def attachments(folder: TaskFolder) -> list[Attachment]:
    return [read_attachment(folder, name) for name in folder.attachments]
