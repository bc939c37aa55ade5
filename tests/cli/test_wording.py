"""The core returns steps as data, and each reader gets them in their own terms."""

import re

import pytest
from support.people import run_as_printed

from taskflow.board.controls import BoardWording
from taskflow.model.documents import Document
from taskflow.model.steps import Action, Step
from taskflow.store.workspace import Workspace
from taskflow.wording import AgentWording, PersonWording

pytestmark = pytest.mark.anyio


@pytest.fixture
async def for_agents_only(project):
    async with project.connect("all") as agent:
        return re.compile("|".join([*await agent.tool_names(), "(ask|tell) the user"]), re.IGNORECASE)


async def test_every_step_has_words_for_each_reader_and_none_of_an_agents_reach_a_person(project, for_agents_only):
    workspace = Workspace(project.root)
    for step in (Step(action, "t", Document.PLAN, "do it") for action in Action):
        assert AgentWording(workspace).step(step)
        for wording in (PersonWording, BoardWording):
            assert not for_agents_only.search(wording(workspace).step(step)), step


async def test_no_command_advises_a_person_to_call_a_tool(agent, project, for_agents_only):
    await agent.prepare("stale", "a")
    await agent.prepare("open", "a")
    await agent.call("write_investigation", task_id="begun", content="So")
    project.put("stale/SOLUTION_PLAN.md", "Changed.")
    project.put("broken/CHECKLIST.json", "[")
    project.put("_archive/old/TASK.json", "{}")
    project.put("blocked/TASK.json", '{"status": "blocked"}')
    project.configure("[gates]\napproval = true\n")
    tasks = ("stale", "open", "begun", "broken", "blocked")
    outputs = [project.cli("complete", *tasks, "old", "_archive/old", "nope", status=1)]
    outputs += [project.cli("show", task) for task in (*tasks, "_archive/old")]
    outputs += [project.cli(*words, status=1) for words in (["approve", "begun"], ["add", "x", "--project", "p"])]
    outputs += [project.cli("approve", "open"), project.cli("reject", "open", "-m", "No"), project.cli("show", "open")]
    assert [match[0] for output in outputs if (match := for_agents_only.search(output))] == []


async def test_the_same_mistake_sends_an_agent_to_a_tool_and_a_person_to_a_command_that_works(agent, project):
    await agent.plan("login")
    assert await agent.refusal("resume_task", task_id="zzz") == "Task 'zzz' not found. Call list_tasks for the ids."
    assert "login" in run_as_printed(project.cli("show", "zzz", status=1).replace("Run `", "run `"))
