"""With `gates.edits = "always"`, a queue item stands in for a task."""

import json
import os

import pytest
from queues.harness import complete
from support.claude_code import Call, Script, claude_code

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def gated(project, queue):
    project.configure('[gates]\nedits = "always"\n')
    queue.put('- [ ] Say "text":null\n  in é\n- [ ] b\n')


class Conversation:
    def __init__(self, project, agent, session="one"):
        self.project, self.agent, self.session = project, agent, session

    def hook(self, name, **fields):
        event = {"session_id": self.session, "cwd": str(self.project.root), "hook_event_name": name, **fields}
        return self.project.cli("hook", stdin=json.dumps(event))

    async def call(self, tool, **sent):
        text = await self.agent.call(tool, **sent)
        response = [{"type": "text", "text": text}]
        self.hook("PostToolUse", tool_name=f"mcp__taskflow__{tool}", tool_input=sent, tool_response=response)
        return text

    async def take(self, category="simple"):
        return json.loads(await self.call("next_queue_item", category=category))["text"]

    def may_edit(self):
        return not self.hook("PreToolUse", tool_name="Write", tool_input={"file_path": "app.py"})


async def test_a_conversation_may_edit_only_while_it_has_an_item_of_its_own(project, agent):
    first, second, late = (Conversation(project, agent, session) for session in "123")
    text, _, nothing = await first.take(), await second.take(), await late.take()
    assert (nothing, first.may_edit(), late.may_edit()) == (None, True, False)

    await complete(agent, text)

    assert (first.may_edit(), second.may_edit()) == (False, True)


async def test_a_sub_agent_that_finishes_does_not_shut_out_one_in_another_category(project, agent, queue):
    queue.put("- [ ] a\n", "tasks/docs.md")
    shared = Conversation(project, agent)
    await shared.take("docs")

    await complete(agent, await shared.take())

    assert shared.may_edit()


async def test_an_item_that_became_a_task_waits_for_its_checklist(project, agent):
    conversation = Conversation(project, agent)
    await conversation.take()

    await conversation.call("write_investigation", task_id="big")

    assert not conversation.may_edit()


def test_claude_code_runs_the_prompt_and_edits_only_between_taking_and_completing(project, tmp_path_factory):
    project.commit()
    project.cli("init", env={"PATH": os.defpath})
    early, timely, late = (Call("Write", file_path=str(project.root / f"{n}.py"), content="") for n in range(3))
    script = Script(
        early,
        Call("mcp__taskflow__next_queue_item", category="simple"),
        timely,
        Call("mcp__taskflow__complete_queue_item", category="simple", text='Say "text":null'),
        late,
        "Done.",
    )

    with claude_code(project.root, tmp_path_factory.mktemp("home")) as claude:
        claude.trust_project()
        flags = ["--mcp-config", ".mcp.json", "--permission-mode", "acceptEdits"]
        claude.play(script, *flags, command="/mcp__taskflow__next-simple")

    assert "## Take the item" in script.context
    assert [result.is_error for result in script.results] == [True, False, False, False, True]
    assert [path.name for path in project.root.glob("*.py")] == ["1.py"]
