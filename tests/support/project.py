"""A project folder, and the ways in which agents and people reach it."""

import gc
import json
import os
import signal
import subprocess
import sysconfig
import threading
from contextlib import asynccontextmanager, chdir
from pathlib import Path

from click.testing import CliRunner
from mcp import Client, StdioServerParameters

from taskflow.cli.main import main
from taskflow.server.app import create_server
from taskflow.server.toolsets import load
from taskflow.store.workspace import Workspace

TASKFLOW = str(Path(sysconfig.get_path("scripts"), "taskflow"))
TASKFLOW_MCP = str(Path(sysconfig.get_path("scripts"), "taskflow-mcp"))


def _in_process(arguments, stdin, env, cwd):
    on_terminate, on_hang_up = signal.getsignal(signal.SIGTERM), signal.getsignal(signal.SIGHUP)
    try:
        with chdir(cwd):
            done = CliRunner().invoke(main, arguments, stdin, env, catch_exceptions=False)
    finally:  # A hook switches the collector off, and `verify` handles signals.
        gc.enable()
        signal.signal(signal.SIGTERM, on_terminate)
        signal.signal(signal.SIGHUP, on_hang_up)
    return done.exit_code, done.stdout, done.stderr


def _as_process(arguments, stdin, env, cwd):
    done = subprocess.run(
        [TASKFLOW, *arguments],
        cwd=cwd,
        env=os.environ | env,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    return done.returncode, done.stdout, done.stderr


class Agent:
    def __init__(self, client):
        self.client = client

    async def attempt(self, tool, /, **arguments):
        """Whether the call failed, and its text."""
        result = await self.client.call_tool(tool, arguments)
        return result.is_error, "".join(block.text for block in result.content)

    async def call(self, tool, /, **arguments):
        failed, text = await self.attempt(tool, **arguments)
        assert not failed, text
        return text

    async def data(self, tool, /, **arguments):
        return json.loads(await self.call(tool, **arguments))

    async def refusal(self, tool, /, **arguments):
        failed, text = await self.attempt(tool, **arguments)
        assert failed, text
        assert not text.startswith("Unexpected"), text
        return text

    async def tool_names(self):
        return [tool.name for tool in (await self.client.list_tools()).tools]

    async def plan(self, task_id):
        await self.call("write_investigation", task_id=task_id, content="# Investigation\n\nThe cache is cold.\n")
        await self.call("write_solution_plan", task_id=task_id, content="# Plan\n\nWarm the cache.\n")

    async def prepare(self, task_id, *labels, status="pending"):
        """Take a task as far as its checklist."""
        await self.plan(task_id)
        items = [{"label": label, "status": status} for label in labels]
        await self.call("write_checklist", task_id=task_id, checklist=items)

    async def set_item(self, task_id, label, status, **notes):
        return await self.call("set_checklist_item_status", task_id=task_id, task_label=label, status=status, **notes)


class Project:
    def __init__(self, root):
        root.mkdir(parents=True, exist_ok=True)
        self.root = root
        self.store = root / ".tasks"

    @asynccontextmanager
    async def connect(self, *toolsets, **client_options):
        """A server in this process."""
        server = create_server(Workspace(self.root), load(toolsets or ["workflow"]))
        async with Client(server, **client_options) as client:
            yield Agent(client)

    @asynccontextmanager
    async def spawn(self, *arguments, env=None, cwd=None, **client_options):
        """A server in a process of its own, over stdio."""
        command = StdioServerParameters(
            command=TASKFLOW_MCP, args=list(arguments), env=os.environ | (env or {}), cwd=cwd or self.root
        )
        async with Client(command, **client_options) as client:
            yield Agent(client)

    def cli(self, *arguments, status=0, stdin="", env=None, cwd=None, as_process=False):
        """Run `taskflow`, expecting that exit status. Returns stdout, and stderr too if it fails."""
        # In this process, a command has the folder, the environment and the streams to itself only on the main thread.
        is_alone = threading.current_thread() is threading.main_thread()
        run = _in_process if is_alone and not as_process and os.name == "posix" else _as_process
        code, out, errors = run([*map(str, arguments)], stdin, env or {}, cwd or self.root)
        assert code == status, out + errors
        assert "Traceback" not in errors, errors
        return out + errors if status else out

    def cli_data(self, *arguments):
        return json.loads(self.cli(*arguments, "--json"))

    def git(self, *arguments, status=0):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, encoding="utf-8")
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def commit(self, message="Work"):
        if not (self.root / ".git").exists():
            self.git("init", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", message)

    def put(self, name, content):
        """Write a file of the store by hand."""
        path = self.store / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def text(self, name):
        return (self.store / name).read_bytes().decode()

    def json(self, name):
        return json.loads(self.text(name))

    def configure(self, toml):
        self.put("config.toml", toml)

    def log(self):
        return [json.loads(line) for line in self.text("tool_actions.log").splitlines()]
