"""The contract that both sources keep."""

import asyncio

import pytest
from support.refining import do, results, steps

pytestmark = pytest.mark.anyio

ORDER = ["interrogate", "rewrite", "estimate", "expand", "critique", "user stories", "to-do", "code", "confirm"]


async def test_steps_come_in_the_fixed_order_however_the_tags_are_spelt(agent, tasks):
    tasks.add("CONFIRM", "Code", "To Do", "bug", "User-Stories", "critique", "Expand", "estimate", "re-write", ORDER[0])

    assert list(await steps(agent)) == ORDER


async def test_following_the_steps_saves_each_result_where_it_belongs_and_leaves_other_tags(agent, tasks):
    task = tasks.add("Think like a designer", "bug", *(tag.upper() for tag in ORDER if tag != "code"))

    for step in (await steps(agent)).values():
        await do(agent, task, step)

    assert tasks.tags(task) == ["bug"]
    assert tasks.description(task) == "Result of rewrite.\n\nResult of user stories."
    for kept in ("interrogate", "estimate", "expand", "critique", "confirm"):
        assert tasks.comments(task).count(f"Result of {kept}.") == 1
    assert "Users want a dark theme." in tasks.comments(task)
    assert await results(agent) == []


async def test_an_interrupted_run_loses_nothing_and_the_next_sees_what_was_saved(agent, tasks):
    task = tasks.add("interrogate", "expand")
    await do(agent, task, (await steps(agent))["interrogate"])

    (entry,) = await results(agent)

    assert [step["tag"] for step in entry["steps"]] == tasks.tags(task) == ["expand"]
    assert "Result of interrogate." in entry["latest_comments"]


async def test_a_persona_stays_until_the_last_job_is_saved_in_whatever_order(agent, tasks):
    task = tasks.add("Think-Like a security engineer", "interrogate", "critique")

    await do(agent, task, (await steps(agent, specific_tag="critique"))["critique"])
    (entry,) = await results(agent)
    assert entry["persona"] == "a security engineer"

    await do(agent, task, entry["steps"][0])
    assert tasks.tags(task) == []


async def test_a_persona_alone_or_a_similar_tag_asks_for_nothing(agent, tasks):
    tasks.add("think like a designer", "code review", "expanded")

    assert await results(agent) == []


async def test_a_result_that_is_refused_leaves_the_tag_and_the_task_alone(agent, tasks):
    task = tasks.add("expand", "rewrite")
    before = tasks.everything()

    assert "empty" in await agent.refusal("add_comment", task_id=task, comment=" ", remove_tags=["expand"])
    assert "limit" in await agent.refusal("update_task", id=task, description="x" * 200_001, remove_tags=["rewrite"])
    assert "Invalid status" in await agent.refusal(
        "update_task", task_id=task, description="New", status="Soon", remove_tags=["rewrite"]
    )
    assert tasks.everything() == before


async def test_results_that_are_saved_at_the_same_time_all_stay(agent, tasks):
    task = tasks.add(*ORDER[2:6], "bug")

    await asyncio.gather(
        *(agent.call("update_task", id=task, append_description=f"On {tag}.", remove_tags=[tag]) for tag in ORDER[2:6])
    )

    assert tasks.tags(task) == ["bug"]
    assert all(f"On {tag}." in tasks.description(task) for tag in ORDER[2:6])


async def test_a_query_gives_the_tasks_that_ask_for_work_unless_told_otherwise(agent, tasks):
    tagged, _, _ = tasks.add("expand", "bug"), tasks.add("bug"), tasks.add()

    (found,) = (await agent.data("query_tasks"))["tasks"]

    assert (found["id"], found["title"], found["tags"]) == (tagged, "Dark mode", ["expand", "bug"])
    assert (found["description"], found["priority"].lower()) == ("Users want a dark theme.", "medium")
    assert (await agent.data("query_tasks", hasMcpTags=False))["total"] == 3


async def test_status_names_match_loosely_in_queries_and_updates(agent, tasks):
    ready, started = tasks.add("expand"), tasks.add("expand", status="In Progress")

    async def with_status(name):
        return {task["id"] for task in (await agent.data("query_tasks", status=name))["tasks"]}

    assert await with_status("Ready") == await with_status("not_started") == {ready}
    assert await with_status("In Progress") == await with_status("in_progress") == {started}
    await agent.call("update_task", taskId=ready, status="in-progress", removeTags=["absent"])
    assert await with_status("IN PROGRESS") == {ready, started}
    assert "Invalid status" in await agent.refusal("query_tasks", status="Soon")


async def test_a_query_is_paged(agent, tasks):
    added = {tasks.add("expand") for _ in range(3)}

    first = await agent.data("query_tasks", limit=2)
    second = await agent.data("query_tasks", limit=2, cursor=first["next_cursor"])

    assert {task["id"] for task in first["tasks"] + second["tasks"]} == added
    assert (first["total"], second["next_cursor"]) == (3, None)


async def test_the_source_is_notion_when_it_is_set_up_and_an_id_tells_its_own(agent, notion, local):
    page, task = notion.add_page(tags=["expand"]), local.add("expand")

    assert [entry["task_id"] for entry in await results(agent)] == [page.id]
    assert [entry["task_id"] for entry in await results(agent, source="local")] == [task]

    await agent.plan(page.id)
    await agent.call("add_comment", task_id=page.id, comment="For the namesake.")
    assert "For the namesake." in local.comments(page.id)
    assert page.comments == []


async def test_update_task_is_one_tool_also_beside_the_tracker(project):
    async with project.connect("refine") as alone, project.connect("tracker", "refine") as both:
        assert sorted(await alone.tool_names()) == ["add_comment", "process_tasks", "query_tasks", "update_task"]
        assert (await both.tool_names()).count("update_task") == 1


async def test_a_local_rewrite_that_is_refused_leaves_no_comment(agent, local):
    task = local.add("rewrite", "code")

    await agent.refusal("update_task", task_id=task, description="New", status="done")

    assert local.comments(task) == ""
