"""Which task a plan belongs to: the one that an earlier import made, or a new one."""

from typing import NamedTuple

from taskflow.importing import origins
from taskflow.importing.drafts import Draft
from taskflow.importing.origins import Origin
from taskflow.model.errors import InvalidInput, Refused
from taskflow.model.ids import unique_slug
from taskflow.store import folders
from taskflow.store.workspace import Workspace
from taskflow.workflow.tasks.task import Task, load


class Place(NamedTuple):
    task_id: str
    earlier: Origin | None = None
    """Set if an earlier import made the task."""
    taken_id: str = ""
    """The id that the plan would have got, had it been free."""


class Places:
    """It looks at all tasks once, so use the same one for many plans."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        every = (folder for archived in (False, True) for folder in folders.scan(workspace, archived=archived))
        self._imported = {folder.id: origin for folder in every if (origin := origins.stored_in(Task(folder).record))}

    def choose(self, draft: Draft, wanted_id: str | None) -> Place:
        """With `wanted_id`, only the task of that id can count as the earlier import."""
        usual_id = wanted_id or unique_slug(draft.name, lambda _: False)
        is_taken = self._is_taken(usual_id)  # First, since it may find the earlier import.
        if earlier := self._earlier(draft, wanted_id):
            return Place(earlier, self._imported[earlier])
        if wanted_id:
            if is_taken:
                folders.check_new(folders.locate(self._workspace, wanted_id))
                raise Refused(f"Task '{wanted_id}' exists already. Choose another id.")
            return self._reserve(Place(wanted_id), draft)
        if not is_taken:
            return self._reserve(Place(usual_id), draft)
        # Not random, so that a dry run, a teammate and a second process all arrive at the same id.
        return self.choose(draft, f"{usual_id}-{draft.origin['content'][:4]}")._replace(taken_id=usual_id)

    def _reserve(self, place: Place, draft: Draft) -> Place:
        self._imported[place.task_id] = draft.origin
        return place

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
