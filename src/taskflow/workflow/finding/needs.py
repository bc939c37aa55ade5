"""Which tasks wait for a person's decision."""

from contextlib import suppress
from enum import StrEnum

from taskflow.model.errors import TaskflowError
from taskflow.workflow.finding.catalog import Catalog, Summary
from taskflow.workflow.gates import runs
from taskflow.workflow.tasks.task import Task


class Need(StrEnum):
    APPROVAL = "approval"
    FLAG = "flag"
    COMPLETION = "completion"


def needs_in(catalog: Catalog) -> list[tuple[Need, Summary]]:
    """The decisions that open tasks wait for, in the catalog's order."""
    found: list[tuple[Need, Summary]] = []
    for summary in (summary for summary in catalog.tasks if not summary.status.is_closed):
        if catalog.needs_approval(summary):
            found.append((Need.APPROVAL, summary))
        if summary.details.flagged:
            found.append((Need.FLAG, summary))
        if awaits_completion(summary):
            found.append((Need.COMPLETION, summary))
    return found


def awaits_completion(summary: Summary) -> bool:
    """Whether only a person may complete the task, since it isn't proved."""
    with suppress(TaskflowError):
        if summary.details.done == summary.details.total and runs.exists_for(summary.folder):
            return runs.request(Task(summary.folder)) is not None
    return False
