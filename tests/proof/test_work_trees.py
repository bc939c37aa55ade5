"""Checks, citations and the change use the work tree that the agent is in."""

import os

import pytest
from proof.harness import PYTEST
from support.claude_code import Call, Script, claude_code
from support.project import Project

pytestmark = pytest.mark.anyio


def add_worktree(work, path):
    work.project.git("worktree", "add", str(path))
    return path


async def test_a_server_that_cannot_tell_which_tree_is_meant_refuses_until_it_is_named(work):
    await work.investigate()
    await work.plan()
    work.root = add_worktree(work, work.root / ".claude/worktrees/w")
    work.write("app.py", "broken(")
    await work.agent.set_item("t", "Fix", "done")
    assert "work_tree" in await work.agent.refusal("complete_task", task_id="t")
    assert "failed" in await work.agent.refusal("complete_task", task_id="t", work_tree=str(work.root))
    work.fix()
    assert await work.finish() == ("checked",)
    assert work.files == ["app.py"]


async def test_only_a_work_tree_of_this_repository_can_be_named(work, tmp_path):
    await work.investigate()
    other = Project(tmp_path / "other")
    other.commit()
    for folder in (other.root, tmp_path, tmp_path / "missing"):
        assert "no work tree" in await work.agent.refusal("run_checks", task_id="t", work_tree=str(folder))


async def test_an_idle_work_tree_is_no_reason_to_refuse(work, tmp_path):
    add_worktree(work, tmp_path / "idle")
    await work.begin()
    work.fix()
    assert await work.finish() == ("proved",)


async def test_a_shared_store_uses_the_work_tree_that_the_server_was_started_in(work, tmp_path):
    work.root = add_worktree(work, tmp_path / "branch")
    work.write("only_here.py", "pass\n")
    async with work.project.spawn(cwd=work.root, env={"TASKFLOW_WORKING_DIR": str(work.project.root)}) as work.agent:
        assert "Warning" not in await work.agent.call("write_investigation", task_id="t", content="See only_here.py:1")
        work.add_failing_test()
        await work.red()
        await work.plan()
        work.fix()
        assert await work.finish() == ("proved",)
    assert work.files == ["app.py", "tests/test_app.py"]


async def test_a_new_work_tree_with_a_store_of_its_own_shares_the_trust(work, tmp_path):
    branch = Project(add_worktree(work, tmp_path / "branch"))
    async with branch.connect() as agent:
        await agent.prepare("t", "a", status="done")
        assert "Check 'tests' passed" in await agent.call("complete_task", task_id="t")


async def test_claude_code_is_followed_into_a_worktree_that_it_enters(work, tmp_path_factory):
    def taskflow(tool, **arguments):
        return Call(f"mcp__taskflow__{tool}", task_id="t", **arguments)

    def write(name, text):
        return Call("Bash", command=f"cat > {name} <<'END'\n{text}END")

    home = tmp_path_factory.mktemp("home")
    work.project.cli("init", env={"PATH": os.defpath})
    work.project.cli("trust", "--yes", env={"TASKFLOW_HOME": str(home / "taskflow")})
    work.project.commit()
    script = Script(
        taskflow("write_investigation", content="It is negative."),
        Call("EnterWorktree", name="w"),
        write(PYTEST.tests, work.failing_tests),
        taskflow("run_checks"),
        taskflow("write_solution_plan", content="Take the absolute value."),
        taskflow("write_checklist", checklist=[{"label": "Fix", "status": "done"}]),
        broken := taskflow("complete_task"),
        write("app.py", PYTEST.fixed),
        taskflow("complete_task"),
        "Done.",
    )
    with claude_code(work.root, home) as claude:
        claude.trust_project()
        claude.play(script, "--mcp-config", ".mcp.json", "--allowedTools", "Bash,EnterWorktree")

    assert [call for call, result in zip(script.calls, script.results, strict=True) if result.is_error] == [broken]
    assert "Verdict: proved" in script.results[-1].text
    assert "Warning" not in script.results[-1].text
    assert (work.root / "app.py").read_text("utf-8") == PYTEST.buggy
