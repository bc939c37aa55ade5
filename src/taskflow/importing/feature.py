"""How imported tasks plug into the core."""

from collections.abc import Iterator

from taskflow.importing import origins
from taskflow.model.documents import RECORD_FILE
from taskflow.model.steps import Notice
from taskflow.workflow.tasks.feature import Feature, Section
from taskflow.workflow.tasks.task import Task


class ImportFeature(Feature):
    def needs_checklist(self, task: Task) -> bool:
        """An interrupted import may have left no documents, which would pass for small work."""
        return origins.stored_in(task.record) is not None

    def sections(self, task: Task) -> Iterator[Section]:
        if task.status.is_closed or not (origin := origins.stored_in(task.record)):
            return
        lines = [f"From {origin['source']} ({origin['kind']}). Progress is kept here, and not in those files."]
        if origin.get("unfinished"):
            lines.append("The import was interrupted. The user should run it again.")
        if task.done_count:
            lines.append("Any step that was ticked there came in as done, without a check.")
        yield Section("Imported", "\n".join(lines), Notice(f"the rest is in {RECORD_FILE}"))
