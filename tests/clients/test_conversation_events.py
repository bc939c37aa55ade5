"""The stop hook, plan mode's events, the status line, and other clients' events, through `taskflow` as a process."""

import json
import re

import pytest
from support.people import set_check

pytestmark = pytest.mark.anyio


class Talk:
    """A conversation, whose tool calls the hook hears of."""

    def __init__(self, project, agent):
        self.project, self.agent = project, agent

    def send(self, event, **fields):
        payload = {"session_id": "one", "cwd": str(self.project.root), "hook_event_name": event, **fields}
        return json.loads(self.project.cli("hook", stdin=json.dumps(payload)) or "{}")

    async def call(self, tool, agent_id="", **arguments):
        arguments["task_id"] = "t"
        reply = [{"type": "text", "text": await self.agent.call(tool, **arguments)}]
        sent = {"tool_name": f"mcp__taskflow__{tool}", "tool_input": arguments, "tool_response": reply}
        self.send("PostToolUse", **sent, agent_id=agent_id)

    async def finish_items(self):
        await self.agent.prepare("t", "Step")
        await self.call("set_checklist_item_status", task_label="Step", status="done")

    def reminder(self, event="Stop", **fields):
        return self.send(event, **fields).get("reason")

    def leave_plan_mode(self, *events):
        for event in events:
            answer = self.send(event, tool_name="ExitPlanMode", tool_input={}, tool_response={"plan": "Accepted."})
        return answer

    def status_line(self, session="one"):
        sent = {"session_id": session, "workspace": {"project_dir": str(self.project.root)}}
        return self.project.cli("statusline", stdin=json.dumps(sent), cwd=self.project.root.parent)


@pytest.fixture
def talk(project, agent):
    return Talk(project, agent)


async def test_stopping_before_completion_sends_the_agent_back_once(talk):
    await talk.finish_items()

    assert talk.reminder(background_tasks=[{"type": "subagent"}]) is None
    assert "call complete_task" in talk.reminder(background_tasks=[{"type": "shell"}])
    assert talk.reminder() is None


@pytest.mark.parametrize("case", ["next turn", "sent back", "off", "untrusted", "approval", "unproved", "question"])
async def test_the_stop_hook_is_silent_unless_the_move_is_the_agents(project, agent, talk, case):
    await talk.finish_items()
    match case:
        case "next turn":
            talk.send("UserPromptSubmit", prompt="Something else.")
        case "off" | "approval":
            project.configure("[gates]\nremind = false" if case == "off" else "[gates]\napproval = true")
        case "untrusted":
            set_check(project, "true", trusted=False)
        case "unproved":
            project.configure('[gates]\nproof = "require"')
            assert "only the user" in await agent.refusal("complete_task", task_id="t")
        case "question":
            async with project.connect("inbox") as asker:
                await asker.call("ask_user", question="Ship it?", task_id="t")

    assert talk.reminder(stop_hook_active=case == "sent back") is None


async def test_an_implementer_is_reminded_of_its_own_claim_only(agent, talk):
    await agent.prepare("t", "First", "Second", "Third")
    for name in "abc":
        await talk.call("claim_checklist_item", agent_id=name, agent="implementer")
    await talk.call("set_checklist_item_status", agent_id="c", task_label="Third", status="done")

    reminders = [talk.reminder("SubagentStop", agent_id=name, agent_type="implementer") for name in "bbcd"]

    assert "You still hold 'Second' of 't'. Call set_checklist_item_status" in reminders[0]
    assert reminders[1:] == [None] * 3
    assert talk.reminder() is None


async def test_an_accepted_plan_is_stored_only_with_a_task_and_approved_only_if_it_was_shown(project, agent, talk):
    await agent.call("write_investigation", task_id="t", content="Cause.")
    assert talk.leave_plan_mode("PermissionRequest", "PostToolUse") == {}
    assert not (project.store / "t/SOLUTION_PLAN.md").exists()

    await talk.call("write_investigation")
    talk.leave_plan_mode("PreToolUse", "PermissionRequest")  # The person sends this one back.
    talk.leave_plan_mode("PreToolUse", "PostToolUse")  # Another hook lets this one through unseen.

    assert project.text("t/SOLUTION_PLAN.md") == "Accepted."
    assert "approval" not in project.json("t/TASK.json")


@pytest.mark.parametrize(
    ("tool", "mode", "is_allowed"),
    [
        ("write_investigation", "plan", True),
        ("complete_task", "plan", False),
        ("write_investigation", "default", False),
    ],
)
async def test_plan_mode_is_spared_only_the_prompts_for_planning(project, talk, tool, mode, is_allowed):
    project.store.mkdir()

    assert bool(talk.send("PermissionRequest", tool_name=f"mcp__taskflow__{tool}", permission_mode=mode)) is is_allowed


async def test_a_claim_is_known_although_the_client_has_cut_the_reply(agent, talk):
    await agent.prepare("t", "First", "Second")
    sent = {"task_id": "t", "agent": "a"}
    await agent.call("claim_checklist_item", **sent)

    talk.send("PostToolUse", tool_name="mcp__taskflow__claim_checklist_item", tool_input=sent, tool_response="…")

    assert "You still hold 'First'" in talk.reminder()


async def test_the_status_line_follows_the_conversations_task(project, agent, talk):
    assert talk.status_line() == ""
    await agent.prepare("t", "First", "Second")
    await talk.call("set_checklist_item_status", task_label="First", status="done")
    assert (talk.status_line(), talk.status_line("other")) == ("t · implement · 1/2\n", "")

    project.configure("[gates]\napproval = true")
    assert talk.status_line().endswith("needs your approval\n")
    project.configure("not = toml = at all")
    assert project.cli("statusline", stdin="[") == talk.status_line() == ""


@pytest.mark.parametrize(
    ("event", "key"),
    [
        ({"hook_event_name": "preToolUse", "conversation_id": "c", "tool_name": "Write"}, "file_path"),
        ({"hookEventName": "PreToolUse", "sessionId": "c", "tool_name": "create_file"}, "filePath"),
        ({"hook_event_name": "PreToolUse", "session_id": "c", "tool_name": "Edit"}, "path"),
    ],
    ids=["Cursor", "VS Code", "Copilot CLI"],
)
def test_other_clients_that_load_our_hooks_get_answers_in_their_documented_shape(project, event, key):
    project.configure('[gates]\nedits = "always"')

    def edit(name):
        return project.cli("hook", stdin=json.dumps({**event, "tool_input": {key: name}}))

    answer = json.loads(edit(".tasks/config.toml"))
    assert answer["permission" if "conversation_id" in event else "permissionDecision"] == "deny"
    assert edit("app.py") == ""  # They may not show us the call that takes a task.


PATCH = "*** Begin Patch\n*** Add File: tests/test_app.py\n+1\n*** Update File: app.py\n@@\n-1\n+2\n*** End Patch"
CURSOR, COPILOT = {"conversation_id": "one"}, {"timestamp": "2026-01-01T00:00:00Z"}


def is_matched(project, event, tool):
    [group] = json.loads((project.root / ".claude/settings.json").read_text())["hooks"][event]
    return bool(re.fullmatch(group["matcher"], tool))


@pytest.mark.parametrize(
    ("guest", "tool", "sent"),
    [
        (COPILOT, "multi_replace_string_in_file", {"replacements": [{"filePath": "tests/a"}, {"filePath": "app.py"}]}),
        (COPILOT, "apply_patch", {"input": PATCH, "explanation": "Fix it."}),
        (COPILOT, "apply_patch", PATCH),
        (COPILOT, "Edit", PATCH),
        (COPILOT, "create", {"path": "app.py"}),
        (CURSOR, "Delete", {"file_path": "app.py"}),
    ],
)
async def test_every_editing_tool_of_those_clients_is_gated_for_each_of_its_files(project, talk, guest, tool, sent):
    project.cli("init")
    await talk.call("write_investigation", content="Cause.")

    assert "edit of app.py" in str(talk.send("PreToolUse", **guest, tool_name=tool, tool_input=sent))
    assert is_matched(project, "PreToolUse", tool) or tool.endswith("_in_file")  # VS Code ignores matchers.


@pytest.mark.parametrize(("guest", "prefix"), [(CURSOR, "MCP:"), (COPILOT, "taskflow-")])
async def test_their_calls_bind_the_conversation_unless_refused(project, agent, talk, guest, prefix):
    project.cli("init")
    await agent.plan("t")
    call = {**guest, "tool_name": f"{prefix}write_checklist", "tool_input": '{"task_id": "t"}'}
    edit = {**guest, "tool_name": "Write", "tool_input": {"file_path": "app.py"}}

    talk.send("postToolUse", **call, tool_output='{"content": [], "isError": true}')
    assert talk.send("preToolUse", **edit) == {}
    talk.send("postToolUse", **call, tool_output='{"content": [], "isError": false}')
    assert "works on task 't'" in str(talk.send("preToolUse", **edit))
    assert is_matched(project, "PostToolUse", call["tool_name"])


async def test_cursor_is_reminded_of_a_claim_unless_the_person_stopped_it(agent, talk):
    await agent.prepare("t", "Step")
    reply = {"content": [{"type": "text", "text": await agent.call("claim_checklist_item", task_id="t", agent="a")}]}
    sent = {"task_id": "t", "agent": "a"}
    call = {"tool_name": "MCP:claim_checklist_item", "tool_input": sent, "tool_output": json.dumps(reply)}
    talk.send("postToolUse", **CURSOR, **call)

    assert talk.send("stop", **CURSOR, status="aborted") == {}
    assert "You still hold 'Step'" in talk.send("stop", **CURSOR, status="completed")["followup_message"]


@pytest.mark.parametrize(
    "event",
    [
        [],
        {},
        {"hook_event_name": "Teleport"},
        {"hook_event_name": "PreToolUse", "tool_name": None, "tool_input": {"file_path": 1}, "cwd": 1},
        {"toolName": "edit", "toolArgs": "{}", "timestamp": 1, "workspace_roots": 1},
    ],
)
def test_an_event_that_is_not_understood_is_no_failure(project, event):
    project.configure('[gates]\nedits = "always"')

    assert project.cli("hook", stdin=json.dumps(event)) == ""
