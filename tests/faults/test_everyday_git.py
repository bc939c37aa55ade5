"""Using taskflow never breaks a git command, and no git command loses an acknowledged write."""

import asyncio
import subprocess

import pytest
from support.project import Project

pytestmark = pytest.mark.anyio

GITIGNORE_OF_1_0 = "/.local/\n/tool_actions.log*\n.*.tmp\n"


@pytest.fixture
async def agent(project):
    project.commit("Before taskflow")
    async with project.connect() as connected:
        yield connected


async def test_reading_on_an_older_branch_does_not_keep_git_from_going_back(project, agent):
    project.put(".gitignore", GITIGNORE_OF_1_0)
    project.put("t/INVESTIGATION.md", "So")
    project.commit()
    project.git("checkout", "HEAD~")
    await agent.call("list_tasks")
    assert project.git("status", "--porcelain") == ""
    project.git("checkout", "main")
    await agent.call("resume_task", task_id="t")
    assert project.git("status", "--porcelain") == ""


async def test_a_teammates_first_pull_works_after_a_read(project, agent, tmp_path):
    teammate = Project(tmp_path / "teammate")
    teammate.git("clone", str(project.root), ".")
    project.put(".gitignore", GITIGNORE_OF_1_0)
    project.put("t/INVESTIGATION.md", "So")
    project.commit()
    async with teammate.connect() as theirs:
        await theirs.call("list_tasks")
        teammate.git("pull")
        assert (await theirs.call("list_tasks")).startswith("1 task")


@pytest.mark.parametrize("older_store", [False, True])
async def test_a_read_between_stash_and_pop_breaks_nothing(project, agent, older_store):
    if older_store:
        project.put(".gitignore", GITIGNORE_OF_1_0)
    await agent.plan("t")
    project.git("stash", "-u")
    await agent.call("list_tasks")
    project.git("stash", "pop")
    assert "Warm the cache" in await agent.call("read_solution_plan", task_id="t")


async def test_a_new_store_is_not_a_folder_that_git_clean_would_remove_whole(project, agent):
    await agent.call("list_tasks")
    assert "Would remove .tasks/\n" not in project.git("clean", "-ndX")


async def test_cleaning_ignored_files_again_and_again_removes_no_task(project, agent):
    async def create():
        for number in range(150):
            await agent.call("write_investigation", task_id=f"t{number}", content="So")

    creating = asyncio.create_task(create())
    while not creating.done():
        await asyncio.to_thread(subprocess.run, ["git", "clean", "-fdX"], cwd=project.root, capture_output=True)
    await creating
    assert len(list(project.store.glob("t*/INVESTIGATION.md"))) == 150


async def test_work_waits_on_a_plan_with_conflict_markers_but_not_on_one_that_quotes_them(project, agent):
    conflict = "<<<<<<< HEAD\nWarm it.\n=======\nDrop it.\n>>>>>>> other\n"
    await agent.prepare("t", "a", status="done")
    project.put("t/SOLUTION_PLAN.md", f"# Plan\r\n\r\n{conflict}")
    for tool, arguments in [("confirm_document", {"document": "checklist"}), ("complete_task", {})]:
        assert "SOLUTION_PLAN.md, line 3: unresolved" in await agent.refusal(tool, task_id="t", **arguments)
    assert "conflict" in project.cli("approve", "t", status=1)

    await agent.call("write_solution_plan", task_id="t", content=f"# Plan\n\nReject this:\n\n```\n{conflict}```\n")
    await agent.call("confirm_document", task_id="t", document="checklist")
    await agent.call("complete_task", task_id="t")


def test_adding_a_task_in_a_nested_repository_says_where_the_new_store_is(project):
    project.commit()
    project.cli("add", "First")
    nested = Project(project.root / "vendor")
    nested.commit()
    assert f"new store in {nested.store}" in nested.cli("add", "Second")
    assert nested.cli("add", "Third") == "Created 'third'\n"
