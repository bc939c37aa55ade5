"""The real Claude Code CLI, set up as the README says."""

import json
import subprocess
from pathlib import Path

import pytest
from support.claude_code import Call, Delegate, Script, claude_code

LAUNCHER = Path(__file__).parents[2] / "start-mcp.sh"
TASK = "login-timeout"
LABELS = ["Reproduce the timeout", "Refresh the session"]
PENDING = [{"label": label, "status": "pending"} for label in LABELS]

# Headless, the CLI gives a server from `claude mcp add` about two seconds, which a busy machine can
# miss. It waits for one that is named on the command line.
CONFIG = json.dumps({"mcpServers": {"taskflow": {"command": str(LAUNCHER)}}})
FLAGS = ["--mcp-config", CONFIG, "--allowedTools", "mcp__taskflow"]


def taskflow(tool, **arguments):
    return Call(f"mcp__taskflow__{tool}", task_id=TASK, **arguments)


def finish(label):
    return taskflow("set_checklist_item_status", task_label=label, status="done")


def statuses(claude):
    checklist = json.loads((claude.project / ".tasks" / TASK / "CHECKLIST.json").read_bytes())
    return {item["label"]: item["status"] for item in checklist}


@pytest.fixture
def claude(tmp_path_factory):
    with claude_code(tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("home")) as claude:
        # The CLI is cut off from the network, so the first start cannot be left to it.
        subprocess.run([LAUNCHER, "--help"], check=True)
        yield claude


def test_claude_code_shows_the_server_as_connected(claude):
    claude.run("mcp", "add", "taskflow", LAUNCHER)

    [line] = [line for line in claude.run("mcp", "list").splitlines() if line.startswith("taskflow:")]
    assert line.endswith("✔ Connected")
    assert not (claude.project / ".tasks").exists()


def test_claude_code_carries_a_task_from_investigation_to_a_finished_checklist(claude):
    script = Script(
        taskflow("write_solution_plan", content="Guess."),
        taskflow("write_investigation", content="The session expires mid-login."),
        taskflow("write_solution_plan", content="Refresh it first."),
        taskflow("write_checklist", checklist=PENDING),
        *map(finish, LABELS),
        taskflow("read_solution_plan"),
        "Fixed.",
    )

    assert claude.play(script, *FLAGS).strip() == "Fixed."

    refusal, *accepted = script.results
    assert refusal.is_error
    assert refusal.text.startswith("Cannot write SOLUTION_PLAN.md without INVESTIGATION.md")
    assert [result for result in accepted if result.is_error] == []
    assert accepted[-1].text.startswith("Refresh it first.")
    assert statuses(claude) == dict.fromkeys(LABELS, "done")
    log = (claude.project / ".tasks" / "tool_actions.log").read_bytes().splitlines()
    assert [f"mcp__taskflow__{json.loads(line)['tool']}" for line in log] == [call.tool for call in script.calls]


def test_parallel_sub_agents_share_one_checklist(claude):
    workers = [Script(finish(label), "Done.") for label in LABELS]
    lead = Script(
        taskflow("write_investigation"),
        taskflow("write_solution_plan"),
        taskflow("write_checklist", checklist=PENDING),
        [Delegate("general-purpose", worker) for worker in workers],
        "Fixed.",
    )

    claude.play(lead, *FLAGS)

    for label, worker in zip(LABELS, workers, strict=True):
        assert worker.results[0].text.startswith(f"Updated item '{label}'")
    assert statuses(claude) == dict.fromkeys(LABELS, "done")
