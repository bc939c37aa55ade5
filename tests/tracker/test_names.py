"""Ids and tags mean the same wherever they are compared."""

import json

import pytest

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("toolset", ["tracker", "all"])
async def test_removing_a_tag_leaves_one_that_differs_by_a_hyphen(project, toolset):
    async with project.connect(toolset) as agent:
        await agent.call("create_task", title="t", tags=["v1-2", "v12", "v1_2"])
        for _ in range(2):
            assert (await agent.data("update_task", task_id="t", remove_tags=["V12"]))["tags"] == ["v1-2", "v1_2"]


async def test_a_project_typed_in_another_case_is_one_row_in_analytics(agent, project, worked):
    await agent.call("create_project", name="Web")
    await agent.call("create_task", title="a", project_id="web")
    project.put("b/TASK.json", '{"project_id": "WEB"}')
    for task_id in "ab":
        worked(task_id, "2026-01-05T10:00", "2026-01-05T11:00")
    rows = (await agent.data("get_analytics"))["time_per_project"]
    assert rows == [{"project_id": "web", "name": "Web", "total_seconds": 7200}]


@pytest.mark.parametrize(("dependency", "holds_up"), [("cafe\u0301", True), ("_archive/old", False)])
async def test_a_task_is_listed_as_ready_exactly_when_it_can_be_claimed(agent, project, dependency, holds_up):
    await agent.prepare("t", "a")
    project.put("caf\u00e9/TASK.json", "{}")
    project.put("_archive/old/TASK.json", "{}")
    project.put("t/TASK.json", json.dumps({"dependencies": [dependency]}))
    assert ("\nt |" not in await agent.call("list_tasks", ready=True)) == holds_up
    assert (await agent.attempt("claim_checklist_item", task_id="t", agent="me"))[0] == holds_up


async def test_starting_an_item_of_a_blocked_task_warns(agent):
    await agent.prepare("t", "a")
    await agent.call("update_task_status", task_id="t", status="blocked")
    assert (await agent.set_item("t", "a", "in-progress")).count("Warning: The task is blocked.") == 1
