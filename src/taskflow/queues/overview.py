"""The queues, for people."""

from taskflow.model.errors import BrokenFile, NotFound, explain
from taskflow.model.shapes import View
from taskflow.model.steps import Notice, Result
from taskflow.model.text import one_line
from taskflow.queues import checkboxes, folder, items
from taskflow.queues.folder import Queue
from taskflow.store.workspace import Workspace
from taskflow.tracker import creation
from taskflow.workflow.progress import Progress


def overview(workspace: Workspace, category: str | None = None) -> list[View]:
    """The open items by category. One broken file doesn't hide the others."""
    return [
        _view(queue) for queue in ([folder.find(workspace, category)] if category else folder.all_queues(workspace))
    ]


def promote(workspace: Workspace, category: str, text: str | None, task_id: str | None) -> Result:
    """Turn an item, by default the first, into a task. The task comes first, so a crash loses nothing."""
    with items.locked(workspace, category) as (contents, _):
        entry = contents.find(checkboxes.unboxed(text)) if text else next(iter(contents.open), None)
        if entry is None:
            raise items.not_found(contents, text) if text else NotFound(f"'{category}' has no open item.")
        title = one_line(entry.title, 200)
        new = creation.NewTask(
            title=title, task_id=task_id or "", description="" if entry.text == title else entry.text
        )
        (task,) = creation.create(workspace, [new], Progress())
        outcome = items.complete(workspace, category, entry.text, f"Promoted to task '{task.id}'.")
    warnings = [Notice(outcome["warning"])] if "warning" in outcome else []
    return Result(f"Promoted to task '{task.id}'", warnings=warnings)


def _view(queue: Queue) -> View:
    try:
        contents = items.Contents(queue)
    except (BrokenFile, OSError) as error:
        return {"category": queue.category, "items": [], "problem": explain(error)}
    return {"category": queue.category, "items": [{"text": e.text, "held": contents.is_held(e)} for e in contents.open]}
