"""How refinement plugs into the core."""

import os
from collections.abc import Mapping

from taskflow.model.record import Record
from taskflow.refine.notion.settings import TOKEN, is_set_up, notion_settings
from taskflow.refine.record import ReportState, asks_for_code, has_code_tag, linked_page, with_report
from taskflow.workflow.tasks.feature import Feature
from taskflow.workflow.tasks.task import Task


class RefineFeature(Feature):
    def default_toolsets(self, environment: Mapping[str, str]) -> list[str]:
        return ["refine"] if is_set_up(self.workspace.root, environment) else []

    def needs_checklist(self, task: Task) -> bool:
        """With the toolset off, `code` is a tag like any other."""
        return linked_page(task.record) is not None or (has_code_tag(task.record) and self.is_on("refine"))

    def amend_record(self, record: Record, *, closing: bool) -> Record:
        """Also with the toolset off: a command line can't know that a server has it on, and owes the report."""
        if not asks_for_code(record):  # Or a later code tag would get the old report, and not reopen the task.
            return with_report(record, None)
        return with_report(record, ReportState.DUE) if closing else record

    def secrets(self) -> dict[str, str]:
        return {key: value for key, value in notion_settings(self.workspace.root, os.environ).items() if key == TOKEN}
