"""The one place where a task's status changes."""

from taskflow.model.record import Closure, Record
from taskflow.model.status import Status, check_transition
from taskflow.model.steps import Result
from taskflow.store.workspace import Workspace
from taskflow.workflow.feature import features_of
from taskflow.workflow.finding.catalog import Catalog
from taskflow.workflow.tasks.task import Task, editing


def change_status(task: Task, wanted: Status, closure: Closure | None = None) -> list[str]:
    """Save the new status, and return the tasks that this frees. Only the completion gate may ask for `done`."""
    check_transition(task.status, wanted)
    if wanted is task.status and not task.is_reopened:
        return []
    was = Status.DONE if task.is_reopened and wanted is Status.IN_PROGRESS else task.status
    freed = Catalog(task.workspace).waiting_only_for(task.id) if wanted.is_closed else []
    record = task.record | {"status": wanted}
    record.pop("closed", None)
    task.save_record(amended(task.workspace, record | {"closed": closure}, closing=True) if closure else record)
    for feature in features_of(task.workspace):
        feature.on_status_changed(task, was, freed)
    return freed


def amended(workspace: Workspace, record: Record, *, closing: bool) -> Record:
    """The record, with every feature's own keys brought into step."""
    for feature in features_of(workspace):
        record = feature.amend_record(record, closing=closing)
    return record


def reopen(workspace: Workspace, task_id: str) -> Result:
    with editing(workspace, task_id) as task:
        change_status(task.require_existing(), Status.IN_PROGRESS)
        return Result(f"'{task.id}' is in progress")
