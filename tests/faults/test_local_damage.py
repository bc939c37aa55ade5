"""Nothing in `.local` is needed to work on the tracked files."""

import json
import os
import random
import sqlite3
from contextlib import closing

import pytest
from faults.harness import READS, TO_FILES, TO_THE_DATABASE, call_all
from support.servers import posix_only

pytestmark = pytest.mark.anyio

DAMAGE = {"empty": b"", "bytes": b"\0\xff" * 99, "cut": b'{"a": {"ag', "shape": b"[1]", "keys": b'{"a": 1}'}
FROM_THE_DATABASE = ("list_sessions", "get_activity_log", "list_notifications", "get_analytics", "get_timeline")


@pytest.mark.parametrize("damage", DAMAGE)
async def test_damaged_claims_history_and_locks_stop_no_write(project, agent, damage):
    await agent.call("claim_checklist_item", task_id="t", agent="Ann")
    await agent.call("next_queue_item", category="simple")
    for path in project.store.glob(".local/**/*"):
        if path.is_file():
            path.write_bytes(DAMAGE[damage])
    assert "no claim on record" in await agent.call("claim_checklist_item", task_id="t", agent="Bob")
    assert (await agent.data("next_queue_item", category="simple"))["text"] == "First"
    await call_all(agent, READS, TO_FILES)


@pytest.mark.parametrize("damage", DAMAGE)
async def test_a_damaged_journal_does_not_block_its_queue(project, agent, damage):
    await agent.call("next_queue_item", category="simple")
    (leases,) = project.store.glob(".local/queues/*/leases.json")
    leases.with_name("completing.json").write_bytes(DAMAGE[damage])
    await agent.call("complete_queue_item", category="simple", text="First")


async def test_a_claim_without_an_end_is_no_claim(project, agent):
    await agent.call("claim_checklist_item", task_id="t", agent="Ann")
    (claims,) = project.store.glob(".local/tasks/*/claims.json")
    claims.write_bytes(b'{"a": {"agent": "Ann", "expires": 1e999}}')
    assert "Claimed" in await agent.call("claim_checklist_item", task_id="t", agent="Bob")


async def test_a_damaged_note_of_a_conversation_does_not_open_the_edit_gate(project, agent):
    def hook(event, **fields):
        return project.cli("hook", stdin=json.dumps({"hook_event_name": event, "session_id": "s", **fields}))

    project.configure('[gates]\nedits = "always"\n')
    taken = await agent.call("next_queue_item", category="simple")
    hook("PostToolUse", tool_name="mcp__taskflow__next_queue_item", tool_input={}, tool_response=taken)
    (note,) = project.store.glob(".local/conversations/*.queue")
    for damage in ("bytes", "cut", "shape"):
        note.write_bytes(DAMAGE[damage])
        assert "deny" in hook("PreToolUse", tool_name="Edit", tool_input={"file_path": "app.py"})


async def test_whichever_page_of_the_database_is_damaged_the_reply_says_what_to_do(project, agent):
    await call_all(agent, TO_THE_DATABASE)
    database, chance = project.store / ".local/state.db", random.Random(1)
    sound = database.read_bytes()
    for start in range(0, len(sound), 4096):
        database.write_bytes(sound[:start] + chance.randbytes(4096) + sound[start + 4096 :])
        for tool, arguments in ({tool: {} for tool in FROM_THE_DATABASE} | {"ask_user": {"question": "?"}}).items():
            failed, reply = await agent.attempt(tool, **arguments)
            assert not failed or "move that file away" in reply
        await call_all(agent, READS)
        await agent.call("create_task", title="More", status="blocked")


async def test_a_stored_value_that_is_not_json_is_damage_too(project, agent):
    await call_all(agent, TO_THE_DATABASE)
    with closing(sqlite3.connect(project.store / ".local/state.db")) as database:
        database.executescript("UPDATE settings SET value = '\"da'; UPDATE messages SET choices = '['")
    assert "move that file away" in await agent.refusal("get_setting", key="theme")
    assert "move that file away" in await agent.refusal("check_response", message_id="1")


@posix_only
async def test_a_pipe_in_the_place_of_a_document_is_replaced_and_not_waited_for(project, agent):
    (project.store / "t/SOLUTION_PLAN.md").unlink()
    os.mkfifo(project.store / "t/SOLUTION_PLAN.md")
    await agent.call("write_solution_plan", task_id="t", content="How")
    assert project.text("t/SOLUTION_PLAN.md") == "How"
