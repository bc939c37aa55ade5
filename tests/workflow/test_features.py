"""Optional features stay out of the core, and what they have stored is honoured while their toolsets are off."""

import re
from pathlib import Path

import pytest

import taskflow

pytestmark = pytest.mark.anyio


def test_the_core_names_no_optional_feature():
    top = Path(taskflow.__file__).parent
    core = [path for layer in ("model", "store", "host", "workflow") for path in (top / layer).rglob("*.py")]
    assert len(core) > 40
    assert [path for path in core if re.search("notion|queue|timer|code.tag", path.read_text("utf-8"), re.I)] == []


@pytest.mark.parametrize("category", ["INVESTIGATION", "SOLUTION_PLAN", "COMMENTS"])
async def test_a_queue_or_a_note_named_like_a_task_file_is_no_task(project, category):
    project.put(f"_notes/{category}.md", "# How we investigate\n")
    async with project.connect("all") as agent:
        await agent.call("add_queue_item", category=category, text="Look into it")
        assert (await agent.call("list_tasks")).startswith("No tasks")
        for folder in ("_queues/tasks", "_notes"):
            assert "not found" in await agent.refusal("delete_task", task_id=folder)
        assert (await agent.data("next_queue_item", category=category))["text"] == "Look into it"


async def test_an_older_task_in_a_features_folder_still_opens(agent, project):
    project.put("_notes/CHECKLIST.json", '[{"label": "a", "status": "pending"}]')
    project.put("_projects/alpha/INVESTIGATION.md", "So")
    assert (await agent.call("list_tasks")).startswith("2 tasks")


async def test_code_is_an_ordinary_tag_while_refine_is_off(project):
    async with project.connect("workflow", "tracker") as agent:
        for task_id in ("a", "b", "c"):
            await agent.call("create_task", title=task_id, tags=["code"])
        assert (await agent.call("complete_task", task_id="a")).startswith("Completed")
        assert "tags" not in await agent.data("update_task", task_id="b", remove_tags=["code"])
    assert project.cli("complete", "c").startswith("Completed")


async def test_where_refine_is_on_a_code_task_needs_a_checklist_in_every_face(project):
    project.configure('toolsets = ["workflow", "refine"]')
    project.cli("add", "a", "-t", "code")
    assert "no checklist items" in project.cli("complete", "a", status=1)
    async with project.spawn("--role", "qa-specialist") as agent:
        assert "no checklist items" in await agent.refusal("complete_task", task_id="a")


async def test_a_timer_stops_when_a_server_without_its_toolset_closes_the_task(agent, project):
    async with project.connect("tracker", "time") as timing:
        await timing.call("create_task", title="a")
        await timing.call("start_timer", task_id="a")
        await agent.call("complete_task", task_id="a")
        assert (await timing.data("get_task", task_id="a"))["running"] is None
