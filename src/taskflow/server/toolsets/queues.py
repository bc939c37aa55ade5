"""Category queues."""

from contextlib import suppress
from typing import Annotated

from taskflow.host.progress import Progress
from taskflow.model.errors import BrokenFile
from taskflow.model.shapes import View
from taskflow.queues import folder, items, prompts
from taskflow.queues.folder import Queue
from taskflow.server.toolset import Handler, Toolset
from taskflow.store.workspace import Workspace
from taskflow.text import printable

toolset = Toolset()


@toolset.tool()
def add_queue_item(workspace: Workspace, category: Annotated[str, "Such as simple or bugfix"], text: str) -> View:
    """Queue small work that needs no investigation or plan. A new category is created."""
    return items.add(workspace, category, text)


@toolset.tool()
def next_queue_item(workspace: Workspace, category: str) -> View:
    """Take the first open item of a category that no other agent holds."""
    return items.take_next(workspace, category)


@toolset.tool()
def complete_queue_item(
    workspace: Workspace,
    progress: Progress,
    category: str,
    text: Annotated[str, "As next_queue_item gave it"],
    notes: str | None = None,
) -> View:
    """Move a finished item to its category's archive."""
    return items.complete(workspace, category, text, notes, progress)


def _prompt(queue: Queue) -> Handler:
    return Handler(
        lambda: prompts.render(queue), prompts.prompt_name(queue), f"Do the next item of '{queue.category}'."
    )


def _prompts(workspace: Workspace) -> list[Handler]:
    with suppress(BrokenFile, OSError):  # The tools will say so, and the other prompts stay.
        # A file name that isn't UTF-8 can't be sent.
        return [_prompt(queue) for queue in folder.all_queues(workspace) if printable(queue.category) == queue.category]
    return []


toolset.add_prompts(_prompts, varying=True)
toolset.add_context("queues", add_queue_item, next_queue_item, complete_queue_item)
