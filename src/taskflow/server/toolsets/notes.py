"""Notes."""

from typing import Annotated

from taskflow.model.errors import InvalidInput
from taskflow.model.pages import paginate
from taskflow.model.shapes import View
from taskflow.notes import notebook
from taskflow.server.toolset import Toolset
from taskflow.store.workspace import Workspace

toolset = Toolset()

NoteId = Annotated[str | None, "Needed unless notes_open_tagging has chosen a note"]


@toolset.tool()
def notes_create(workspace: Workspace, title: str, body: str) -> View:
    """Write down project knowledge that outlives a task, in Markdown."""
    return notebook.create(workspace, title, body).view()


@toolset.tool(read_only=True)
def notes_list(workspace: Workspace, limit: int | None = None, cursor: str | None = None) -> View:
    """List the notes, with their tags and first lines."""
    return paginate(notebook.all_notes(workspace), limit, cursor).view("notes", notebook.Note.view)


@toolset.tool(read_only=True)
def notes_search(workspace: Workspace, query: str, limit: int | None = None, cursor: str | None = None) -> View:
    """Find the notes whose title, tags or text hold all words of the query, and read them."""
    page = paginate(notebook.search(workspace, query), limit, cursor)
    return page.view("notes", lambda note: note.view(30_000 // len(page.entries)))


@toolset.tool(idempotent=True)
def notes_add_tag(workspace: Workspace, tag: str, note_id: NoteId = None) -> View:
    """Add a tag to a note."""
    return notebook.set_tag(workspace, _required(note_id), tag, present=True).view()


@toolset.tool(destructive=True, idempotent=True)
def notes_remove_tag(workspace: Workspace, tag: str, note_id: NoteId = None) -> View:
    """Remove a tag from a note."""
    return notebook.set_tag(workspace, _required(note_id), tag, present=False).view()


def _required(note_id: str | None) -> str:
    if not note_id:
        raise InvalidInput("No note is chosen. Give note_id; notes_list has the ids.")
    return note_id
