"""The prompt of a category. Its own instructions replace only the middle part."""

import json
from importlib.resources import files
from string import Template

from taskflow.model.text import normalize_text
from taskflow.queues.folder import Queue, QueueFile


def prompt_name(queue: Queue) -> str:
    return "-".join(["next", *queue.category.split()])


def render(queue: Queue) -> str:
    work = normalize_text(queue.read(QueueFile.PROMPTS)).strip() or _packaged("default-work.md")
    category = json.dumps(queue.category, ensure_ascii=False)
    return Template(_packaged("prompt.md")).substitute(category=category, work=work)


def _packaged(name: str) -> str:
    return files("taskflow.queues").joinpath(name).read_text(encoding="utf-8").strip()
