"""The package, installed without the checkout and without the pins."""

import shutil

import pytest
from install.harness import PYTHON, REPOSITORY, UV, copy_checkout, do_the_main_job, run

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built by way of the source distribution, so that this has to be whole too."""
    checkout, dist = copy_checkout(tmp_path_factory.mktemp("checkout")), tmp_path_factory.mktemp("dist")
    run(UV, "build", "--python", PYTHON, "--out-dir", dist, cwd=checkout)
    shutil.rmtree(checkout)
    [wheel] = dist.glob("*.whl")
    return wheel


def install(venv, *arguments):
    run(UV, "venv", "--python", PYTHON, venv)
    run(UV, "pip", "install", "--python", venv, *arguments)
    return venv / "bin"


@pytest.mark.parametrize("resolution", ["lowest-direct", "highest"])
async def test_the_wheel_does_the_main_job_at_either_end_of_its_version_ranges(wheel, tmp_path, resolution):
    # Naming our libraries makes them direct, so only our own lower bounds are on trial.
    commands = install(tmp_path / "venv", "--resolution", resolution, wheel, "-r", REPOSITORY / "pyproject.toml")

    await do_the_main_job(commands / "taskflow-mcp", tmp_path)
    run(commands / "taskflow", "demo", cwd=tmp_path)


async def test_an_install_from_git_does_the_main_job(tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Snapshot"]):
        run("git", *arguments, cwd=checkout)
    commands = install(tmp_path / "venv", f"git+{checkout.as_uri()}")
    shutil.rmtree(checkout)

    await do_the_main_job(commands / "taskflow-mcp", tmp_path)
    run(commands / "taskflow", "demo", cwd=tmp_path)
