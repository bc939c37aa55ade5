"""How the tracker plugs into the core: timers stop, activity is recorded, and the person is notified."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from taskflow.model.status import Status
from taskflow.model.steps import Notice
from taskflow.store.workspace import Workspace
from taskflow.text import last_bytes
from taskflow.tracker import events
from taskflow.tracker.state import messages
from taskflow.tracker.state.database import DatabaseUnavailable, reading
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
            text = "\n".join(
                f"Q{m['id']}: {m['question']}\nA: {m['response'] or '(' + m['status'] + ')'}" for m in asked
            )
        except DatabaseUnavailable as error:
            text = str(error)
        elsewhere = (
            entry["text"] for entry in journal.of_kind(task, journal.Kind.ANSWERED) if entry["text"] not in text
        )
        if text := "\n".join([*(f"Q: {answered}" for answered in elsewhere), text]).strip():
            yield Section("Questions to the user", text, Notice("earlier ones are left out"), partial(last_bytes, text))

    def problems(self) -> list[str]:
        from taskflow.tracker import projects

        return [view["problem"] for view in projects.overview(self.workspace, []) if "problem" in view]

    def on_created(self, tasks: Sequence[Task]) -> None:
        events.record(self.workspace, events.created, tasks)

    def on_status_changed(self, task: Task, was: Status) -> list[Notice]:
        return events.record(self.workspace, events.status_changed, task, was)

    def on_freed(self, task_ids: Sequence[str], reason: str) -> None:
        events.record(self.workspace, events.freed, task_ids, reason)

    def on_moved(self, old_id: str, new_id: str) -> None:
        events.record(self.workspace, events.moved, old_id, new_id)

    def on_approval_needed(self, task: Task) -> None:
        events.record(self.workspace, events.approval_needed, task.id)

    def on_plan_reviewed(self, task: Task) -> None:
        events.record(self.workspace, events.approval_settled, task.id)

    def on_check_failed(self, task_id: str | None, headline: str) -> None:
        events.record(self.workspace, events.check_failed, task_id, headline)
