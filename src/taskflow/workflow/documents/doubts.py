"""The documents that someone should revise, or confirm as still holding."""

import json

from taskflow.model.documents import Document
from taskflow.model.text import fingerprint
from taskflow.workflow.tasks.task import Task


def blocking(task: Task) -> list[Document]:
    """The stale and the flagged ones, in order."""
    return [document for document in Document if document in task.stale or document in task.flags]


def fingerprint_of(task: Task, document: Document) -> str:
    """Of all that confirming the document vouches for. Ticking an item doesn't change it."""
    own = [item["label"] for item in task.items] if document is Document.CHECKLIST else task.text(document)
    return fingerprint(json.dumps([own, document.upstream and task.text(document.upstream), task.flags.get(document)]))
