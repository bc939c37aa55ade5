"""A bug goes through the workflow, with a real client and a real server in a temporary folder."""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import anyio
import click
from mcp import Client, StdioServerParameters, types

from taskflow.cli import terminal
from taskflow.host.home import HOME_VARIABLE
from taskflow.host.invocation import join
from taskflow.model.text import clip_bytes

_TASK = "export-last-row"
_BUGGY = 'def rows(text):\n    return text.split("\\n")[:-1]\n'
_FIXED = "def rows(text):\n    return text.splitlines()\n"
_TEST = """from export import rows

if (found := rows("a\\nb")) != ["a", "b"]:
    raise SystemExit(f"FAILED: expected the rows a and b, got {found}")
"""
_INVESTIGATION = """# Export drops the last row

It happens when the file has no final newline: export.py:2 always cuts off the last piece.
"""
_PLAN = "# Plan\n\nAdd a newline before splitting. Verify with test_export.py.\n"
_STEPS = ("Add a failing test", "Fix rows()")


def run_demo() -> None:
    with tempfile.TemporaryDirectory(prefix="taskflow-demo-") as folder:
        anyio.run(_play, Path(folder))


class _Agent:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def call(self, tool: str, *, refused: bool = False, **arguments: object) -> None:
        result = await self._client.call_tool(tool, {"task_id": _TASK, **arguments})
        text = "".join(block.text for block in result.content if isinstance(block, types.TextContent))
        terminal.say(f"> {tool}{'  (refused)' if result.is_error else ''}\n{textwrap.indent(text, '    ')}")
        if result.is_error != refused:
            raise click.ClickException(f"The demo expected {tool} to be {'refused' if refused else 'accepted'}.")


async def _play(folder: Path) -> None:
    project, environment = folder / "shop", {HOME_VARIABLE: str(folder / "home")}
    _set_up(project, environment)
    command = ["-I", "-m", "taskflow.cli.serve", str(project)]
    async with Client(StdioServerParameters(command=sys.executable, args=command, env=environment)) as client:
        await _work(_Agent(client), project)

    _scene("What is left: plain files, and a log of every call")
    for path in sorted((project / ".tasks" / _TASK).iterdir()):
        terminal.say(f"{path.relative_to(project).as_posix()}  ({path.stat().st_size} bytes)")
    log = (project / ".tasks" / "tool_actions.log").read_text(encoding="utf-8").splitlines()
    terminal.say(f".tasks/tool_actions.log  ({len(log)} lines; the last is below)\n{clip_bytes(log[-1], 500)}")


async def _work(agent: _Agent, project: Path) -> None:
    _scene("An agent wants to skip the thinking")
    await agent.call("write_solution_plan", content=_PLAN, refused=True)

    _scene("It investigates, plans, and lists the steps")
    await agent.call("write_investigation", content=_INVESTIGATION)
    await agent.call("write_solution_plan", content=_PLAN)
    await agent.call("write_checklist", checklist=[{"label": step, "status": "pending"} for step in _STEPS])

    _scene("Someone changes the plan in an editor, and the checklist goes stale")
    plan = project / ".tasks" / _TASK / "SOLUTION_PLAN.md"
    plan.write_text(_PLAN.replace("Add a newline before splitting", "Use splitlines()"), encoding="utf-8")
    await agent.call("claim_checklist_item", agent="implementer-1", refused=True)

    _scene("A new agent, with no memory, catches up in one call")
    await agent.call("resume_task")
    await agent.call("confirm_document", document="checklist")

    _scene("Two implementers get different items")
    await agent.call("claim_checklist_item", agent="implementer-1")
    await agent.call("claim_checklist_item", agent="implementer-2")
    (project / "test_export.py").write_text(_TEST, encoding="utf-8")
    for step in _STEPS:
        await agent.call("set_checklist_item_status", task_label=step, status="done")

    _scene('One said "done" without changing the code. The server runs the test itself')
    await agent.call("complete_task", refused=True)

    _scene("With the code fixed, the gate opens")
    (project / "export.py").write_text(_FIXED, encoding="utf-8")
    await agent.call("complete_task", summary="rows() uses splitlines().")


def _set_up(project: Path, environment: dict[str, str]) -> None:
    """A project with a bug, and a check that its owner has trusted."""
    (project / ".tasks").mkdir(parents=True)
    (project / "export.py").write_text(_BUGGY, encoding="utf-8")
    test = json.dumps(join([sys.executable, "-B", "test_export.py"]), ensure_ascii=False)
    (project / ".tasks" / "config.toml").write_text(f"[checks.tests]\nrun = {test}\n", encoding="utf-8")
    trust = [sys.executable, "-I", "-m", "taskflow.cli.main", "trust", "--yes", "-C", str(project)]
    subprocess.run(trust, env=os.environ | environment, stdin=subprocess.DEVNULL, capture_output=True, check=True)


def _scene(title: str) -> None:
    terminal.say(f"\n=== {title} ===")
