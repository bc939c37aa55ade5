"""Things that the person should know of."""

import sqlite3
import time
from collections.abc import Sequence

from taskflow.model.errors import NotFound
from taskflow.model.pages import Page
from taskflow.model.shapes import View
from taskflow.model.steps import for_agent
from taskflow.text import quote_list, timestamp
from taskflow.tracker.state.database import Database, page_of


def notify(database: Database, kind: str, task_id: str | None, message: str) -> None:
    """Replaces an identical notification that is still unread."""
    values = (kind, task_id, message)
    database.execute("DELETE FROM notifications WHERE NOT read AND kind = ? AND task_id IS ? AND message = ?", values)
    database.execute(
        "INSERT INTO notifications (kind, task_id, message, at) VALUES (?, ?, ?, ?)", (*values, time.time())
    )


def latest(database: Database, *, unread_only: bool, limit: int | None = None, cursor: str | None = None) -> Page[View]:
    return page_of(database, "notifications WHERE NOT (read AND ?)", [unread_only], _view, limit, cursor)


def already_read(database: Database, limit: int) -> list[View]:
    return list(page_of(database, "notifications WHERE read", [], _view, limit, None).entries)


def everything(database: Database) -> list[View]:
    """Newest first."""
    return [_view(row) for row in database.execute("SELECT * FROM notifications ORDER BY id DESC")]


def mark_read(database: Database, notification_id: str) -> None:
    if not database.execute("UPDATE notifications SET read = 1 WHERE id = ?", (notification_id,)).rowcount:
        step = for_agent("Call list_notifications for the ids.")
        raise NotFound(f"Notification {quote_list([notification_id])} not found.", step=step)


def mark_read_by_prefix(database: Database, kind: str, prefix: str) -> None:
    database.execute("UPDATE notifications SET read = 1 WHERE kind = ? AND instr(message, ?) = 1", (kind, prefix))


def mark_read_about(database: Database, task_id: str, kinds: Sequence[str]) -> None:
    query = "UPDATE notifications SET read = 1 WHERE task_id = ? AND kind = ?"
    database.executemany(query, [(task_id, kind) for kind in kinds])


def mark_all_read(database: Database, up_to: int | None = None) -> int:
    query = "UPDATE notifications SET read = 1 WHERE NOT read AND id <= coalesce(?, id)"
    return database.execute(query, (up_to,)).rowcount


def remove(database: Database, notification_id: str) -> None:
    database.execute("DELETE FROM notifications WHERE id = ?", (notification_id,))


def clear(database: Database, up_to: int | None = None) -> int:
    return database.execute("DELETE FROM notifications WHERE id <= coalesce(?, id)", (up_to,)).rowcount


def _view(row: sqlite3.Row) -> View:
    return dict(row) | {"at": timestamp(row["at"]), "read": bool(row["read"])}
