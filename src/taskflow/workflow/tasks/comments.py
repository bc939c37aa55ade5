"""COMMENTS.md, which only ever grows."""

import re

from taskflow.model import limits
from taskflow.model.clock import timestamp
from taskflow.model.documents import COMMENTS_FILE
from taskflow.model.errors import InvalidInput
from taskflow.model.steps import Result
from taskflow.model.text import normalize_text
from taskflow.store import files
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
