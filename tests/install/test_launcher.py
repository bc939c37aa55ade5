"""start-mcp.sh, on copies of the checkout."""

import json
import os
import re
import shlex
import signal
import subprocess

import anyio
import pytest
from install.harness import PYTHON, UV, copy_checkout, do_the_main_job, path_with, run

pytestmark = pytest.mark.anyio

BUILDING = "taskflow: building"

OLD_PYTHON = f"""
for code; do :; done
exec {shlex.quote(str(PYTHON))} -c "import sys; sys.version_info = (3, 9, 6); $code"
"""

# Stands in for a build where only the decision to build matters. Its server does nothing.
INSTANT_UV = f"""
[ "$1" = venv ] || exit 0
{shlex.quote(str(PYTHON))} -m venv --without-pip .venv && : >.venv/bin/taskflow-mcp
"""

# Stops between making the venv and filling it, says so in one pipe, and waits for a line in another.
PAUSING_UV = f"""
[ "$1" = pip ] && echo >"$PAUSED" && read -r line <"$RESUME"
exec {shlex.quote(str(UV))} "$@"
"""


def make_project(folder):
    """A project that would break the build or the server if either took notice of it."""
    (folder / "taskflow").mkdir(parents=True)
    for module in ["mcp.py", "taskflow/__init__.py", "pip.py", "venv.py", "fcntl.py", "hatchling.py"]:
        (folder / module).write_text(f"raise SystemExit('imported {module} from the project')", encoding="utf-8")
    (folder / "uv.toml").write_text("no-index = true", encoding="utf-8")
    (folder / ".python-version").write_text("2.7", encoding="utf-8")
    return folder


def working_in(project):
    return {"PYTHONPATH": str(project), "PYTHONHOME": str(project), "VIRTUAL_ENV": str(project / "env")}


def start(checkout, env, *arguments, **options):
    """Start the server with nothing on its stdin, so that it ends at once."""
    return run(checkout / "start-mcp.sh", *arguments, env=env, cwd=checkout.parent, **options)


def append(file, text):
    file.write_text(file.read_text(encoding="utf-8") + text, encoding="utf-8")


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "my project")


@pytest.fixture
def checkout(tmp_path):
    return copy_checkout(tmp_path / "my checkout")


@pytest.fixture
def with_uv(tmp_path):
    return path_with(tmp_path / "with uv", {"python3": PYTHON, "uv": UV})


@pytest.fixture
def instant(tmp_path):
    return path_with(tmp_path / "instant", {"python3": PYTHON, "uv": INSTANT_UV})


@pytest.fixture
def offline(tmp_path):
    """Neither a Python nor an installer: nothing that could reach the network."""
    return path_with(tmp_path / "offline", {})


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A checkout after its first start, with uv."""
    folder = tmp_path_factory.mktemp("built")
    checkout, project = copy_checkout(folder / "my checkout"), make_project(folder / "my project")
    env = path_with(folder / "bin", {"python3": PYTHON, "uv": UV}) | working_in(project)
    first = run(checkout / "start-mcp.sh", env=env, cwd=project)
    assert (first.stdout, BUILDING in first.stderr) == ("", True)
    return checkout


@pytest.fixture
def paused_start(checkout, tmp_path):
    """A first start that is halfway through its build."""
    os.mkfifo(tmp_path / "resume")
    reader, writer = os.pipe()
    env = path_with(tmp_path / "pausing", {"python3": PYTHON, "uv": PAUSING_UV})
    env |= {"PAUSED": f"/dev/fd/{writer}", "RESUME": str(tmp_path / "resume")}
    command = checkout / "start-mcp.sh"
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, pass_fds=[writer], process_group=0) as launcher:
        os.close(writer)
        with open(reader, "rb") as paused:
            assert paused.readline(), launcher.stderr.read()
        yield launcher


async def test_a_later_start_needs_no_network_and_ignores_the_projects_python(built, project, offline):
    await do_the_main_job(built / "start-mcp.sh", project, offline | working_in(project))


async def test_it_starts_through_a_chain_of_symlinks(built, project, offline, tmp_path):
    (tmp_path / "absolute link").symlink_to(built / "start-mcp.sh")
    (project / "relative link").symlink_to("../absolute link")

    await do_the_main_job("./relative link", project, offline)


def test_a_build_has_the_pinned_libraries_and_no_others(built):
    pins = re.findall(r"^\S+==\S+", (built / "requirements.txt").read_text(encoding="utf-8"), re.MULTILINE)
    installed = run(UV, "pip", "freeze", "--exclude-editable", "--python", built / ".venv").stdout.split()

    assert set(installed) <= set(pins), "run scripts/pin"


def test_a_build_has_the_command_for_people_and_runs_the_checkouts_source(built):
    run(built / ".venv/bin/taskflow", "--help")
    source = run(built / ".venv/bin/python", "-I", "-c", "import taskflow; print(taskflow.__file__)").stdout

    assert source.strip() == str(built / "src/taskflow/__init__.py")


def test_the_demo_runs_and_leaves_the_project_alone(built, project, offline):
    demo = run(built / "start-mcp.sh", "--demo", env=offline | working_in(project), cwd=project)

    assert "Cannot write" in demo.stdout
    assert not (project / ".tasks").exists()


async def test_a_first_start_without_uv_builds_with_pip(checkout, project, tmp_path):
    env = path_with(tmp_path / "bin", {"python3": PYTHON}) | working_in(project)

    await do_the_main_job(checkout / "start-mcp.sh", project, env)


async def test_simultaneous_first_starts_all_serve(checkout, project, with_uv):
    async with anyio.create_task_group() as group:
        for task_id in ["one", "two", "three"]:
            group.start_soon(do_the_main_job, checkout / "start-mcp.sh", project, with_uv, task_id)


async def test_a_build_that_is_killed_is_redone_by_the_next_start(paused_start, checkout, project, with_uv):
    os.killpg(paused_start.pid, signal.SIGKILL)

    await do_the_main_job(checkout / "start-mcp.sh", project, with_uv)


def test_a_build_outlives_a_client_that_gives_up(paused_start, checkout, with_uv, tmp_path):
    paused_start.kill()
    paused_start.stderr.close()
    (tmp_path / "resume").write_bytes(b"\n")

    assert BUILDING not in start(checkout, with_uv).stderr


def test_a_failed_build_says_why_and_is_tried_again(checkout, with_uv, instant):
    append(checkout / "requirements.txt", "click==0.1\n")

    failed = start(checkout, with_uv, status=1)

    assert failed.stdout == ""
    assert "click==0.1" in failed.stderr
    assert "taskflow: could not build" in failed.stderr
    assert BUILDING in start(checkout, instant).stderr


@pytest.mark.parametrize("file", ["requirements.txt", "pyproject.toml"])
def test_a_change_of_libraries_rebuilds_once(checkout, instant, file):
    start(checkout, instant)
    append(checkout / file, "# changed\n")

    assert BUILDING in start(checkout, instant).stderr
    assert start(checkout, instant).stderr == ""


def test_a_moved_checkout_rebuilds(checkout, instant, tmp_path):
    start(checkout, instant)

    assert BUILDING in start(checkout.rename(tmp_path / "moved"), instant).stderr


def test_a_venv_whose_python_is_gone_rebuilds(checkout, instant, tmp_path):
    start(checkout, instant)
    (checkout / ".venv/bin/python").unlink()
    (checkout / ".venv/bin/python").symlink_to(tmp_path / "uninstalled")

    assert BUILDING in start(checkout, instant).stderr


def test_a_python_that_is_too_old_gets_a_clear_message(checkout, tmp_path):
    refused = start(checkout, path_with(tmp_path / "bin", {"python3": OLD_PYTHON}), status=1)

    assert refused.stdout == ""
    assert refused.stderr.startswith("taskflow: needs Python 3.11 or newer")
    assert not (checkout / ".venv").exists()


def test_a_newer_python_is_found_behind_an_old_python3(checkout, tmp_path):
    start(checkout, path_with(tmp_path / "bin", {"python3": OLD_PYTHON, "python3.12": PYTHON, "uv": INSTANT_UV}))


def test_the_server_takes_over_the_process_just_as_the_client_set_it_up(checkout, project, instant):
    start(checkout, instant)
    (checkout / ".venv/bin/taskflow-mcp").write_text(
        "import json, os, sys; print(json.dumps([os.getpid(), os.getcwd(), sys.argv[1:], dict(os.environ)]))",
        encoding="utf-8",
    )
    env = instant | working_in(project)

    command = [checkout / "start-mcp.sh", "a folder", "--flag"]
    with subprocess.Popen(command, cwd=project, env=env, stdout=subprocess.PIPE) as launcher:
        pid, folder, arguments, inherited = json.load(launcher.stdout)

    assert (pid, folder, arguments) == (launcher.pid, str(project), ["a folder", "--flag"])
    for name in ["PATH", *working_in(project)]:
        assert inherited[name] == env[name]


def test_the_build_leaves_stdin_to_the_server(checkout, tmp_path):
    server = "echo 'print(input())' >.venv/bin/taskflow-mcp"
    env = path_with(tmp_path / "bin", {"python3": PYTHON, "uv": f"cat\n{INSTANT_UV}\n{server}"})

    assert start(checkout, env, input="request\n").stdout == "request\n"
