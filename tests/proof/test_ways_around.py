"""The ways around a rejection and an approval are closed."""

import json
import os
import pty
import subprocess
import uuid

import pytest
from support.claude_code import Call, Script, claude_code
from support.project import TASKFLOW

from taskflow.clients.adapters import load_client
from taskflow.clients.hooks.answer import handle_event

pytestmark = pytest.mark.anyio

GATES = '[gates]\napproval = true\nedits = "task"\n'


class Conversation:
    def __init__(self, project, agent):
        self.project, self.agent, self.id = project, agent, str(uuid.uuid4())

    def hook(self, name, **event):
        payload = {"session_id": self.id, "hook_event_name": name, "cwd": str(self.project.root), **event}
        return handle_event(load_client("claude-code"), payload, None, os.environ)

    async def call(self, tool, **arguments):
        reply = await self.agent.call(tool, **arguments)
        self.hook("PostToolUse", tool_name=f"mcp__taskflow__{tool}", tool_input=arguments, tool_response=reply)

    def denial(self, path, **event):
        answer = self.hook("PreToolUse", tool_name="Edit", tool_input={"file_path": path}, **event)
        return answer and answer["hookSpecificOutput"]["permissionDecisionReason"]


@pytest.fixture
async def talk(project):
    """A conversation whose plan the person has rejected."""
    project.configure(GATES)
    (project.root / "cited.py").write_text("pass\n", "utf-8")
    project.commit()
    async with project.connect("all") as agent:
        talk = Conversation(project, agent)
        await talk.call("write_investigation", task_id="t", content="See cited.py:1.")
        await talk.call("write_solution_plan", task_id="t", content="Rewrite `src/auth.py`.")
        project.cli("reject", "t", "-m", "Leave that alone.")
        yield talk


async def test_a_new_conversation_is_held_for_the_files_of_a_rejected_plan(project, talk):
    next_day = Conversation(project, talk.agent)
    await next_day.call("resume_task")
    assert "rejected the plan of 't'" in next_day.denial("src/auth.py")
    assert next_day.denial("cited.py")
    assert not next_day.denial("other.py")
    assert "only for a task" in next_day.denial("other.py", agent_type="implementer")
    assert not next_day.denial("web/src/__tests__/auth.js", agent_type="implementer")


async def test_no_detour_lifts_the_hold_but_an_approved_plan_that_names_the_file_does(project, talk):
    await talk.call("complete_task", task_id="t", outcome="dropped", summary="Never mind.")
    await talk.call("delete_task", task_id="t")
    assert "approves a plan that names them" in talk.denial("src/auth.py")
    await talk.call("add_queue_item", category="simple", text="Do it anyway")
    await talk.call("next_queue_item", category="simple")
    assert talk.denial("src/auth.py")
    assert not Conversation(project, talk.agent).denial("src/auth.py")

    for task_id, plan in (("unrelated", "Change other.py."), ("again", "Change auth.py, with care.")):
        assert talk.denial("src/auth.py")
        await talk.call("write_investigation", task_id=task_id, content="So.")
        await talk.call("write_solution_plan", task_id=task_id, content=plan)
        project.cli("approve", task_id)
        await talk.call("write_checklist", task_id=task_id, checklist=[{"label": "a", "status": "pending"}])
        assert not talk.denial("other.py")
    assert not talk.denial("src/auth.py")
    assert talk.denial("cited.py")


async def test_a_person_lifts_the_hold_by_closing_the_task_even_after_the_agent_has(project, talk):
    await talk.call("complete_task", task_id="t", outcome="dropped", summary="Never mind.")
    project.cli("drop", "t", "-m", "Agreed.")
    assert not talk.denial("src/auth.py")


def test_a_fork_of_a_conversation_is_held_as_that_was(project, tmp_path_factory):
    project.commit()
    project.cli("init", env={"PATH": os.defpath})
    edit = Call("Write", file_path=str(project.root / "early.py"), content="")
    script = Script(Call("mcp__taskflow__write_investigation", task_id="t", content="So."), "Found.", edit, "Done.")
    flags, first = ["--mcp-config", ".mcp.json", "--permission-mode", "acceptEdits"], str(uuid.uuid4())
    with claude_code(project.root, tmp_path_factory.mktemp("home")) as claude:
        claude.trust_project()
        claude.play(script, *flags, "--session-id", first)
        claude.play(script, *flags, "--resume", first, "--fork-session")
    assert "works on task 't'" in script.results[-1].text
    assert not (project.root / "early.py").exists()


@pytest.mark.parametrize("by_hand", [False, True])
async def test_reopening_a_finished_task_needs_a_new_approval(project, agent, by_hand):
    project.configure(GATES)
    await agent.plan("t")
    project.cli("approve", "t")
    await agent.call("write_checklist", task_id="t", checklist=[{"label": "a", "status": "done"}])
    await agent.call("complete_task", task_id="t")
    if by_hand:
        project.put("t/CHECKLIST.json", json.dumps([{"label": "More", "status": "pending"}]))
    else:
        assert "reopened" in await agent.call("add_checklist_item", task_id="t", task_label="More")
    assert "approve" in await agent.refusal("set_checklist_item_status", task_id="t", task_label="More", status="done")
    project.cli("approve", "t")
    await agent.set_item("t", "More", "done")
    await agent.call("complete_task", task_id="t")


@pytest.mark.parametrize("changes_meanwhile", [False, True])
async def test_approving_at_a_terminal_shows_all_changes_since_the_last_verdict(project, agent, changes_meanwhile):
    await agent.plan("t")
    await agent.call("write_solution_plan", task_id="t", content="We keep the table.\n\nA tpyo.\n")
    project.cli("approve", "t")
    for old, new in (("keep", "drop"), ("tpyo", "typo")):
        await agent.call("edit_document", task_id="t", document="plan", old_text=old, new_text=new)
    assert "+We drop the table." in project.cli("diff", "t", "--since-approval")

    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        [TASKFLOW, "approve", "t"], cwd=project.root, stdin=terminal, stdout=terminal, stderr=terminal
    ) as process:
        screen = b""
        while b"Approve this plan?" not in screen:
            screen += os.read(keyboard, 4096)
        if changes_meanwhile:
            project.put("t/SOLUTION_PLAN.md", "Drop everything.")
        os.write(keyboard, b"y\n")
    os.close(keyboard)
    os.close(terminal)

    assert b"+We drop the table." in screen
    assert (process.returncode, project.cli_data("show", "t")["approved"]) == (changes_meanwhile, not changes_meanwhile)
