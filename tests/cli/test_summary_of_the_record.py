"""The summary never reads better than the record."""

import pytest

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("risks", ["## Risks\n\n### Data\n\n- Old rows are lost\n", "**Risk:** Old rows are lost\n"])
async def test_it_has_the_notes_and_the_risks_wherever_they_stand(agent, project, risks):
    await agent.plan("t")
    plan = f"## Approach\n\n{'Migrate. ' * 3_000}\n\n{risks}\n## Rollout\n\nOn Monday.\n"
    await agent.call("write_solution_plan", task_id="t", content=plan)
    items = [{"label": f"Step {n}", "status": "done"} for n in range(20)]
    items[18] |= {"notes": "Not tested <b>"}
    items[19] |= {"status": "pending", "notes": "Blocked"}
    await agent.call("write_checklist", task_id="t", checklist=items)
    await agent.set_item("t", "Step 19", "done")
    await agent.call("complete_task", task_id="t")

    text = project.cli("summary")

    assert "**Risks:** Old rows are lost\n" in text
    assert "- [x] Step 18: Not tested \\<b\\>\n- [x] Step 19 (no notes; earlier: Blocked)\n- and 10 more\n" in text


async def test_it_says_what_is_unfinished_stale_flagged_or_removed(agent, project):
    await agent.prepare("t", *(f"Step {n}" for n in range(11)))
    await agent.call("remove_checklist_item", task_id="t", task_label="Step 0")
    await agent.call("write_solution_plan", task_id="t", content="Another plan")
    await agent.call("flag_document", task_id="t", document="investigation", reason="Wrong cause")

    text = project.cli("summary")

    for part in ("2 more, 2 not done", "not been checked against the current plan", "Wrong cause", "done: 'Step 0'"):
        assert part in text
