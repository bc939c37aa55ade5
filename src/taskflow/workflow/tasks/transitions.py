"""The one place where a task's status changes."""

from taskflow.model.record import Closure, Record
from taskflow.model.status import Status, check_transition
from taskflow.model.steps import Notice, Result
from taskflow.store.workspace import Workspace
from taskflow.workflow.tasks import journal
from taskflow.workflow.tasks.catalog import Catalog
from taskflow.workflow.tasks.feature import features_of
from taskflow.workflow.tasks.task import Task, editing


def change_status(task: Task, wanted: Status, closure: Closure | None = None) -> None:
    """Save the new status. Only the completion gate may ask for `done`."""
    check_transition(task.status, wanted)
    if wanted is task.status and not task.is_reopened:
        return
    was = Status.DONE if task.is_reopened and wanted is Status.IN_PROGRESS else task.status
    record = task.record | {"status": wanted}
    if earlier := record.pop("closed", None):
        text = f"As {task.record.get('status')}. {earlier.get('summary', '')}".strip()
        record = journal.with_entries(task, record, journal.entry(journal.Kind.CLOSED, text, at=earlier["at"]))
    if wanted is Status.DONE:
        record.pop("added_items", None)
    if was is Status.DONE:
        record.pop("approval", None)
    task.save_record(amended(task.workspace, record | {"closed": closure}, closing=True) if closure else record)
    for feature in features_of(task.workspace):
        task.warnings += feature.on_status_changed(task, was)


def announce_unblocked(catalog: Catalog, task_id: str, reason: str) -> list[str]:
    """The tasks that waited for this one alone. A catalog looks at every task, so don't make one under the lock."""
    if freed := catalog.unblocked_by(task_id):
        for feature in features_of(catalog.workspace):
            feature.on_unblocked(freed, f"'{task_id}' {reason}")
    return freed


def reopen_for_new_work(task: Task) -> None:
    """For a change to a done task that the completion gate has not seen."""
    change_status(task, Status.IN_PROGRESS)
    task.warnings.append(Notice("The task was done, and this has reopened it."))


def amended(workspace: Workspace, record: Record, *, closing: bool) -> Record:
    """The record, with every feature's own keys brought into step."""
    for feature in features_of(workspace):
        record = feature.amend_record(record, closing=closing)
    return record


def reopen(workspace: Workspace, task_id: str) -> Result:
    with editing(workspace, task_id) as task:
        change_status(task.require_existing(), Status.IN_PROGRESS)
        return Result(f"'{task.id}' is in progress", warnings=task.warnings)
