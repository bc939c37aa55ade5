"""A version comes back with all that TASK.json said about it."""

import shutil

import pytest

pytestmark = pytest.mark.anyio

MIGRATION = [{"label": "Drop it", "after": ["Back it up"], "detail": "Only `old`."}, {"label": "Back it up"}]


@pytest.mark.parametrize(
    ("rewritten", "is_from_a_release"), [("Other", False), ("Drop it", False), ("Back it up", False), ("Other", True)]
)
async def test_the_whole_item_comes_back(agent, project, rewritten, is_from_a_release):
    await agent.plan("t")
    await agent.call("write_checklist", task_id="t", checklist=MIGRATION)
    await agent.set_item("t", "Back it up", "pending", notes="Use the replica.")
    before = await agent.data("read_checklist", task_id="t")
    await agent.call("write_checklist", task_id="t", checklist=[{"label": rewritten, "detail": "Another way."}])
    if is_from_a_release:
        shutil.rmtree(next(project.store.glob(".local/tasks/*/checklist-context")))

    project.cli("restore", "t", "checklist")

    assert await agent.data("read_checklist", task_id="t") == before
    assert "item 'Back it up'" in await agent.call("claim_checklist_item", task_id="t", agent="ada")


@pytest.mark.parametrize("is_from_a_release", [False, True])
async def test_a_checklist_from_before_a_change_of_plan_is_stale(agent, project, is_from_a_release):
    await agent.prepare("t", "a")
    await agent.call("write_solution_plan", task_id="t", content="Another plan")
    await agent.set_item("t", "a", "in-progress")
    await agent.call("write_checklist", task_id="t", checklist=[{"label": "b"}])
    if is_from_a_release:
        shutil.rmtree(next(project.store.glob(".local/tasks/*/checklist-context")))

    assert "CHECKLIST.json is stale" in project.cli("restore", "t", "checklist")
    assert is_from_a_release or "stale" not in project.cli("restore", "t", "checklist")


async def test_a_checklist_that_was_confirmed_since_is_current(agent, project):
    await agent.prepare("t", "a")
    await agent.call("write_solution_plan", task_id="t", content="Another plan")
    await agent.call("confirm_document", task_id="t", document="checklist")
    await agent.set_item("t", "a", "done")

    assert "stale" not in project.cli("restore", "t", "checklist")


async def test_a_plan_comes_back_as_stale_and_as_flagged_as_it_was(agent, project):
    await agent.plan("t")
    await agent.call("flag_document", task_id="t", document="plan", reason="There is no cache.")
    await agent.call("write_investigation", task_id="t", content="The disk is full.")
    await agent.call("write_solution_plan", task_id="t", content="Empty the disk.")

    reply = project.cli("restore", "t", "plan")

    assert "SOLUTION_PLAN.md is stale" in reply
    assert "There is no cache." in reply


async def test_an_investigation_comes_back_with_the_code_that_it_saw(agent, project):
    (project.root / "app.py").write_text("old\n")
    await agent.call("write_investigation", task_id="t", content="See app.py:1.")
    (project.root / "app.py").write_text("new\n")
    await agent.call("write_investigation", task_id="t", content="See app.py:1 again.")

    project.cli("restore", "t", "investigation")

    assert "Cited files changed" in await agent.call("resume_task")
