"""Agents ask, and people answer."""

import time
from contextlib import suppress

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


def ask(workspace: Workspace, question: str, context: str | None, choices: list[str], task_id: str | None) -> int:
    _require_text(question, "The question")
    limits.require_within(len(context or ""), limits.NOTES_CHARACTERS, "The context")
    limits.require_within(len(choices), _MOST_CHOICES, "choices", "entries")
    for choice in choices:
        _require_text(choice, "A choice", limits.LABEL_CHARACTERS)
    task_id = load(workspace, task_id).require_existing().id if task_id else None
    terminal = tmux.own_terminal() if inbox_settings(workspace).tmux else None
    with writing(workspace) as database:
        number = messages.add(database, question, context, choices, task_id, terminal)
        notifications.notify(database, "question", task_id, _notification_prefix(number) + one_line(question, 200))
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
    message, terminal = _settle(workspace, message_id, response)
    _add_to_journal(workspace, message, response)
    # Not `message_id`: SQLite also matches one with a line break in it, which mustn't be typed.
    number = message["id"]
    if not (may_type and terminal):
        return f"Answered question {number}."
    with workspace.lock("tmux"):  # Or two answers could share one line.
        failure = tmux.type_answer(terminal, str(number), response)
    if failure:
        return f"Answered question {number}. It was not typed in, as {failure}; the agent can still fetch it."
    return f"Answered question {number}, and typed it into the agent's pane."


def dismiss(workspace: Workspace, message_id: str) -> str:
    message, _ = _settle(workspace, message_id, None)
    return f"Dismissed question {message['id']}."


def _settle(workspace: Workspace, message_id: str, response: str | None) -> tuple[View, str | None]:
    """Answer a question, or dismiss it with no response. Returns the question, and the terminal that asked it."""
    with writing(workspace) as database:
        message = messages.get(database, message_id)
        notifications.mark_read_by_prefix(database, "question", _notification_prefix(message["id"]))
        return message, messages.settle(database, message_id, response)


def _add_to_journal(workspace: Workspace, message: View, response: str) -> None:
    """The inbox is local, and a teammate needs the answer too."""
    if message["task_id"]:
        entry = journal.entry(journal.Kind.ANSWERED, f"{message['question']}\nA: {response}", by=user_name(workspace))
        with suppress(TaskflowError), editing(workspace, message["task_id"]) as task:  # It may be gone or archived.
            task.save_record(journal.with_entries(task, task.require_existing().record, entry))


def _notification_prefix(number: int) -> str:
    return f"Question {number}: "


def _require_text(text: str, subject: str, limit: int = limits.NOTES_CHARACTERS) -> None:
    limits.require_within(len(text), limit, subject)
    if not text.strip():
        raise InvalidInput(f"{subject} is empty. Give some text.")
