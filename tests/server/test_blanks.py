"""Some clients fill every unset argument with a blank."""

import pytest

pytestmark = pytest.mark.anyio


async def test_a_blank_that_has_no_meaning_counts_as_left_out(project):
    async with project.connect("all") as agent:
        await agent.call("create_task", title="T", tags=["expand"], estimated_minutes=5)
        await agent.call("create_project", name="Shop")
        everything = await agent.call("list_tasks")
        for blanks in ({"limit": 0}, {"limit": "", "ready": "", "status": "", "cursor": "", "tag": ""}):
            assert await agent.call("list_tasks", **blanks) == everything
        task = await agent.data("update_task", task_id="t", title="", tags="", estimated_minutes="", priority="")
        assert (task["title"], task["tags"], task["estimated_minutes"]) == ("T", ["expand"], 5)
        assert (await agent.data("update_project", project_id="shop", name="", type=""))["name"] == "Shop"
        assert len((await agent.data("process_tasks", limit=0, dry_run=""))["results"]) == 1


@pytest.mark.parametrize("content", ["", " \n"])
async def test_blank_content_keeps_a_document(agent, content):
    await agent.plan("t")
    assert (await agent.call("write_investigation", task_id="t", content=content)).startswith("Kept")
    assert "The cache is cold" in await agent.call("read_investigation", task_id="t")
