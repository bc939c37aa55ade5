"""What happened to tasks, in brief. Unlike the audit log, it can be cleared."""

import sqlite3
import time

from taskflow.model.pages import Page
from taskflow.model.shapes import View
from taskflow.text import timestamp
from taskflow.tracker.state.database import Database, page_of


def record(database: Database, action: str, task_id: str, detail: str = "") -> None:
    values = (time.time(), action, task_id, detail)
    database.execute("INSERT INTO activity (at, action, task_id, detail) VALUES (?, ?, ?, ?)", values)


def latest(database: Database, task_id: str | None, limit: int | None, cursor: str | None) -> Page[View]:
    return page_of(database, "activity WHERE task_id = coalesce(?, task_id)", [task_id], _view, limit, cursor)


def newest(database: Database, most: int | None) -> list[View]:
    return [_view(row) for row in database.execute("SELECT * FROM activity ORDER BY id DESC LIMIT ?", (most or -1,))]


def clear(database: Database) -> int:
    return database.execute("DELETE FROM activity").rowcount


def _view(row: sqlite3.Row) -> View:
    return dict(row) | {"at": timestamp(row["at"])}
