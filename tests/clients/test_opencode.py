"""The real OpenCode CLI, in a project that has seen nothing but `taskflow init`."""

import json
import time

import pytest
from support import small_fix
from support.opencode import Delegate, opencode_cli
from support.roles import TOOLS
from support.scripted_model import Call, Script
from support.small_fix import LABEL, TASK

pytestmark = pytest.mark.anyio

PREFIX = "taskflow_"
taskflow = small_fix.calls_with(PREFIX)


def write(name, content):
    return Call("write", filePath=name, content=content)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.fixture
def opencode(project, tmp_path_factory):
    small_fix.set_up(project, "opencode")
    with opencode_cli(project.root, tmp_path_factory.mktemp("home")) as opencode:
        yield opencode


def test_an_early_edit_is_denied_and_an_early_stop_sent_back_until_the_task_is_proved(project, opencode):
    script = Script(*small_fix.steps(taskflow, write), "Done.", taskflow("complete_task", summary="It holds."), "Yes.")
    opencode.model.scripts = [script]

    with opencode.serving() as server:
        session = server.post("/session", json={}).json()["id"]
        server.post(f"/session/{session}/message", json={"parts": [{"type": "text", "text": script.prompt}]})
        wait_until(lambda: len(script.transcripts) == len(script.steps))

    assert "write_solution_plan" in script.results[1].text
    assert script.context.count(f"Task '{TASK}' is not done yet") == 1
    assert (project.root / "login.py").read_text() == small_fix.FIX
    assert project.json(f"{TASK}/TASK.json")["status"] == "done"
    assert "Verdict: proved" in script.results[-1].text
    assert "opencode" not in project.git("status", "--porcelain")


async def test_an_agent_that_the_person_interrupts_is_not_sent_back(project, agent, opencode):
    await agent.prepare(TASK, LABEL)
    script = Script(
        taskflow("set_checklist_item_status", task_label=LABEL, status="done", notes="Tested."),
        Call("bash", command="touch waiting; sleep 60", description="Wait"),
        "Stopped.",
    )
    opencode.model.scripts = [script]

    with opencode.serving() as server:
        session = f"/session/{server.post('/session', json={}).json()['id']}"
        server.post(f"{session}/prompt_async", json={"parts": [{"type": "text", "text": script.prompt}]})
        wait_until((project.root / "waiting").exists)
        server.post(f"{session}/abort")
        # This takes longer than the hook would need to send a reminder.
        server.post(f"{session}/shell", json={"agent": "build", "command": "sleep 2"}).raise_for_status()
        messages = server.get(f"{session}/message").text

    assert script.prompt in messages
    assert "is not done yet" not in messages


async def test_a_conversation_in_a_subfolder_gets_the_brief_the_command_and_the_prompts(project, agent, opencode):
    await agent.prepare(TASK, LABEL)
    opencode.folder = project.root / "tests"
    command, prompt = Script("Hello."), Script("Hello.")

    opencode.play(command, "--command", "taskflow", "fix")
    opencode.play(prompt, "--command", "taskflow:implement", TASK)

    assert command.context.count(f"task '{TASK}' is open") == 1
    assert LABEL in command.context
    assert "The work: fix" in command.context
    assert "claim_checklist_item" in prompt.transcripts[-1].user_text
    assert TASK in prompt.transcripts[-1].user_text


def test_each_agent_has_its_roles_tools_and_limits_and_a_claim_is_not_left_behind(project, opencode):
    investigator = Script(
        Call("edit", filePath="login.py", oldString="1", newString="2"),
        taskflow("write_investigation", content="The session expires."),
        "Found.",
    )
    architect = Script(
        taskflow("write_solution_plan", content="Raise it."),
        taskflow("write_checklist", checklist=[{"label": LABEL, "status": "pending"}]),
        "Planned.",
    )
    implementer = Script(
        taskflow("claim_checklist_item", agent="one"),
        "Begun.",
        taskflow("set_checklist_item_status", task_label=LABEL, status="done", notes="Tested."),
        "Finished after all.",
    )
    scripts = {"investigator": investigator, "architect": architect, "implementer": implementer}
    scripts["qa-specialist"] = qa = Script("Checked.")
    first, *others = (Delegate(*pair) for pair in scripts.items())
    lead = Script(first, write("login.py", small_fix.FIX), *others, "Done.")

    opencode.play(lead)

    assert "The investigator doesn't edit source" in investigator.results[0].text
    # The sub-agent's call has bound the whole conversation.
    assert "write_solution_plan" in lead.results[1].text
    assert f"You still hold '{LABEL}'" in implementer.context
    assert "Finished after all." in lead.results[3].text
    for role, script in scripts.items():
        assert {tool.removeprefix(PREFIX) for tool in script.tools if tool.startswith(PREFIX)} == TOOLS[role]
        assert "tools named here are missing, stop" in script.context
    assert {"read", "grep", "write", "edit", "bash"} <= implementer.tools
    assert architect.tools.isdisjoint({"write", "edit", "bash"})
    assert qa.tools.isdisjoint({"write", "edit"})


def test_a_patch_is_denied_for_any_of_its_files(project, opencode):
    test, source = "*** Add File: tests/new.sh\n+true\n", "*** Add File: new.py\n+1\n"
    patches = [Call("apply_patch", patchText=f"*** Begin Patch\n{body}*** End Patch") for body in (test + source, test)]
    script = Script(taskflow("write_investigation", content="The session expires."), *patches, "Done.")

    opencode.play(script, "--model", "scripted/gpt-5")

    assert "write_solution_plan" in script.results[1].text
    assert [path.name for path in project.root.rglob("new.*")] == ["new.sh"]


async def test_the_shell_is_denied_the_persons_commands_and_their_own_rules_still_hold(agent, opencode):
    await agent.plan(TASK)
    opencode.configure(permission={"bash": {"date": "deny"}})
    lines = [*small_fix.PEOPLES_LINES, "date", small_fix.AGENTS_LINE]
    lead, implementer = ([Call("bash", command=line, description="Try") for line in lines] for _ in range(2))
    sub_agent = Script(implementer, "Tried.")
    script = Script(lead, Delegate("implementer", sub_agent), "Done.")

    opencode.play(script)

    for *refusals, own, listing in (script.results[:-1], sub_agent.results):
        assert [result.text for result in refusals if "is the user's own" not in result.text] == []
        assert "prevents you from using" in own.text
        assert TASK in listing.text


def test_a_hook_that_cannot_run_holds_nothing_back_and_says_so(project, opencode):
    plugin = project.root / ".opencode/plugins/taskflow.js"
    plugin.write_text(plugin.read_text().replace(json.dumps(small_fix.TASKFLOW), '"/moved/taskflow"'))
    script = Script(write("new.py", "1\n"), "Done.")

    output = opencode.play(script, "--print-logs")

    assert (project.root / "new.py").exists()
    assert "The taskflow plug-in failed" in output


def test_an_edit_that_the_hook_cannot_decide_on_is_held(project, opencode):
    script = Script(write("new\0.py", "1\n"), "Done.")

    opencode.play(script)

    assert "because its hook failed" in script.results[0].text
