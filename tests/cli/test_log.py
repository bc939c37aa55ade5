import json
import subprocess

import anyio
import pytest
from support.project import TASKFLOW

pytestmark = pytest.mark.anyio


async def test_the_log_is_filtered_by_task_errors_and_number(agent, project):
    await agent.plan("t")
    await agent.refusal("read_checklist", task_id="t")
    await agent.plan("t2")

    def tools(*options):
        return [entry["tool"] for entry in project.cli_data("log", *options)]

    assert tools("t") == ["write_investigation", "write_solution_plan", "read_checklist"]
    assert tools("--task", "t2", "-n", "1") == ["write_solution_plan"]
    (line,) = project.cli("log", "--errors").splitlines()
    assert "ERROR CHECKLIST.json not found" in line


def test_it_reads_rolled_files_and_the_lines_of_the_original_server_and_skips_the_rest(project):
    old = json.dumps({"tool": "write_checklist", "task_id": "café", "timestamp": "2025-01-02T03:04:05.6", "result": ""})
    project.put("tool_actions.log.1", f"2025-01-02 03:04:05,1 - Processing request\n2025-01-02 03:04:05,2 - {old}\n")
    project.put("tool_actions.log", b'\xff{"tool": "torn\n' + '{"tool": "new", "task_id": "café"}\n'.encode())
    first, second = project.cli("log", "café").splitlines()
    assert first.split() == ["2025-01-02", "03:04:05", "mcp", "write_checklist", "café"]
    assert "new" in second


async def test_follow_shows_calls_as_they_happen_also_after_a_roll(agent, project):
    await agent.call("list_tasks")
    command = [TASKFLOW, "log", "--follow", "--json"]
    with subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE) as process:

        async def next_tool():
            with anyio.fail_after(30):
                line = await anyio.to_thread.run_sync(process.stdout.readline, abandon_on_cancel=True)
            return json.loads(line)["tool"]

        try:
            assert await next_tool() == "list_tasks"
            await agent.call("resume_task")
            (project.store / "tool_actions.log").rename(project.store / "tool_actions.log.1")
            await agent.call("search_tasks", query="x")
            assert [await next_tool(), await next_tool()] == ["resume_task", "search_tasks"]
        finally:
            process.kill()
