"""Starting a server as a client would, to see whether it answers."""

import logging
import os
import tempfile
from pathlib import Path
from typing import TextIO

import anyio
from mcp import Client, StdioServerParameters, stdio_client

from taskflow.clients.launch import Launch
from taskflow.model.errors import TaskflowError

# A first start may have to build its environment.
_TIMEOUT_SECONDS = 120


def list_tools(launch: Launch, folder: Path) -> list[str]:
    server = StdioServerParameters(command=launch.command, args=launch.args, env=os.environ | launch.env, cwd=folder)
    # Without a handler, the SDK prints a traceback for each line of output that isn't MCP.
    logging.getLogger("mcp").addHandler(logging.NullHandler())
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        try:
            tools = anyio.run(_ask, server, errors)
        except OSError as error:
            raise TaskflowError(f"it can't be started ({error.strerror})") from None
        except Exception:  # noqa: BLE001 - The command may be any program, and its own output explains more.
            tools = []
        if not tools:
            errors.seek(0)
            said = errors.read()[-1_000:].strip()
            raise TaskflowError("it listed no tools" + (f", and said: {said}" if said else ""))
    return tools


async def _ask(server: StdioServerParameters, errors: TextIO) -> list[str]:
    with anyio.move_on_after(_TIMEOUT_SECONDS):
        # Every server understands the older handshake, also one limited to it by focus mode.
        async with Client(stdio_client(server, errors), mode="legacy") as client:
            return [tool.name for tool in (await client.list_tools()).tools]
    return []
