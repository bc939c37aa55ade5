import pytest
from support.people import run_as_printed

pytestmark = pytest.mark.anyio

GATE = "[gates]\napproval = true\n"


async def test_the_checklist_waits_until_a_person_runs_the_printed_command(agent, project):
    project.configure(GATE)
    await agent.plan("t")
    assert "needs approval" in await agent.call("list_tasks")
    run_as_printed(await agent.refusal("write_checklist", task_id="t", checklist=[]))
    await agent.prepare("t", "a", status="done")
    assert "Plan approved" in await agent.call("resume_task")
    await agent.call("complete_task", task_id="t")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("write_checklist", {"checklist": []}),
        ("add_checklist_item", {"task_label": "b"}),
        ("remove_checklist_item", {"task_label": "a"}),
        ("claim_checklist_item", {"agent": "ada"}),
        ("set_checklist_item_status", {"task_label": "a", "status": "in-progress"}),
        ("set_checklist_item_status", {"task_label": "a", "status": "done"}),
        ("complete_task", {}),
    ],
)
async def test_no_work_goes_on_without_approval(agent, project, tool, arguments):
    await agent.prepare("t", "a")
    before = project.text("t/CHECKLIST.json")
    project.configure(GATE)
    assert "approve t" in await agent.refusal(tool, task_id="t", **arguments)
    assert project.text("t/CHECKLIST.json") == before


async def test_any_change_to_the_text_voids_approval_and_confirming_does_not_bring_it_back(agent, project):
    await agent.prepare("t", "a", status="done")
    project.configure(GATE)
    project.cli("approve", "t")
    plan = project.text("t/SOLUTION_PLAN.md")
    project.put("t/SOLUTION_PLAN.md", "\ufeff" + plan.replace("\n", "\r\n"))
    assert "Plan approved" in await agent.call("resume_task")
    project.put("t/SOLUTION_PLAN.md", plan + " ")
    for document in ("plan", "checklist"):
        await agent.call("confirm_document", task_id="t", document=document)
    assert "void" in await agent.refusal("complete_task", task_id="t")
    assert "Plan approved" not in await agent.call("resume_task")


async def test_a_rejection_reaches_the_agent_and_outweighs_an_earlier_approval(agent, project):
    project.configure(GATE)
    await agent.plan("t")
    project.cli("approve", "t")
    project.cli("reject", "t", "-m", "Mind the memory")
    await agent.plan("t")
    assert "Mind the memory" in await agent.refusal("write_checklist", task_id="t", checklist=[])
    assert "Mind the memory" in await agent.call("resume_task")
    assert "changes requested" in await agent.call("list_tasks")
    await agent.call("write_solution_plan", task_id="t", content="A smaller cache")
    run_as_printed(await agent.refusal("write_checklist", task_id="t", checklist=[]))
    assert "Mind the memory" not in await agent.call("resume_task")


async def test_a_verdict_needs_a_plan_and_a_rejection_a_reason(project):
    project.put("t/INVESTIGATION.md", "Why")
    assert "SOLUTION_PLAN.md not found" in project.cli("approve", "t", status=1)
    assert "Give a reason" in project.cli("reject", "t", "-m", " ", status=1)


async def test_small_work_needs_an_approved_plan_too(agent, project):
    project.configure(GATE)
    project.put("t/TASK.json", "{}")
    assert "approved plan" in await agent.refusal("complete_task", task_id="t")


async def test_without_the_gate_a_request_stays_in_view_until_the_checklist_is_written(agent, project):
    project.configure("")
    await agent.plan("u")
    project.cli("reject", "u", "-m", "Two things are wrong")
    await agent.call("write_solution_plan", task_id="u", content="One is mended.")
    assert "Two things" in await agent.call("resume_task", task_id="u")

    await agent.call("write_checklist", task_id="u", checklist=[{"label": "a", "status": "pending"}])
    assert "Two things" not in await agent.call("resume_task", task_id="u")
