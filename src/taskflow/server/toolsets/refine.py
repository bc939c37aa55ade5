"""Refining tasks by tag."""

import base64
from typing import Annotated, Unpack

from mcp import types

from taskflow.host.progress import Progress
from taskflow.model.pages import paginate
from taskflow.model.shapes import View
from taskflow.model.status import Status
from taskflow.refine import instructions, processing, sources, tags
from taskflow.refine.source import Revision, ticket_view
from taskflow.refine.sources import SourceName, notion_is_set_up
from taskflow.server.toolset import UNFILLED, Handler, Toolset, text_block
from taskflow.server.toolsets.tracker import Reason
from taskflow.store.workspace import Workspace
from taskflow.tracker.fields import Changes

toolset = Toolset()

_TASKS_AT_ONCE = 10

Source = Annotated[SourceName | None, "By default notion, if it is set up"]


@toolset.tool(destructive=True, open_world=True)
def update_task(
    workspace: Workspace,
    progress: Progress,
    task_id: str,
    status: Annotated[str | None, f"{', '.join(Status)}; or a Notion page's own"] = None,
    reason: Reason = None,
    **changes: Unpack[Changes],
) -> View:
    """Change the given fields of a task. A list replaces the old one; "", [] or 0 clears a field. A Notion
    page takes description, append_description, status and remove_tags."""
    return sources.update_task(workspace, task_id, Revision(changes, status, reason, progress))


@toolset.tool(open_world=True)
def process_tasks(
    workspace: Workspace,
    progress: Progress,
    limit: Annotated[int, f"Tasks; {_TASKS_AT_ONCE} by default"] = 0,
    dry_run: Annotated[bool, "Preview, and change nothing"] = False,
    specific_tag: str | None = None,
    source: Source = None,
) -> View:
    """Call this when asked to process tasks. Returns the steps that their tags ask for (interrogate, rewrite,
    estimate, expand, critique, user stories, to-do, code, confirm), in order, with instructions. Then do each."""
    with sources.opened(workspace, source, progress) as tasks:
        reply = processing.process(workspace, tasks, processing.Request(limit or _TASKS_AT_ONCE, dry_run, specific_tag))
    return _with_warning(reply, sources.fallback_warning(workspace, source, tasks))


@toolset.tool(read_only=True, open_world=True)
def query_tasks(
    workspace: Workspace,
    progress: Progress,
    status: Annotated[str | None, "Such as Ready, In Progress or Done"] = None,
    has_mcp_tags: Annotated[bool, "Only tasks whose tags ask for work (default); false gives all"] = True,
    source: Source = None,
    limit: int | None = None,
    cursor: str | None = None,
) -> View:
    """List local or Notion tasks with their tags."""
    with sources.opened(workspace, source, progress) as tasks:
        tickets, warning = tasks.query(status, tagged=has_mcp_tags)
        page = paginate(tickets, limit, cursor).view("tasks", lambda ticket: ticket_view(tasks, ticket))
    return _with_warning(page, warning or sources.fallback_warning(workspace, source, tasks))


def _with_warning(reply: View, warning: str | None) -> View:
    return reply | ({"warning": warning} if warning else {})


@toolset.tool(open_world=True)
def add_comment(
    workspace: Workspace,
    progress: Progress,
    task_id: Annotated[str, "A local task, or a Notion page"],
    comment: str,
    remove_tags: Annotated[list[str] | None, "Removed once the comment is saved"] = None,
) -> View:
    """Save a result on a task, as a comment."""
    return sources.add_comment(workspace, task_id, comment, remove_tags or [], progress)


@toolset.resource("notion://tasks/ready", "application/json", notion_is_set_up)
def notion_ready(workspace: Workspace) -> list[View]:
    """Notion tasks that are ready, and whose tags ask for work."""
    return _tagged_pages(workspace, "Ready")


@toolset.resource("notion://tasks/in-progress", "application/json", notion_is_set_up)
def notion_in_progress(workspace: Workspace) -> list[View]:
    """Notion tasks that are in progress, and whose tags ask for work."""
    return _tagged_pages(workspace, "In Progress")


@toolset.resource("notion://tasks/with-mcp-tags", "application/json", notion_is_set_up)
def notion_tagged(workspace: Workspace) -> list[View]:
    """All Notion tasks whose tags ask for work."""
    return _tagged_pages(workspace, None)


def _tagged_pages(workspace: Workspace, status: str | None) -> list[View]:
    with sources.opened(workspace, SourceName.NOTION) as notion:
        return [ticket_view(notion, ticket) for ticket in notion.query(status, tagged=True).tickets]


def _prompt(job: tags.Job) -> Handler:
    def render(workspace: Workspace, task_id: str, persona: str | None = None) -> list[types.ContentBlock]:
        if task_id == UNFILLED:
            return [text_block(instructions.prompt_for_any_task(job, task_id))]
        with sources.opened(workspace, sources.source_of(workspace, task_id)) as source:
            text, attachments = instructions.prompt(workspace, source, job, task_id, persona)
        encoded = ((base64.b64encode(content).decode(), kind) for content, kind in attachments.images)
        return [
            text_block(text),
            *(types.ImageContent(type="image", data=data, mime_type=kind) for data, kind in encoded),
        ]

    return Handler(render, job.prompt, job.purpose)


toolset.add_prompts(lambda _: (_prompt(job) for job in tags.JOBS if job.prompt))
toolset.add_context("refine", process_tasks, query_tasks, add_comment, update_task)
toolset.mark_overriding(update_task)
