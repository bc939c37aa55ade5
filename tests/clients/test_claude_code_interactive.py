"""The real Claude Code at a terminal, with a person's keys: plan mode and the approval form."""

import json
import os
import re

import pytest
from support.claude_code import Call, Script, claude_code

TASK = "login-timeout"
PLAN = "# Plan\n\nRefresh the session first.\n"


def taskflow(tool, **arguments):
    return Call(f"mcp__taskflow__{tool}", task_id=TASK, **arguments)


class WritePlanFile(Call):
    """Claude Code makes the file's name up, and tells the model."""

    def __init__(self):
        self.id, self.tool, self.conversation = "toolu_plan", "Write", None

    @property
    def arguments(self):
        told = json.dumps(self.conversation.requests[-1])
        return {"file_path": re.search(r'/[^"\s\\]*/plans/[^"\s\\]*\.md', told)[0], "content": PLAN}


def planning(*afterwards):
    write = WritePlanFile()
    investigate = taskflow("write_investigation", content="The session expires.")
    write.conversation = Script(investigate, write, Call("ExitPlanMode"), *afterwards)
    return write.conversation


def set_locally(project, **settings):
    (project.root / ".claude/settings.local.json").write_text(json.dumps(settings))


@pytest.fixture
def claude(project, tmp_path_factory):
    project.commit()
    project.cli("init", env={"PATH": os.defpath})
    project.configure('[gates]\nedits = "always"\napproval = true\n')
    with claude_code(project.root, tmp_path_factory.mktemp("home")) as claude:
        claude.trust_project()
        yield claude


def test_a_plan_accepted_in_plan_mode_is_the_tasks_approved_plan(project, claude):
    set_locally(project, plansDirectory="docs/plans")
    script = planning(taskflow("write_checklist", checklist=[{"label": "Refresh"}]), "FINISHED")

    with claude.converse(script, "--permission-mode", "plan") as window:
        window.wait_for("Would you like to proceed?")
        assert not (project.store / TASK / "SOLUTION_PLAN.md").exists()
        window.press("Enter")
        window.wait_for("FINISHED")

    assert [result.text for result in script.results if result.is_error] == []
    assert project.text(f"{TASK}/SOLUTION_PLAN.md") == PLAN
    assert project.json(f"{TASK}/TASK.json")["approval"]["via"] == "plan mode"
    assert "don't write it again" in script.context


def test_the_plan_is_kept_when_accepting_it_clears_the_context(project, claude):
    set_locally(project, showClearContextOnPlanAccept=True)
    afterwards = Script(taskflow("write_checklist", checklist=[{"label": "Refresh"}]), "FINISHED")
    afterwards.prompt = "Implement the following plan"

    with claude.converse(planning(), "--permission-mode", "plan") as window:
        window.wait_for("1. Yes, clear context")
        claude.model.scripts.insert(0, afterwards)
        window.press("Enter")
        window.wait_for("FINISHED")

    assert not afterwards.results[0].is_error
    assert project.text(f"{TASK}/SOLUTION_PLAN.md") == PLAN
    assert project.json(f"{TASK}/TASK.json")["approval"]["via"] == "plan mode"


def test_the_form_shows_all_of_the_plan_and_its_steps_and_approves_them(project, claude):
    steps = "".join(f"Step {n} is to refresh the session before the token that it holds expires.\n" for n in range(9))
    script = Script(
        taskflow("write_investigation", content="The session expires."),
        taskflow("write_solution_plan", content=f"{PLAN}{steps}\n{'商' * 30}店\n{'x' * 100}y"),
        taskflow("write_checklist", checklist=[{"label": "Refresh on expiry"}]),
        "FINISHED",
    )

    with claude.converse(script) as window:
        window.wait_for("Full text:")
        window.press("Right")
        form = window.wait_for("Proposed steps")
        window.press("Left", "Down", "Right", "Space", "Enter", "Down", "Enter")
        window.wait_for("FINISHED")

    shown = "".join(re.findall(r"\d│(.*)", form))
    whole = project.text(f"{TASK}/SOLUTION_PLAN.md") + "=== Proposed steps === - Refresh on expiry"
    assert "".join(shown.split()) == "".join(whole.split())
    assert not script.results[-1].is_error
    assert project.json(f"{TASK}/TASK.json")["approval"]["via"] == "form"
