"""What a change to a task means for the local database."""

import sys
from collections.abc import Callable, Sequence
from typing import Concatenate, ParamSpec

from taskflow.model import ids
from taskflow.model.errors import TaskflowError, explain, notices_of
from taskflow.model.status import Status
from taskflow.model.steps import Notice
from taskflow.store.workspace import Workspace
from taskflow.text import duration, one_line
from taskflow.tracker.state import activity, messages, notifications, sessions
from taskflow.tracker.state.database import Database, rename_task, writing
from taskflow.workflow.tasks.task import Task

P = ParamSpec("P")


def record(
    workspace: Workspace, event: Callable[Concatenate[Database, P], None], *args: P.args, **kwargs: P.kwargs
) -> list[Notice]:
    """Write one of the events below. The tracked files have changed already, so a failure only warns."""
    try:
        with writing(workspace) as database:
            event(database, *args, **kwargs)
    except (TaskflowError, OSError) as error:
        sys.stderr.write(f"taskflow: warning: activity was not recorded. {explain(error)}\n")
        cause = notices_of(error)[0]
        return [cause._replace(text=f"No activity was recorded, and a running timer was not stopped. {cause.text}")]
    return []


def created(database: Database, tasks: Sequence[Task]) -> None:
    for task in tasks:
        activity.record(database, "task_created", task.id)
    for task in tasks:
        if task.status is not Status.NOT_STARTED:
            status_changed(database, task, Status.NOT_STARTED)


def status_changed(database: Database, task: Task, was: Status) -> None:
    now = task.status
    if now is not Status.IN_PROGRESS:
        stop_timer(database, task.id, "timer_paused" if now is Status.PAUSED else "timer_stopped")
    activity.record(database, "task_completed" if now is Status.DONE else "status_changed", task.id, f"{was} → {now}")
    if now is Status.BLOCKED:
        notifications.notify(database, "task_blocked", task.id, f"'{task.id}' was blocked.")
    if now.is_closed:
        _end_requests(database, task.id)


def moved(database: Database, old_id: str, new_id: str) -> None:
    stop_timer(database, old_id, "timer_stopped")
    _end_requests(database, old_id)
    rename_task(database, old_id, new_id)
    action = "task_archived" if ids.is_archived(new_id) else "task_unarchived"
    activity.record(database, action, old_id, f"now '{new_id}'")


def approval_needed(database: Database, task_id: str) -> None:
    notifications.notify(database, "approval_needed", task_id, f"The plan of '{task_id}' was sent for approval.")


def approval_settled(database: Database, task_id: str) -> None:
    notifications.mark_read_about(database, task_id, ["approval_needed"])


def check_failed(database: Database, task_id: str | None, headline: str) -> None:
    subject = f"'{task_id}'" if task_id else "A new task"
    notifications.notify(database, "check_failed", task_id, one_line(f"{subject}: {headline}", 300))


def stop_timer(database: Database, task_id: str, action: str) -> None:
    if session := sessions.stop(database, task_id):
        activity.record(database, action, task_id, f"after {duration(session.seconds)}")


def freed(database: Database, task_ids: Sequence[str], reason: str) -> None:
    for task_id in task_ids:
        notifications.notify(database, "task_freed", task_id, f"'{task_id}' waits for nothing any more: {reason}.")


def _end_requests(database: Database, task_id: str) -> None:
    messages.dismiss_about(database, task_id)
    notifications.mark_read_about(database, task_id, ["question", "approval_needed"])
