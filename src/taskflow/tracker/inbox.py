"""Agents ask, and people answer."""

import time
from contextlib import suppress
from typing import NamedTuple

from taskflow.host.progress import Progress
from taskflow.model import limits
from taskflow.model.errors import InvalidInput, TaskflowError
from taskflow.model.shapes import View
from taskflow.store.workspace import Workspace
from taskflow.text import one_line
from taskflow.tracker import tmux
from taskflow.tracker.feature import inbox_settings
from taskflow.tracker.state import messages, notifications
from taskflow.tracker.state.database import reading, writing
from taskflow.tracker.state.messages import MessageStatus
from taskflow.workflow.gates.approval import user_name
from taskflow.workflow.tasks import journal
from taskflow.workflow.tasks.task import editing, load

LONGEST_WAIT_SECONDS = 50  # Clients commonly give up on a call after 60.
_MOST_CHOICES = 20
_POLL_SECONDS = 0.2


class Question(NamedTuple):
    text: str
    context: str | None
    choices: list[str]
    task_id: str | None


def ask(workspace: Workspace, question: Question) -> int:
    _require_text(question.text, "The question")
    limits.require_within(len(question.context or ""), limits.NOTES_CHARACTERS, "The context")
    limits.require_within(len(question.choices), _MOST_CHOICES, "choices", "entries")
    for choice in question.choices:
        _require_text(choice, "A choice", limits.LABEL_CHARACTERS)
    task_id = question.task_id and load(workspace, question.task_id).require_existing().id
    terminal = tmux.own_terminal() if inbox_settings(workspace).tmux else None
    with writing(workspace) as database:
        number = messages.add(database, question.text, question.context, question.choices, task_id, terminal)
        notifications.notify(database, "question", task_id, _heading(number) + one_line(question.text, 200))
    return number


def check(workspace: Workspace, message_id: str, wait_seconds: float, progress: Progress) -> View:
    deadline = time.monotonic() + min(wait_seconds, LONGEST_WAIT_SECONDS)
    while True:
        with reading(workspace) as database:
            message = messages.get(database, message_id)
        waiting = message["status"] == MessageStatus.PENDING and time.monotonic() < deadline
        if not waiting or progress.cancelled.wait(_POLL_SECONDS):
            return message


def answer(workspace: Workspace, message_id: str, response: str) -> str:
    _require_text(response, "The answer")
    may_type = inbox_settings(workspace).tmux
    number, terminal = _settle(workspace, message_id, response)
    _keep_with_task(workspace, message_id)
    if not (may_type and terminal):
        return f"Answered question {number}."
    with workspace.lock("tmux"):  # Or two answers could share one line.
        failure = tmux.type_answer(terminal, str(number), response)
    if failure:
        return f"Answered question {number}. It was not typed in, as {failure}; the agent can still fetch it."
    return f"Answered question {number}, and typed it into the agent's pane."


def dismiss(workspace: Workspace, message_id: str) -> str:
    number, _ = _settle(workspace, message_id, None)
    return f"Dismissed question {number}."


def _settle(workspace: Workspace, message_id: str, response: str | None) -> tuple[int, str | None]:
    """Returns the stored id: SQLite also finds a question by one with a line break in it, which mustn't be typed."""
    with writing(workspace) as database:
        number = messages.get(database, message_id)["id"]
        notifications.mark_read_starting(database, "question", _heading(number))
        return number, messages.settle(database, message_id, response)


def _keep_with_task(workspace: Workspace, message_id: str) -> None:
    """The inbox is local, and a teammate needs the answer too."""
    with reading(workspace) as database:
        message = messages.get(database, message_id)
    if message["task_id"]:
        entry = journal.entry(
            journal.Kind.ANSWERED, f"{message['question']}\nA: {message['response']}", by=user_name(workspace)
        )
        with suppress(TaskflowError), editing(workspace, message["task_id"]) as task:  # It may be gone or archived.
            task.save_record(journal.extended(task, task.require_existing().record, entry))


def _heading(number: int) -> str:
    return f"Question {number}: "


def _require_text(text: str, subject: str, limit: int = limits.NOTES_CHARACTERS) -> None:
    limits.require_within(len(text), limit, subject)
    if not text.strip():
        raise InvalidInput(f"{subject} is empty. Give some text.")
