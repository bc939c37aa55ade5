"""Saving a result on a task. A tag goes only once the result is stored, so an interrupted run loses no work."""

from dataclasses import replace

from taskflow.model.errors import InvalidInput, TaskflowError
from taskflow.refine import sources, tags
from taskflow.refine.coding import Coding
from taskflow.refine.local import LocalSource, local_status
from taskflow.refine.source import Revision, TaskSource, Ticket
from taskflow.refine.sources import SourceName
from taskflow.store.workspace import Workspace
from taskflow.tracker import tasks
from taskflow.tracker.fields import Fields
from taskflow.workflow import comments
from taskflow.workflow.checks import Progress
from taskflow.workflow.views import View

_FOR_PAGES = ("description", "append_description", "remove_tags")


def add_comment(workspace: Workspace, task_id: str, comment: str, remove_tags: list[str]) -> View:
    comments.check(comment)
    with sources.opened(workspace, sources.source_of(workspace, task_id)) as source:
        ticket = source.get(task_id)
        Coding(workspace, source).check_untagging(ticket, remove_tags)
        source.add_comment(ticket, comment)
        return {"id": ticket.id, "saved": True, "tags": _untag(source, ticket, remove_tags)}


def update(
    workspace: Workspace, task_id: str, wanted: Fields, status: str | None, reason: str | None, progress: Progress
) -> View:
    """An agent's change to a task. People aren't held to the rules of the code tag."""
    if sources.source_of(workspace, task_id) is SourceName.NOTION:
        return _update_page(workspace, task_id, wanted, status, reason)
    source, new_status = LocalSource(workspace), local_status(status)
    ticket = source.get(task_id)
    left_out = (
        [] if wanted.tags is None else [t for t in ticket.tags if t not in tags.to_remove(ticket.tags, wanted.tags)]
    )
    Coding(workspace, source).check_untagging(ticket, wanted.remove_tags + left_out)
    kept = tags.REWRITE.spellings_in(ticket.tags) and source.keep_description(ticket, wanted.description)
    # Fields and tags are in one file, so they are saved together or not at all.
    wanted = replace(wanted, remove_tags=wanted.remove_tags + tags.to_remove(ticket.tags, wanted.remove_tags))
    return tasks.update(workspace, task_id, wanted, progress, new_status, reason) | ({"note": kept} if kept else {})


def _update_page(workspace: Workspace, task_id: str, wanted: Fields, status: str | None, reason: str | None) -> View:
    unset = vars(Fields())
    others = [name for name, value in vars(wanted).items() if value != unset[name] and name not in _FOR_PAGES]
    if others := others + ["reason"] * bool(reason):
        raise InvalidInput(f"A Notion page takes only status, {', '.join(_FOR_PAGES)}. Leave out: {', '.join(others)}.")
    with sources.opened(workspace, SourceName.NOTION) as source:
        ticket, coding = source.get(task_id), Coding(workspace, source)
        coding.check_untagging(ticket, wanted.remove_tags)
        if status and source.means_done(ticket, status):
            coding.check_done(ticket)
        kept = source.revise(ticket, Revision(wanted.description, wanted.append_description, status))
        view = {"id": ticket.id, "saved": True, "tags": _untag(source, ticket, wanted.remove_tags)}
        return view | ({"note": kept} if kept else {})


def _untag(source: TaskSource, ticket: Ticket, remove_tags: list[str]) -> list[str]:
    try:
        return source.remove_tags(ticket, remove_tags) if remove_tags else ticket.tags
    except TaskflowError as error:
        raise type(error)(
            f"The result is saved, but its tag is still there. {error} Then call update_task with only remove_tags."
        ) from None
