"""Opening the right source, and saving an agent's result through it.

A tag is removed only once the result is stored, so an interrupted run loses no work.
"""

import os
from collections.abc import Generator
from contextlib import contextmanager, suppress
from enum import StrEnum

from taskflow.host.progress import Progress
from taskflow.model.errors import InvalidInput
from taskflow.model.shapes import View
from taskflow.refine import tags
from taskflow.refine.coding import CodeTasks
from taskflow.refine.local import LocalSource
from taskflow.refine.notion import settings
from taskflow.refine.source import Revision, TaskSource, untag_saved
from taskflow.store import folders
from taskflow.store.workspace import Workspace
from taskflow.workflow.tasks import comments


class SourceName(StrEnum):
    LOCAL = "local"
    NOTION = "notion"


def notion_is_set_up(workspace: Workspace) -> bool:
    return settings.is_set_up(workspace.root, os.environ)


@contextmanager
def opened(workspace: Workspace, name: SourceName | None, progress: Progress | None = None) -> Generator[TaskSource]:
    """By default Notion, where that is set up."""
    if name is SourceName.LOCAL or (name is None and not notion_is_set_up(workspace)):
        yield LocalSource(workspace)
        return
    from taskflow.refine.notion.api import connect
    from taskflow.refine.notion.source import NotionSource

    with connect(workspace, os.environ, progress) as api:
        yield NotionSource(workspace, api)


def fallback_warning(workspace: Workspace, name: SourceName | None, source: TaskSource) -> str | None:
    """For a user who may expect Notion to be the default, and gets the local tasks."""
    return settings.ignored_env_warning(workspace.root) if name is None and isinstance(source, LocalSource) else None


def source_of(workspace: Workspace, task_id: str) -> SourceName:
    """A local task if there is one, else a Notion page if the id can be one."""
    if settings.notion_id(task_id) is None:
        return SourceName.LOCAL
    with suppress(InvalidInput):  # A pasted address is no id of ours.
        if folders.locate(workspace, task_id).exists:
            return SourceName.LOCAL
    return SourceName.NOTION


def add_comment(workspace: Workspace, task_id: str, comment: str, remove_tags: list[str], progress: Progress) -> View:
    comments.check(comment)
    with opened(workspace, source_of(workspace, task_id), progress) as source:
        ticket = source.get(task_id)
        CodeTasks(workspace, source).check_untagging(ticket, remove_tags)
        source.add_comment(ticket, comment)
        return untag_saved(source, ticket, remove_tags)


def update_task(workspace: Workspace, task_id: str, revision: Revision) -> View:
    """An agent's change to a task. People aren't held to the rules of the code tag."""
    with opened(workspace, source_of(workspace, task_id), revision.progress) as source:
        ticket, code_tasks, wanted = source.get(task_id), CodeTasks(workspace, source), revision.fields
        code_tasks.check_untagging(ticket, wanted.get("remove_tags", []))
        if "tags" in wanted and not tags.CODE.matching_tags(wanted["tags"]):
            code_tasks.check_untagging(ticket, ticket.tags)
        if revision.status and source.is_done_status(ticket, revision.status):
            code_tasks.check_done(ticket)
        return source.revise(ticket, revision)
