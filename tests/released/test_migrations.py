"""The next format will be reached from the released one. These tests add such a step, and take it."""

import asyncio
import shutil
import sqlite3
from contextlib import closing

import pytest

from taskflow.model import record
from taskflow.tracker.state import database

pytestmark = pytest.mark.anyio


@pytest.fixture
def next_version(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "MIGRATIONS", shutil.copytree(database.MIGRATIONS, tmp_path / "migrations"))
    return lambda script: (database.MIGRATIONS / "999-next.sql").write_text(script, "utf-8")


def query(project, statement):
    with closing(sqlite3.connect(project.store / ".local/state.db")) as connection:
        return connection.execute(statement).fetchall()


async def test_the_database_is_upgraded_once_and_keeps_its_rows(released, agent, next_version):
    before = await agent.data("get_activity_log")
    next_version("ALTER TABLE messages ADD COLUMN urgent INTEGER DEFAULT 7;")
    assert await asyncio.gather(*(agent.data("get_activity_log") for _ in range(8))) == [before] * 8
    assert query(released, "SELECT DISTINCT urgent FROM messages") == [(7,)]


async def test_an_upgrade_that_fails_half_way_leaves_the_database_as_it_was(released, agent, next_version):
    before = query(released, "SELECT * FROM activity")
    next_version("DELETE FROM activity; SELECT * FROM no_such_table;")
    assert "state.db" in await agent.refusal("get_activity_log")
    assert query(released, "SELECT * FROM activity") == before
    assert query(released, "PRAGMA user_version") == [(1,)]


async def test_a_record_is_upgraded_when_read_and_saved_only_with_its_next_change(released, agent, monkeypatch):
    monkeypatch.setattr(record, "MIGRATIONS", [*record.MIGRATIONS, lambda data: data | {"title": data["title"] + "!"}])
    released.put("t/TASK.json", stored := '{"format": 1, "title": "Old", "other": 1}')
    assert (await agent.data("get_task", task_id="t"))["title"] == "Old!"
    assert released.text("t/TASK.json") == stored
    for priority in ("high", "low"):
        await agent.call("update_task", task_id="t", priority=priority)
    assert released.json("t/TASK.json") == {"format": 2, "title": "Old!", "priority": "low", "other": 1}
