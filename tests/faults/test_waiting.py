"""Slow work holds no lock, and a call that waits holds up no other."""

import asyncio
import fcntl
import json
import os
import signal
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
from faults.harness import ALL, spawn_all
from mcp import MCPError

from taskflow.store import cache, files
from taskflow.store.repository import Repository
from taskflow.store.workspace import Workspace
from taskflow.text import markdown
from taskflow.workflow.rules import citations

pytestmark = pytest.mark.anyio
LOCKS = Path("/proc/locks")
needs_lock_table = pytest.mark.skipif(not LOCKS.exists(), reason="Only Linux lists who waits for a lock.")


def is_locked(project):
    descriptor = os.open(project.store, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


def waiting_for(project, name):
    inode = (project.store / f".local/{name}.lock").stat().st_ino
    return sum("->" in line and f":{inode} " in line for line in LOCKS.read_text("ascii").splitlines())


async def test_parsing_scanning_and_git_all_run_with_the_lock_free(project, agent, monkeypatch):
    """Timing would make this test flaky, so it watches the slow functions instead. The benchmark has the times."""
    calls = set()

    def watch(owner, name):
        real = getattr(owner, name)

        def watched(*arguments, **options):
            calls.add((name, is_locked(project)))
            return real(*arguments, **options)

        monkeypatch.setattr(owner, name, watched)

    slow = [
        (markdown, "missing_sections"),
        (citations, "check"),
        (cache.FolderCache, "refresh"),
        (Repository, "attempt"),
    ]
    for owner, name in slow:
        watch(owner, name)
    project.configure('[gates]\nplan_sections = ["Plan"]\n')
    await agent.call("create_project", name="Shop")
    await agent.call("create_task", title="After", dependencies=["t"], project_id="shop")
    await agent.prepare("t", "a", "b")
    project.commit()
    project.put("t/CHECKLIST.json", '[{"label": "a", "status": "pending"}]')
    await agent.call("claim_checklist_item", task_id="t", agent="me")
    await agent.set_item("t", "a", "done")
    assert "frees 'after'" in await agent.call("complete_task", task_id="t")
    await agent.call("delete_project", project_id="shop")
    await agent.call("delete_task", task_id="t")

    assert calls == {(name, False) for _, name in slow}


async def test_a_call_that_is_cancelled_while_it_waits_for_the_lock_writes_nothing(project, agent):
    with Workspace(project.root).lock():
        call = asyncio.create_task(agent.call("add_checklist_item", task_id="t", task_label="late"))
        await asyncio.wait([call], timeout=0.3)
        call.cancel()
        await agent.call("list_tasks")
    async with asyncio.timeout(20):
        while "late" not in project.text("tool_actions.log"):
            await asyncio.sleep(0.02)
    assert project.log()[-1]["error"].startswith("Cancelled")
    assert "late" not in project.text("t/CHECKLIST.json")


@needs_lock_table
async def test_writers_get_the_lock_in_the_order_in_which_they_came(project, agent):
    labels, calls = [f"writer {number}" for number in range(6)], []
    async with AsyncExitStack() as stack, asyncio.timeout(60):
        writers = [await stack.enter_async_context(project.connect()) for _ in labels]
        with Workspace(project.root).lock():
            for writer, label in zip(writers, labels, strict=True):
                calls.append(asyncio.create_task(writer.call("add_checklist_item", task_id="t", task_label=label)))
                while waiting_for(project, "tasks") < len(calls):
                    await asyncio.sleep(0.01)
        await asyncio.gather(*calls)
    assert [item["label"] for item in project.json("t/CHECKLIST.json")][-len(labels) :] == labels


@needs_lock_table
async def test_calls_that_gave_up_on_a_lock_neither_pile_up_nor_keep_it(project, agent):
    with Workspace(project.root).lock("log"):
        for _ in range(3):
            await agent.call("list_tasks")
        assert waiting_for(project, "log") == 1
    async with asyncio.timeout(20):
        while waiting_for(project, "log"):
            await asyncio.sleep(0.01)
    with Workspace(project.root).lock("log", seconds=20):  # Raises if the abandoned wait kept the lock.
        pass


async def test_many_calls_that_wait_for_an_answer_hold_up_no_other(agent):
    question = await agent.data("ask_user", question="Which?")
    arguments = {"message_id": question["id"], "wait_seconds": 50}
    waiting = [asyncio.create_task(agent.call("check_response", **arguments)) for _ in range(70)]
    await asyncio.wait(waiting, timeout=0.5)
    await agent.call("add_checklist_item", task_id="t", task_label="b")
    assert not any(call.done() for call in waiting)
    for call in waiting:
        call.cancel()
    await asyncio.wait(waiting)


async def test_a_holder_of_the_logs_lock_that_never_lets_go_costs_no_line(project, agent):
    with Workspace(project.root).lock("log"):
        await agent.call("add_checklist_item", task_id="t", task_label="b")
        assert project.log()[-1]["arguments"]["task_label"] == "b"


async def test_a_batch_that_a_kill_cut_short_is_finished_by_sending_it_again(project, agent):
    batch = [{"title": "Same"}] * 399 + [{"title": "Last", "task_id": "last"}]
    async with spawn_all(project, "echo $$ > ../pid") as doomed:
        call = asyncio.create_task(doomed.call("bulk_create_tasks", tasks=batch))
        while not (project.store / "same/TASK.json").exists():
            await asyncio.sleep(0.001)
        os.kill(int((project.root.parent / "pid").read_text("ascii")), signal.SIGKILL)
        with pytest.raises(MCPError):
            await call
    assert not (project.store / "last").exists()

    await agent.call("bulk_create_tasks", tasks=batch)

    assert len(list(project.store.glob("same*/TASK.json"))) == 399
    assert project.json("last/TASK.json")["title"] == "Last"


async def test_another_write_gets_in_while_a_large_project_is_deleted(project, agent, monkeypatch):
    await agent.call("create_project", name="Shop")
    for number in range(500):
        project.put(f"m{number}/TASK.json", '{"project_id": "shop"}')

    def members():
        return sum("shop" in text for path in project.store.glob("m*/TASK.json") if (text := path.read_text("utf-8")))

    left_when_written, write = [], files.write_via
    monkeypatch.setattr(
        files,
        "write_via",
        lambda *args: (args[1].parent.name == "t" and left_when_written.append(members()), write(*args)),
    )
    async with project.connect(*ALL) as other:
        deleting = asyncio.create_task(other.call("delete_project", project_id="shop"))
        while members() == 500:
            await asyncio.sleep(0.001)
        await agent.call("add_checklist_item", task_id="t", task_label="b")
        assert json.loads(await deleting)["unlinked_task_count"] == 500
    assert left_when_written[0] > 0
