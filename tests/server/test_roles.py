import re
import subprocess

import pytest
from support.project import TASKFLOW_MCP
from support.roles import PROMPTS, TOOLS

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("role", TOOLS)
async def test_a_role_is_served_its_own_tools_and_prompt_and_can_call_no_other(project, agent, role):
    await agent.prepare("login", "Step")
    others = set(await agent.tool_names()) - TOOLS[role]

    async with project.spawn("--role", role, env={"TASKFLOW_TOOLSETS": "workflow,tracker"}) as specialist:
        assert set(await specialist.tool_names()) == TOOLS[role]
        assert [prompt.name for prompt in (await specialist.client.list_prompts()).prompts] == [PROMPTS[role]]
        assert "Step" in await specialist.call("read_checklist", task_id="login")
        for tool in others:
            assert "Unknown tool" in await specialist.refusal(tool, task_id="login")


@pytest.mark.parametrize("role", TOOLS)
async def test_a_role_is_told_to_use_only_tools_that_it_has(agent, role):
    await agent.prepare("login", "Step")

    [message] = (await agent.client.get_prompt(PROMPTS[role], {"task_id": "login"})).messages

    named = set(re.findall(r"`([a-z]+_[a-z_]+)`", message.content.text))
    assert set() < named - {"unproved_reason", "revised", "tests"} <= TOOLS[role]


def test_an_unknown_role_is_refused_with_the_choices(project):
    done = subprocess.run([TASKFLOW_MCP, "--role", "boss"], cwd=project.root, capture_output=True, text=True)

    assert done.returncode
    assert all(role in done.stderr for role in TOOLS)


async def test_a_role_gets_the_few_tools_that_it_needs_of_an_optional_toolset(project):
    async with project.spawn("--role", "architect", "--toolsets", "all") as architect:
        assert set(await architect.tool_names()) - TOOLS["architect"] == {"ask_user", "check_response", "notes_search"}

    project.configure('toolsets = ["workflow", "notes"]')
    project.cli("init")

    installed = (project.root / ".claude/agents/architect.md").read_text("utf-8")
    assert "mcp__taskflow__notes_search" in installed
    assert "Call `notes_search` before" in installed
    assert "ask_user" not in installed


async def test_a_role_is_told_of_the_sections_that_it_is_spared_while_the_plan_holds(project, agent):
    findings = "# Slow\n\n## RULED OUT\r\n\nDisk.\n\n### Why\n\nIdle.\n\n## Ours\n\n```\n## Ruled out\nQuoted.\n```\n"
    await agent.call("write_investigation", task_id="t", content=findings)

    async with project.spawn("--role", "architect") as architect:
        assert "Disk." in await architect.call("resume_task", task_id="t")
        await agent.call("write_solution_plan", task_id="t", content="Warm it.")
        reply = await architect.call("resume_task", task_id="t")
        assert ["Disk." in reply, "Idle." in reply, "Quoted." in reply] == [False, False, True]
        assert "(without RULED OUT; see read_investigation)" in reply
        assert "Disk." in await agent.call("resume_task", task_id="t")
        await agent.call("flag_document", task_id="t", document="plan", reason="It is warm.")
        assert "Disk." in await architect.call("resume_task", task_id="t")
