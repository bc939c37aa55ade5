"""The real Codex CLI, in a project that has seen nothing but `taskflow init --client codex --write`."""

import json
import os
import re
import shlex
import sys

import pytest
from support.codex import codex_cli, delegate, patch
from support.people import set_check
from support.project import TASKFLOW, Project
from support.scripted_model import Call, Script

pytestmark = pytest.mark.anyio

TASK, LABEL = "login-timeout", "Lengthen the session"
INIT = ("init", "--client", "codex", "--write")
FIX = ("*** Update File: login.py", "@@", "-TIMEOUT = 1", "+TIMEOUT = 60")
# The test fails without a variable of the person's shell, which Codex withholds from a server by default.
NEW_TEST = (
    "*** Add File: tests/test_login.py",
    "+import os, login",
    "+def test_timeout():",
    "+    assert os.environ['JAVA_HOME'] == '/opt/java'",
    "+    assert login.TIMEOUT == 60",
)


def taskflow(tool, **arguments):
    return Call(f"mcp__taskflow__{tool}", **{"task_id": TASK, **arguments})


def failures(script):
    return [result.text for result in script.results if result.is_error]


@pytest.fixture
def codex(project, tmp_path_factory):
    (project.root / "login.py").write_text("TIMEOUT = 1\n")
    (project.root / ".gitignore").write_text("__pycache__/\n")
    check = f"{shlex.quote(sys.executable)} -m pytest -q -p no:cacheprovider"
    project.cli(*INIT, "--check", check, env={"PATH": os.defpath})
    project.commit()
    with codex_cli(project.root, tmp_path_factory.mktemp("home")) as codex:
        codex.variables = {"TASKFLOW_HOME": os.environ["TASKFLOW_HOME"], "JAVA_HOME": "/opt/java"}
        codex.trust_project()
        codex.trust_hooks()
        yield codex


def test_an_early_edit_is_denied_a_stop_is_sent_back_and_the_task_ends_proved(project, codex):
    script = Script(
        taskflow("write_investigation", content="The session expires."),
        patch(*NEW_TEST, *FIX),
        patch(*NEW_TEST),
        taskflow("run_checks"),
        taskflow("write_solution_plan", content="Lengthen it."),
        taskflow("write_checklist", checklist=[{"label": LABEL, "status": "pending"}]),
        patch(*FIX),
        taskflow("set_checklist_item_status", task_label=LABEL, status="done", notes="Tested."),
        "Done.",
        taskflow("complete_task", summary="It holds."),
        "Really done.",
    )

    codex.play(script, command="$taskflow")

    assert "## Size it first" in script.context
    [denial] = failures(script)
    assert "holds back this edit of login.py" in denial
    [reminder] = re.findall(r"<hook_prompt.*?</hook_prompt>", script.context, re.DOTALL)
    assert "complete_task" in reminder
    record = project.json(f"{TASK}/TASK.json")
    assert record["status"] == "done"
    assert '"verdict": "proved"' in json.dumps(record)


async def test_an_agent_that_ignores_the_reminder_is_sent_back_only_once(agent, codex):
    await agent.prepare(TASK, LABEL)
    finish = taskflow("set_checklist_item_status", task_label=LABEL, status="done", notes="Tested.")
    script = Script(finish, "Done.", "Done, I said.")

    codex.play(script)

    assert len(script.requests) == 3


async def test_a_new_conversation_in_a_subfolder_starts_with_the_brief_and_is_gated(project, agent, codex):
    await agent.plan(TASK)
    (folder := project.root / "tests").mkdir()
    (folder / "test_old.py").write_text("pass\n")
    script = Script(
        taskflow("set_checklist_item_status", task_label="A refused call binds nothing", status="done"),
        patch("*** Add File: ../unrelated.py", "+pass"),
        taskflow("write_solution_plan", content="Lengthen it."),
        patch("*** Delete File: ../login.py"),
        patch("*** Update File: test_old.py", "*** Move to: ../moved.py", "@@", "-pass", "+..."),
        Call(
            "exec_command",
            cmd="cd .. && apply_patch <<'END'\n*** Begin Patch\n*** Add File: shell.py\n+\n*** End Patch\nEND",
        ),
        "Stuck.",
    )

    codex.play(script, "--add-dir", str(project.root), folder=folder)

    assert f"task '{TASK}' is open" in script.context
    assert re.findall(r"holds back this edit of (\S+)\.", "\n".join(failures(script))) == [
        "login.py",
        "moved.py",
        "shell.py",
    ]
    assert {path.name for path in project.root.glob("*.py")} == {"login.py", "unrelated.py"}


def test_a_sub_agent_has_its_role_and_an_implementer_cannot_leave_with_a_claim(project, codex):
    investigation = taskflow("write_investigation", content="The session expires.")
    investigator = Script(patch(*FIX), investigation, taskflow("resume_task"), "Found.")
    implementer = Script(taskflow("claim_checklist_item", agent="one"), patch(*FIX), "Begun.", "Leaving anyway.")
    lead = Script(
        *delegate("investigator", investigator),
        taskflow("write_solution_plan", content="Lengthen it."),
        taskflow("write_checklist", checklist=[{"label": LABEL, "status": "pending"}]),
        *delegate("implementer", implementer),
        "Done.",
    )

    codex.play(lead)

    assert all(role in json.dumps(lead.requests[0]) for role in ("architect", "qa-specialist"))
    assert "You are the investigator." in investigator.context
    assert "Hand over to the architect." in investigator.results[-1].text
    [denial] = failures(investigator)
    assert "The investigator doesn't edit source" in denial
    assert failures(implementer) == []
    [reminder] = re.findall(r"<hook_prompt.*?</hook_prompt>", implementer.context, re.DOTALL)
    assert LABEL in reminder


def test_a_fork_keeps_the_task_of_its_parent(codex):
    parent = Script(taskflow("write_investigation", content="The session expires."), "Found.")
    conversation_id = re.search(r"session id: (\S+)", codex.play(parent))[1]
    fork = Script("Inherited.", "Inherited.", patch(*FIX), "Stuck.")

    codex.play(fork, "fork", conversation_id)

    [denial] = failures(fork)
    assert TASK in denial


def test_in_a_worktree_the_gate_holds_and_the_checks_run_there(project, codex, tmp_path):
    worktree = Project(tmp_path / "worktree")
    project.git("worktree", "add", str(worktree.root))
    script = Script(
        taskflow("write_investigation", content="The session expires."),
        patch(*FIX),
        patch(*NEW_TEST),
        taskflow("run_checks"),
        "Reproduced.",
    )

    codex.play(script, folder=worktree.root)

    assert "holds back this edit of login.py" in script.results[1].text
    assert "test_timeout" in script.results[-1].text
    assert not (project.root / "tests").exists()
    # The new test still fails.
    assert "the folder and the hooks are trusted" in worktree.cli(
        "doctor", env={"CODEX_HOME": str(codex.settings_folder)}, status=1
    )


async def test_the_shell_is_denied_the_commands_that_are_the_persons(agent, codex):
    await agent.plan(TASK)
    lines = [
        f"taskflow approve {TASK}",
        f"{shlex.quote(TASKFLOW)} approve {TASK} -C .",
        f"cd . && taskflow -C . approve {TASK}",
        f"taskflow complete {TASK} --force",
        "taskflow init --check true",
    ]
    script = Script(*(Call("exec_command", cmd=line) for line in (*lines, "taskflow list")), "Done.")

    codex.play(script)

    assert ["rejected: " in result.text for result in script.results] == [True] * len(lines) + [False]


def test_doctor_agrees_with_codex_on_which_hooks_are_trusted(project, codex):
    (project.root / "test_it.py").write_text("def test_it(): pass\n")
    environment = {"CODEX_HOME": str(codex.settings_folder), "PATH": os.defpath}
    assert "the folder and the hooks are trusted" in project.cli("doctor", env=environment)

    file = project.root / ".codex/hooks.json"
    settings = json.loads(file.read_text())
    settings["hooks"]["PreToolUse"][0]["hooks"][0] |= {"timeout": 30, "statusMessage": "Café"}
    settings["hooks"]["Stop"].insert(0, {"hooks": [{"type": "command", "command": "true"}]})
    file.write_text(json.dumps(settings))
    assert "disabled: 'PreToolUse', 'Stop'\n" in project.cli("doctor", env=environment, status=1)

    codex.trust_hooks()
    project.cli("doctor", env=environment)


async def test_a_failed_check_says_how_to_pass_it_a_variable(project, agent, codex):
    await agent.prepare(TASK, LABEL, status="done")
    set_check(project, 'test -n "$DATABASE_URL"')
    script = Script(taskflow("run_checks"), taskflow("complete_task"), "Done.", "It fails.")

    codex.play(script)

    assert ["env_vars in .codex/config.toml" in result.text for result in script.results] == [True, True]
