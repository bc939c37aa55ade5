"""Marking the investigation or the plan as wrong, and which documents wait to be revised or confirmed."""

import json

from taskflow.model import limits
from taskflow.model.documents import Document
from taskflow.model.errors import InvalidInput, Refused
from taskflow.model.record import Flag
from taskflow.model.steps import Action, Result, Step
from taskflow.store.workspace import Workspace
from taskflow.text import fingerprint, timestamp
from taskflow.workflow.tasks import journal
from taskflow.workflow.tasks.task import Task, editing


def flag(workspace: Workspace, task_id: str, document: Document, reason: str) -> Result:
    """It stops claims and completion until the document is revised or confirmed."""
    limits.require_within(len(reason), limits.NOTES_CHARACTERS, "The reason")
    if not (reason := reason.strip()):
        raise InvalidInput("The reason is empty. Say what is wrong, and how you know.")
    if document is Document.CHECKLIST:
        raise InvalidInput("Only the investigation and the plan can be flagged.", step=Step(Action.USE_TOOLS))
    with editing(workspace, task_id, lambda task: task.require_text(document)) as task:
        text, earlier = task.require_text(document), task.flags.get(document)
        if task.status.is_closed:
            raise Refused(f"Cannot flag {document.file}. The task is {task.status}.", step=Step(Action.REOPEN, task.id))
        if reason not in (earlier or ""):  # A second reason adds to the first.
            both = f"{earlier}\n{reason}"[-limits.NOTES_CHARACTERS :] if earlier else reason
            flags = task.record.get("flags", {}) | {
                document.value: Flag(text=fingerprint(text), reason=both, at=timestamp())
            }
            entry = journal.entry(journal.Kind.FLAGGED, f"{document.file}: {reason}")
            task.save_record(journal.with_entries(task, task.record | {"flags": flags}, entry))
    headline = (
        f"Flagged {task.folder.display_path(document.file)} as wrong. Claims and completion wait for its revision."
    )
    return Result(headline, next=Step(Action.REVISE_FLAGGED, task.id, document))


def clear(task: Task, document: Document) -> None:
    """For use within `editing`."""
    if document in (flags := task.record.get("flags", {})):
        task.save_record(task.record | {"flags": {name: flag for name, flag in flags.items() if name != document}})


def stale_or_flagged(task: Task) -> list[Document]:
    """The stale and the flagged ones, in order."""
    return [document for document in Document if document in task.stale or document in task.flags]


def confirmation_fingerprint(task: Task, document: Document) -> str:
    """Covers all that confirming the document vouches for. Ticking an item doesn't change it."""
    own = [item["label"] for item in task.items] if document is Document.CHECKLIST else task.text(document)
    return fingerprint(json.dumps([own, document.upstream and task.text(document.upstream), task.flags.get(document)]))
