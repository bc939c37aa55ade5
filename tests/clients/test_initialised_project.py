"""The real Claude Code CLI, in a project that has seen nothing but `taskflow init`."""

import os
import re
import shlex

import pytest
from support import small_fix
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


def finish(label):
    return taskflow("set_checklist_item_status", task_label=label, status="done", notes="Tested.")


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


def test_the_command_has_the_roles_hand_along_a_task_with_ordered_items_and_a_flagged_plan(project, claude):
    first, second = LABELS
    items = [{"label": first, "detail": "In login.py."}, {"label": second, "detail": "In log.py.", "after": [first]}]
    investigator = Script(
        write(project, "guess.py"),
        write(project, "tests/test_login.py"),
        taskflow("write_investigation", content="The session expires."),
        "Found.",
    )
    architect = Script(
        taskflow("write_solution_plan", content="Refresh it."), taskflow("write_checklist", checklist=items), "Planned."
    )
    one = Script(taskflow("claim_checklist_item", agent="one"), write(project, "login.py"), "Begun.")
    two = Script(
        taskflow("claim_checklist_item", agent="two"),
        taskflow("flag_document", document="plan", reason="There is no logger."),
        taskflow("claim_checklist_item", agent="two"),
        "Flagged.",
    )
    reviser = Script(
        taskflow("resume_task"),
        taskflow("write_solution_plan", content="Refresh it, and add a logger."),
        taskflow("confirm_document", document="checklist"),
        "Revised.",
    )
    one_again = Script(finish(first), "Built.")
    two_again = Script(
        taskflow("claim_checklist_item", agent="two"), write(project, "log.py"), finish(second), "Built."
    )
    qa = Script(taskflow("complete_task", summary="It holds."), "Checked.")
    turns = [
        ("investigator", investigator),
        ("architect", architect),
        ("implementer", one),
        ("implementer", two),
        ("architect", reviser),
        ("implementer", one_again),
        ("implementer", two_again),
        ("qa-specialist", qa),
    ]
    lead = Script(*(call for turn in turns for call in (Delegate(*turn), taskflow("resume_task", brief=True))), "Done.")

    claude.play(lead, *FLAGS, command="/taskflow mend the login, please.")

    assert "The work: mend the login, please." in lead.context
    denial, stopped = [text for _, script in turns for text in failures(script)]
    assert "The investigator doesn't edit source" in denial
    assert "Detail: In login.py." in one.results[0].text
    assert f"{first} (held by one" in two.results[0].text
    assert f"{second} (waits for '{first}')" in two.results[0].text
    assert "flagged as wrong: There is no logger." in stopped
    assert "flagged as wrong: There is no logger." in reviser.results[0].text
    assert "Detail: In log.py." in two_again.results[0].text
    # Only the hook can have told the server which role is calling.
    hand_overs = [(investigator, "architect"), (architect, "implementer"), (two, "architect")]
    for script, successor in (*hand_overs, (two_again, "qa-specialist")):
        assert script.results[-1].text.endswith(f"Hand over to the {successor}.")
    briefs = "\n".join(result.text for result in lead.results[1::2])
    started = re.findall(r"Next: Start the ([\w-]+)", briefs)
    assert started == ["architect", "implementer", "architect", "implementer", "qa-specialist"]
    for role, script in turns:
        assert {tool.removeprefix(PREFIX) for tool in script.tools if tool.startswith(PREFIX)} == TOOLS[role]
        assert "tools named here are missing, stop" in script.context
        advice = " ".join(result.text.partition("Next:")[2] for result in script.results)
        assert set(re.findall(r"\w+", advice)) & set().union(*TOOLS.values()) <= TOOLS[role]
    assert architect.tools.isdisjoint({"Write", "Edit", "Bash"})
    assert qa.tools.isdisjoint({"Write", "Edit"})
    assert {path.name for path in project.root.rglob("*.py")} == {"test_login.py", "login.py", "log.py"}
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


def test_an_agent_that_stops_early_is_sent_back_and_reaches_a_proved_completion(project, claude):
    source = project.root / "login.py"
    project.cli(
        "init", "--check", small_fix.CHECK, env={"PATH": os.defpath, "TASKFLOW_HOME": str(claude.home / "taskflow")}
    )
    implementer = Script(
        taskflow("claim_checklist_item", agent="one"),
        write(project, source.name),
        Call("Write", file_path=str(project.root / "test_login.py"), content=small_fix.TEST),
        "Done.",
        finish(LABELS[0]),
        "Noted.",
    )
    lead = Script(
        taskflow("write_investigation", content="There is no timeout."),
        taskflow("write_solution_plan", content="Set one in login.py."),
        taskflow("write_checklist", checklist=[{"label": LABELS[0]}]),
        Delegate("implementer", implementer),
        "Done.",
        taskflow("complete_task"),
        "Done, and proved.",
    )

    assert claude.play(lead, *FLAGS).strip() == "Done, and proved."

    assert f"You still hold '{LABELS[0]}'" in implementer.context
    assert f"Task '{TASK}' is not done yet" in lead.context
    assert re.search(r"Verdict: proved.*\n- test_login.Login.test_timeout\n.*\n.*None != 60", lead.results[-1].text)


def test_headless_plan_mode_may_write_the_investigation_and_a_form_there_is_no_verdict(project, claude):
    project.configure("[gates]\napproval = true\n")
    planning = Script(taskflow("write_investigation", content="Why."), taskflow("write_solution_plan", content="How."))
    asking = Script(taskflow("write_checklist", checklist=[{"label": LABELS[0]}]))

    claude.play(planning, "--mcp-config", ".mcp.json", "--permission-mode", "plan")
    claude.play(asking, *FLAGS)

    assert failures(planning) == []
    assert "The plan is not approved" in failures(asking)[0]
