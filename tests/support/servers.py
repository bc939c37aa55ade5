"""Servers in unusual circumstances: limited, about to be killed, or spoken to without a client library."""

import json
import os
import subprocess
import sys
import threading
from contextlib import asynccontextmanager, contextmanager

import pytest
from mcp import Client, StdioServerParameters
from support.project import TASKFLOW_MCP, Agent

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell, signals or links")


@asynccontextmanager
async def spawn_after(project, shell_commands, *command):
    """A server that replaces a shell, and so has its process id, limits and redirections."""
    parameters = StdioServerParameters(
        command="/bin/sh",
        args=["-c", f'{shell_commands}; exec "$@"', "sh", *(command or [TASKFLOW_MCP])],
        # Under a limit on file size, Python can leave truncated bytecode behind.
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        cwd=project.root,
    )
    async with Client(parameters) as client:
        yield Agent(client)


class Wire:
    def __init__(self, process):
        self.process = process

    def send(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def request(self, number, method, params):
        """`params` is JSON text, so that it can hold what no library would send."""
        self.send(f'{{"jsonrpc":"2.0","id":{number},"method":"{method}","params":{params}}}'.encode())

    def reply(self, number):
        return next(message for message in map(json.loads, self.process.stdout) if message.get("id") == number)


@contextmanager
def wire(project):
    with subprocess.Popen([TASKFLOW_MCP], cwd=project.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        try:
            server = Wire(process)
            hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
            server.request(0, "initialize", json.dumps(hello))
            server.reply(0)
            server.send(b'{"jsonrpc":"2.0","method":"notifications/initialized"}')
            yield server
        finally:
            watchdog.cancel()
            process.kill()
