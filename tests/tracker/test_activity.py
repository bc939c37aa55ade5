import pytest

pytestmark = pytest.mark.anyio


async def actions(agent, **arguments):
    return [entry["action"] for entry in reversed((await agent.data("get_activity_log", **arguments))["activity"])]


async def test_activity_records_timers_statuses_and_completions_from_every_face(agent, project):
    await agent.call("create_task", title="T", status="in_progress")
    await agent.call("start_timer", task_id="t")
    await agent.call("pause_timer", task_id="t")
    project.cli("complete", "t")
    async with project.connect() as default_tools:
        await default_tools.plan("t")
    expected = "task_created status_changed timer_started timer_paused status_changed task_completed status_changed"
    assert await actions(agent) == expected.split()
    assert (await agent.data("get_activity_log", limit=1))["activity"][0]["detail"] == "done → in_progress"


async def test_setting_the_same_status_records_nothing(agent, state):
    await agent.call("create_task", title="T", status="blocked")
    before = await state()
    await agent.call("update_task_status", task_id="t", status="blocked")
    assert await state() == before


async def test_activity_comes_in_pages_and_by_task(agent):
    await agent.call("bulk_create_tasks", tasks=[{"title": "a", "status": "done"}, {"title": "b"}])
    assert await actions(agent, task_id="a") == ["task_created", "task_completed"]
    first = await agent.data("get_activity_log", limit=2)
    last = await agent.data("get_activity_log", cursor=first["next_cursor"])
    assert (first["total"], len(first["activity"]), len(last["activity"]), last["next_cursor"]) == (3, 2, 1, None)


async def test_clearing_activity_leaves_the_audit_log_and_the_time(agent, project):
    await agent.call("create_task", title="T")
    await agent.call("start_timer", task_id="t")
    log = project.text("tool_actions.log")
    assert await agent.data("clear_activity_log") == {"cleared": 3}
    assert await actions(agent) == []
    assert project.text("tool_actions.log").startswith(log)
    assert (await agent.data("list_sessions"))["total"] == 1
