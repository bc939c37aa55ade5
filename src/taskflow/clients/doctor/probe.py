"""Starting a server as a client would, to see whether it answers."""

import logging
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import TextIO

import anyio
from mcp import Client, StdioServerParameters, stdio_client

from taskflow.clients.formats.server_entry import Launch, checkout_script
from taskflow.host.invocation import program_path
from taskflow.model.errors import TaskflowError
from taskflow.refine.notion import settings as notion
from taskflow.registry import VARIABLE as TOOLSETS_VARIABLE
from taskflow.store.discovery import WORKING_DIR

# A first start may have to build its environment.
_TIMEOUT_SECONDS = 120
_HARMLESS_VARIABLES = (WORKING_DIR, TOOLSETS_VARIABLE, *notion.KEYS)
_HARMLESS_ARGUMENT = re.compile(r"--(?:toolsets|role)(?:=.*)?|--focus|[^-].*")


def find_program(launch: Launch, folder: Path) -> str | None:
    if os.path.dirname(launch.command):
        return shutil.which(str(folder / launch.command))
    return shutil.which(launch.command, path=launch.env.get("PATH"))


def as_our_own(launch: Launch, folder: Path) -> Launch | None:
    """The launch with our own spelling of the program, if it does no more than serve from this installation."""
    found = find_program(launch, folder)
    if not found or unusual_variables(launch) or not all(map(_HARMLESS_ARGUMENT.fullmatch, launch.args)):
        return None
    # The path that the entry gives may be a link, and a script finds its neighbours by the path that it was run by.
    ours = (str(program_path("taskflow-mcp")), str(checkout_script() or ""))
    same = next((path for path in ours if os.path.exists(path) and os.path.samefile(path, found)), None)
    return Launch(same, launch.args, launch.env) if same else None


def unusual_variables(launch: Launch) -> dict[str, str]:
    """The variables that could change what runs, such as PYTHONPATH, or where a secret goes."""
    changed = {name: value for name, value in launch.env.items() if os.environ.get(name, "") != value}
    return {name: value for name, value in changed.items() if name not in _HARMLESS_VARIABLES}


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
