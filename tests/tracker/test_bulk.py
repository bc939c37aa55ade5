import pytest
from support.people import set_check
from support.servers import posix_only, spawn_after

pytestmark = pytest.mark.anyio


async def test_tasks_of_a_batch_may_depend_on_each_other_in_any_order(agent):
    batch = [
        {"title": "Ship", "dependencies": ["build"]},
        {"title": "Build it", "taskId": "build", "dependencies": ["design"], "status": "in_progress"},
        {"title": "Design", "status": "done"},
    ]
    created = (await agent.data("bulk_create_tasks", tasks=batch))["tasks"]
    assert [f"{t['id']} {t['status']}" for t in created] == ["ship not_started", "build in_progress", "design done"]
    assert (await agent.data("get_task", task_id="ship"))["waits_for"] == ["build"]
    assert (await agent.data("list_notifications"))["total"] == 0


@pytest.mark.parametrize(
    ("last", "named"),
    [
        ({"title": ""}, "Task 2"),
        ({"title": "B", "colour": "red"}, "tasks[1].colour"),
        ({"title": "B", "task_id": "old"}, "already exists"),
        ({"title": "B", "task_id": "new/a"}, "already exists"),
        ({"title": "B", "task_id": "New/b"}, "letter case"),
        ({"title": "B", "project_id": "nowhere"}, "nowhere"),
        ({"title": "B", "dependencies": ["ghost"]}, "ghost"),
        ({"title": "B", "dependencies": ["b"]}, "cycle"),
        ({"title": "B", "status": "paused"}, "not_started to paused"),
    ],
)
async def test_one_mistake_creates_nothing(agent, state, last, named):
    await agent.call("create_task", title="Old")
    before = await state()
    assert named in await agent.refusal("bulk_create_tasks", tasks=[{"title": "A", "task_id": "new/a"}, last])
    assert await state() == before


async def test_a_failing_check_creates_nothing(agent, project, state):
    set_check(project, "exit 1")
    before = await state()
    await agent.refusal("bulk_create_tasks", tasks=[{"title": "A"}, {"title": "B", "status": "done"}])
    assert await state() == before


@posix_only
async def test_a_write_that_fails_half_way_takes_back_the_earlier_ones(agent, project, state):
    await agent.call("create_task", title="Old")
    before = await state()
    batch = [
        {"title": "A", "task_id": "old/a", "status": "blocked"},
        {"title": "B", "dependencies": ["old/a"], "description": "é" * 200_000},
    ]
    async with spawn_after(project, "ulimit -f 200; export TASKFLOW_TOOLSETS=all") as limited:
        assert "too large" in await limited.refusal("bulk_create_tasks", tasks=batch)
    assert await state() == before
    assert (await agent.data("list_notifications"))["total"] == 0


async def test_a_batch_has_a_limit(agent):
    assert "1,000" in await agent.refusal("bulk_create_tasks", tasks=[{"title": "A"}] * 1_001)
