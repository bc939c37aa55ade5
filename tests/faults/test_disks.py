"""A disk that is really full, and folders that can't be written."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from faults.harness import READS, TO_FILES, TO_THE_DATABASE, call_all, furnish, spawn_all, tracked
from support.project import Project
from support.servers import posix_only

pytestmark = [pytest.mark.anyio, posix_only]

PAGE = os.sysconf("SC_PAGESIZE") if hasattr(os, "sysconf") else 0
IN_A_NAMESPACE = ["unshare", "--map-root-user", "--mount"]
ON_A_SMALL_DISK = [*IN_A_NAMESPACE, "sh", "-c", 'mount -t tmpfs -o size=4m none "$PWD" && cd "$PWD" && exec "$@"', "sh"]


@pytest.fixture
async def on_a_small_disk(project):
    """A server with a disk of its own, which goes when it ends, and the project as that server sees it."""
    if not shutil.which("unshare") or subprocess.run([*ON_A_SMALL_DISK, "true"], cwd=project.root).returncode:
        pytest.skip("needs to mount a tmpfs in a user namespace")
    async with spawn_all(project, "echo $$ > ../pid", *ON_A_SMALL_DISK) as agent:
        await furnish(agent)
        yield agent, Project(Path("/proc", (project.root.parent / "pid").read_text("ascii").strip(), "cwd"))


def fill(project, free_pages=0):
    with (project.root / "ballast").open("ab", buffering=0) as ballast:
        with suppress(OSError):
            while True:
                ballast.write(bytes(PAGE))
        ballast.truncate(ballast.tell() - free_pages * PAGE)


async def test_on_a_full_disk_every_write_names_the_cause_and_works_once_there_is_room(on_a_small_disk):
    agent, project = on_a_small_disk
    before = tracked(project)
    fill(project)
    for tool, arguments in (TO_FILES | TO_THE_DATABASE).items():
        reply = await agent.refusal(tool, **arguments)
        assert ("No space left" if tool in TO_FILES else "full") in reply
        assert "Saved" not in reply
    await call_all(agent, READS)
    assert tracked(project) == before

    (project.root / "ballast").unlink()
    await call_all(agent, TO_FILES, TO_THE_DATABASE)


async def test_when_the_disk_fills_between_two_files_the_reply_names_exactly_those_saved(on_a_small_disk):
    agent, project = on_a_small_disk
    partly_saved = set()
    for pages in range(7):
        name = f"t{pages}"
        await agent.call("write_investigation", task_id=name, content="Why")
        await agent.call("create_task", title=f"{name}-base")
        for follower in ("next", "last"):
            await agent.call("create_task", title=f"{name}-{follower}", dependencies=[f"{name}-base"])
        await agent.call("add_queue_item", category=name, text="First")
        for tool, arguments in {
            "write_solution_plan": {"task_id": name, "content": "How"},
            "write_checklist": {"task_id": name, "checklist": []},
            "bulk_create_tasks": {"tasks": [{"title": f"{name}-one"}, {"title": f"{name}-two"}]},
            "delete_task": {"task_id": f"{name}-base"},
            "complete_queue_item": {"category": name, "text": "First"},
        }.items():
            before = tracked(project)
            fill(project, pages)
            failed, reply = await agent.attempt(tool, **arguments)
            (project.root / "ballast").unlink()
            if failed:
                assert ("Saved before this failure: '.tasks/" in reply) == (tracked(project) != before), reply
                partly_saved |= {tool} if "Saved" in reply else set()
    assert {"write_solution_plan", "delete_task"} <= partly_saved
    assert "bulk_create_tasks" not in partly_saved


async def test_in_a_read_only_store_every_write_names_the_cause_and_works_once_that_is_mended(project, agent):
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("root ignores permissions, and setpriv is not installed")
    unprivileged = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    before, folders = tracked(project), list(project.store.glob("**/"))
    async with spawn_all(project, ":", *unprivileged) as limited:
        try:
            for folder in folders:
                folder.chmod(0o555)
            for tool, arguments in (TO_FILES | TO_THE_DATABASE).items():
                assert ("Permission denied" if tool in TO_FILES else "read-only") in await limited.refusal(
                    tool, **arguments
                )
            await call_all(limited, READS)
        finally:
            for folder in folders:
                folder.chmod(0o755)
        assert tracked(project) == before
        await call_all(limited, TO_FILES, TO_THE_DATABASE)
