"""Reading and changing one task."""

from collections.abc import Sequence
from contextlib import suppress

from taskflow.model.record import Record
from taskflow.model.shapes import View
from taskflow.model.status import Status, check_transition
from taskflow.model.steps import Result
from taskflow.store.workspace import Workspace
from taskflow.tracker import fields, timers
from taskflow.tracker.fields import Changes
from taskflow.tracker.state.database import DatabaseUnavailable
from taskflow.workflow.finding import views
from taskflow.workflow.gates import blockers, completion
from taskflow.workflow.progress import Progress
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
) -> View:
    """Save fields and status. If the status is refused, no field changes either. `message` in the reply is a Result."""
    completion.check_summary(reason)
    if status is Status.DONE:
        task = load(workspace, task_id).require_existing()
        completion.check_completable(task.with_record(_changed(task, wanted, add_tags)))
        with completion.through_gate(workspace, task_id, progress) as closing:
            closing.task.save_record(_changed(closing.task, wanted, add_tags))
            return _reply(closing.task, closing.close(reason))
    with editing(workspace, task_id) as task:
        record = _changed(task.require_existing(), wanted, add_tags)
        if status is Status.DROPPED:
            message = completion.drop_locked(task, reason)
            task.save_record(fields.apply(task, wanted, add_tags))
            return _reply(task, message)
        check_transition(task.status, status or task.status)
        task.save_record(record)
        if status:
            change_status(task, status)
        if reason and reason.strip():
            comments.append(task, "taskflow", f"Status {task.status}: {reason}")
        return _reply(task)


def _changed(task: Task, wanted: Changes, add_tags: Sequence[str]) -> Record:
    record = fields.apply(task, wanted, add_tags)
    if wanted.get("dependencies"):
        fields.check_dependencies(task.workspace, {task.id: record.get("dependencies", [])})
    return record


def _reply(task: Task, message: Result | None = None) -> View:
    return views.fields(task, brief=True) | ({"message": message} if message else {})
