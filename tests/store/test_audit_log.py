"""One JSON line for each call, however it ends."""

import hashlib
import json
import os
from datetime import datetime

import anyio
import pytest

pytestmark = pytest.mark.anyio


async def test_the_first_call_creates_the_log_and_starting_creates_nothing(project, agent):
    await agent.tool_names()
    assert not project.store.exists()
    reply = await agent.call("write_investigation", task_id="t", content="Café")
    (entry,) = project.log()
    assert (entry["tool"], entry["task_id"], entry["result"]) == ("write_investigation", "t", reply)
    assert entry["arguments"] == {"task_id": "t", "content": "Café"}
    assert datetime.fromisoformat(entry["timestamp"]).utcoffset() is not None
    assert entry["duration_ms"] >= 0
    assert "error" not in entry


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("write_solution_plan", {"task_id": "t", "content": "x" * 10_000}),
        ("write_investigation", {"task_id": "t", "contents": "Why"}),
        ("read_checklist", {"task_id": "../x"}),
        ("read_checklist", {}),
        ("no_such_tool", {"task_id": "t", "event": 1, "self": 2}),
    ],
)
async def test_a_refusal_is_logged_with_its_whole_arguments(project, agent, tool, arguments):
    refusal = await agent.refusal(tool, **arguments)
    (entry,) = project.log()
    assert (entry["tool"], entry["arguments"], entry["error"]) == (tool, arguments, refusal)
    assert entry["task_id"] == arguments.get("task_id")
    assert "result" not in entry


async def test_a_long_argument_is_whole_and_a_long_result_is_shortened(project, agent):
    content = "修\n\r\x85\u2028\u2029\x1c" * 10_000
    await agent.call("write_investigation", task_id="t", content=content)
    await agent.call("read_investigation", task_id="t")
    written, read = project.log()
    assert written["arguments"]["content"] == content
    assert len(read["result"].encode()) <= 2_048
    assert read["result"][:100] == content[:100]
    assert read["result_bytes"] == len(content.encode())
    assert read["result_sha256"] == hashlib.sha256(content.encode()).hexdigest()


async def test_a_call_refused_for_size_does_not_fill_the_log(project, agent):
    await agent.refusal("write_investigation", task_id="t", content="x" * 3_000_000)
    await agent.refusal("write_investigation", task_id="x" * 3_000_000)
    await agent.refusal("write_checklist", task_id="t", checklist=[{"label": "x" * 3_000_000, "status": "done"}])
    assert len(project.log()) == 3
    assert len(project.text("tool_actions.log")) < 5_000


async def test_half_a_line_from_a_crash_does_not_spoil_the_next(project, agent):
    project.put("tool_actions.log", '{"tool": "wri')
    await agent.call("list_tasks")
    assert json.loads(project.text("tool_actions.log").splitlines()[1])["tool"] == "list_tasks"


async def test_a_call_works_and_warns_when_the_log_cannot_be_written(project, agent, capsys):
    (project.store / "tool_actions.log").mkdir(parents=True)
    await agent.call("write_investigation", task_id="t", content="Why")
    assert project.text("t/INVESTIGATION.md") == "Why"
    printed = capsys.readouterr()
    assert "audit log" in printed.err
    assert printed.out == ""


async def test_the_log_rolls_at_50_mb_and_no_file_is_deleted(project, agent):
    log = project.put("tool_actions.log", "")
    os.truncate(log, 49_000_000)
    await agent.call("list_tasks")
    assert not list(project.store.glob("tool_actions.log.*"))

    sizes = {number: 50_000_000 + number for number in range(1, 12)}
    for size in sizes.values():
        os.truncate(log, size)
        await agent.call("list_tasks")
        assert len(project.log()) == 1
    assert {int(path.suffix[1:]): path.stat().st_size for path in project.store.glob("tool_actions.log.*")} == sizes


async def test_servers_that_meet_a_full_log_together_roll_it_once(project):
    async def call():
        async with project.connect() as agent:
            await agent.call("list_tasks")

    os.truncate(project.put("tool_actions.log", ""), 50_000_000)
    async with anyio.create_task_group() as servers:
        for _ in range(8):
            servers.start_soon(call)
    assert [path.name for path in project.store.glob("tool_actions.log.*")] == ["tool_actions.log.1"]
    assert len(project.log()) == 8


async def test_a_huge_argument_is_shortened_in_the_log_whatever_it_was_refused_for(agent, project):
    await agent.refusal("write_investigation", task_id="t", contnet="x" * 3_000_000)
    assert (project.store / "tool_actions.log").stat().st_size < 2_000
