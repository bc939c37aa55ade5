"""Kills, full disks and read-only folders leave the old file or the new one."""

import itertools
import json
import os
import shutil
import signal
import sys

import anyio
import pytest
from mcp import MCPError
from support.project import TASKFLOW_MCP
from support.servers import posix_only, spawn_after

pytestmark = [pytest.mark.anyio, posix_only]

# The kernel stops a write at this size, also for root. Shells count it in blocks of 512 or 1,024 bytes.
SMALL_FILES_ONLY = "ulimit -c 0; ulimit -f 100"
TOO_LONG = "x" * 200_000


async def test_a_server_that_dies_half_way_through_a_file_leaves_the_old_one(project, agent):
    await agent.call("write_investigation", task_id="t", content="Old")
    project.commit()
    # Python ignores the signal for passing the limit. By default it is fatal, at that very byte.
    fragile = "import signal, taskflow.cli.serve as s; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); s.main()"
    async with spawn_after(project, SMALL_FILES_ONLY, sys.executable, "-c", fragile) as doomed:
        with pytest.raises(MCPError):
            await doomed.call("write_investigation", task_id="t", content=TOO_LONG)
    assert project.text("t/INVESTIGATION.md") == "Old"
    assert project.git("status", "--porcelain") == ""

    await agent.call("write_investigation", task_id="t", content="New")
    assert os.listdir(project.store / "t") == ["INVESTIGATION.md"]


async def test_killed_servers_lose_no_acknowledged_item(project, agent, tmp_path):
    ballast = [{"label": f"old {n}", "status": "done", "notes": "x" * 20_000} for n in range(50)]
    await agent.plan("t")
    await agent.call("write_checklist", task_id="t", checklist=ballast)
    project.commit()
    acknowledged, labels = [], map(str, itertools.count())

    async def add(writer):
        label = next(labels)
        await writer.call("add_checklist_item", task_id="t", task_label=label)
        acknowledged.append(label)

    async def add_until_killed(writer):
        with pytest.raises(MCPError):  # noqa: PT012
            while True:
                await add(writer)

    def kill_on_change(path):
        pid, before = int((tmp_path / "pid").read_bytes()), path.stat().st_mtime_ns
        while path.stat().st_mtime_ns == before:
            anyio.from_thread.check_cancelled()
        os.kill(pid, signal.SIGKILL)

    # Each of these changes at another stage of a write.
    (history,) = project.store.glob(".local/**/CHECKLIST.json")
    for watched in (project.store / "t", project.store / "t/CHECKLIST.json", history):
        async with spawn_after(project, "echo $$ > ../pid") as writer, anyio.create_task_group() as group:
            await add(writer)
            group.start_soon(anyio.to_thread.run_sync, kill_on_change, watched)
            await add_until_killed(writer)
        await add(agent)
        stored = json.loads(project.text("t/CHECKLIST.json"))
        assert stored[:50] == ballast
        assert set(acknowledged) <= {item["label"] for item in stored}
        assert project.git("status", "--porcelain") == " M .tasks/t/CHECKLIST.json\n M .tasks/t/TASK.json\n"


async def test_a_write_that_does_not_fit_names_the_cause_and_keeps_the_old_file(project):
    async with spawn_after(project, f"{SMALL_FILES_ONLY}; exec 2> /dev/null") as agent:
        await agent.call("write_investigation", task_id="t", content="Old")
        refusal = await agent.refusal("write_investigation", task_id="t", content=TOO_LONG)
        assert "File too large" in refusal
        assert "INVESTIGATION.md" in refusal
        assert await agent.call("read_investigation", task_id="t") == "Old"
        assert os.listdir(project.store / "t") == ["INVESTIGATION.md"]
        await agent.call("write_investigation", task_id="t", content="This fits")


async def test_a_read_only_store_can_be_read_and_says_why_it_cannot_be_written(project, agent):
    unprivileged = []
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("root ignores permissions, and setpriv is not installed")
        unprivileged = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    await agent.call("write_investigation", task_id="t", content="Old")
    everything = [project.store, *project.store.rglob("*")]
    async with spawn_after(project, "exec 2> /dev/null", *unprivileged, TASKFLOW_MCP) as limited:
        try:
            for read_only in ([project.store / "t"], everything):
                for path in read_only:
                    path.chmod(0o555)
                assert "Permission denied" in await limited.refusal("write_investigation", task_id="t", content="New")
                assert await limited.call("read_investigation", task_id="t") == "Old"
        finally:
            for path in everything:
                path.chmod(0o755)
