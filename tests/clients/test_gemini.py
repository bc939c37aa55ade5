"""The real Gemini CLI, in a project that has seen nothing but `taskflow init`."""

import pytest
from support import small_fix
from support.gemini import Delegate, gemini_cli
from support.people import set_check
from support.roles import TOOLS
from support.scripted_model import Call, Script
from support.small_fix import LABEL, TASK

pytestmark = pytest.mark.anyio

PREFIX = "mcp_taskflow_"
# No flag allows our tools: the settings must.
EDITS = ["--approval-mode", "auto_edit"]
taskflow = small_fix.calls_with(PREFIX)


def write(name, content):
    return Call("write_file", file_path=name, content=content)


@pytest.fixture
def gemini(project, tmp_path_factory):
    small_fix.set_up(project, "gemini")
    with gemini_cli(project.root, tmp_path_factory.mktemp("home")) as gemini:
        gemini.trust_project()
        yield gemini


def test_an_early_edit_is_denied_and_an_early_stop_sent_back_until_the_task_is_proved(project, gemini):
    complete = taskflow("complete_task", summary="It holds.", wait_for_previous=True)
    script = Script(*small_fix.steps(taskflow, write), "Done.", complete, "Really done.")

    gemini.play(script, *EDITS)

    [denial] = [result.text for result in script.results if result.is_error]
    assert "write_solution_plan" in denial
    assert script.context.count(f"Task '{TASK}' is not done yet") == 1
    assert (project.root / "login.py").read_text() == small_fix.FIX
    assert project.json(f"{TASK}/TASK.json")["status"] == "done"
    assert "Verdict: proved" in script.results[-1].text


async def test_a_conversation_gets_the_brief_once_and_can_begin_with_the_command(agent, gemini):
    await agent.prepare(TASK, LABEL)
    script = Script("Hello.", "Hello again.")

    gemini.play(script, command="/taskflow fix the login.")
    gemini.play(script, "--resume", "latest")

    assert len(script.transcripts) == 2
    assert script.context.count(f"task '{TASK}' is open") == 1
    assert LABEL in script.context
    assert "The work: fix the login." in script.context


def test_each_agent_has_its_roles_tools_and_is_held_by_the_gate(project, gemini):
    scripts = {role: Script(Call("complete_task", result="Nothing to do.")) for role in TOOLS}
    scripts["investigator"] = investigator = Script(
        taskflow("write_investigation", content="The session expires."),
        Call("replace", file_path="login.py", instruction="Raise it.", old_string="1", new_string="2"),
        Call("complete_task", result="Found."),
    )

    gemini.play(Script(*(Delegate(*pair) for pair in scripts.items()), "Done."), "--approval-mode", "yolo")

    for role, script in scripts.items():
        assert {tool.removeprefix(PREFIX) for tool in script.tools if tool.startswith(PREFIX)} == TOOLS[role]
        assert "tools named here are missing, stop" in script.context
    assert {"read_file", "grep_search", "write_file", "run_shell_command"} <= scripts["implementer"].tools
    assert scripts["architect"].tools.isdisjoint({"write_file", "replace", "run_shell_command"})
    assert scripts["qa-specialist"].tools.isdisjoint({"write_file", "replace"})
    assert "write_solution_plan" in investigator.transcripts[-1].results[investigator.calls[1].id].text
    assert (project.root / "login.py").read_text() == "TIMEOUT = 1\n"


async def test_the_shell_is_denied_the_persons_commands_and_their_own_policies_still_hold(agent, gemini):
    await agent.plan(TASK)
    rule = 'toolName = "run_shell_command"\ncommandPrefix = "date"\ndecision = "deny"\npriority = 1\n'
    gemini.put("policies/mine.toml", f"[[rule]]\n{rule}")
    lines = [*small_fix.PEOPLES_LINES, "date", small_fix.AGENTS_LINE]
    script = Script([Call("run_shell_command", command=line, description="To complete it") for line in lines], "Done.")

    gemini.play(script, "--approval-mode", "yolo")

    *refusals, own, listing = script.results
    assert [result.text for result in refusals if "Only the user may run" not in result.text] == []
    assert "denied by policy" in own.text
    assert TASK in listing.text


def test_a_queue_item_opens_the_gate(project, gemini):
    project.configure('toolsets = ["workflow", "queues"]\n[gates]\nedits = "always"\n')
    script = Script(
        write("early.py", "1\n"),
        Call(f"{PREFIX}add_queue_item", category="bugs", text="Fix the typo"),
        Call(f"{PREFIX}next_queue_item", category="bugs"),
        write("typo.py", "1\n"),
        "Done.",
    )

    gemini.play(script, *EDITS)

    assert [result.is_error for result in script.results] == [True, False, False, False]


async def test_our_variables_reach_the_server_and_a_failed_check_says_how_to_add_others(project, agent, gemini):
    await agent.plan(TASK)
    set_check(project, 'echo "token:${NOTION_TOKEN:+set} database:${DATABASE_URL:+set}."; test -n "$DATABASE_URL"')
    failing, passing = (Script(taskflow("run_checks"), "Done.") for _ in range(2))
    variables = {"NOTION_TOKEN": "dummy-token", "DATABASE_URL": "sqlite://"}

    gemini.play(failing, **variables)
    settings = project.root / ".gemini/settings.json"
    settings.write_text(settings.read_text().replace('"env": {', '"env": {"DATABASE_URL": "$DATABASE_URL",'))
    gemini.play(passing, **variables)

    assert "token:set database:." in failing.results[0].text
    assert ".gemini/settings.json" in failing.results[0].text
    assert "passed" in passing.results[0].text
    assert ".gemini/settings.json" not in passing.results[0].text
