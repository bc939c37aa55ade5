"""Items that leave a checklist in a git repository."""

import json
import shutil

import pytest

pytestmark = pytest.mark.anyio


def remove_by_hand(project, label):
    items = [item for item in project.json("t/CHECKLIST.json") if item["label"] != label]
    project.put("t/CHECKLIST.json", json.dumps(items, indent=2))


@pytest.fixture(autouse=True)
async def task(agent, project):
    project.commit()
    await agent.prepare("t", "a", "hard part")
    await agent.set_item("t", "a", "done")


@pytest.mark.parametrize("seen_by", ["this machine", "git", "both"])
async def test_an_unfinished_item_that_is_removed_by_hand_and_committed_is_named(agent, project, seen_by):
    if seen_by != "this machine":
        project.commit()
    remove_by_hand(project, "hard part")
    project.commit()
    if seen_by == "git":
        shutil.rmtree(project.store / ".local")

    assert "Removed before they were done: 'hard part'." in await agent.call("complete_task", task_id="t")
    record = project.json("t/TASK.json")
    assert "items_removed" in [concern["kind"] for concern in record["closed"]["proof"]["concerns"]]
    assert [entry["label"] for entry in record["removed_items"]] == ["hard part"]


async def test_confirming_the_list_does_not_hide_it(agent, project):
    await agent.call("write_solution_plan", task_id="t", content="Another plan")
    remove_by_hand(project, "hard part")
    await agent.call("confirm_document", task_id="t", document="checklist")

    assert "'hard part'" in await agent.call("complete_task", task_id="t")


@pytest.mark.parametrize("by_hand", [False, True])
async def test_an_item_that_was_finished_between_two_commits_may_go(agent, project, by_hand):
    project.commit()
    await agent.set_item("t", "hard part", "done")
    if by_hand:
        remove_by_hand(project, "hard part")
    else:
        await agent.call("remove_checklist_item", task_id="t", task_label="hard part")
        shutil.rmtree(project.store / ".local")
    project.commit()

    assert "Removed" not in await agent.call("complete_task", task_id="t")


async def test_a_hand_edit_just_after_a_switch_of_branch_is_not_blamed_for_the_other_branch(agent, project):
    project.commit()
    project.git("switch", "-c", "other")
    await agent.call("add_checklist_item", task_id="t", task_label="elsewhere")
    project.commit()
    project.git("switch", "main")
    remove_by_hand(project, "hard part")

    assert "Removed before they were done: 'hard part'." in await agent.call("complete_task", task_id="t")


async def test_an_addition_that_git_rolled_back_was_not_removed(agent, project):
    project.commit()
    await agent.call("add_checklist_item", task_id="t", task_label="a whim")
    project.git("restore", ".")

    assert "Removed" not in await agent.call("resume_task")
