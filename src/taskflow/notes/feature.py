"""How notes plug into the core."""

from collections.abc import Iterator

from taskflow.notes import FOLDER
from taskflow.store.workspace import display_path
from taskflow.workflow.tasks.feature import Feature, Searchable


class NotesFeature(Feature):
    folder = FOLDER
    data_folders = (FOLDER,)

    def searchable(self) -> Iterator[Searchable]:
        from taskflow.notes import notebook

        for note in notebook.all_notes(self.workspace):
            yield Searchable(display_path(FOLDER, note.file), "note", note.title, "\n".join([*note.tags, note.body]))

    def problems(self) -> list[str]:
        from taskflow.notes import notebook

        return [note.problem for note in notebook.all_notes(self.workspace) if note.problem]
