"""Saving a result on a task. A tag goes only once the result is stored, so an interrupted run loses no work."""

from taskflow.host.progress import Progress
from taskflow.model.shapes import View
from taskflow.refine import sources, tags
from taskflow.refine.coding import Coding
from taskflow.refine.source import Revision, untag_saved
from taskflow.store.workspace import Workspace
from taskflow.workflow.tasks import comments


def add_comment(workspace: Workspace, task_id: str, comment: str, remove_tags: list[str], progress: Progress) -> View:
    comments.check(comment)
    with sources.opened(workspace, sources.source_of(workspace, task_id), progress) as source:
        ticket = source.get(task_id)
        Coding(workspace, source).check_untagging(ticket, remove_tags)
        source.add_comment(ticket, comment)
        return untag_saved(source, ticket, remove_tags)


def update(workspace: Workspace, task_id: str, revision: Revision) -> View:
    """An agent's change to a task. People aren't held to the rules of the code tag."""
    with sources.opened(workspace, sources.source_of(workspace, task_id), revision.progress) as source:
        ticket, coding, wanted = source.get(task_id), Coding(workspace, source), revision.fields
        coding.check_untagging(ticket, wanted.get("remove_tags", []))
        if "tags" in wanted and not tags.CODE.matching_tags(wanted["tags"]):
            coding.check_untagging(ticket, ticket.tags)
        if revision.status and source.is_done_status(ticket, revision.status):
            coding.check_done(ticket)
        return source.revise(ticket, revision)
