"""Spans of time spent on a task. One without an end is a running timer."""

import time
from typing import NamedTuple

from taskflow.text import duration
from taskflow.tracker.state import activity
from taskflow.tracker.state.database import Database


class TimerSession(NamedTuple):
    id: int
    task_id: str
    started: float
    ended: float | None

    @property
    def until(self) -> float:
        # The clock may have been set back.
        return max(time.time() if self.ended is None else self.ended, self.started)

    @property
    def seconds(self) -> float:
        return self.until - self.started


def start(database: Database, task_id: str) -> None:
    database.execute("INSERT INTO sessions (task_id, started) VALUES (?, ?)", (task_id, time.time()))
    activity.record(database, "timer_started", task_id)


def stop(database: Database, task_id: str, *, paused: bool = False) -> None:
    """Does nothing if the task has no running timer."""
    for session in running(database, task_id):
        ended = session.until
        database.execute("UPDATE sessions SET ended = ? WHERE id = ?", (ended, session.id))
        action = "timer_paused" if paused else "timer_stopped"
        activity.record(database, action, task_id, f"after {duration(ended - session.started)}")


def running(database: Database, task_id: str | None = None) -> list[TimerSession]:
    rows = database.execute("SELECT * FROM sessions WHERE ended IS NULL ORDER BY id")
    return [TimerSession(*row) for row in rows if task_id in (None, row["task_id"])]


def between(database: Database, start: float, end: float, task_id: str | None = None) -> list[TimerSession]:
    """Those that overlap the span, newest first."""
    query = "SELECT * FROM sessions WHERE started < :end AND (started >= :start OR coalesce(ended, :now) > :start)"
    query += " AND task_id = :task" if task_id else ""
    values = {"start": start, "end": end, "now": time.time(), "task": task_id}
    return [TimerSession(*row) for row in database.execute(f"{query} ORDER BY started DESC, id DESC", values)]
