"""Which project a server works on."""

import os
import subprocess

import pytest
from support.project import TASKFLOW_MCP, Project

pytestmark = pytest.mark.anyio


@pytest.fixture
def stores_made(project, tmp_path):
    """Start a server, write a task, and say which folders then have a store with something in it."""

    async def start(*arguments, **options):
        async with project.spawn(*arguments, **options) as agent:
            await agent.call("write_investigation", task_id="t")
        return [store.parent for store in tmp_path.rglob(".tasks") if any(store.iterdir())]

    return start


def folder(path):
    path.mkdir(parents=True)
    return path


def home_at(path):
    return {"HOME": str(path), "USERPROFILE": str(path)}


async def test_the_argument_comes_before_the_variable(project, stores_made, tmp_path):
    named = folder(tmp_path / "my shop")
    assert await stores_made("../my shop", env={"TASKFLOW_WORKING_DIR": str(project.root)}) == [named]


async def test_the_variable_comes_before_the_launch_folder_and_may_use_a_tilde(project, stores_made, tmp_path):
    env = home_at(tmp_path) | {"TASKFLOW_WORKING_DIR": "~/shop"}
    assert await stores_made(env=env, cwd=folder(tmp_path / "elsewhere")) == [project.root]


async def test_a_subfolder_uses_the_top_of_its_work_tree_and_no_store_above_it(project, stores_made, tmp_path):
    project.commit()
    folder(tmp_path / ".tasks")
    assert await stores_made(cwd=folder(project.root / "src/cart")) == [project.root]


async def test_the_nearest_store_in_the_work_tree_wins(project, stores_made):
    project.commit()
    folder(project.store)
    package = folder(project.root / "web/.tasks").parent
    assert await stores_made(cwd=folder(package / "src")) == [package]


async def test_a_linked_work_tree_has_a_store_of_its_own(project, stores_made):
    project.commit()
    folder(project.store)
    project.git("worktree", "add", "trees/fix")
    assert await stores_made(cwd=folder(project.root / "trees/fix/src")) == [project.root / "trees/fix"]


async def test_outside_git_the_launch_folder_is_the_project(project, stores_made):
    folder(project.store)
    assert await stores_made(cwd=folder(project.root / "src")) == [project.root / "src"]


async def test_a_home_folder_under_git_is_not_the_project(project, stores_made, tmp_path):
    Project(tmp_path).commit()
    folder(tmp_path / ".tasks")
    assert await stores_made(env=home_at(tmp_path)) == [project.root]


def failed_start(cwd, **env):
    done = subprocess.run([TASKFLOW_MCP], cwd=cwd, env=os.environ | env, input="", capture_output=True, text=True)
    assert done.returncode != 0
    assert done.stdout == ""
    assert "Traceback" not in done.stderr
    return done.stderr


@pytest.mark.parametrize(("value", "cause"), [("${workspaceFolder}", "expand"), ("missing", "not an existing folder")])
def test_a_named_folder_must_exist(project, value, cause):
    message = failed_start(project.root, TASKFLOW_WORKING_DIR=value)
    assert all(words in message for words in (value, cause, "TASKFLOW_WORKING_DIR")), message
    assert not list(project.root.iterdir())


def test_a_launch_in_the_root_folder_asks_for_the_variable(project):
    assert "Set TASKFLOW_WORKING_DIR" in failed_start(project.root.anchor)
