"""Flags, follow-ups, proposals, and the short state that a coordinator goes by."""

import pytest

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(("document", "role"), [("plan", "architect"), ("investigation", "investigator")])
async def test_a_flag_stops_work_and_shows_its_reason_until_the_document_is_confirmed(agent, project, document, role):
    await agent.prepare("t", "One")
    await agent.call("flag_document", task_id="t", document=document, reason="The cache is warm.")

    assert "The cache is warm." in await agent.refusal("claim_checklist_item", task_id="t", agent="ann")
    await agent.set_item("t", "One", "done")
    assert "The cache is warm." in await agent.refusal("complete_task", task_id="t")
    brief = await agent.call("resume_task", brief=True)
    assert "The cache is warm." in brief
    assert brief.endswith(f"Next: Start the {role}.")
    assert "The cache is warm." in project.cli("show", "t")
    assert "flagged" in await agent.call("list_tasks")

    await agent.call("confirm_document", task_id="t", document=document)
    await agent.call("complete_task", task_id="t")
    assert "The cache is warm." in project.text("t/TASK.json")


async def test_revising_a_flagged_plan_clears_it(agent):
    await agent.prepare("t", "One")
    await agent.call("flag_document", task_id="t", document="plan", reason="Too slow.")
    assert "Too slow." in await agent.call("resume_task", brief=True)

    await agent.call("edit_document", task_id="t", document="plan", old_text="Warm", new_text="Drop")

    assert "Too slow." not in await agent.call("resume_task", brief=True)


async def test_a_flag_needs_a_reason_and_a_document(agent):
    await agent.call("write_investigation", task_id="t", content="Found.")
    assert "reason is empty" in await agent.refusal("flag_document", task_id="t", document="investigation", reason=" ")
    assert "SOLUTION_PLAN.md" in await agent.refusal("flag_document", task_id="t", document="plan", reason="Wrong.")


async def test_a_follow_up_links_back_and_holds_nothing_up(agent, project):
    await agent.prepare("t", "One", status="done")
    for _ in range(2):
        await agent.call("add_follow_up", task_id="t", title="Evict old entries", description="It grows.")

    assert [task["id"] for task in project.cli_data("list", "--status", "not_started")] == ["evict-old-entries"]
    assert (await agent.call("resume_task")).startswith("Task 't'")
    assert "evict-old-entries" in await agent.call("complete_task", task_id="t")
    assert "Evict old entries" in project.cli("summary", "t")
    assert "A follow-up of 't'." in await agent.call("resume_task", task_id="evict-old-entries")


@pytest.fixture
async def proposed(agent, project):
    project.configure("[gates]\napproval = true\n")
    await agent.plan("t")
    items = [{"label": "Warm it", "status": "done"}, {"label": "Measure", "after": ["Warm it"], "detail": "Twice."}]
    assert "proposal" in await agent.refusal("write_checklist", task_id="t", checklist=items)
    assert not (project.store / "t/CHECKLIST.json").exists()


async def test_the_person_sees_a_proposal_and_approving_installs_it_as_pending(proposed, agent, project):
    assert "Measure (after 'Warm it'): Twice." in project.cli("show", "t")
    project.cli("approve", "t")
    assert [item["status"] for item in project.json("t/CHECKLIST.json")] == ["pending", "pending"]
    assert (await agent.call("resume_task", brief=True)).endswith("Start the implementer.")
    assert "waits" in await agent.refusal("claim_checklist_item", task_id="t", agent="ann", task_label="Measure")


async def test_a_proposal_for_an_earlier_plan_is_not_installed(proposed, agent, project):
    await agent.call("edit_document", task_id="t", document="plan", old_text="Warm", new_text="Drop")
    assert "not installed" in project.cli("approve", "t")
    assert not (project.store / "t/CHECKLIST.json").exists()


async def test_the_brief_state_is_short_however_long_the_documents_are(agent):
    await agent.call("write_investigation", task_id="t", content="# Logins time out\n\n" + "Seen again.\n" * 500)
    await agent.call("write_solution_plan", task_id="t", content="Refresh early.\n" * 500)
    await agent.call("write_checklist", task_id="t", checklist=[{"label": f"Change file {n}"} for n in range(30)])
    brief = await agent.call("resume_task", task_id="t", brief=True)
    assert len(brief.encode()) < 500
    assert "Done: 0/30" in brief
    assert "Seen again" not in brief


async def test_a_role_is_told_whom_to_hand_over_to_instead_of_a_tool_that_it_lacks(project):
    async with project.spawn("--role", "investigator") as investigator:
        reply = await investigator.call("write_investigation", task_id="t", content="The cache is cold.")
    assert "architect" in reply
    assert "write_solution_plan" not in reply


async def test_a_coordinator_is_told_what_to_do_about_an_item_that_is_still_held(agent):
    await agent.prepare("t", "One")
    await agent.call("claim_checklist_item", task_id="t", agent="ann")
    assert "work on 'One'. If every implementer has returned" in await agent.call("resume_task", brief=True)
