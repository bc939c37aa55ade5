"""A store that taskflow-mcp 0.1.0 wrote opens as it is, and can be carried on."""

import json

import pytest

pytestmark = pytest.mark.anyio

# That version escaped non-ASCII text, knew no limits, allowed twins, and logged the SDK's chatter too.
ITEMS = [
    {"label": "Round the total", "status": "done", "notes": "x" * 30_000},
    {"label": "Prüfen", "status": "in-progress"},
    {"label": "y" * 2_000, "status": "pending", "notes": None},
]
TWINS = [{"label": label, "status": "pending"} for label in ("Review", "Ship", "Review")]
LOG = (
    "2025-03-01 09:00:00,001 - Processing request of type CallToolRequest\n"
    '2025-03-01 09:00:00,002 - {"tool": "write_checklist", "task_id": "cart/vat", '
    '"timestamp": "2025-03-01T09:00:00.002000", "arguments": {"task_id": "cart/vat"}, "result": "Wrote it"}\n'
)


@pytest.fixture(autouse=True)
def old_store(project):
    for task_id, items in {"cart/vat": ITEMS, "twins": TWINS}.items():
        project.put(f"{task_id}/INVESTIGATION.md", "# Investigation\n\n")
        project.put(f"{task_id}/SOLUTION_PLAN.md", "# Solution Plan\n\n")
        project.put(f"{task_id}/CHECKLIST.json", json.dumps(items, indent=2))
    project.put("tool_actions.log", LOG)


async def test_it_is_read_exactly_as_it_was_written(project, agent):
    assert await agent.call("read_checklist", task_id="cart/vat") == json.dumps(ITEMS, indent=2)
    assert "cart/vat | implement 1/3" in await agent.call("list_tasks")
    assert not list(project.store.rglob("TASK.json"))


async def test_a_task_is_carried_to_its_end(project, agent):
    for item in ITEMS:
        assert "stale" not in await agent.set_item("cart/vat", item["label"], "done")
    assert project.json("cart/vat/CHECKLIST.json") == [item | {"status": "done"} for item in ITEMS]
    await agent.call("complete_task", task_id="cart/vat")


@pytest.mark.parametrize("label", ["Review", " review"])
async def test_a_shared_label_explains_the_clash_and_other_items_still_work(project, agent, label):
    refusal = await agent.refusal("remove_checklist_item", task_id="twins", task_label=label)
    assert "2 items share the label 'Review'" in refusal
    assert "write_checklist" in refusal
    await agent.set_item("twins", "Ship", "done")
    assert [item["status"] for item in project.json("twins/CHECKLIST.json")] == ["pending", "done", "pending"]


async def test_the_old_log_is_continued(project, agent):
    await agent.call("read_checklist", task_id="twins")
    log = project.text("tool_actions.log")
    assert log.startswith(LOG)
    assert json.loads(log.removeprefix(LOG))["tool"] == "read_checklist"
