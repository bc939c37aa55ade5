"""Where the workflow meets git, the archive, pauses and its own claims."""

import shlex
import sys

import pytest
from support.people import set_check

pytestmark = pytest.mark.anyio


async def test_an_agent_that_holds_the_last_item_is_told_to_finish_it(agent):
    await agent.prepare("t", "a", status="in-progress")

    assert "If one is yours, finish it" in await agent.call("resume_task")
    assert "If one is yours, finish it" in await agent.call("claim_checklist_item", task_id="t", agent="me")


async def test_an_item_that_arrives_while_the_checks_run_needs_another_run(agent, project):
    await agent.prepare("t", "a", status="done")
    longer = '[{"label": "a", "status": "done"}, {"label": "b", "status": "done"}]'
    script = f"open('.tasks/t/CHECKLIST.json', 'w').write({longer!r})"
    set_check(project, shlex.join([sys.executable, "-c", script]))

    assert "changed while the checks ran" in await agent.refusal("complete_task", task_id="t")
    assert "2 items done" in await agent.call("complete_task", task_id="t")


async def test_a_broken_checklist_has_removed_nothing(agent, project):
    await agent.prepare("t", "a")
    project.put("t/CHECKLIST.json", '[{"label": "a", "status": "pending"},]')

    assert "Removed" not in await agent.call("resume_task")


async def test_another_branch_s_item_is_not_removed_but_one_deleted_by_hand_is(agent, project):
    await agent.prepare("t", "a", "b")
    project.commit()
    project.git("switch", "-c", "other")
    await agent.call("add_checklist_item", task_id="t", task_label="elsewhere")
    project.commit()
    project.git("switch", "main")
    await agent.set_item("t", "a", "done")
    assert "Removed" not in await agent.call("resume_task")

    project.put("t/CHECKLIST.json", '[{"label": "a", "status": "done"}]')
    assert "Removed before they were done: 'b'." in await agent.call("complete_task", task_id="t")


async def test_a_claim_resumes_a_paused_task(agent, project):
    await agent.prepare("t", "a")
    project.cli("edit", "t", "--status", "paused")
    await agent.call("claim_checklist_item", task_id="t", agent="me")

    assert project.json("t/TASK.json")["status"] == "in_progress"


async def test_advice_on_an_archived_task_leads_out_of_the_archive(agent, project):
    await agent.prepare("t", "a")
    project.cli("archive", "t")

    assert "unarchive" in await agent.call("resume_task", task_id="_archive/t")
    for tool in ("write_solution_plan", "read_checklist"):
        refusal = await agent.refusal(tool, task_id="t")
        assert "unarchive" in refusal
        assert "write_" not in refusal


async def test_a_verdict_settles_the_notification_that_asked_for_it(agent, project):
    project.configure("[gates]\napproval = true")
    await agent.plan("t")
    assert len(project.cli_data("inbox")["notifications"]) == 1

    project.cli("approve", "t")
    assert project.cli_data("inbox")["notifications"] == []


async def test_a_number_or_a_boolean_may_be_sent_as_text(agent):
    await agent.plan("a")
    await agent.plan("b")

    assert (await agent.call("list_tasks", limit="1", ready="true")).startswith("1 of 2 tasks")
