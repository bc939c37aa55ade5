"""A teammate who still runs the release works on tasks that this version wrote, and loses nothing of them."""

import json
import os
import re
import runpy
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from support.people import trust_checks
from support.project import Agent
from support.servers import posix_only

pytestmark = [pytest.mark.anyio, posix_only]

RELEASE = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/release.py"))
SETTINGS = "[gates]\napproval = true\n\n[checks.tests]\nrun = 'python3 -B -m unittest discover tests'\n"
STEPS = [{"label": "Fix", "detail": "Drop the sign."}, {"label": "Explain", "after": ["Fix"]}, {"label": "Tidy"}]


@pytest.fixture(scope="module")
def variables(tmp_path_factory):
    """With these, Python finds the release first."""
    if not RELEASE["is_in_history"]():
        pytest.skip(f"this checkout's git history doesn't have the release, commit {RELEASE['RELEASE']}")
    return {"PYTHONPATH": str(RELEASE["extract"](tmp_path_factory.mktemp("release")))}


@asynccontextmanager
async def teammate(project, variables):
    arguments = ["-m", "taskflow.cli.serve", "--toolsets", "all"]
    command = StdioServerParameters(
        command=sys.executable, args=arguments, env=os.environ | variables, cwd=project.root
    )
    async with Client(command) as client:
        assert "run_checks" not in await Agent(client).tool_names()
        yield Agent(client)


def records(project):
    return {path.parent.name: json.loads(path.read_bytes()) for path in project.store.glob("[!.]*/**/TASK.json")}


async def propose(agent, task):
    await agent.plan(task)
    assert "kept as a proposal" in await agent.refusal("write_checklist", task_id=task, checklist=STEPS)


async def write_tasks(project, agent):
    """One that is proved, one with a reason, one that waits for approval, and one that is under way."""
    (project.root / "tests").mkdir()
    test = "class Size(unittest.TestCase):\n    def test_it(self):\n        assert size.N == 1\n"
    (project.root / "tests/test_size.py").write_text(f"import size, unittest\n{test}")
    (project.root / "size.py").write_text("N = -1")
    project.configure(SETTINGS)
    trust_checks(project)
    project.commit()
    for task in ("proved", "excused", "open", "proposed"):
        await propose(agent, task)
    for task in ("proved", "excused", "open"):
        project.cli("approve", task)
    await agent.call("run_checks", task_id="proved")
    (project.root / "size.py").write_text("N = 1")
    await agent.set_item("proved", "Fix", "done", notes="See test_it.")
    for task in ("proved", "excused"):
        for step in STEPS:
            await agent.set_item(task, step["label"], "done")
        await agent.call("complete_task", task_id=task, unproved_reason="A refactoring.")
    await agent.set_item("open", "Tidy", "pending", notes="First thought.")
    await agent.set_item("open", "Tidy", "pending", notes="Second thought.")
    await agent.call("add_follow_up", task_id="open", title="Later")
    await agent.call("flag_document", task_id="open", document="investigation", reason="The cache is warm.")
    await agent.call("create_task", title="Shelved")
    await agent.call("update_task", task_id="open", dependencies=["shelved"])
    project.cli("archive", "shelved")


async def test_the_release_reads_claims_and_ticks_and_this_version_finds_everything_again(project, variables):
    async with project.connect("all") as agent:
        await write_tasks(project, agent)
        before, summary = records(project), project.cli("summary", "proved")
        assert {"item_details", "flags", "journal", "follow_ups"} <= before["open"].keys()
        assert before["open"]["approval"]["via"] == "command"
        assert before["proved"]["closed"]["proof"]["verdict"] == "proved"

        async with teammate(project, variables) as older:
            assert "open" in await older.call("list_tasks", ready=True)
            for task in before.keys() - {"shelved"}:
                warnings = re.findall("Warning: (.*)", await older.call("resume_task", task_id=task))
                assert warnings == (["The plan is not approved."] if task == "proposed" else [])
                await older.call("update_task", task_id=task, priority="high")  # So that it rewrites each record.
            assert "Fix" in await older.call("claim_checklist_item", task_id="open", agent="Grace")
            await older.set_item("open", "Fix", "done", notes="By the release.")
        check = [sys.executable, "-m", "taskflow.cli.main", "check"]
        subprocess.run(check, cwd=project.root, env=os.environ | variables, check=True)

        changed = {task: {} if task == "shelved" else {"priority": "high"} for task in before}
        assert records(project) == {task: record | changed[task] for task, record in before.items()}
        assert project.cli("summary", "proved") == summary
        resumed = await agent.call("resume_task", task_id="open")
        for fact in ("The cache is warm.", "'later'", "By the release."):
            assert fact in resumed
        assert [item.get("after") for item in await agent.data("read_checklist", task_id="open")][1] == ["Fix"]
        assert "installed its 3 steps" in project.cli("approve", "proposed")
        project.cli("unarchive", "shelved")
        assert (await agent.data("get_task", task_id="open"))["waits_for"] == ["shelved"]


async def test_the_release_names_a_setting_that_it_lacks_and_changes_nothing(project, variables):
    async with project.connect() as agent:
        await agent.prepare("t", "Fix")
    project.configure("[gates]\nproof = 'require'\n")

    async with teammate(project, variables) as older:
        refusal = await older.refusal("set_checklist_item_status", task_id="t", task_label="Fix", status="done")

    assert "Unknown key 'gates.proof'" in refusal
    assert project.json("t/CHECKLIST.json")[0]["status"] == "pending"
