"""A bug is fixed and the fix proved, with a real client and a real server in a temporary git repository."""

import json
import os
import shutil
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

_TASK = "export-last-row"
_BUGGY = 'def rows(text):\n    return text.split("\\n")[:-1]\n'
_FIXED = "def rows(text):\n    return text.splitlines()\n"
_TEST = """import unittest

from export import rows


class Rows(unittest.TestCase):
    def test_last_row(self):
        self.assertEqual(rows("a\\nb"), ["a", "b"])
"""
_LAZY_TEST = _TEST.replace('assertEqual(rows("a\\nb"), ["a", "b"])', 'assertIn("a", rows("a\\nb"))')
_INVESTIGATION = """# Export drops the last row

It happens when the file has no final newline: export.py:2 always cuts off the last piece.
"""
_PLAN = "# Plan\n\nUse splitlines() in export.py. Verify with test_export.py.\n"
_STEP = "Fix rows()"


def run_demo() -> None:
    if shutil.which("git") is None:
        raise click.ClickException("The demo needs git, to see what the agent changes. Install it, and try again.")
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
    project = folder / "shop"
    # The user's git settings may sign commits or run hooks.
    environment = {HOME_VARIABLE: str(folder / "home"), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    _set_up(project, environment)
    command = ["-I", "-m", "taskflow.cli.serve", str(project)]
    async with Client(StdioServerParameters(command=sys.executable, args=command, env=environment)) as client:
        await _work(_Agent(client), project)

    _scene("What is left: plain files, and a log of every call")
    for path in (*sorted((project / ".tasks" / _TASK).iterdir()), project / ".tasks" / "tool_actions.log"):
        terminal.say(path.relative_to(project).as_posix())


async def _work(agent: _Agent, project: Path) -> None:
    test = project / "test_export.py"

    _scene("An agent wants to skip the thinking")
    await agent.call("write_solution_plan", content=_PLAN, refused=True)

    _scene("It investigates, plans, and takes the first step")
    await agent.call("write_investigation", content=_INVESTIGATION)
    await agent.call("write_solution_plan", content=_PLAN)
    await agent.call("write_checklist", checklist=[{"label": _STEP}])
    await agent.call("claim_checklist_item", agent="implementer")

    _scene('It fixes the code, adds a test that would pass anyway, and says "done". It is caught')
    (project / "export.py").write_text(_FIXED, encoding="utf-8")
    test.write_text(_LAZY_TEST, encoding="utf-8")
    await agent.call("set_checklist_item_status", task_label=_STEP, status="done", notes="The tests pass.")
    await agent.call("complete_task", refused=True)

    _scene("It writes a test that needs the fix, and the gate opens")
    test.write_text(_TEST, encoding="utf-8")
    await agent.call("complete_task", summary="rows() uses splitlines().")


def _set_up(project: Path, environment: dict[str, str]) -> None:
    """A repository with a bug, and a check that its owner has trusted."""
    (project / ".tasks").mkdir(parents=True)
    (project / "export.py").write_text(_BUGGY, encoding="utf-8")
    test = json.dumps(join([sys.executable, "-B", "-m", "unittest"]), ensure_ascii=False)
    settings = f'[gates]\nproof = "explain"\n\n[checks.tests]\nrun = {test}\n'
    (project / ".tasks" / "config.toml").write_text(settings, encoding="utf-8")
    # In a git hook, GIT_DIR and the like would send these commands to the user's own repository.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    for command in (
        ["git", "init"],
        ["git", "add", "."],
        ["git", "-c", "user.name=Demo", "-c", "user.email=demo@example.com", "commit", "-m", "Export rows"],
        [sys.executable, "-I", "-m", "taskflow.cli.main", "trust", "--yes", "-C", str(project)],
    ):
        subprocess.run(
            command, cwd=project, env=inherited | environment, stdin=subprocess.DEVNULL, capture_output=True, check=True
        )


def _scene(title: str) -> None:
    terminal.say(f"\n=== {title} ===")
