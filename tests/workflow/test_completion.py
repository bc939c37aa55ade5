import shutil

import pytest

pytestmark = pytest.mark.anyio

DONE = {"label": "a", "status": "done"}


async def is_done(agent):
    return "Phase: done | Status: done" in await agent.call("resume_task", task_id="t")


async def test_finished_items_are_not_a_finished_task_until_the_gate_is_passed(agent, project):
    await agent.prepare("t", "a", status="done")
    assert not await is_done(agent)
    assert "none ran" in await agent.call("complete_task", task_id="t", summary="Warmed")
    assert await is_done(agent)
    assert "already done" in await agent.call("complete_task", task_id="t", summary="Again")
    assert project.json("t/TASK.json")["closed"]["summary"] == "Warmed"


@pytest.mark.parametrize(
    ("file", "content", "why"),
    [
        ("CHECKLIST.json", "[]", "no checklist items"),
        ("CHECKLIST.json", None, "no checklist items"),
        ("CHECKLIST.json", '[{"label": "a", "status": "pending"}]', "Not done: 'a'"),
        ("CHECKLIST.json", '[{"label": "a", "status": "in-progress"}]', "Not done: 'a'"),
        ("CHECKLIST.json", '[{"label": "a", "status": "deferred"}]', "Invalid status"),
        ("CHECKLIST.json", "", "the file is empty"),
        ("SOLUTION_PLAN.md", None, "SOLUTION_PLAN.md is missing"),
        ("INVESTIGATION.md", None, "INVESTIGATION.md is missing"),
        ("INVESTIGATION.md", b"\xff", "UTF-8"),
        ("TASK.json", "<<<<<<< HEAD\n", "Don't delete the file"),
    ],
)
async def test_the_gate_says_what_stands_in_the_way(agent, project, file, content, why):
    await agent.prepare("t", "a", status="done")
    (project.store / "t" / file).unlink() if content is None else project.put(f"t/{file}", content)
    assert why in await agent.refusal("complete_task", task_id="t")
    assert not await is_done(agent)


async def test_small_work_must_exist_and_is_reopened_by_a_first_document(agent, project):
    assert "not found" in await agent.refusal("complete_task", task_id="t")
    project.put("t/TASK.json", '{"title": "Fix a typo", "ticket": 7}')
    await agent.call("complete_task", task_id="t")
    assert await is_done(agent)
    assert project.json("t/TASK.json")["ticket"] == 7
    await agent.plan("t")
    assert not await is_done(agent)


async def test_a_dropped_task_needs_a_reason_and_never_counts_as_done(agent):
    await agent.prepare("t", "a", status="done")
    assert "needs a summary" in await agent.refusal("complete_task", task_id="t", outcome="dropped", summary=" ")
    await agent.call("complete_task", task_id="t", outcome="dropped", summary="Not a bug")
    assert "Not a bug" in await agent.call("resume_task", task_id="t")
    assert await agent.call("list_tasks", phase="done") == await agent.call("list_tasks", status="done") == "0 tasks"


@pytest.mark.parametrize("way", ["new item", "new item that is done already", "item set back", "by hand"])
async def test_more_work_on_a_done_task_has_to_pass_the_gate_again(agent, project, way):
    await agent.prepare("t", "a", status="done")
    await agent.call("complete_task", task_id="t")
    if way == "new item":
        await agent.call("add_checklist_item", task_id="t", task_label="b")
        await agent.call("remove_checklist_item", task_id="t", task_label="b")
    elif way == "new item that is done already":
        await agent.call("write_checklist", task_id="t", checklist=[DONE, DONE | {"label": "b"}])
    elif way == "item set back":
        await agent.set_item("t", "a", "pending")
    else:
        project.put("t/CHECKLIST.json", '[{"label": "a", "status": "pending"}]')
        assert not await is_done(agent)
    await agent.set_item("t", "a", "done")
    assert not await is_done(agent)
    assert "Completed" in await agent.call("complete_task", task_id="t")


@pytest.mark.parametrize("outcome", ["done", "dropped"])
async def test_writing_to_a_closed_task_says_that_it_is_closed(agent, outcome):
    await agent.prepare("t", "a", status="done")
    await agent.call("complete_task", task_id="t", outcome=outcome, summary="So")
    reply = await agent.call("write_investigation", task_id="t", content="Another bug")
    assert f"closed as {outcome}" in reply
    assert "stale" not in reply


async def test_a_task_marked_done_by_hand_is_pointed_out(agent, project):
    await agent.plan("t")
    project.put("t/TASK.json", '{"status": "done"}')
    assert "never went through the completion gate" in await agent.call("resume_task", task_id="t")
    assert "never went through the completion gate" in project.cli("check", status=1)


@pytest.mark.parametrize("way", ["removed", "overwritten", "broken", "deleted", "edited", "edited and then updated"])
async def test_deleting_work_cannot_pass_for_doing_it(agent, project, way):
    await agent.prepare("t", "a", "hard part")
    await agent.set_item("t", "a", "done")
    if way == "removed":
        await agent.call("remove_checklist_item", task_id="t", task_label="hard part")
    elif way.startswith("edited"):
        project.put("t/CHECKLIST.json", '[{"label": "a", "status": "done"}]')
        if way.endswith("updated"):
            await agent.set_item("t", "a", "done", notes="Checked")
    else:
        if way == "broken":
            project.put("t/CHECKLIST.json", "{")
        if way == "deleted":
            (project.store / "t/CHECKLIST.json").unlink()
        await agent.call("write_checklist", task_id="t", checklist=[DONE])
    assert "Removed before they were done: 'hard part'." in await agent.call("resume_task")
    assert "Removed before they were done: 'hard part'." in await agent.call("complete_task", task_id="t")
    assert [entry["label"] for entry in project.json("t/TASK.json")["removed_items"]] == ["hard part"]


async def test_an_item_that_came_back_and_was_finished_is_not_held_against_the_task(agent):
    await agent.prepare("t", "a", "b", status="in-progress")
    await agent.call("remove_checklist_item", task_id="t", task_label="b")
    await agent.prepare("t", "a", "b", status="done")
    await agent.call("remove_checklist_item", task_id="t", task_label="b")
    assert "Removed" not in await agent.call("complete_task", task_id="t")


async def test_a_new_task_owes_nothing_to_a_deleted_one_of_the_same_id(agent, project):
    await agent.prepare("t", "old")
    shutil.rmtree(project.store / "t")
    await agent.prepare("t", "new", status="done")
    assert "Removed" not in await agent.call("complete_task", task_id="t")


async def test_a_rewritten_checklist_that_loses_notes_says_so(agent):
    await agent.prepare("t", "a")
    await agent.set_item("t", "a", "done", notes="The proof")
    assert "Lost their notes: 'a'" in await agent.call("write_checklist", task_id="t", checklist=[DONE])


async def test_required_notes_hold_on_every_way_to_a_done_item(agent, project):
    await agent.prepare("t", "a", status="done")
    project.configure("[gates]\nrequire_notes = true")
    assert "without notes" in await agent.refusal("complete_task", task_id="t")
    await agent.set_item("t", "a", "pending")
    update = {"task_id": "t", "task_label": "a", "status": "done"}
    assert "without notes" in await agent.refusal("set_checklist_item_status", **update, notes=" ")
    assert "without notes" in await agent.refusal("write_checklist", task_id="t", checklist=[DONE])
    assert "without notes" in project.cli("restore", "t", "checklist", status=1)
    await agent.set_item("t", "a", "done", notes="Ran it")
    assert "without notes" in await agent.refusal("set_checklist_item_status", **update, notes="")
    await agent.call("complete_task", task_id="t")


@pytest.mark.parametrize("is_required", [True, False])
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("set_checklist_item_status", {"task_label": "a", "status": "done"}),
        ("write_checklist", {"checklist": [DONE | {"notes": "Blocked, not tested"}]}),
    ],
)
async def test_notes_from_before_an_item_was_done_are_no_evidence(agent, project, is_required, tool, arguments):
    project.configure(f"[gates]\nrequire_notes = {str(is_required).lower()}")
    await agent.prepare("t", "a")
    await agent.set_item("t", "a", "pending", notes="Blocked, not tested")

    failed, _ = await agent.attempt(tool, task_id="t", **arguments)

    (item,) = project.json("t/CHECKLIST.json")
    assert failed == is_required
    assert (item["status"], item["notes"]) == (("pending", "Blocked, not tested") if failed else ("done", None))
    assert failed or project.json("t/TASK.json")["journal"][0]["text"] == "Blocked, not tested"
