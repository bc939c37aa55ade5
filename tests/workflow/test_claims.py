import json
import shutil

import anyio
import pytest

pytestmark = pytest.mark.anyio

AT_ONCE = "[claims]\nminutes = 1e-12\n"


def claim(agent, name="ada", **arguments):
    return agent.call("claim_checklist_item", task_id="t", agent=name, **arguments)


def refusal(agent, name="bob", **arguments):
    return agent.refusal("claim_checklist_item", task_id="t", agent=name, **arguments)


async def test_a_claim_gives_the_first_pending_item_or_the_one_named(agent, project):
    await agent.prepare("t", "a", "b", "c", "d")
    await agent.set_item("t", "a", "done")
    assert "Claimed item 'c'" in await claim(agent, task_label=" C ")
    assert "Claimed item 'b'" in await claim(agent)
    assert [i["status"] for i in project.json("t/CHECKLIST.json")] == ["done", "in-progress", "in-progress", "pending"]
    assert "ada" not in project.text("t/CHECKLIST.json") + project.text("t/TASK.json")


async def test_eight_processes_with_one_name_get_eight_different_items(agent, project):
    await agent.prepare("t", *"abcdefgh")
    ready, go, replies = [], anyio.Event(), []

    async def implementer():
        async with project.spawn() as other:
            ready.append(other)
            if len(ready) == 8:
                go.set()
            await go.wait()
            replies.append(await claim(other, "implementer"))

    async with anyio.create_task_group() as group:
        for _ in range(8):
            group.start_soon(implementer)
    assert sorted(reply.split("'")[1] for reply in replies) == list("abcdefgh")
    assert "all claimed" in await claim(agent, "implementer")


@pytest.mark.parametrize("name", ["ada", "bob"])
async def test_a_live_claim_cannot_be_claimed_again(agent, name):
    await agent.prepare("t", "a")
    await claim(agent)
    assert "held by ada" in await refusal(agent, name, task_label="a")


async def test_setting_an_item_in_progress_takes_a_lease(agent):
    await agent.prepare("t", "a", "b")
    await agent.set_item("t", "a", "in-progress")
    assert "Claimed item 'b'" in await claim(agent)


async def test_setting_an_item_in_progress_renews_its_lease(agent, project):
    project.configure(AT_ONCE)
    await agent.prepare("t", "a")
    await claim(agent)
    project.configure("")
    await agent.set_item("t", "a", "in-progress")
    assert "held by ada, 30 min left" in await refusal(agent, task_label="a")


@pytest.mark.parametrize("status", ["pending", "done"])
async def test_any_other_status_ends_the_lease_for_good(agent, project, status):
    await agent.prepare("t", "a")
    await claim(agent)
    started = project.text("t/CHECKLIST.json")
    await agent.set_item("t", "a", status)
    project.put("t/CHECKLIST.json", started)
    assert "Claimed item 'a'" in await claim(agent, "bob")


async def test_an_expired_claim_is_handed_out_with_its_notes_and_last_holder(agent, project):
    project.configure(AT_ONCE)
    await agent.prepare("t", "a")
    await claim(agent)
    await agent.set_item("t", "a", "in-progress", notes="half way")
    reply = await claim(agent, "bob")
    assert "last held by ada" in reply
    assert "Notes: half way" in reply


async def test_in_a_fresh_clone_a_started_item_is_handed_out_again(agent, project):
    await agent.prepare("t", "a")
    await claim(agent)
    shutil.rmtree(project.store / ".local")
    assert "already in progress" in await claim(agent, "bob")


async def test_rewriting_the_checklist_keeps_a_claim(agent):
    await agent.prepare("t", "a")
    await claim(agent)
    items = [{"label": "new", "status": "pending"}, {"label": "a", "status": "in-progress"}]
    await agent.call("write_checklist", task_id="t", checklist=items)
    assert "held by ada" in await refusal(agent, task_label="a")


async def test_items_with_clashing_labels_are_skipped_and_named(agent, project):
    await agent.plan("t")
    project.put("t/CHECKLIST.json", json.dumps([{"label": x, "status": "pending"} for x in ("twin", "twin", "b")]))
    reply = await claim(agent)
    assert "Claimed item 'b'" in reply
    assert "share a label: 'twin'" in reply
    assert "share the label" in await refusal(agent, task_label="twin")


@pytest.mark.parametrize(
    ("labels", "status", "why"),
    [
        ("", "done", "checklist is empty"),
        ("a", "done", "all items are done"),
        ("a", "in-progress", "all claimed"),
    ],
)
async def test_with_nothing_to_give_the_reply_says_why(agent, labels, status, why):
    await agent.prepare("t", *labels, status=status)
    assert why in await claim(agent)


async def test_a_done_item_or_a_nameless_agent_is_refused(agent):
    await agent.prepare("t", "a", status="done")
    assert "already done" in await refusal(agent, task_label="a")
    assert "agent is empty" in await refusal(agent, " ")


@pytest.mark.parametrize(
    ("record", "why"),
    [({"status": "blocked"}, "is blocked"), ({"status": "dropped"}, "is dropped"), ({"dependencies": ["u"]}, "on 'u'")],
)
async def test_a_task_that_is_not_to_be_worked_on_gives_out_nothing(agent, project, record, why):
    await agent.prepare("t", "a")
    await agent.plan("u")
    project.put("t/TASK.json", json.dumps(record))
    assert why in await refusal(agent)
