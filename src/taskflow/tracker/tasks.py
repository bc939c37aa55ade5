"""Reading and changing one task."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress

from taskflow.host.progress import Progress
from taskflow.model.record import Record
from taskflow.model.shapes import View
from taskflow.model.status import Status, check_transition
from taskflow.model.steps import Result
from taskflow.store.workspace import Workspace
from taskflow.tracker import fields, timers
from taskflow.tracker.fields import Changes
from taskflow.tracker.state.database import DatabaseUnavailable
from taskflow.workflow.changes import milestones
from taskflow.workflow.finding import views
from taskflow.workflow.gates import completion
from taskflow.workflow.gates.completion import CloseRequest
from taskflow.workflow.rules import blockers
from taskflow.workflow.tasks import comments
from taskflow.workflow.tasks.task import Task, editing, load
from taskflow.workflow.tasks.transitions import change_status


def get(workspace: Workspace, task_id: str) -> View:
    task = load(workspace, task_id).require_existing()
    task.require_record()
    view = views.fields(task)
    extras = {
        "waits_for": blockers.open_dependencies(task),
        "stale": task.stale,
        "problems": [problem.text for problem in task.problems.values()],
    }
    with suppress(DatabaseUnavailable):
        view |= timers.time_spent(task)
    return view | {key: value for key, value in extras.items() if value}


def update(
    workspace: Workspace,
    task_id: str,
    wanted: Changes,
    progress: Progress,
    status: Status | None = None,
    reason: str | None = None,
    add_tags: Sequence[str] = (),
    person: str | None = None,
    precondition: Callable[[Task], None] = lambda _: None,
) -> View:
    """Save fields and status. If the status is refused, no field changes either. `message` in the reply is a Result."""
    completion.check_summary(reason)

    def updated_record(task: Task) -> Record:
        precondition(task)
        return fields.apply(task, wanted, add_tags)

    def validate(task: Task) -> Record:
        record = updated_record(task.require_existing())
        if wanted.get("dependencies"):
            fields.check_dependencies(workspace, {task.id: record.get("dependencies", [])})
        return record

    if status and status.is_closed:
        task = load(workspace, task_id)
        proposed, closing = (
            task.with_record(validate(task)),
            CloseRequest(reason, person=person, update_record=updated_record),
        )
        if status is Status.DONE:
            completion.check_completable(proposed)
            result = completion.complete(workspace, task_id, closing, progress)
        else:
            result = completion.drop(workspace, task_id, closing)
        return views.fields(load(workspace, task_id), brief=True) | {"message": result}
    # Looking for a cycle may read every task. Its own lock keeps two changes from closing one between them.
    cycles_lock = workspace.lock("dependencies") if wanted.get("dependencies") else nullcontext()
    with cycles_lock, editing(workspace, task_id, validate) as task:
        record = updated_record(task.require_existing())
        check_transition(task.status, status or task.status)
        task.save_record(record)
        if status:
            change_status(task, status)
        if reason and reason.strip():
            comments.append(task, "taskflow", f"Status {task.status}: {reason}")
    if status is Status.IN_PROGRESS:
        milestones.record_start(task)
    message = {"message": Result(f"Updated '{task.id}'", warnings=task.warnings)} if task.warnings else {}
    return views.fields(task, brief=True) | message
