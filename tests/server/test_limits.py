"""At a limit a call works. Past it, the refusal names the limit and nothing changes."""

import json

import pytest

pytestmark = pytest.mark.anyio

TWO_MIB = 2 * 1024 * 1024


def items(number, **fields):
    return [{"label": str(n), "status": "pending", **fields} for n in range(number)]


CALLS = {
    "document": (TWO_MIB, "write_solution_plan", lambda n: {"content": "é" * (n // 2) + "x" * (n % 2)}),
    "items": (5_000, "write_checklist", lambda n: {"checklist": items(n)}),
    "added label": (1_000, "add_checklist_item", lambda n: {"task_label": "修" * n}),
    "listed label": (1_000, "write_checklist", lambda n: {"checklist": items(1, label="修" * n)}),
    "set notes": (
        20_000,
        "set_checklist_item_status",
        lambda n: {"task_label": "a", "status": "done", "notes": "修" * n},
    ),
    "listed notes": (20_000, "write_checklist", lambda n: {"checklist": items(1, notes="修" * n)}),
    "id bytes": (200, "write_investigation", lambda n: {"task_id": "é" * (n // 2) + "x" * (n % 2)}),
    "id segments": (8, "write_investigation", lambda n: {"task_id": "/".join("x" * n)}),
}


def task_files(project):
    return {path: path.read_bytes() for path in project.store.glob("[!.]*/**/*") if path.is_file()}


@pytest.mark.parametrize("what", CALLS)
async def test_a_limit_is_exact(project, agent, what):
    limit, tool, arguments = CALLS[what]
    await agent.prepare("t", "a")
    before = task_files(project)
    refusal = await agent.refusal(tool, **{"task_id": "t"} | arguments(limit + 1))
    assert f"limit is {limit:,}" in refusal
    assert len(refusal) < 500
    assert task_files(project) == before
    await agent.call(tool, **{"task_id": "t"} | arguments(limit))


async def test_a_checklist_is_limited_in_bytes_too(project, agent):
    await agent.prepare("t", "a")
    before = task_files(project)
    refusal = await agent.refusal("write_checklist", task_id="t", checklist=items(40, notes="修" * 20_000))
    assert f"{TWO_MIB:,}" in refusal
    assert task_files(project) == before


async def test_a_full_checklist_takes_a_new_item_only_after_one_has_gone(project, agent):
    await agent.plan("t")
    project.put("t/CHECKLIST.json", json.dumps(items(5_000)))
    assert "5,000" in await agent.refusal("add_checklist_item", task_id="t", task_label="More")
    await agent.call("remove_checklist_item", task_id="t", task_label="0")
    await agent.call("add_checklist_item", task_id="t", task_label="More")


async def test_an_oversized_file_is_refused_on_reading_and_can_be_replaced(project, agent):
    project.put("t/INVESTIGATION.md", "x" * (TWO_MIB + 1))
    assert f"{TWO_MIB:,}" in await agent.refusal("read_investigation", task_id="t")
    await agent.call("write_investigation", task_id="t", content="Short")
    assert await agent.call("read_investigation", task_id="t") == "Short"
