import anyio
import pytest
from queues.harness import Queue, complete
from support.project import Project
from support.servers import posix_only

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def repository(project, queue):
    project.configure("[queues]\ncommit = true\n")
    queue.put("- [ ] a\n- [ ] b\n- [ ] c\n")
    (project.root / "app.py").write_text("old")
    project.commit()


def committed(project):
    return project.git("show", "--name-only", "--format=").split()


def set_hook(project, script):
    hook = project.root / ".git/hooks/pre-commit"
    hook.write_text(f"#!/bin/sh\n{script}\n")
    hook.chmod(0o755)


async def test_nothing_is_committed_or_staged_unless_asked_for(project, agent):
    project.configure("")

    await complete(agent, "a")

    assert project.git("log", "--format=%s") == "Work\n"
    assert "??" in project.git("status", "--porcelain", ".tasks/_queues/complete")


async def test_only_the_two_files_are_committed_and_staged_work_stays_staged(project, agent, queue):
    (project.root / "app.py").write_text("staged")
    queue.put("- [ ] z\n", "tasks/other.md")
    project.git("add", "-A")
    (project.root / "app.py").write_text("not staged")

    reply = await complete(agent, "a")

    assert committed(project) == [".tasks/_queues/complete/simple.md", ".tasks/_queues/tasks/simple.md"]
    assert project.git("log", "-1", "--format=%h %s") == f"{reply['commit']} Complete simple: a\n"
    assert project.git("status", "--porcelain", "-uno") == "A  .tasks/_queues/tasks/other.md\nMM app.py\n"


async def test_a_category_that_looks_like_a_pattern_commits_no_other(project, agent, queue):
    queue.put("- [ ] a\n", "tasks/simpl[e].md")
    queue.put("Edited")

    await agent.call("complete_queue_item", category="simpl[e]", text="a")

    assert [name.rpartition("/")[2] for name in committed(project)] == ["simpl[e].md"] * 2


async def test_a_queue_folder_that_is_its_own_repository_gets_the_commit(project, agent):
    own = Project(project.root / ".mcp-tasks")
    own.git("init")
    Queue(own.root).put("- [ ] a\n")

    await complete(agent, "a")

    assert committed(own) == ["complete/simple.md", "tasks/simple.md"]
    assert project.git("log", "--format=%s") == "Work\n"


async def test_parallel_completions_are_all_committed(project, agent):
    async with anyio.create_task_group() as group:
        for text in "abc":
            group.start_soon(complete, agent, text)

    assert project.git("status", "--porcelain", ".tasks/_queues") == ""
    assert project.git("show", "HEAD:.tasks/_queues/complete/simple.md").count("[x]") == 3


@posix_only
async def test_a_failed_commit_is_reported_loses_nothing_and_can_be_retried(project, agent, queue):
    set_hook(project, "echo Not on a Friday; exit 1")

    assert "Not on a Friday" in (await complete(agent, "a"))["warning"]
    assert queue.text == "- [ ] b\n- [ ] c\n"

    set_hook(project, "true")
    assert "commit" in await complete(agent, "a")
    assert project.git("show", "HEAD:.tasks/_queues/complete/simple.md").count("[x] a") == 1


@posix_only
async def test_patterns_in_the_user_s_hook_work_as_in_any_commit(project, agent):
    set_hook(project, "git ls-files --error-unmatch '*.py'")

    assert "warning" not in await complete(agent, "a")


async def test_without_a_repository_the_item_is_completed_with_a_warning(project, agent, queue):
    (project.root / ".git").rename(project.root / "gone")

    assert "commit failed" in (await complete(agent, "a"))["warning"]
    assert "[x] a" in queue.archive
