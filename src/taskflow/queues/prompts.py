"""The prompt of a category. Its own instructions replace only the middle part."""

import json
from importlib.resources import files
from string import Template

from taskflow.model.errors import BrokenFile
from taskflow.model.steps import Action, Step
from taskflow.queues.folder import Queue, QueueFile
from taskflow.text import normalize_text
from taskflow.text.diffs import conflict_line, describe_conflict


def prompt_name(queue: Queue) -> str:
    return "-".join(["next", *queue.category.split()])


def instructions(queue: Queue) -> str:
    """The category's own, if it has any."""
    text = queue.read(QueueFile.PROMPTS)
    if line := conflict_line(text, may_be_quoted=True):
        raise BrokenFile(describe_conflict(queue.display_path(QueueFile.PROMPTS), line), step=Step(Action.REPAIR_FILE))
    return normalize_text(text).strip()


def render(queue: Queue) -> str:
    work = instructions(queue) or _packaged("default-work.md")
    category = json.dumps(queue.category, ensure_ascii=False)
    return Template(_packaged("prompt.md")).substitute(category=category, work=work)


def _packaged(name: str) -> str:
    return files("taskflow.queues").joinpath(name).read_text(encoding="utf-8").strip()
