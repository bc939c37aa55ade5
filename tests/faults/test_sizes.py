"""Input at ten times each limit, to a server whose memory is capped."""

import json
import sys

import pytest
from faults.harness import READS, TO_FILES, call_all, spawn_all, tracked

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")]

MEMORY_CAP = "ulimit -d 524288"
FILE, PROSE, NOTES, LABEL, ID, TAG = ("x" * 10 * n for n in (2 * 1024 * 1024, 200_000, 20_000, 1_000, 200, 100))
ITEMS = [{"label": str(n), "status": "pending"} for n in range(50_000)]
TOO_MUCH = [
    ("write_investigation", {"task_id": "t", "content": FILE}),
    ("write_investigation", {"task_id": ID}),
    ("write_investigation", {"task_id": "/".join("x" * 80)}),
    ("edit_document", {"task_id": "t", "document": "plan", "old_text": "Warm", "new_text": FILE}),
    ("write_checklist", {"task_id": "t", "checklist": ITEMS}),
    ("write_checklist", {"task_id": "t", "checklist": json.dumps(ITEMS)}),
    ("add_checklist_item", {"task_id": "t", "task_label": LABEL}),
    ("set_checklist_item_status", {"task_id": "t", "task_label": "a", "status": "done", "notes": NOTES}),
    ("claim_checklist_item", {"task_id": "t", "agent": TAG}),
    ("complete_task", {"task_id": "small", "summary": NOTES}),
    ("create_task", {"title": LABEL}),
    ("bulk_create_tasks", {"tasks": [{"title": "x"}] * 10_000}),
    ("update_task", {"task_id": "t", "description": PROSE}),
    ("update_task", {"task_id": "t", "tags": [TAG]}),
    ("update_task", {"task_id": "t", "links": ["x"] * 10_000}),
    ("add_comment", {"task_id": "t", "comment": PROSE}),
    ("create_project", {"name": "p", "description": NOTES}),
    ("update_setting", {"key": "k", "value": NOTES}),
    ("ask_user", {"question": NOTES}),
    ("ask_user", {"question": "?", "choices": ["x"] * 200}),
    ("add_queue_item", {"category": "simple", "text": NOTES}),
    ("complete_queue_item", {"category": "simple", "text": "First", "notes": NOTES}),
    ("notes_create", {"title": "n", "body": FILE}),
    ("notes_add_tag", {"note_id": "note", "tag": TAG}),
]


async def test_arguments_get_a_short_refusal_that_names_the_limit_and_nothing_changes(project, agent):
    before = tracked(project)
    async with spawn_all(project, MEMORY_CAP) as capped:
        for tool, arguments in TOO_MUCH:
            reply = await capped.refusal(tool, **arguments)
            assert "the limit is" in reply[:500], tool
            assert len(reply) < 500, tool
        assert tracked(project) == before
        await call_all(capped, READS, TO_FILES)
    assert (project.store / "tool_actions.log").stat().st_size < 100_000


async def test_a_file_is_named_with_the_limit_and_hides_nothing_else(project, agent):
    readers = {
        "big/INVESTIGATION.md": ("read_investigation", {"task_id": "big"}),
        "big/CHECKLIST.json": ("add_checklist_item", {"task_id": "big", "task_label": "a"}),
        "big/COMMENTS.md": ("add_comment", {"task_id": "big", "comment": "a"}),
        "big/TASK.json": ("get_task", {"task_id": "big"}),
        "_projects/big.json": ("get_project", {"project_id": "big"}),
        "_queues/tasks/big.md": ("next_queue_item", {"category": "big"}),
        "_notes/big.md": ("notes_add_tag", {"note_id": "big", "tag": "a"}),
    }
    async with spawn_all(project, MEMORY_CAP) as capped:
        for name, (tool, arguments) in readers.items():
            project.put(name, FILE)
            assert f"{name} has 20,971,520 bytes; the limit is" in await capped.refusal(tool, **arguments)
        await call_all(capped, READS, {"search_tasks": {"query": "x"}, "list_projects": {}}, TO_FILES)


async def test_a_checklist_from_before_the_limits_can_be_carried_on_or_replaced(project, agent):
    long = {"label": LABEL, "status": "pending", "notes": NOTES}
    async with spawn_all(project, MEMORY_CAP) as capped:
        project.put("t/CHECKLIST.json", json.dumps([long]))
        await capped.set_item("t", LABEL, "done")
        project.put("t/CHECKLIST.json", json.dumps(ITEMS, separators=(",", ":")))
        assert "'49999'" in await capped.refusal("remove_checklist_item", task_id="t", task_label="49999!")
        assert len(await capped.call("resume_task", task_id="t")) < 30_000
        project.put("t/CHECKLIST.json", json.dumps(ITEMS * 11))
        await capped.call("write_checklist", task_id="t", checklist=ITEMS[:1])
        await capped.call("add_checklist_item", task_id="t", task_label="b")
