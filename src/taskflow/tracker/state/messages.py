"""Agents' questions, and what became of them."""

import json
import sqlite3
import time
from enum import StrEnum

from taskflow.model.errors import NotFound, Refused
from taskflow.model.pages import Page
from taskflow.model.shapes import View
from taskflow.model.steps import for_agent
from taskflow.text import fingerprint, quote_list, timestamp
from taskflow.tracker.state.database import Database, page_of


class MessageStatus(StrEnum):
    PENDING = "pending"
    ANSWERED = "answered"
    DISMISSED = "dismissed"


def add(
    database: Database,
    question: str,
    context: str | None,
    choices: list[str],
    task_id: str | None,
    terminal: str | None,
) -> int:
    columns = "asked, task_id, question, context, choices, terminal"
    values = (time.time(), task_id, question, context, json.dumps(choices), terminal)
    return database.execute(f"INSERT INTO messages ({columns}) VALUES (?, ?, ?, ?, ?, ?)", values).lastrowid or 0


def get(database: Database, message_id: str) -> View:
    return _view(_row(database, message_id))


def fingerprint_of(message: View) -> str:
    return fingerprint(json.dumps([message["question"], message["context"], message["task_id"]]))


def settle(database: Database, message_id: str, response: str | None) -> str | None:
    """Answer a question, or dismiss it with no response. Only one caller ever succeeds, and gets its terminal."""
    row = _row(database, message_id)
    if row["status"] != MessageStatus.PENDING:
        raise Refused(f"Question {row['id']} was already {row['status']}.")
    status = MessageStatus.DISMISSED if response is None else MessageStatus.ANSWERED
    values = (status.value, response, time.time(), row["id"])
    database.execute("UPDATE messages SET status = ?, response = ?, settled = ? WHERE id = ?", values)
    return row["terminal"]


def dismiss_about(database: Database, task_id: str) -> None:
    query = "UPDATE messages SET status = 'dismissed', settled = ? WHERE task_id = ? AND status = 'pending'"
    database.execute(query, (time.time(), task_id))


def pending(database: Database, task_id: str | None = None) -> list[View]:
    """Oldest first."""
    query = "SELECT * FROM messages WHERE status = 'pending' AND (:task IS NULL OR task_id = :task) ORDER BY id"
    return [_view(row) for row in database.execute(query, {"task": task_id})]


def settled(database: Database, limit: int) -> list[View]:
    return list(page_of(database, "messages WHERE status != 'pending'", [], _view, limit, None).entries)


def latest(
    database: Database, *, pending_only: bool, limit: int | None = None, cursor: str | None = None
) -> Page[View]:
    return page_of(database, "messages WHERE status = 'pending' OR NOT ?", [pending_only], _view, limit, cursor)


def everything(database: Database) -> list[View]:
    """Newest first."""
    return [_view(row) for row in database.execute("SELECT * FROM messages ORDER BY id DESC")]


def about(database: Database, task_id: str) -> list[View]:
    """Oldest first."""
    return [_view(row) for row in database.execute("SELECT * FROM messages WHERE task_id = ? ORDER BY id", (task_id,))]


def _row(database: Database, message_id: str) -> sqlite3.Row:
    if row := database.execute("SELECT * FROM messages WHERE id = ?", (message_id,)).fetchone():
        return row
    missing = f"Question {quote_list([message_id])} not found. `taskflow inbox` shows the ids."
    raise NotFound(missing, step=for_agent("Use the id that ask_user gave."))


def _view(row: sqlite3.Row) -> View:
    return {key: row[key] for key in ("id", "status", "response", "question", "context", "task_id")} | {
        "choices": json.loads(row["choices"]),
        "asked_at": timestamp(row["asked"]),
        "settled_at": row["settled"] and timestamp(row["settled"]),
    }
