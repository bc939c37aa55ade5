"""Which task a conversation with an agent is about."""

import json
import time
from contextlib import suppress
from pathlib import Path

from taskflow.model import checklist
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.status import Phase, Status
from taskflow.model.text import byte_size, clip_bytes, fingerprint, one_line
from taskflow.store import files, folders, leases
from taskflow.store.workspace import LOCAL, Workspace
from taskflow.workflow import advice
from taskflow.workflow.gates import blockers
from taskflow.workflow.tasks.task import Task, load

_FOLDER = (LOCAL, "conversations")
_FORGOTTEN_AFTER_SECONDS = 90 * 24 * 3600
_BRIEF_BYTES = 990


class Conversation:
    def __init__(self, workspace: Workspace, conversation_id: str) -> None:
        self.workspace = workspace
        self._key = fingerprint(conversation_id)

    def bind(self, task_id: str) -> None:
        with suppress(InvalidInput, BrokenFile):
            if (task := load(self.workspace, task_id)).folder.exists:
                self._note("task", task.id)

    def bind_queue_item(self, category: str, title: str) -> None:
        """Sub-agents share the conversation, so it may have several."""
        with self.workspace.lock("conversations"):
            self._note("queue", [*self.queue_items(), [category, title]])

    def queue_items(self) -> list[list[str]]:
        """The category and title of each item that it took and that is not yet completed."""
        taken = files.read_optional_json(self._path("queue"), list[list[str]]) or []
        return [item for item in taken if len(item) == 2 and leases.is_taken(self.workspace, *item)]

    def task(self) -> Task | None:
        """The task that it last wrote to, until that is closed, paused or archived."""
        task_id = files.read_optional_json(self._path("task"), str)
        task = load(self.workspace, task_id) if task_id else None
        if task and task.folder.exists and not task.status.is_closed and task.status is not Status.PAUSED:
            return task
        return None

    def brief(self) -> str | None:
        """A reminder of the open task, for an agent that has just started or lost its context."""
        task = self.task() or _latest_under_way(self.workspace)
        if task is None:
            return None
        progress = f", {task.done_count}/{len(task.items)} items done" if task.items else ""
        title = clip_bytes(one_line(task.title), 150)
        head = (
            f"taskflow: task '{task.id}' is open (phase {task.phase}{progress}). {title}\n"
            "If the user's request is about it, call resume_task for its findings, plan and checklist first.\n"
        )
        try:
            obstacles = blockers.obstacles(task)
            lines = [f"Warning: {one_line(obstacle.fact, 200)}" for obstacle in obstacles[:1]]
            lines.append(f"Next: {advice.next_step(task, obstacles)}")
        except BrokenFile as error:
            lines = [f"Warning: {error}"]
        lines += (f"- open: {one_line(label, 80)}" for label in checklist.unfinished(task.items)[:3])
        return head + clip_bytes("\n".join(lines), _BRIEF_BYTES - byte_size(head))

    def _path(self, subject: str) -> Path:
        return self.workspace.path(*_FOLDER, f"{self._key}.{subject}")

    def _note(self, subject: str, value: object) -> None:
        if value != files.read_optional_json(self._path(subject), object):
            with self.workspace.lock("conversations"):
                files.write(self._path(subject), json.dumps(value).encode())
                for path in self.workspace.path(*_FOLDER).iterdir():
                    if path.stat().st_mtime < time.time() - _FORGOTTEN_AFTER_SECONDS:
                        files.remove(path)


def _latest_under_way(workspace: Workspace) -> Task | None:
    """Tasks are read newest first and only until one fits. Stores from 0.1.0 are full of finished, unclosed ones."""
    newest_first = sorted(folders.scan(workspace), key=lambda folder: -folder.changed_at())
    under_way = (Status.IN_PROGRESS, Status.PARTIAL_DONE, Status.BLOCKED)
    return next((t for t in map(Task, newest_first) if t.status in under_way and t.phase is not Phase.REVIEW), None)
