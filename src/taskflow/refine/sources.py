"""Choosing the source."""

import os
from collections.abc import Generator
from contextlib import contextmanager, suppress
from enum import StrEnum

from taskflow.host.progress import Progress
from taskflow.model.errors import InvalidInput
from taskflow.refine.local import LocalSource
from taskflow.refine.notion import settings
from taskflow.refine.notion.addresses import notion_id
from taskflow.refine.source import TaskSource
from taskflow.store import folders
from taskflow.store.workspace import Workspace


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
    if notion_id(task_id) is None:
        return SourceName.LOCAL
    with suppress(InvalidInput):  # A pasted address is no id of ours.
        if folders.locate(workspace, task_id).exists:
            return SourceName.LOCAL
    return SourceName.NOTION
