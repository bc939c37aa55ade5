"""How the tracker plugs into the core: timers stop, activity is recorded, and the person is notified."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from taskflow.model import ids
from taskflow.model.errors import TaskflowError, explain, notices_of
from taskflow.model.shapes import View
from taskflow.model.status import Status
from taskflow.model.steps import Notice
from taskflow.store.workspace import Workspace
from taskflow.text import last_bytes, one_line
from taskflow.tracker.state import activity, messages, notifications, sessions
from taskflow.tracker.state.database import Database, DatabaseUnavailable, reading, rename_task, writing
from taskflow.workflow.tasks import journal
from taskflow.workflow.tasks.feature import Feature, Section
from taskflow.workflow.tasks.task import Task


@dataclass(frozen=True)
class InboxSettings:
    tmux: bool = False


def inbox_settings(workspace: Workspace) -> InboxSettings:
    return workspace.config().tables["inbox"]


class TrackerFeature(Feature):
    folder = "_projects"
    config_table = ("inbox", InboxSettings)

    def awaits_answer(self, task: Task) -> bool:
        with suppress(DatabaseUnavailable), reading(self.workspace) as database:
            return bool(messages.pending(database, task.id))
        return False

    def sections(self, task: Task) -> Iterator[Section]:
        try:
            with reading(self.workspace) as database:
                asked = messages.about(database, task.id)
            text = "\n".join(map(_question_and_answer, asked))
        except DatabaseUnavailable as error:
            text = str(error)
        # The journal is tracked, so it also has the answers that were given on other machines.
        answers = [entry["text"] for entry in journal.of_kind(task, journal.Kind.ANSWERED)]
        from_elsewhere = [f"Q: {answer}" for answer in answers if answer not in text]
        if text := "\n".join([*from_elsewhere, text]).strip():
            yield Section("Questions to the user", text, Notice("earlier ones are left out"), partial(last_bytes, text))

    def problems(self) -> list[str]:
        from taskflow.tracker import projects

        return [view["problem"] for view in projects.overview(self.workspace, []) if "problem" in view]

    def on_created(self, tasks: Sequence[Task]) -> None:
        def write(database: Database) -> None:
            for task in tasks:
                activity.record(database, "task_created", task.id)
            for task in tasks:
                if task.status is not Status.NOT_STARTED:
                    _record_status_change(database, task, Status.NOT_STARTED)

        self._try_write(write)

    def on_status_changed(self, task: Task, was: Status) -> list[Notice]:
        return self._try_write(lambda database: _record_status_change(database, task, was))

    def on_unblocked(self, task_ids: Sequence[str], reason: str) -> None:
        def write(database: Database) -> None:
            for task_id in task_ids:
                message = f"'{task_id}' waits for nothing any more: {reason}."
                notifications.notify(database, "task_freed", task_id, message)

        self._try_write(write)

    def on_moved(self, old_id: str, new_id: str) -> None:
        def write(database: Database) -> None:
            sessions.stop(database, old_id)
            _dismiss_requests(database, old_id)
            rename_task(database, old_id, new_id)
            action = "task_archived" if ids.is_archived(new_id) else "task_unarchived"
            activity.record(database, action, old_id, f"now '{new_id}'")

        self._try_write(write)

    def on_approval_needed(self, task: Task) -> None:
        message = f"The plan of '{task.id}' was sent for approval."
        self._try_write(lambda database: notifications.notify(database, "approval_needed", task.id, message))

    def on_plan_reviewed(self, task: Task) -> None:
        self._try_write(lambda database: notifications.mark_read_about(database, task.id, ["approval_needed"]))

    def on_check_failed(self, task_id: str | None, headline: str) -> None:
        subject = f"'{task_id}'" if task_id else "A new task"
        message = one_line(f"{subject}: {headline}", 300)
        self._try_write(lambda database: notifications.notify(database, "check_failed", task_id, message))

    def _try_write(self, write: Callable[[Database], None]) -> list[Notice]:
        """The tracked files have changed already, so a failure only warns."""
        try:
            with writing(self.workspace) as database:
                write(database)
        except (TaskflowError, OSError) as error:
            sys.stderr.write(f"taskflow: warning: activity was not recorded. {explain(error)}\n")
            cause = notices_of(error)[0]
            text = f"No activity was recorded, and a running timer was not stopped. {cause.text}"
            return [cause._replace(text=text)]
        return []


def _record_status_change(database: Database, task: Task, was: Status) -> None:
    now = task.status
    if now is not Status.IN_PROGRESS:
        sessions.stop(database, task.id, paused=now is Status.PAUSED)
    activity.record(database, "task_completed" if now is Status.DONE else "status_changed", task.id, f"{was} → {now}")
    if now is Status.BLOCKED:
        notifications.notify(database, "task_blocked", task.id, f"'{task.id}' was blocked.")
    if now.is_closed:
        _dismiss_requests(database, task.id)


def _dismiss_requests(database: Database, task_id: str) -> None:
    messages.dismiss_about(database, task_id)
    notifications.mark_read_about(database, task_id, ["question", "approval_needed"])


def _question_and_answer(message: View) -> str:
    answer = message["response"] or f"({message['status']})"
    return f"Q{message['id']}: {message['question']}\nA: {answer}"
