import itertools
import json

import pytest
from support.claude_code import Call, Script, claude_code
from support.project import TASKFLOW_MCP

pytestmark = pytest.mark.anyio

STEPS = [
    ("write_investigation", {"content": "The cache is cold."}),
    ("write_solution_plan", {"content": "Warm it."}),
    ("write_checklist", {"checklist": [{"label": "a", "status": "pending"}]}),
    ("claim_checklist_item", {"agent": "me"}),
    ("set_checklist_item_status", {"task_label": "a", "status": "done"}),
]


async def test_the_tools_follow_the_phase_up_to_the_completion_gate(project, focused):
    await focused.start("task", "t")
    for (tool, arguments), (later, _) in itertools.pairwise(STEPS[:4]):
        assert "phase" in await focused.refusal(later, task_id="t")
        await focused.call(tool, task_id="t", **arguments)
        assert tool not in focused.tools
    assert "Not done: 'a'" in await focused.refusal("complete_task")
    await focused.set_item("t", "a", "done")

    await focused.call("complete_task")

    assert (focused.tools, focused.changes) == ({"start_task"}, 6)
    assert project.json("t/TASK.json")["status"] == "done"
    assert project.log()[-1]["task_id"] == "t"


async def test_cancelling_leaves_the_files_alone_and_starting_again_resumes(project, agent, focused):
    await agent.prepare("t", "a")
    project.commit()

    assert "Warm the cache." in await focused.start("task", "t")
    assert "claim_checklist_item" in focused.tools
    await focused.call("cancel_task")

    assert project.git("status", "--porcelain") == ""


async def test_the_tools_go_back_to_the_earliest_stale_document(project, agent, focused):
    await agent.prepare("t", "a")
    await focused.start("task", "t")
    project.put("t/INVESTIGATION.md", "It is the database.")

    assert "SOLUTION_PLAN.md is stale" in await focused.call("resume_task", task_id="t")
    await focused.call("write_solution_plan", task_id="t", content="Add an index.")
    assert "write_checklist" in focused.tools
    await focused.call("confirm_document", task_id="t", document="checklist")

    assert "claim_checklist_item" in focused.tools


async def test_a_client_that_saw_a_hand_edit_in_the_list_is_told_when_the_list_changes_back(project, agent, focused):
    await agent.prepare("t", "a")
    await focused.start("task", "t")
    project.put("t/INVESTIGATION.md", "Reworded.")
    await focused.refresh()

    await focused.call("confirm_document", task_id="t", document="plan")

    assert "claim_checklist_item" in focused.tools


async def test_a_plan_is_revised_on_purpose_and_then_the_checklist_is_due(agent, focused):
    await agent.prepare("t", "a")
    await focused.start("task", "t")
    assert 'start_task("plan", task_id)' in await focused.refusal("write_solution_plan", task_id="t")
    await focused.call("cancel_task")

    await focused.start("plan", "t")
    await focused.call("read_solution_plan", task_id="t")
    await focused.call("write_solution_plan", task_id="t", content="Add an index.")

    assert "write_checklist" in focused.tools


@pytest.mark.parametrize(("workflow", "task_id"), [("plan", None), ("plan", "new"), ("task", "../x"), ("task", "nul")])
async def test_a_start_that_cannot_work_opens_nothing(focused, workflow, task_id):
    await focused.refusal("start_task", workflow=workflow, task_id=task_id)

    assert focused.changes == 0


@pytest.mark.parametrize(
    ("tool", "arguments", "due"),
    [
        ("write_investigation", {"taskId": "new"}, "write_solution_plan"),
        ("resume_task", {"task_id": "t"}, "claim_checklist_item"),
        ("resume_task", {}, "claim_checklist_item"),
    ],
)
async def test_without_an_id_the_first_task_that_is_written_or_resumed_is_followed(
    agent, focused, tool, arguments, due
):
    await agent.prepare("t", "a")
    await focused.start("task")
    await focused.call("list_tasks")
    assert "task_id" in await focused.refusal("complete_task")

    await focused.call(tool, **arguments)

    assert due in focused.tools


async def test_what_a_gate_or_a_broken_file_asks_for_is_on_offer(project, focused):
    project.configure('[gates]\napproval = true\ninvestigation_sections = ["Cause"]\n')
    await focused.start("task", "t")
    await focused.call("write_investigation", task_id="t", content="No sections")
    await focused.call("write_investigation", task_id="t", content="# Cause\n\nCold.")
    await focused.call("write_solution_plan", task_id="t", content="Warm it.")
    assert "approve" in await focused.refusal("write_checklist", task_id="t")
    project.configure("")
    project.put("t/CHECKLIST.json", "[")

    await focused.call("write_checklist", task_id="t", **STEPS[2][1])

    assert "claim_checklist_item" in focused.tools


def test_claude_code_knows_of_each_tool_in_the_very_turn_that_needs_it(project, tmp_path_factory):
    steps = [("start_task", {"workflow": "task"}), *STEPS, ("complete_task", {}), ("start_task", {"workflow": "task"})]
    script = Script(*(Call(f"mcp__taskflow__{tool}", task_id="t", **arguments) for tool, arguments in steps), "Done.")
    config = json.dumps({"mcpServers": {"taskflow": {"command": TASKFLOW_MCP, "args": ["--focus"]}}})

    with claude_code(project.root, tmp_path_factory.mktemp("home")) as claude:
        claude.play(script, "--mcp-config", config, "--allowedTools", "mcp__taskflow")

    assert [result.text for result in script.results if result.is_error] == []
    turns = zip(script.calls, script.requests, strict=False)
    assert [call.tool for call, request in turns if call.tool not in str(request)] == []
    assert project.json("t/TASK.json")["status"] == "done"
