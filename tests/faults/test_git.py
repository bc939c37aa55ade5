"""Git changes the store under running servers, and takes none of our locks."""

import asyncio
import subprocess
import sys

import pytest
from faults.harness import ALL, READS, TO_FILES, TO_THE_DATABASE, call_all, tracked
from mcp import MCPError
from support.servers import posix_only, spawn_after

from taskflow.store.workspace import Workspace

pytestmark = [pytest.mark.anyio, posix_only]


@pytest.mark.parametrize(
    ("lock", "tool"), [("tasks", "add_checklist_item"), ("queues", "add_queue_item"), ("notes", "notes_add_tag")]
)
async def test_a_lock_holds_although_git_clean_removes_its_file(project, agent, lock, tool):
    project.commit()
    before = tracked(project)
    with Workspace(project.root).lock(lock):
        project.git("clean", "-fdx")
        writing = asyncio.create_task(agent.call(tool, **TO_FILES[tool]))
        await asyncio.wait([writing], timeout=0.3)
        assert tracked(project) == before
    await writing
    assert tracked(project) != before


async def test_servers_lose_nothing_and_are_never_refused_while_git_cleans_again_and_again(project, agent):
    async def write(name):
        async with project.connect(*ALL) as writer:
            for number in range(25):
                await writer.call("add_checklist_item", task_id="t", task_label=f"{name}{number}")
                await writer.call("add_queue_item", category="simple", text=f"{name}{number}")

    project.commit()
    writing = asyncio.gather(*map(write, "wxyz"))
    while not writing.done():
        # Git itself may fail, on a folder that fills again while it is being emptied.
        await asyncio.to_thread(subprocess.run, ["git", "clean", "-fdx"], cwd=project.root, capture_output=True)
    await writing
    assert len(project.json("t/CHECKLIST.json")) == project.text("_queues/tasks/simple.md").count("- [ ]") == 101


async def test_every_toolset_carries_on_after_git_clean_took_the_whole_store(project, agent):
    project.git("init")
    await call_all(agent, TO_THE_DATABASE, READS)
    project.git("clean", "-fdx")
    assert not project.store.exists()
    assert "not found" in await agent.refusal("resume_task", task_id="t")
    await agent.call("create_task", title="T")
    await call_all(agent, TO_THE_DATABASE, READS)
    assert project.git("status", "--porcelain", "-uall") == "?? .tasks/t/TASK.json\n"


async def test_after_a_checkout_every_toolset_works_on_that_branch_alone(project, agent):
    async def view():
        lists = [await agent.call(tool) for tool in ("list_tasks", "notes_list", "list_projects")]
        return sorted("\n".join(lists).splitlines()), await agent.call("read_checklist", task_id="t")

    project.commit()
    on_main = await view()
    project.git("checkout", "-b", "work")
    await call_all(agent, TO_FILES, TO_THE_DATABASE)
    project.commit()
    on_work = await view()
    for branch, expected in [("main", on_main), ("work", on_work), ("main", on_main)]:
        project.git("checkout", branch)
        assert await view() == expected
        assert project.git("status", "--porcelain") == ""
    await call_all(agent, TO_FILES)


async def test_calls_that_race_with_checkouts_work_or_are_refused_in_our_words(project, agent):
    def switch():
        for branch in ["main", "work"] * 20:
            subprocess.run(["git", "checkout", "--force", branch], cwd=project.root, capture_output=True)

    project.commit()
    project.git("checkout", "-b", "work")
    await call_all(agent, TO_FILES)
    project.commit()
    switching = asyncio.create_task(asyncio.to_thread(switch))
    while not switching.done():
        for tool, arguments in (READS | TO_FILES).items():
            assert not (await agent.attempt(tool, **arguments))[1].startswith("Unexpected")
    project.git("checkout", "--force", "main")
    project.git("clean", "-fd")
    await call_all(agent, READS, TO_FILES)


async def test_a_death_in_a_queue_folder_of_mcp_tasks_leaves_nothing_for_git_to_show(project):
    queue = project.root / ".mcp-tasks/tasks/simple.md"
    queue.parent.mkdir(parents=True)
    queue.write_bytes(b"x" * 200_000)
    project.commit()
    fragile = "import signal, taskflow.cli.serve as s; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); s.main()"
    async with spawn_after(project, "ulimit -c 0; ulimit -f 100", sys.executable, "-c", fragile) as doomed:
        with pytest.raises(MCPError):
            await doomed.call("add_queue_item", category="simple", text="a")
    assert project.git("status", "--porcelain", ".mcp-tasks") == ""
