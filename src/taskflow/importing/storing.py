"""Choosing the task that a draft belongs to, and writing it there.

The documents are saved as they were found, as if a teammate had committed them. The gates judge what happens next.
"""

from typing import NamedTuple

from taskflow.importing import origins
from taskflow.importing.drafts import Draft
from taskflow.importing.origins import Origin
from taskflow.model import item_details, limits, record
from taskflow.model.documents import RECORD_FILE, Document
from taskflow.model.errors import InvalidInput, Refused
from taskflow.model.ids import unique_slug
from taskflow.model.record import Record
from taskflow.model.shapes import dump_json
from taskflow.store import files, folders
from taskflow.store.workspace import Workspace
from taskflow.workflow.changes import tracking
from taskflow.workflow.checklists import definition_of_done
from taskflow.workflow.documents import writing
from taskflow.workflow.rules import staleness
from taskflow.workflow.tasks.feature import features_of
from taskflow.workflow.tasks.task import Task, editing, load


class AlreadyImported(Refused):
    """Another process has imported the plan since its id was chosen."""


class Contents(NamedTuple):
    texts: dict[Document, str]
    item_fields: Record
    """What TASK.json says about the checklist."""


class Target(NamedTuple):
    """The task that a plan is imported into."""

    task_id: str
    earlier: Origin | None = None
    """Set if an earlier import made the task."""
    taken_id: str = ""
    """The id that the plan would have got, had it been free."""


class TargetChooser:
    """Finds the task of an earlier import, or a free id. It scans all tasks once, so reuse it for many plans."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        every = (folder for archived in (False, True) for folder in folders.scan(workspace, archived=archived))
        self._imported = {folder.id: origin for folder in every if (origin := origins.stored_in(Task(folder).record))}

    def choose(self, draft: Draft, wanted_id: str | None) -> Target:
        """With `wanted_id`, only the task of that id can count as the earlier import."""
        usual_id = wanted_id or unique_slug(draft.name, lambda _: False)
        is_taken = self._is_taken(usual_id)  # First, since it may find the earlier import.
        if earlier := self._earlier(draft, wanted_id):
            return Target(earlier, self._imported[earlier])
        if wanted_id:
            if is_taken:
                folders.check_new(folders.locate(self._workspace, wanted_id))
                raise Refused(f"Task '{wanted_id}' exists already. Choose another id.")
            return self._reserve(Target(wanted_id), draft)
        if not is_taken:
            return self._reserve(Target(usual_id), draft)
        # Not random, so that a dry run, a teammate and a second process all arrive at the same id.
        return self.choose(draft, f"{usual_id}-{draft.origin['content'][:4]}")._replace(taken_id=usual_id)

    def _reserve(self, target: Target, draft: Draft) -> Target:
        self._imported[target.task_id] = draft.origin
        return target

    def _earlier(self, draft: Draft, only_id: str | None) -> str | None:
        """The task with the same documents, or else the one from the same place."""
        known = {name: origin for name, origin in self._imported.items() if only_id in (None, name)}
        locations = {draft.origin["location"]}
        if not (before := draft.source.path_before_archiving).exists():
            locations.add(origins.location(self._workspace.root, before))
        same_content = [name for name, origin in known.items() if origin["content"] == draft.origin["content"]]
        same_place = [name for name, origin in known.items() if origin["location"] in locations]
        return next(iter(same_content + same_place), None)

    def _is_taken(self, task_id: str) -> bool:
        """Also notes a task that another process has imported meanwhile."""
        try:
            task = load(self._workspace, task_id)
            folders.check_new(task.folder)
        except InvalidInput:
            return True
        # A broken record may be that of an earlier import, so going on could make a duplicate.
        if origin := origins.stored_in(task.require_record()):
            self._imported[task.id] = origin
        return task.folder.exists or task.id in self._imported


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
            if document.upstream and task.has(document.upstream) and not task.written_against(document):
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
