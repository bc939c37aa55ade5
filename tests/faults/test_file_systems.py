"""Shared folders of virtual machines, network shares, and projects that two users write."""

import errno
import os
import sqlite3
import stat
from contextlib import closing
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest
from faults.harness import ALL, TO_FILES, TO_THE_DATABASE, call_all, furnish
from support.project import Project
from support.servers import posix_only

from taskflow.tracker.state import database

pytestmark = [pytest.mark.anyio, posix_only]


@pytest.mark.parametrize("code", [errno.EINVAL, errno.EBADF])
async def test_writes_work_where_a_folder_cannot_be_synced(agent, monkeypatch, code):
    sync = os.fsync

    def refusing_folders(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(code, os.strerror(code))
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", refusing_folders)
    await call_all(agent, TO_FILES, TO_THE_DATABASE)


def test_sqlite_accepts_the_address_of_a_file_on_a_windows_share(tmp_path):
    # On Linux, //tmp/x is /tmp/x, so the share \\tmp\x names a real file.
    on_a_share = PureWindowsPath(f"/{tmp_path}/state.db")
    address = database.address_of(SimpleNamespace(as_uri=lambda: f"file:{on_a_share.as_posix()}"))
    with closing(sqlite3.connect(f"{address}?mode=rwc", uri=True)) as connection:
        connection.execute("CREATE TABLE t (a)")
    assert (tmp_path / "state.db").stat().st_size


async def test_in_a_group_writable_project_the_group_may_write_all_that_we_make(tmp_path):
    project = Project(tmp_path / "team")
    project.root.chmod(0o775)
    before = os.umask(0o022)
    try:
        async with project.connect(*ALL) as agent:
            await furnish(agent)
            await call_all(agent, TO_FILES, TO_THE_DATABASE)
    finally:
        os.umask(before)
    assert [path for path in project.root.rglob("*") if not path.stat().st_mode & stat.S_IWGRP] == []


async def test_a_timer_that_could_not_be_stopped_is_reported(project, agent):
    for task_id in ("t", "small"):
        await agent.call("start_timer", task_id=task_id)
    with closing(sqlite3.connect(project.store / ".local/state.db")) as connection:
        connection.execute("CREATE TRIGGER no BEFORE UPDATE ON sessions BEGIN SELECT RAISE(ABORT, 'read-only'); END")
    assert "timer was not stopped" in await agent.refusal("pause_timer", task_id="t")
    assert "timer was not stopped" in await agent.call("complete_task", task_id="small")
