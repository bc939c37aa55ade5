"""The queues, for people."""

from collections.abc import Iterator

from taskflow.model.errors import BrokenFile, explain
from taskflow.model.shapes import View
from taskflow.queues import folder, prompts
from taskflow.queues.contents import Contents, ItemFile
from taskflow.queues.folder import Queue, QueueFile
from taskflow.store.workspace import Workspace


def overview(workspace: Workspace, category: str | None = None) -> list[View]:
    """The open items by category. `problem` names what is left out. One broken file doesn't hide the others."""
    views = [
        _view(queue) for queue in ([folder.find(workspace, category)] if category else folder.all_queues(workspace))
    ]
    if warning := folder.ednl_warning(workspace):
        views.append({"category": folder.EDNL_FILE, "items": [], "problem": warning})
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


def _view(queue: Queue) -> View:
    try:
        contents = Contents.read(queue)
    except (BrokenFile, OSError) as error:
        return {"category": queue.category, "items": [], "problem": explain(error)}
    view = {"category": queue.category, "items": [{"text": e.text, "held": contents.is_held(e)} for e in contents.open]}
    return view | ({"problem": skipped} if (skipped := contents.file.describe_skipped()) else {})
