"""The queues, for people."""

from collections.abc import Iterator

from taskflow.host.progress import Progress
from taskflow.model.errors import BrokenFile, NotFound, explain
from taskflow.model.shapes import View
from taskflow.model.steps import Notice, Result
from taskflow.queues import checkboxes, commits, folder, items, prompts
from taskflow.queues.contents import Contents, ItemFile
from taskflow.queues.folder import Queue, QueueFile, settings
from taskflow.store.workspace import Workspace
from taskflow.text import one_line
from taskflow.tracker import creation


def overview(workspace: Workspace, category: str | None = None) -> list[View]:
    """The open items by category. `problem` names what is left out. One broken file doesn't hide the others."""
    views = [
        _view(queue) for queue in ([folder.find(workspace, category)] if category else folder.all_queues(workspace))
    ]
    if unread := folder.describe_unread(workspace):
        views.append({"category": folder.EDNL_FILE, "items": [], "problem": unread})
    return views


def broken_files(workspace: Workspace) -> Iterator[str]:
    """Skipped lines and another tool's file are no damage, so they aren't among these."""
    for queue in folder.all_queues(workspace):
        for file in QueueFile:
            try:
                if file is QueueFile.PROMPTS:
                    prompts.instructions(queue)
                else:
                    ItemFile(queue, file)
            except (BrokenFile, OSError) as error:
                yield explain(error)


def promote(workspace: Workspace, category: str, text: str | None, task_id: str | None) -> Result:
    """Turn an item, by default the first, into a task. The task comes first, so a crash loses nothing."""
    should_commit = settings(workspace).commit
    with items.locked(workspace, category, with_archive=True) as held:
        contents, promoted = held.contents, ""
        if entry := contents.find(checkboxes.unboxed(text)) if text else next(iter(contents.open), None):
            title = one_line(entry.title, 200)
            new = creation.NewTask(
                title=title, task_id=task_id or "", description="" if entry.text == title else entry.text
            )
            (task,) = creation.create(workspace, [new], Progress())
            promoted = f"Promoted to task '{task.id}'"
            items.move_to_archive(held, entry, f"{promoted}.")
    if entry is None:
        unread = contents.file.describe_skipped() or folder.describe_unread(workspace)
        raise items.not_found(contents, text) if text else NotFound(unread or f"'{category}' has no open item.")
    outcome = commits.commit(contents.queue, entry.title) if should_commit else {}
    return Result(promoted, warnings=[Notice(outcome["warning"])] if "warning" in outcome else [])


def _view(queue: Queue) -> View:
    try:
        contents = Contents.read(queue)
    except (BrokenFile, OSError) as error:
        return {"category": queue.category, "items": [], "problem": explain(error)}
    view = {"category": queue.category, "items": [{"text": e.text, "held": contents.is_held(e)} for e in contents.open]}
    return view | ({"problem": skipped} if (skipped := contents.file.describe_skipped()) else {})
