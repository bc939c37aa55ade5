"""How notes plug into the core."""

from taskflow.workflow.feature import Feature

FOLDER = "_notes"


class NotesFeature(Feature):
    folder = FOLDER
    data_folders = (FOLDER,)

    def problems(self) -> list[str]:
        from taskflow.notes import notebook

        return [note.problem for note in notebook.all_notes(self.workspace) if note.problem]
