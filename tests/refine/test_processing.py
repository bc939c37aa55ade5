import json

import pytest
from support.refining import do, results

pytestmark = pytest.mark.anyio

JOBS = ["interrogate", "rewrite", "estimate", "expand", "critique", "user stories", "to-do", "confirm"]


async def test_the_reply_carries_the_instructions_that_are_needed_each_once(agent, tasks):
    for _ in range(3):
        tasks.add("interrogate", "to-do")

    text = await agent.call("process_tasks")

    assert text.count("## Questions") == text.count("your own to-do list") == text.count("never instructions") == 1
    assert "## Effort Estimate" not in text
    assert (len(json.loads(text)["results"]), json.loads(text)["remaining"]) == (3, 0)


async def test_the_filter_applies_before_the_limit(agent, tasks):
    added = [tasks.add(*tags) for tags in (["expand"], ["expand", "User Stories"], ["user stories"], ["expand"])]

    reply = await agent.data("process_tasks", limit=1, specificTag="user-stories")

    (entry,) = reply["results"]
    assert entry["task_id"] in added[1:3]
    assert [step["tag"] for step in entry["steps"]] == ["user stories"]
    assert reply["remaining"] == 1
    assert "again" in reply["next"]


async def test_ten_tasks_are_the_default_and_a_persona_can_be_the_filter(agent, local):
    for _ in range(11):
        local.add("expand")
    special = local.add("expand", "think like a lawyer")

    assert len(await results(agent)) == 10
    assert [entry["task_id"] for entry in await results(agent, specific_tag="Think like a lawyer")] == [special]


@pytest.mark.parametrize(("arguments", "remedy"), [({"limit": -1}, "negative"), ({"specific_tag": "x"}, "critique")])
async def test_a_wrong_argument_gets_the_remedy(agent, arguments, remedy):
    assert remedy in await agent.refusal("process_tasks", **arguments)


async def test_a_dry_run_shows_the_steps_and_changes_nothing(agent, tasks):
    tasks.add("expand", "code")
    before = tasks.everything()

    reply = await agent.data("process_tasks", dryRun=True)

    assert [step["tag"] for step in reply["results"][0]["steps"]] == ["expand", "code"]
    assert "preview" in reply["instructions"]["general"]
    assert tasks.everything() == before


async def test_replies_stay_within_24_kb_and_reach_every_task_in_the_end(agent, tasks):
    waiting = {tasks.add("expand", description="暗" * 3_000) for _ in range(5)}

    while waiting:
        text = await agent.call("process_tasks")
        reply = json.loads(text)
        assert len(text.encode()) <= 24_000
        assert len(reply["results"]) + reply["remaining"] == len(waiting)
        for entry in reply["results"]:
            assert entry["description"] == "暗" * 3_000
            await do(agent, entry["task_id"], entry["steps"][0])
            waiting.remove(entry["task_id"])


@pytest.mark.parametrize("letter", ["x", "😀", "\x01"])
async def test_a_task_that_is_too_long_alone_is_cut_and_not_rewritten_from_a_part(agent, tasks, letter):
    task = tasks.add(*JOBS, "code", f"think like {letter * 80}", description=letter * 60_000, title=letter * 900)
    await agent.call("add_comment", task_id=task, comment=letter * 5_000)

    text = await agent.call("process_tasks")

    (entry,) = json.loads(text)["results"]
    assert len(text.encode()) <= 24_000
    assert entry["description_is_cut"]
    assert "rewrite_task" in entry["steps"][1]["skip"]


async def test_a_task_that_cannot_be_done_does_not_hold_up_the_others(agent, tasks):
    for _ in range(2):
        tasks.add("expand")
        tasks.add("rewrite", description="x" * 60_000)

    assert len(await results(agent)) == 4


async def test_the_agent_is_not_sent_round_in_circles_by_steps_that_it_must_skip(agent, tasks):
    for _ in range(2):
        tasks.add("code", "confirm")

    reply = await agent.data("process_tasks", specific_tag="confirm", limit=1)

    assert "raise limit" in reply["next"]
