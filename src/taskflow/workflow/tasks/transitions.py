"""The one place where a task's status changes."""

from taskflow.model.record import Closure, ReportState, asks_for_code
from taskflow.model.status import Status, check_transition
from taskflow.store.workspace import Workspace
from taskflow.workflow import events
from taskflow.workflow.finding.catalog import Catalog
from taskflow.workflow.tasks.task import Task, editing


def change_status(task: Task, wanted: Status, closure: Closure | None = None) -> list[str]:
    """Returns the tasks that this frees. Only the completion gate may ask for `done`."""
    check_transition(task.status, wanted)
    if wanted is task.status and not task.is_reopened:
        return []
    was = Status.DONE if task.is_reopened and wanted is Status.IN_PROGRESS else task.status
    freed = Catalog(task.workspace).waiting_only_for(task.id) if wanted.is_closed else []
    record = task.record | {"status": wanted}
    record.pop("closed", None)
    if closure and asks_for_code(record):
        closure = {**closure, "report": ReportState.DUE}
    task.save_record(record | {"closed": closure} if closure else record)
    events.status_changed(task, was, freed)
    return freed


def reopen(workspace: Workspace, task_id: str) -> str:
    with editing(workspace, task_id) as task:
        change_status(task.require_existing(), Status.IN_PROGRESS)
        return f"'{task.id}' is in progress"
