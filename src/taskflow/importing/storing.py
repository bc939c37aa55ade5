"""Writing a draft as a task.

The documents are saved as they were found, as if a teammate had committed them. The gates judge what happens next.
"""

from typing import NamedTuple

from taskflow.importing import origins
from taskflow.importing.drafts import Draft
from taskflow.model import item_details, limits, record
from taskflow.model.documents import RECORD_FILE, Document
from taskflow.model.errors import Refused
from taskflow.model.record import Record
from taskflow.model.shapes import dump_json
from taskflow.store import files
from taskflow.store.workspace import Workspace
from taskflow.workflow.changes import tracking
from taskflow.workflow.checklists import definition_of_done
from taskflow.workflow.documents import writing
from taskflow.workflow.rules import staleness
from taskflow.workflow.tasks.feature import features_of
from taskflow.workflow.tasks.task import Task, editing


class AlreadyImported(Refused):
    """Another process has imported the plan since its id was chosen."""


class Contents(NamedTuple):
    texts: dict[Document, str]
    item_fields: Record
    """What TASK.json says about the checklist."""


def prepare(task: Task, draft: Draft) -> Contents:
    """All that would be written, with the project's definition of done. What is too large is refused now."""
    contents = Contents(dict(draft.texts), Record())
    if draft.checklist.items:
        items, details, closing = definition_of_done.complete(task, draft.checklist.items, draft.checklist.details)
        limits.require_within(len(items), limits.CHECKLIST_ITEMS, "The checklist", "items")
        contents.texts[Document.CHECKLIST] = dump_json(items)
        contents.item_fields.update(item_details=item_details.updated(items, {}, details), definition_of_done=closing)
    for document, text in contents.texts.items():
        files.require_storable(text, document.file)
    files.require_storable(record.render(contents.item_fields), RECORD_FILE)
    return contents


def store(workspace: Workspace, task_id: str, draft: Draft, contents: Contents) -> Task:
    """Create the task, or add what an interrupted import left out. No document is ever replaced."""
    with editing(workspace, task_id, lambda _: None) as task:
        if not task.folder.exists:
            # First, so that whatever a kill leaves behind is known as this plan's.
            task.save_record(origins.with_origin({"title": draft.title}, {**draft.origin, "unfinished": True}))
        elif not (origin := origins.stored_in(task.record)) or not origin.get("unfinished"):
            if origin == draft.origin:
                raise AlreadyImported(f"Another process has just imported it as '{task.id}'.")
            raise Refused(f"Another process has just created '{task.id}'. Run the import again.")
        for document, text in contents.texts.items():
            if not task.has(document):
                if document is Document.CHECKLIST:
                    task.save_record(task.record | contents.item_fields)
                task.save_document(document, text)
            if document.upstream and task.has(document.upstream) and not task.baseline(document):
                staleness.mark_current(task, document)
        task.save_record(origins.with_origin(task.record, draft.origin))
    # No snapshot is taken now: a plan may wait for weeks, and the work of those weeks isn't its own. The first claim or
    # run of the checks takes it. What this machine saw of a deleted task of the same id must not stand in for that.
    if tracking.load(task):
        tracking.update(task, lambda _: {})
    for feature in features_of(workspace):
        feature.on_created([task])
    if task.has(Document.PLAN):
        writing.announce_plan(task, Document.PLAN)
    return task
