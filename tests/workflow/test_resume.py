import os

import pytest

pytestmark = pytest.mark.anyio


async def test_one_call_gives_a_new_agent_all_that_it_needs(agent):
    await agent.prepare("t", "Measure", "Warm", "Ship")
    await agent.set_item("t", "Measure", "done", notes="p95 is 4 s")
    await agent.call("claim_checklist_item", task_id="t", agent="ada")
    reply = await agent.call("resume_task", task_id="t")
    assert "Phase: implement | Status: in_progress | Done: 1/3" in reply
    assert "Next: Take an item with claim_checklist_item" in reply
    assert "The cache is cold." in reply
    assert "Warm the cache." in reply
    assert reply.endswith("[x] Measure: p95 is 4 s\n[~] Warm (in-progress, held by ada, 30 min left)\n[ ] Ship")


async def test_each_phase_names_the_tool_that_leads_to_the_next(agent, project):
    for file, text, phase, tool in [
        ("TASK.json", "{}", "investigate", "write_investigation"),
        ("INVESTIGATION.md", "Why", "plan", "write_solution_plan"),
        ("SOLUTION_PLAN.md", "How", "checklist", "write_checklist"),
        ("CHECKLIST.json", "[]", "checklist", "write_checklist"),
        ("CHECKLIST.json", '[{"label": "a", "status": "pending"}]', "implement", "claim_checklist_item"),
        ("CHECKLIST.json", '[{"label": "a", "status": "done"}]', "review", "complete_task"),
    ]:
        project.put(f"t/{file}", text)
        reply = await agent.call("resume_task", task_id="t")
        assert f"Phase: {phase} " in reply
        assert tool in reply.partition("Next:")[2]


@pytest.mark.parametrize("arguments", [{}, {"task_id": ""}])
async def test_without_an_id_it_takes_the_latest_open_task_and_names_the_others(agent, project, arguments):
    for age, name in enumerate(["unreachable\\name", "closed", "latest", "older"]):
        record = '{"status": "dropped"}' if name == "closed" else "{}"
        os.utime(project.put(f"{name}/TASK.json", record), (1000 - age, 1000 - age))
    reply = await agent.call("resume_task", **arguments)
    assert reply.startswith("Task 'latest'")
    assert "'older'" in reply
    assert "closed" not in reply


async def test_with_no_open_task_it_says_how_to_start(agent):
    assert "write_investigation" in await agent.call("resume_task")


async def test_a_mistyped_id_gets_the_similar_ones(agent):
    await agent.plan("login-timeout")
    assert "'login-timeout'" in await agent.refusal("resume_task", task_id="login-timout")


async def test_a_lone_checklist_has_its_gap_named(agent, project):
    project.put("t/CHECKLIST.json", '[{"label": "a", "status": "done"}]')
    reply = await agent.call("resume_task")
    assert "Phase: investigate" in reply
    assert "INVESTIGATION.md is missing" in reply


async def test_a_broken_file_is_named_and_the_rest_is_shown(agent, project):
    await agent.prepare("t", "a")
    project.put("t/CHECKLIST.json", "<<<<<<< HEAD\n")
    reply = await agent.call("resume_task")
    assert "CHECKLIST.json, line 1: unresolved git conflict markers" in reply
    assert "Warm the cache." in reply


async def test_a_task_of_1500_bytes_costs_at_most_2300(agent):
    for n in range(8):
        await agent.plan(f"another-open-task-{n}")
    title = "# Export drops the last row without a final newline\n\n"
    investigation, plan = title.ljust(700, "i"), "# Plan\n\n".ljust(500, "p")
    labels = [f"Step {n}".ljust(50, "s") for n in range(6)]
    await agent.call("write_investigation", task_id="export", content=investigation)
    await agent.call("write_solution_plan", task_id="export", content=plan)
    await agent.call("write_checklist", task_id="export", checklist=[{"label": x, "status": "pending"} for x in labels])
    for n in range(3):
        await agent.call("claim_checklist_item", task_id="export", agent=f"implementer-{n}")
    reply = await agent.call("resume_task")
    assert all(text in reply for text in (investigation, plan, *labels))
    assert len(reply.encode()) <= 2300


@pytest.mark.parametrize("lines", [100, 20_000])
async def test_long_documents_shrink_to_an_outline_and_done_items_to_a_count(agent, lines):
    body = "缓存是冷的，所以第一个请求很慢。\n\n" * lines
    text = f"# Slow\n\n{body}```sh\n# a comment\n```\n\n## Middle\n\n{body}## Root cause\n\nCold.\n"
    items = [{"label": f"Old {n}", "status": "done", "notes": "n" * 100} for n in range(400)]
    await agent.call("write_investigation", task_id="t", content=text)
    await agent.call("write_solution_plan", task_id="t", content=text)
    await agent.call("write_checklist", task_id="t", checklist=[*items, {"label": "Last", "status": "pending"}])
    reply = await agent.call("resume_task")
    assert len(reply.encode()) <= 12_000
    assert reply.count("Outline:\n# Slow\n## Middle\n## Root cause\n") == 2
    assert "400 items done\n[ ] Last" in reply
    assert all(tool in reply for tool in ("read_investigation", "read_solution_plan", "read_checklist"))


async def test_the_reply_stays_within_12_kb_when_every_part_is_huge(agent, project):
    huge = "".join(f"# 🙂 {n} {'🙂' * 200}\n" for n in range(100))
    await agent.prepare("t", *(f"{n} {'🙂' * 900}" for n in range(100)), status="in-progress")
    await agent.call("remove_checklist_item", task_id="t", task_label=f"0 {'🙂' * 900}")
    for file in ("INVESTIGATION.md", "SOLUTION_PLAN.md", "COMMENTS.md"):
        project.put(f"t/{file}", huge)
    project.cli("reject", "t", "-m", "🙂" * 19_000)
    project.put("t/TASK.json", project.text("t/TASK.json").replace("{", f'{{"description": "{"🙂" * 9000}",', 1))
    reply = await agent.call("resume_task")
    assert len(reply.encode()) <= 12_000
    assert "Next:" in reply
