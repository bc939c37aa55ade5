import sqlite3
from contextlib import closing
from datetime import datetime

import pytest


@pytest.fixture
async def agent(project):
    async with project.connect("workflow", "tracker", "time", "inbox") as connected:
        yield connected


@pytest.fixture
def sql(project):
    def run(statement, *values):
        with closing(sqlite3.connect(project.store / ".local/state.db")) as database, database:
            return database.execute(statement, values).fetchall()

    return run


@pytest.fixture
def worked(sql):
    """Put a past session in the database, which creating a task has made."""

    def add(task_id, start, end=None):
        moments = (text and datetime.fromisoformat(text).timestamp() for text in (start, end))
        sql("INSERT INTO sessions (task_id, started, ended) VALUES (?, ?, ?)", task_id, *moments)

    return add


@pytest.fixture
def state(project, agent):
    """All that a refusal must leave alone: tracked files and folders, activity, and which timers run."""

    async def look():
        paths = (path for path in project.store.rglob("*") if ".local" not in path.parts)
        files = {p: p.is_file() and p.read_bytes() for p in paths if p.name not in ("tool_actions.log", ".gitignore")}
        sessions = (await agent.data("list_sessions"))["sessions"]
        return files, await agent.data("get_activity_log"), [(s["id"], s["ended_at"]) for s in sessions]

    return look
