import pytest

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ("[gate]\napproval = true", "'gate'"),
        ("approval = true", "'approval'"),
        ("[gates]\naproval = true", "'gates.aproval'"),
        ('[gates]\napproval = "true"', "gates.approval"),
        ("[gates]\napproval = True", "line 2"),
        ('[gates]\nplan_sections = "Risks"', "gates.plan_sections"),
        ('[gates]\nedits = "on"', "gates.edits"),
        ('[checks]\ntests = "pytest"', "checks.tests"),
        ('[checks.tests]\ncommand = "pytest"', "checks.tests.command"),
        ("[checks.tests]", "checks.tests.run"),
        ('[checks.tests]\nrun = " "', "checks.tests.run"),
        ('[checks.tests]\nrun = "a\\u0000"', "checks.tests.run"),
        ('[checks.tests]\nrun = "a"\ntimeout_seconds = nan', "checks.tests.timeout_seconds"),
        ("[claims]\nminutes = 0", "claims.minutes"),
        ("[claims]\nminutes = true", "claims.minutes"),
        ("[gates]".encode("utf-16"), "UTF-8"),
    ],
)
async def test_a_mistake_is_named_and_switches_no_gate_off(agent, project, toml, named):
    await agent.prepare("t", "a", status="done")
    project.configure(toml)
    reply = await agent.refusal("complete_task", task_id="t")
    assert "config.toml" in reply
    assert named in reply


async def test_a_mistake_leaves_the_tasks_readable(agent, project):
    project.configure("typo = 1")
    assert "'typo'" in await agent.call("list_tasks")
    project.put("t/INVESTIGATION.md", "Why")
    assert "t | plan\nWarning:" in await agent.call("list_tasks")
    assert await agent.call("read_investigation", task_id="t") == "Why"


async def test_a_file_saved_on_windows_takes_effect_without_a_restart(agent, project):
    await agent.prepare("t", "a")
    project.configure("\ufeff[claims]\r\nminutes = 5\r\n")
    assert "5 min" in await agent.call("claim_checklist_item", task_id="t", agent="ada")
