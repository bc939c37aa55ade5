"""What follows from a change to a task: timers stop, activity is recorded, the person is notified."""

import sys
from collections.abc import Callable

from taskflow.model.errors import TaskflowError, explain
from taskflow.model.status import Status
from taskflow.model.text import duration, one_line
from taskflow.store.state import activity, notifications, sessions
from taskflow.store.state.database import Database, rename_task, writing
from taskflow.store.workspace import Workspace
from taskflow.workflow.tasks.task import Task


def status_changed(task: Task, was: Status, freed: list[str]) -> None:
    def note(database: Database) -> None:
        _note_status(database, task, was)
        _notify_freed(database, freed, f"'{task.id}' is {task.status}")

    _after_the_fact(task.workspace, note)


def began_with_status(workspace: Workspace, tasks: list[Task]) -> None:
    def note(database: Database) -> None:
        for task in tasks:
            _note_status(database, task, Status.NOT_STARTED)

    if tasks:
        _after_the_fact(workspace, note)


def created(workspace: Workspace, task_ids: list[str]) -> None:
    def note(database: Database) -> None:
        for task_id in task_ids:
            activity.record(database, "task_created", task_id)

    _after_the_fact(workspace, note)


def moved(workspace: Workspace, action: str, old_id: str, new_id: str, freed: list[str]) -> None:
    def note(database: Database) -> None:
        stop_timer(database, old_id, "timer_stopped")
        _no_plan_waits(database, old_id)
        rename_task(database, old_id, new_id)
        activity.record(database, action, old_id, f"now '{new_id}'")
        _notify_freed(database, freed, f"'{old_id}' was archived")

    _after_the_fact(workspace, note)


def plan_waits(task: Task) -> None:
    notify(task.workspace, "approval_needed", task.id, f"The plan of '{task.id}' waits for your approval.")


def plan_reviewed(task: Task) -> None:
    _after_the_fact(task.workspace, lambda database: _no_plan_waits(database, task.id))


def notify(workspace: Workspace, kind: str, task_id: str | None, message: str) -> None:
    _after_the_fact(workspace, lambda database: notifications.notify(database, kind, task_id, one_line(message, 300)))


def stop_timer(database: Database, task_id: str, action: str) -> None:
    if session := sessions.stop(database, task_id):
        activity.record(database, action, task_id, f"after {duration(session.seconds)}")


def _no_plan_waits(database: Database, task_id: str) -> None:
    notifications.mark_read_starting(database, "approval_needed", f"The plan of '{task_id}'")


def _note_status(database: Database, task: Task, was: Status) -> None:
    now = task.status
    if now is not Status.IN_PROGRESS:
        stop_timer(database, task.id, "timer_paused" if now is Status.PAUSED else "timer_stopped")
    activity.record(database, "task_completed" if now is Status.DONE else "status_changed", task.id, f"{was} → {now}")
    if now is Status.BLOCKED:
        notifications.notify(database, "task_blocked", task.id, f"'{task.id}' is blocked.")


def _notify_freed(database: Database, freed: list[str], reason: str) -> None:
    for task_id in freed:
        notifications.notify(database, "task_freed", task_id, f"'{task_id}' waits for nothing any more: {reason}.")


def _after_the_fact(workspace: Workspace, note: Callable[[Database], None]) -> None:
    """The tracked files have changed already, and must stay usable when the database isn't."""
    try:
        with writing(workspace) as database:
            note(database)
    except (TaskflowError, OSError) as error:
        sys.stderr.write(f"taskflow: warning: activity was not recorded. {explain(error)}\n")
