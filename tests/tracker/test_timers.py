import asyncio
import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

pytestmark = pytest.mark.anyio


async def running(agent):
    return [timer["task_id"] for timer in (await agent.data("get_analytics"))["running_timers"]]


@pytest.mark.parametrize("final", [None, "done", "partial_done", "blocked"])
async def test_a_timer_starts_pauses_resumes_and_stops(agent, final):
    await agent.call("create_task", title="T")
    replies = [await agent.data(tool, task_id="t") for tool in ("start_timer", "pause_timer", "start_timer")]
    replies.append(await agent.data("stop_timer", task_id="t", final_status=final))
    assert [reply["status"] for reply in replies] == ["in_progress", "paused", "in_progress", final or "done"]
    assert [bool(s["ended_at"]) for s in (await agent.data("list_sessions", task_id="t"))["sessions"]] == [True, True]


async def test_a_paused_timer_can_be_stopped_but_only_with_a_final_status(agent):
    await agent.call("create_task", title="T")
    for tool in ("start_timer", "pause_timer"):
        await agent.call(tool, task_id="t")
    assert "done, partial_done, blocked" in await agent.refusal("stop_timer", task_id="t", final_status="dropped")
    assert (await agent.data("stop_timer", task_id="t"))["status"] == "done"


@pytest.mark.parametrize("status", ["paused", "blocked", "partial_done", "done", "dropped"])
async def test_a_task_has_one_timer_and_leaving_in_progress_stops_only_that(agent, status):
    for name in "ab":
        await agent.call("create_task", title=name)
        await agent.call("start_timer", task_id=name)
    assert "already running" in await agent.refusal("start_timer", task_id="a")
    await agent.call("update_task_status", task_id="a", status=status, reason="So")
    assert await running(agent) == ["b"]


@pytest.mark.parametrize(("hours", "flagged"), [(11, False), (13, True)])
async def test_a_timer_that_has_run_for_over_twelve_hours_is_flagged(agent, worked, hours, flagged):
    await agent.call("create_task", title="T", status="in_progress")
    worked("t", (datetime.now(UTC) - timedelta(hours=hours)).isoformat())
    for reply in (
        await agent.call("get_task", task_id="t"),
        *[await agent.call(tool) for tool in ("list_sessions", "get_analytics", "get_agent_instructions")],
    ):
        assert ("over 12 hours" in reply) == flagged


@pytest.mark.parametrize("tool", ["pause_timer", "stop_timer"])
@pytest.mark.parametrize("pulled", ["done", "dropped", "blocked", None])
async def test_a_timer_can_be_stopped_after_git_has_closed_or_removed_its_task(agent, project, state, tool, pulled):
    await agent.call("create_task", title="T")
    await agent.call("start_timer", task_id="t")
    project.put("t/TASK.json", json.dumps({"status": pulled})) if pulled else shutil.rmtree(project.store / "t")
    files, *_ = await state()
    assert (await agent.data(tool, task_id="t"))["status"] == pulled
    assert await running(agent) == []
    assert (await state())[0] == files


async def test_starting_a_timer_that_outlived_a_checkout_carries_it_on(agent, project):
    await agent.call("create_task", title="T")
    started = await agent.data("start_timer", task_id="t")
    project.put("t/TASK.json", '{"status": "not_started"}')
    again = await agent.data("start_timer", task_id="t")
    assert (again["id"], again["status"]) == (started["id"], "in_progress")


async def test_a_timer_survives_its_server_and_the_start_and_end_of_another(agent, project):
    await agent.call("create_task", title="T")
    async with project.spawn("--toolsets", "time") as first:
        started = await first.data("start_timer", task_id="t")
    async with project.spawn("--toolsets", "time") as second:
        assert await running(second) == ["t"]
    assert (await agent.data("stop_timer", task_id="t"))["started_at"] == started["started_at"]


async def test_eight_servers_share_one_fresh_database_and_lose_nothing(agent, project, sql):
    for name in ("shared", *range(8)):
        project.put(f"{name}/TASK.json", "{}")
    together = asyncio.Barrier(8)

    async def work(number):
        async with project.spawn("--toolsets", "all") as server:
            await together.wait()
            await server.call("ask_user", question=f"From {number}?")
            refused, reply = await server.attempt("start_timer", task_id="shared")
            assert not refused or "already running" in reply
            for _ in range(5):
                for tool in ("start_timer", "list_sessions", "pause_timer"):
                    await server.call(tool, task_id=number)
            return refused

    assert sorted(await asyncio.gather(*map(work, range(8)))) == [False] + [True] * 7
    assert await running(agent) == ["shared"]
    totals = [(await agent.data(tool))["total"] for tool in ("list_sessions", "list_notifications", "get_activity_log")]
    assert totals == [8 * 5 + 1, 8, 8 * 5 * 4 + 2]
    assert sql("SELECT * FROM pragma_journal_mode, pragma_user_version, pragma_integrity_check") == [("wal", 1, "ok")]
