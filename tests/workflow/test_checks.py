import os
import select
import shlex
import shutil
import subprocess
from datetime import datetime

import anyio
import pytest
from support.people import run_as_printed, set_check
from support.project import TASKFLOW, Project

pytestmark = pytest.mark.anyio

# Every process of the check holds the pipe open, so the end of the pipe is the end of them all.
WITH_A_CHILD = "exec 3>pipe; (trap '' TERM; sleep 100) & echo up >&3"


@pytest.fixture(autouse=True)
async def finished_items(agent):
    await agent.prepare("t", "a", status="done")


@pytest.fixture
def hear(project):
    """Waits for what the check writes to its pipe next: nothing, once all of its processes have ended."""
    os.mkfifo(project.root / "pipe")
    pipe = os.open(project.root / "pipe", os.O_RDONLY | os.O_NONBLOCK)

    async def next_bytes():
        assert (await anyio.to_thread.run_sync(select.select, [pipe], [], [], 30))[0]
        return os.read(pipe, 100)

    yield next_bytes
    os.close(pipe)


async def test_a_passing_check_runs_in_the_project_and_leaves_evidence(agent, project):
    set_check(project, "test -d .tasks")
    project.commit()
    assert "Check 'tests' passed" in await agent.call("complete_task", task_id="t")
    (proof,) = project.json("t/TASK.json")["evidence"]
    assert (proof["check"], proof["exit_status"], proof["uncommitted_changes"]) == ("tests", 0, False)
    assert proof["commit"] == project.git("rev-parse", "HEAD").strip()
    assert datetime.fromisoformat(proof["at"]).tzinfo


async def test_a_failure_refuses_with_the_end_of_the_output(agent, project):
    set_check(project, r"seq 200000; printf '\377\033[31m1 failed\033[0m' >&2; exit 3")
    reply = await agent.refusal("complete_task", task_id="t")
    assert "exit status 3" in reply
    assert reply.endswith("200000\n\ufffd1 failed")
    assert len(reply) < 5000
    assert "status" not in project.json("t/TASK.json")


async def test_every_check_must_pass_also_for_small_work(agent, project):
    project.configure('[checks.one]\nrun = "true"\n[checks.two]\nrun = "no-such-program"')
    project.cli("trust", "--yes")
    project.put("small/TASK.json", "{}")
    assert "Check 'two'" in await agent.refusal("complete_task", task_id="small")


async def test_nothing_runs_until_a_person_has_trusted_that_very_command(agent, project):
    set_check(project, "touch first; false", trusted=False)
    reply = await agent.refusal("complete_task", task_id="t")
    assert not (project.root / "first").exists()
    assert "touch first; false" in run_as_printed(reply, stdin="y\n")
    assert "exit status 1" in await agent.refusal("complete_task", task_id="t")
    set_check(project, "touch second", trusted=False)
    assert "Ask the user" in await agent.refusal("complete_task", task_id="t")
    assert not (project.root / "second").exists()


async def test_the_printed_command_reaches_a_server_that_keeps_trust_in_its_default_place(project, tmp_path):
    set_check(project, "true", trusted=False)
    async with project.spawn(env={"TASKFLOW_HOME": "", "XDG_STATE_HOME": "", "HOME": str(tmp_path)}) as agent:
        reply = await agent.refusal("complete_task", task_id="t")
        assert f"TASKFLOW_HOME={tmp_path}" in reply
        run_as_printed(reply, stdin="y\n")
        await agent.call("complete_task", task_id="t")


async def test_trust_does_not_travel_with_a_copy_of_the_project(project, tmp_path):
    set_check(project, "true")
    async with Project(shutil.copytree(project.root, tmp_path / "clone")).connect() as agent:
        assert "not trusted" in await agent.refusal("complete_task", task_id="t")


async def test_no_check_runs_for_a_task_that_is_unfinished_or_dropped(agent, project):
    set_check(project, "touch ran")
    await agent.set_item("t", "a", "pending")
    await agent.refusal("complete_task", task_id="t")
    await agent.call("complete_task", task_id="t", outcome="dropped", summary="Given up")
    assert not (project.root / "ran").exists()


async def test_a_check_that_times_out_dies_with_its_children(agent, project, hear):
    set_check(project, f"{WITH_A_CHILD}; wait", timeout_seconds=1)
    assert "timed out after 1 s" in await agent.refusal("complete_task", task_id="t")
    assert [await hear(), await hear()] == [b"up\n", b""]


async def test_a_passing_check_leaves_no_child_behind(agent, project, hear):
    set_check(project, WITH_A_CHILD)
    await agent.call("complete_task", task_id="t")
    assert [await hear(), await hear()] == [b"up\n", b""]


async def test_without_git_a_cancelled_check_dies_with_its_children_and_the_task_stays_open(project, hear):
    set_check(project, f"{WITH_A_CHILD}; wait")
    async with project.spawn() as agent:
        async with anyio.create_task_group() as group:
            group.start_soon(lambda: agent.call("complete_task", task_id="t"))
            assert await hear() == b"up\n"
            group.cancel_scope.cancel()
        assert await hear() == b""
        assert "Phase: review" in await agent.call("resume_task")


async def test_a_check_dies_when_taskflow_is_killed(project, hear):
    set_check(project, f"{WITH_A_CHILD}; wait")
    with subprocess.Popen([TASKFLOW, "complete", "t"], cwd=project.root, stderr=subprocess.DEVNULL) as process:
        assert await hear() == b"up\n"
        process.kill()
    assert await hear() == b""


async def test_a_check_has_no_stdin_and_reports_progress(project):
    set_check(project, "echo not the protocol; ! read line", timeout_seconds=30)
    heard = []

    async def listen(_progress, _total, message):
        heard.append(message)

    async with project.spawn() as agent:
        result = await agent.client.call_tool("complete_task", {"task_id": "t"}, progress_callback=listen)
    assert not result.is_error
    assert "Running check 'tests'" in heard[0]


@pytest.mark.parametrize(
    ("meanwhile", "why"),
    [
        (f"{shlex.quote(TASKFLOW)} drop t -m 'This needs the lock'", "from dropped to done"),
        ("echo more >> .tasks/t/SOLUTION_PLAN.md", "stale"),
        ("""echo '[{"label": "b", "status": "pending"}]' > .tasks/t/CHECKLIST.json""", "Not done: 'b'"),
        ("rm .tasks/config.toml", "checks changed"),
        ("rm -r .tasks/t", "not found"),
    ],
)
async def test_checks_run_outside_the_lock_and_the_task_is_read_again_afterwards(agent, project, meanwhile, why):
    set_check(project, meanwhile)
    assert why in await agent.refusal("complete_task", task_id="t")


async def test_a_check_of_several_lines_fails_if_any_line_does(agent, project):
    set_check(project, "false\necho linted\n")

    assert "exit status 1" in await agent.refusal("complete_task", task_id="t")
