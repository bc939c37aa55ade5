import asyncio
from contextlib import AsyncExitStack

import pytest
from support.people import set_check
from support.refining import finish, prompt, results, steps

pytestmark = pytest.mark.anyio


async def begin(agent):
    return (await steps(agent))["code"]["local_task_id"]


def task_ids(project):
    return [path.parent.name for path in project.store.glob("*/TASK.json")]


async def test_code_leads_into_the_workflow_in_one_task_however_often_it_is_processed(agent, project, tasks):
    tasks.add("code")

    first, second = await agent.data("process_tasks"), await agent.data("process_tasks")

    (step,) = first["results"][0]["steps"]
    assert second == first
    assert task_ids(project) == [step["local_task_id"]]
    assert step["phase"] == "investigate"
    assert "write_investigation" in first["instructions"]["code"]
    assert "Users want a dark theme." in await agent.call("resume_task", task_id=step["local_task_id"])


async def test_it_never_counts_as_small_work(agent, tasks):
    tasks.add("Code")
    work = await begin(agent)

    assert "no checklist items" in await agent.refusal("complete_task", task_id=work)
    assert "no checklist items" in await agent.refusal("update_task", task_id=work, status="Done")


async def test_while_it_is_open_confirm_waits_and_an_agent_can_neither_untag_nor_finish(agent, tasks):
    task = tasks.add("Code", "confirm")

    assert "waits" in (await steps(agent))["confirm"]["skip"]
    assert "must wait" in (await prompt(agent, "confirm_implementation", task))[0]
    before = tasks.everything()
    assert "code tag" in await agent.refusal("add_comment", task_id=task, comment="Done!", remove_tags=["code"])
    assert "code tag" in await agent.refusal("update_task", task_id=task, remove_tags=["CO-DE"])
    await agent.refusal("update_task", task_id=task, tags=["confirm"])
    await agent.refusal("update_task", task_id=task, status="Done")
    assert tasks.everything() == before


async def test_once_done_the_outcome_is_posted_the_tag_goes_and_confirm_has_the_evidence(agent, project, tasks):
    set_check(project, "exit 0")
    task = tasks.add("code", "confirm", "think like a tester")
    await finish(agent, await begin(agent))
    before = tasks.everything()
    await results(agent, dry_run=True)
    assert tasks.everything() == before

    (entry,) = await results(agent)
    await results(agent)

    assert tasks.tags(task) == ["confirm", "think like a tester"]
    assert ["skip" in step for step in entry["steps"]] == [True, False]
    text, _ = await prompt(agent, "confirm_implementation", task)
    for fact in ("Added the theme.", "[done] Add the toggle", "Check 'tests' (exit 0) exited with 0"):
        assert tasks.comments(task).count(fact) == 1
        assert fact in entry["checklist_and_evidence"]
        assert fact in text.partition("Checklist and evidence:")[2]
    await agent.call("update_task", task_id=task, status="Done")


async def test_adding_code_again_reopens_the_same_task_which_is_reported_again(agent, project, tasks):
    task = tasks.add("code", "think like a tester")
    await finish(agent, work := await begin(agent))
    await results(agent)
    assert tasks.tags(task) == []

    tasks.set_tags(task, "code")
    step = (await steps(agent))["code"]

    assert (step["local_task_id"], step["reopened"]) == (work, True)
    assert project.json(f"{work}/TASK.json")["status"] == "in_progress"
    await finish(agent, work, "Made it darker.")
    await results(agent)
    assert "Made it darker." in tasks.comments(task)
    assert tasks.tags(task) == []


async def test_it_reopens_also_if_a_person_took_the_tag_off_before_the_report(agent, tasks):
    task = tasks.add("code")
    await finish(agent, await begin(agent))
    tasks.set_tags(task)
    await results(agent)

    tasks.set_tags(task, "code")

    assert (await steps(agent))["code"]["reopened"]


async def test_a_dropped_task_is_reported_as_dropped(agent, tasks):
    task = tasks.add("code")
    await agent.call("complete_task", task_id=await begin(agent), outcome="dropped", summary="Superseded.")

    await results(agent)

    assert "is dropped" in tasks.comments(task)
    assert "Superseded." in tasks.comments(task)
    assert tasks.tags(task) == []
    await agent.refusal("update_task", task_id=task, status="Done")


async def test_code_under_way_does_not_crowd_out_other_work(agent, tasks):
    _, other, _ = tasks.add("code"), tasks.add("expand"), tasks.add("code")

    assert [entry["task_id"] for entry in await results(agent, limit=1)] == [other]


async def test_parallel_servers_make_one_task_post_once_and_leave_it_closed(agent, project, tasks):
    task = tasks.add("code")
    async with AsyncExitStack() as stack:
        servers = [await stack.enter_async_context(project.connect("refine")) for _ in range(3)]
        servers.append(await stack.enter_async_context(project.spawn("--toolsets", "refine")))

        (work,) = set(await asyncio.gather(*map(begin, servers)))
        await finish(agent, work)
        await asyncio.gather(*map(results, servers))

    assert task_ids(project) == [work]
    assert tasks.comments(task).count("Added the theme.") == 1
    assert tasks.tags(task) == []
    assert project.json(f"{work}/TASK.json")["status"] == "done"


async def test_a_listing_from_before_the_report_does_not_reopen_the_task(agent, project, notion):
    page = notion.add_page(tags=["code"])
    await finish(agent, work := await begin(agent))
    await results(agent)
    page.tags.append("code")
    notion.fail("POST .*/query", meanwhile=page.tags.clear)

    await results(agent)

    assert project.json(f"{work}/TASK.json")["status"] == "done"


@pytest.mark.parametrize(
    ("request_line", "applied"), [("POST comments", False), ("POST comments", True), ("PATCH", False), ("PATCH", True)]
)
async def test_a_report_that_broke_off_is_finished_next_time_and_posted_once(agent, notion, request_line, applied):
    page = notion.add_page(tags=["code"])
    await finish(agent, await begin(agent))
    notion.fail(request_line, 400, applied=applied)

    assert "failed" in (await steps(agent))["code"]["skip"]
    await results(agent)

    assert (len(page.comments), page.tags) == (1, [])
    page.tags.append("code")
    assert (await steps(agent))["code"]["reopened"]


async def test_a_report_that_fails_leaves_the_other_steps_of_the_page(agent, notion):
    page = notion.add_page(tags=["code"])
    await finish(agent, await begin(agent))
    page.tags.append("user stories")
    notion.rights.clear()

    found = await steps(agent)

    assert "insert comments" in found["code"]["skip"]
    assert "skip" not in found["user stories"]
    assert "code" in page.tags


async def test_a_clone_that_still_owes_the_report_does_not_post_it_again(agent, project, notion):
    page = notion.add_page(tags=["code"])
    await finish(agent, work := await begin(agent))
    committed = project.text(f"{work}/TASK.json")
    await results(agent)
    page.comments += ["Thanks!"] * 10

    project.put(f"{work}/TASK.json", committed)
    await results(agent)

    assert len(page.comments) == 11


async def test_the_link_survives_a_new_title_and_the_archive(agent, project, notion):
    page = notion.add_page("🌙", ["code"])
    work = await begin(agent)
    project.cli("archive", work)
    page.values["Name"], page.body = [], "Also the icons."

    assert await begin(agent) == work
    assert task_ids(project) == [work]
    assert project.json(f"{work}/TASK.json")["description"] == "Also the icons."


async def test_pages_with_the_same_title_and_similar_ids_get_a_task_each(agent, project, notion):
    first, second = notion.add_page(tags=["code"]), notion.add_page(tags=["code"])
    second.id = "0" * 8 + first.id[8:]
    notion.pages = {page.id: page for page in (first, second)}

    await results(agent)

    assert len(task_ids(project)) == 2


async def test_no_status_of_the_group_complete_can_be_set_while_the_code_is_open(agent, notion):
    page = notion.add_page(tags=["code"])
    assert "process_tasks" in await agent.refusal("update_task", task_id=page.id, status="Shipped")
    work = await begin(agent)
    page.tags.clear()

    assert work in await agent.refusal("update_task", task_id=page.id, status="Shipped")
    await agent.call("update_task", task_id=page.id, status="In Progress")
