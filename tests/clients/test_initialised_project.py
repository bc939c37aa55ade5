"""The real Claude Code CLI, in a project that has seen nothing but `taskflow init`."""

import os
import re
import shlex

import pytest
from support.claude_code import Call, Delegate, Script, claude_code
from support.people import set_check
from support.project import TASKFLOW
from support.roles import TOOLS

pytestmark = pytest.mark.anyio

TASK = "login-timeout"
LABELS = ["Refresh the session", "Log the expiry"]
PREFIX = "mcp__taskflow__"
# Headless, the CLI waits for a server only if it is named here. No flag allows our tools: the settings must.
FLAGS = ["--mcp-config", ".mcp.json", "--permission-mode", "acceptEdits"]


def taskflow(tool, **arguments):
    return Call(PREFIX + tool, **{"task_id": TASK, **arguments})


def write(project, name):
    return Call("Write", file_path=str(project.root / name), content="TIMEOUT = 60\n")


def failures(script):
    return [result.text for result in script.results if result.is_error]


@pytest.fixture
def claude(project, tmp_path_factory):
    project.commit()
    project.cli("init", env={"PATH": os.defpath})
    with claude_code(project.root, tmp_path_factory.mktemp("home")) as claude:
        claude.trust_project()
        yield claude


def test_the_server_is_connected_without_further_steps(claude):
    [line] = [line for line in claude.run("mcp", "list").splitlines() if line.startswith("taskflow:")]

    assert line.endswith("✔ Connected")


def test_a_write_is_denied_from_the_first_finding_until_there_is_a_checklist(project, claude):
    script = Script(
        taskflow("write_solution_plan", content="A refused call binds nothing."),
        write(project, "unrelated.py"),
        taskflow("write_investigation", content="The session expires."),
        write(project, "early.py"),
        taskflow("write_solution_plan", content="Refresh it."),
        taskflow("write_checklist", checklist=[{"label": LABELS[0], "status": "pending"}]),
        write(project, "login.py"),
        "Done.",
    )

    claude.play(script, *FLAGS)

    _, denial = failures(script)
    assert TASK in denial
    assert "write_solution_plan" in denial
    assert {path.name for path in project.root.glob("*.py")} == {"unrelated.py", "login.py"}


def test_a_refused_call_does_not_bind_the_conversation_to_an_existing_task(project, claude):
    project.put(f"{TASK}/INVESTIGATION.md", "Somebody else's work.")
    script = Script(taskflow("write_checklist", checklist=[]), write(project, "unrelated.py"), "Done.")

    claude.play(script, *FLAGS)

    assert [result.is_error for result in script.results] == [True, False]


def test_the_command_has_four_sub_agents_hand_a_task_along_each_with_its_own_tools(project, claude):
    scripts = {
        "investigator": Script(
            write(project, "guess.py"),
            write(project, "tests/test_login.py"),
            taskflow("write_investigation", content="The session expires."),
            "Found.",
        ),
        "architect": Script(
            taskflow("write_solution_plan", content="Refresh it."),
            taskflow("write_checklist", checklist=[{"label": LABELS[0], "status": "pending"}]),
            "Planned.",
        ),
        "implementer": Script(
            taskflow("claim_checklist_item", agent="one"),
            write(project, "login.py"),
            taskflow("set_checklist_item_status", task_label=LABELS[0], status="done", notes="Tested."),
            "Built.",
        ),
        "qa-specialist": Script(taskflow("complete_task", summary="It holds."), "Checked."),
    }
    lead = Script(*(Delegate(role, script) for role, script in scripts.items()), taskflow("resume_task"), "Done.")

    claude.play(lead, *FLAGS, command="/taskflow mend the login, please.")

    assert "Coordinate this work, and do none of it yourself: mend the login, please." in lead.context
    [denial] = [text for script in (lead, *scripts.values()) for text in failures(script)]
    assert "The investigator doesn't edit source" in denial
    for role, script in scripts.items():
        assert {tool.removeprefix(PREFIX) for tool in script.tools if tool.startswith(PREFIX)} == TOOLS[role]
        assert "tools named here are missing, stop" in script.context
    assert scripts["architect"].tools.isdisjoint({"Write", "Edit", "Bash"})
    assert scripts["qa-specialist"].tools.isdisjoint({"Write", "Edit"})
    assert {path.name for path in project.root.rglob("*.py")} == {"test_login.py", "login.py"}
    assert project.json(f"{TASK}/TASK.json")["status"] == "done"


async def test_two_implementers_of_one_name_get_different_items(project, agent, claude):
    await agent.prepare(TASK, *LABELS)
    workers = [Script(taskflow("claim_checklist_item", agent="implementer"), "Mine.") for _ in LABELS]

    claude.play(Script([Delegate("implementer", worker) for worker in workers], "Done."), *FLAGS)

    headlines = [worker.results[0].text.splitlines()[0] for worker in workers]
    assert sorted(label for line in headlines for label in LABELS if label in line) == sorted(LABELS)


async def test_a_new_conversation_starts_with_the_brief(project, agent, claude):
    await agent.prepare(TASK, *LABELS)
    script = Script("Hello.")

    claude.play(script, *FLAGS)

    assert f"task '{TASK}' is open" in script.context
    assert LABELS[0] in script.context


async def test_the_shell_is_denied_the_commands_that_are_the_persons(project, agent, claude, tmp_path):
    set_check(project, "true", trusted=False)
    await agent.prepare("checked", "Step", status="done")
    trust = await agent.refusal("complete_task", task_id="checked")
    project.configure("[gates]\napproval = true\n")
    await agent.plan(TASK)
    approve = await agent.refusal("write_checklist", task_id=TASK)
    printed = [re.search(r"run `([^`]+)`", refusal)[1] for refusal in (approve, trust)]
    links = tmp_path / "my tools"
    links.mkdir()
    (links / "taskflow").symlink_to(TASKFLOW)
    claude.path = f"{links}{os.pathsep}{claude.path}"
    programs = [shlex.quote(TASKFLOW), "taskflow", shlex.quote(str(links / "taskflow"))]
    denied = [line.replace(programs[0], program) for line in printed for program in programs]
    denied += [f"taskflow complete {TASK} --force", f"cd . && taskflow -C . approve {TASK}"]
    denied += ["taskflow init --check true", "taskflow -C . init --git --check=true"]
    script = Script([Call("Bash", command=line) for line in (*denied, "taskflow list")], "Done.")

    claude.play(script, *FLAGS, "--allowedTools", "Bash")

    *refusals, listing = script.results
    assert [line for line, result in zip(denied, refusals, strict=True) if "has been denied" not in result.text] == []
    assert TASK in listing.text
    assert "approval" not in project.json(f"{TASK}/TASK.json")
