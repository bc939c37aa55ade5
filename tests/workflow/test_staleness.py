import shutil

import pytest

pytestmark = pytest.mark.anyio

PENDING = [{"label": "a", "status": "pending"}]


async def is_stale(agent, file="CHECKLIST.json"):
    return f"{file} is stale" in await agent.call("resume_task", task_id="t")


@pytest.fixture
async def changed_plan(agent, project):
    await agent.prepare("t", "a", "b")
    project.put("t/SOLUTION_PLAN.md", "# Plan\n\nDrop the cache.\n")


async def test_the_reply_to_an_upstream_write_says_what_went_stale(agent):
    await agent.prepare("t", "a")
    assert "SOLUTION_PLAN.md is stale" in await agent.call("write_investigation", task_id="t", content="New facts")
    assert not await is_stale(agent)
    reply = await agent.call("edit_document", task_id="t", document="plan", old_text="Warm", new_text="Drop")
    assert "CHECKLIST.json is stale" in reply
    assert "SOLUTION_PLAN.md is stale" not in reply


async def test_resume_shows_the_diff_where_history_has_one(agent, project, changed_plan):
    assert "-Warm the cache.\n+Drop the cache." in await agent.call("resume_task")
    shutil.rmtree(project.store / ".local")
    assert "Warm" not in await agent.call("resume_task")
    assert await is_stale(agent)


async def test_a_change_that_no_line_shows_is_put_into_words(agent, project):
    await agent.prepare("t", "a")
    project.put("t/SOLUTION_PLAN.md", project.text("t/SOLUTION_PLAN.md").rstrip())
    assert "only a line break changed" in await agent.call("resume_task")


async def test_claims_and_completion_are_refused_and_item_updates_warn(agent, changed_plan):
    assert "stale" in await agent.refusal("claim_checklist_item", task_id="t", agent="ada")
    for label in "ab":
        assert "Warning: CHECKLIST.json is stale" in await agent.set_item("t", label, "done")
    assert "confirm_document" in await agent.refusal("complete_task", task_id="t")


@pytest.mark.parametrize(
    ("tool", "arguments", "clears"),
    [
        ("write_checklist", {"checklist": PENDING}, True),
        ("confirm_document", {"document": "checklist"}, True),
        ("write_checklist", {}, False),
        ("write_checklist", {"checklist": PENDING * 2}, False),
        ("confirm_document", {"document": "plan"}, False),
        ("confirm_document", {"document": "investigation"}, False),
        ("write_solution_plan", {"content": "A third plan"}, False),
        ("add_checklist_item", {"task_label": "c"}, False),
        ("remove_checklist_item", {"task_label": "a"}, False),
        ("set_checklist_item_status", {"task_label": "a", "status": "done"}, False),
        ("read_checklist", {}, False),
    ],
)
async def test_only_writing_or_confirming_the_stale_document_clears_it(agent, changed_plan, tool, arguments, clears):
    await agent.attempt(tool, task_id="t", **arguments)
    assert await is_stale(agent) is not clears


async def test_a_hand_edit_a_restore_or_dropping_and_reopening_does_not_clear_it(agent, project, changed_plan):
    project.put("t/CHECKLIST.json", '[{"label": "c", "status": "pending"}]')
    assert await is_stale(agent)
    project.cli("restore", "t", "checklist")
    await agent.call("complete_task", task_id="t", outcome="dropped", summary="Superseded")
    assert not await is_stale(agent)
    project.cli("reopen", "t")
    assert await is_stale(agent)


async def test_a_merge_does_not_clear_it(agent, project):
    await agent.prepare("t", "a")
    project.commit()
    project.git("checkout", "-b", "replan")
    await agent.call("write_solution_plan", task_id="t", content="Another plan")
    project.commit()
    project.git("checkout", "main")
    await agent.call("write_checklist", task_id="t", checklist=[{"label": "b", "status": "done"}])
    project.commit()
    project.git("merge", "--no-edit", "replan")
    assert "stale" in await agent.refusal("complete_task", task_id="t")


async def test_confirming_the_checklist_leaves_a_stale_plan_stale(agent, project):
    await agent.prepare("t", "a")
    project.put("t/INVESTIGATION.md", "New facts")
    await agent.call("confirm_document", task_id="t", document="checklist")
    await agent.call("write_solution_plan", task_id="t")
    assert "SOLUTION_PLAN.md is stale" in await agent.refusal("claim_checklist_item", task_id="t", agent="ada")


async def test_the_same_text_again_or_from_a_windows_checkout_is_no_change(agent, project):
    await agent.prepare("t", "a")
    await agent.plan("t")
    for file in ("t/INVESTIGATION.md", "t/SOLUTION_PLAN.md"):
        project.put(file, "\ufeff" + project.text(file).replace("\n", "\r\n"))
    assert "stale" not in await agent.call("resume_task")


async def test_a_task_from_the_original_server_is_fresh_until_its_upstream_is_seen_to_change(agent, project):
    project.put("t/INVESTIGATION.md", "Why")
    project.put("t/SOLUTION_PLAN.md", "How")
    project.put("t/CHECKLIST.json", '[{"label": "a", "status": "pending"}]')
    project.put("t/SOLUTION_PLAN.md", "How, by hand")
    assert not await is_stale(agent)
    await agent.call("write_solution_plan", task_id="t", content="How, through us")
    assert "-How, by hand\n+How, through us" in await agent.call("resume_task")
    assert not await is_stale(agent, "SOLUTION_PLAN.md")


@pytest.mark.parametrize("is_from_the_original", [False, True])
async def test_a_plan_from_an_editor_can_go_stale_once_it_has_a_checklist(agent, project, is_from_the_original):
    if is_from_the_original:
        project.put("t/INVESTIGATION.md", "The cache is cold.")
    else:
        await agent.call("write_investigation", task_id="t", content="The cache is cold.")
    project.put("t/SOLUTION_PLAN.md", "Warm it.")
    await agent.call("write_checklist", task_id="t", checklist=[{"label": "a", "status": "pending"}])

    project.put("t/INVESTIGATION.md", "The disk is full.")

    assert await is_stale(agent, "SOLUTION_PLAN.md")


async def test_a_plan_goes_stale_with_a_diff_after_both_documents_came_from_an_editor(agent, project):
    await agent.call("write_investigation", task_id="t", content="First thought.\n")
    project.put("t/INVESTIGATION.md", "Second thought.\n")
    project.put("t/SOLUTION_PLAN.md", "A plan.\n")
    await agent.call("write_checklist", task_id="t", checklist=[{"label": "a", "status": "pending"}])
    project.put("t/INVESTIGATION.md", "Third thought.\n")
    assert "-Second thought.\n+Third thought." in await agent.call("resume_task")


async def test_a_task_from_the_original_server_notices_hand_edits_once_it_is_worked_on(agent, project):
    project.put("t/INVESTIGATION.md", "Why")
    project.put("t/SOLUTION_PLAN.md", "How")
    project.put("t/CHECKLIST.json", '[{"label": "a", "status": "pending"}]')
    assert "stale" not in await agent.set_item("t", "a", "in-progress")
    project.put("t/SOLUTION_PLAN.md", "How, by hand")
    assert await is_stale(agent)


@pytest.mark.parametrize("how", ["merge", "rebase"])
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("add_checklist_item", {"task_label": "new"}),
        ("write_checklist", {"checklist": [{"label": "a"}, {"label": "new"}]}),
    ],
)
async def test_an_item_from_another_branch_is_stale_until_it_is_seen_against_the_new_plan(
    agent, project, how, tool, arguments
):
    await agent.prepare("t", "a")
    project.commit()
    project.git("switch", "-c", "more")
    await agent.call(tool, task_id="t", **arguments)
    assert not await is_stale(agent)
    project.commit()
    project.git("switch", "main")
    await agent.call("write_solution_plan", task_id="t", content="Another plan")
    await agent.call("confirm_document", task_id="t", document="checklist")
    project.commit()

    project.git(how, "more")

    assert "another plan: 'new'" in await agent.refusal("claim_checklist_item", task_id="t", agent="ada")
    await agent.call("confirm_document", task_id="t", document="checklist")
    await agent.call("claim_checklist_item", task_id="t", agent="ada")
