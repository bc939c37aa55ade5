"""What a conversation with an agent is working on."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from taskflow.model.phases import Phase
from taskflow.model.status import Status
from taskflow.store import files, folders
from taskflow.store.workspace import LOCAL, Workspace
from taskflow.text import fingerprint
from taskflow.workflow.tasks import recent
from taskflow.workflow.tasks.task import Task, load

T = TypeVar("T")

LOCK = "conversations"
_FOLDER = (LOCAL, "conversations")
_MOST_SEEN = 500
_FORGOTTEN_AFTER_SECONDS = 90 * 24 * 3600


class Conversation:
    def __init__(self, workspace: Workspace, conversation_id: str) -> None:
        self.workspace = workspace
        self._key = fingerprint(conversation_id)

    def bind(self, task: Task) -> None:
        self.remember("task", task.id)

    def mark_seen(self, task: Task) -> None:
        """Note a task that it has read or changed."""
        if task.id not in self.seen_tasks():
            with self.workspace.lock(LOCK):
                self.remember("seen", [*self.seen_tasks(), task.id][-_MOST_SEEN:])

    def seen_tasks(self) -> list[str]:
        return self.recall("seen", list[str]) or []

    def task(self) -> Task | None:
        """The task that it last wrote to, until that is closed, paused or archived."""
        task_id = self.recall("task", str)
        task = load(self.workspace, task_id) if task_id else None
        if task and task.folder.exists and not task.status.is_closed and task.status is not Status.PAUSED:
            return task
        return None

    def likeliest_task(self) -> Task | None:
        """Its own, else the last one worked on here, else the newest. Stores from 0.1.0 are full of unclosed ones."""
        if task := self.task():
            return task
        under_way = (Status.IN_PROGRESS, Status.PARTIAL_DONE, Status.BLOCKED)
        if task := next((task for task in recent.open_tasks(self.workspace) if task.status in under_way), None):
            return task
        newest_first = map(Task, sorted(folders.scan(self.workspace), key=lambda folder: -folder.changed_at()))
        return next(
            (task for task in newest_first if task.status in under_way and task.phase is not Phase.REVIEW), None
        )

    def join_thread(self, thread: str | None) -> None:
        """Become the conversation that the next fork of this thread takes over from."""
        if thread:
            Conversation(self.workspace, f"thread {thread}").remember("latest", self._key)

    def mark_as_fork(self) -> None:
        self.remember("fork", True)

    def take_over_if_forked(self, thread: Callable[[], str | None]) -> None:
        """A fork has a new id, and nothing to tell whose it is until its transcript has been written."""
        if self.recall("fork", bool) and (name_of_thread := thread()):
            with self.workspace.lock(LOCK):
                parent = Conversation(self.workspace, f"thread {name_of_thread}").recall("latest", str)
                for name in files.names_in(self.workspace.path(*_FOLDER)):
                    key, _, subject = name.partition(".")
                    if key == parent and (
                        value := files.read_optional_json(self.workspace.path(*_FOLDER, name), object)
                    ):
                        self.remember(subject, value)
                self.remember("fork", False)

    def recall(self, subject: str, shape: type[T]) -> T | None:
        return files.read_optional_json(self._path(subject), shape)

    def remember(self, subject: str, value: object) -> None:
        if value != self.recall(subject, object):
            with self.workspace.lock(LOCK):
                files.write(self._path(subject), json.dumps(value).encode())
                for path in self.workspace.path(*_FOLDER).iterdir():
                    if path.stat().st_mtime < time.time() - _FORGOTTEN_AFTER_SECONDS:
                        files.remove(path)

    def _path(self, subject: str) -> Path:
        return self.workspace.path(*_FOLDER, f"{self._key}.{subject}")
