"""No process of a check outlives it, wherever that process has gone."""

import os
import select
import shlex
import subprocess
import sys

import pytest
from support.people import set_check
from support.project import TASKFLOW

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux lets a process adopt orphans")

# The child alone holds the pipe open, so the end of the pipe is the end of the child.
CHILD = "sh -c " + shlex.quote("exec 3>pipe; echo up >&3; touch started; exec sleep 100")
ESCAPES = {
    "own group": f"timeout 100 {CHILD} &",
    "own session": f"setsid {CHILD} &",
    "daemon": f"(env -i setsid {CHILD} &);",
}


@pytest.fixture
def hear(project):
    project.put("t/TASK.json", "{}")
    os.mkfifo(project.root / "pipe")
    pipe = os.open(project.root / "pipe", os.O_RDONLY | os.O_NONBLOCK)

    def next_bytes():
        assert select.select([pipe], [], [], 30)[0]
        return os.read(pipe, 100)

    yield next_bytes
    os.close(pipe)


def test_a_check_under_its_own_time_limit_ends_at_ours(project, hear):
    set_check(project, f"timeout 100 {CHILD}; true", timeout_seconds=2)

    assert "timed out after 2 s" in project.cli("complete", "t", status=1)
    assert [hear(), hear()] == [b"up\n", b""]


@pytest.mark.parametrize("escape", ESCAPES)
def test_a_passing_check_leaves_no_escaped_child_behind(project, hear, escape):
    set_check(project, f"{ESCAPES[escape]} until test -e started; do sleep 0.02; done")

    project.cli("complete", "t")
    assert [hear(), hear()] == [b"up\n", b""]


@pytest.mark.parametrize("escape", ESCAPES)
def test_an_escaped_child_dies_when_taskflow_is_killed(project, hear, escape):
    set_check(project, f"{ESCAPES[escape]} sleep 100")

    with subprocess.Popen([TASKFLOW, "complete", "t"], cwd=project.root, stderr=subprocess.DEVNULL) as process:
        assert hear() == b"up\n"
        process.kill()
    assert hear() == b""


def test_a_check_that_signals_its_own_group_fails_and_is_still_cleaned_up(project, hear):
    set_check(project, f"{ESCAPES['daemon']} until test -e started; do sleep 0.02; done; kill 0")

    assert "exit status 143" in project.cli("complete", "t", status=1)
    assert [hear(), hear()] == [b"up\n", b""]
