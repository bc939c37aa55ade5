import json

import pytest
from support.people import set_check

pytestmark = pytest.mark.anyio


TABLE = {
    "not_started": "in_progress blocked done dropped",
    "in_progress": "paused blocked partial_done done dropped",
    "paused": "in_progress blocked partial_done done dropped",
    "blocked": "not_started in_progress dropped",
    "partial_done": "in_progress done dropped",
    "done": "in_progress",
    "dropped": "in_progress",
}
TO_DONE = {
    "update_task_status": {"status": "done"},
    "update_task": {"status": "done", "title": "Changed"},
    "stop_timer": {},
    "complete_task": {},
}


def allows(current, wanted):
    return wanted in (current, *TABLE[current].split())


@pytest.mark.parametrize("tool", ["update_task_status", "update_task"])
@pytest.mark.parametrize("current", TABLE)
async def test_an_update_obeys_the_table(agent, project, tool, current):
    fields = {"title": "Changed"} if tool == "update_task" else {}
    for wanted in TABLE:
        project.put(f"{wanted}/TASK.json", json.dumps({"status": current}))
        refused, reply = await agent.attempt(tool, task_id=wanted, status=wanted, reason="So", **fields)
        assert refused != allows(current, wanted), reply
        stored = project.json(f"{wanted}/TASK.json")
        assert stored == {"status": current} if refused else stored.items() >= {"status": wanted, **fields}.items()


@pytest.mark.parametrize("wanted", TABLE)
async def test_a_new_task_starts_from_not_started_and_is_never_dropped(agent, project, wanted):
    refused, _ = await agent.attempt("create_task", title="T", status=wanted)
    assert refused == (wanted in ("paused", "partial_done", "dropped"))
    assert not (project.store / "t").exists() if refused else project.json("t/TASK.json")["status"] == wanted


@pytest.mark.parametrize("current", TABLE)
async def test_only_starting_a_timer_moves_a_task_that_has_none(agent, project, current):
    project.put("t/TASK.json", json.dumps({"status": current}))
    if current != "paused":
        for tool in ("pause_timer", "stop_timer"):
            assert "start_timer" in await agent.refusal(tool, task_id="t")
    assert (await agent.data("start_timer", task_id="t"))["status"] == "in_progress"


@pytest.mark.parametrize(
    "obstacle", ["no items", "Not done", "stale", "not approved", "without notes", "not trusted", "exit status 3"]
)
async def test_every_route_to_done_meets_the_gate_and_a_refusal_changes_nothing(agent, project, state, obstacle):
    labels = [] if obstacle == "no items" else ["a"]
    await agent.prepare("t", *labels, status="pending" if obstacle == "Not done" else "done")
    await agent.call("start_timer", task_id="t")
    match obstacle:
        case "stale":
            project.put("t/SOLUTION_PLAN.md", "Another plan")
        case "not approved" | "without notes":
            project.configure(f"gates.{'approval' if obstacle == 'not approved' else 'require_notes'} = true")
        case "not trusted" | "exit status 3":
            set_check(project, "exit 3", trusted=obstacle != "not trusted")
    before = await state()
    for tool, arguments in TO_DONE.items():
        reply = await agent.refusal(tool, task_id="t", **arguments)
        assert obstacle.removeprefix("no ") in reply
        assert ("partial_done" in reply) == (tool == "stop_timer")
    assert await state() == before
    assert (await agent.data("stop_timer", task_id="t", final_status="partial_done"))["ended_at"]
    await agent.refusal("update_task_status", task_id="t", status="done")


async def test_every_route_to_done_leaves_evidence(agent, project):
    set_check(project, "exit 0")
    await agent.call("create_task", title="New", status="done")
    for tool, arguments in TO_DONE.items():
        await agent.prepare(tool, "a", status="done")
        await agent.call("start_timer", task_id=tool)
        await agent.call(tool, task_id=tool, **arguments)
    for name in ("new", *TO_DONE):
        task = await agent.data("get_task", task_id=name)
        assert (task["phase"], task["running"], [e["check"] for e in task["evidence"]]) == ("done", None, ["tests"])
    project.cli("check")


@pytest.mark.parametrize("config", ["gates.approval = true", "checks.tests.run = 'exit 0'", "gates.aproval = true"])
async def test_creating_a_task_as_done_is_no_way_round_the_gate(agent, project, config):
    project.configure(config)
    await agent.refusal("create_task", title="T", status="done")
    await agent.refusal("bulk_create_tasks", tasks=[{"title": "T", "status": "done"}])
    assert not (project.store / "t").exists()


async def test_a_reopened_task_must_pass_the_gate_again(agent, project):
    await agent.call("create_task", title="T", status="done")
    await agent.call("start_timer", task_id="t")
    assert "closed" not in project.json("t/TASK.json")
    set_check(project, "exit 0", trusted=False)
    await agent.refusal("stop_timer", task_id="t")


@pytest.mark.parametrize(
    ("status", "reason"), [("dropped", " "), ("dropped", "x" * 20_001), ("done", "x" * 20_001)], ids=len
)
async def test_a_bad_reason_changes_no_field(agent, state, status, reason):
    await agent.call("create_task", title="T")
    before = await state()
    await agent.refusal("update_task", task_id="t", title="Changed", status=status, reason=reason)
    assert await state() == before


async def test_the_reason_for_an_open_status_reaches_the_next_agent(agent):
    await agent.call("create_task", title="T")
    await agent.call("update_task_status", task_id="t", status="blocked", reason="No key")
    assert "Status blocked: No key" in await agent.call("resume_task", task_id="t")
