"""Starting a server as a client would, to see whether it answers."""

import json
import os
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO

from taskflow.clients.launch import Launch
from taskflow.model.errors import TaskflowError

# A first start may have to build its environment.
_PATIENCE_SECONDS = 120
_HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "taskflow doctor", "version": "1"},
}
_REQUESTS = (
    {"id": 1, "method": "initialize", "params": _HELLO},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
)


def list_tools(launch: Launch, folder: Path) -> list[str]:
    with tempfile.TemporaryFile() as errors:
        try:
            command, pipe = [launch.command, *launch.args], subprocess.PIPE
            process = subprocess.Popen(
                command, cwd=folder, env=os.environ | launch.env, stdin=pipe, stdout=pipe, stderr=errors
            )
        except OSError as error:
            raise TaskflowError(f"it can't be started ({error.strerror})") from None
        tools: list[str] = []
        talk = threading.Thread(target=_converse, args=(process.stdin, process.stdout, tools), daemon=True)
        talk.start()
        talk.join(_PATIENCE_SECONDS)
        with suppress(subprocess.TimeoutExpired):
            process.wait(2)
        process.kill()
        process.wait()
        if not tools:
            errors.seek(max(errors.tell() - 1_000, 0))
            said = errors.read().decode(errors="replace").strip()
            raise TaskflowError("it listed no tools" + (f", and said: {said}" if said else ""))
    return tools


def _converse(requests: IO[bytes], replies: IO[bytes], tools: list[str]) -> None:
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError), replies, requests:
        for request in _REQUESTS:
            requests.write(json.dumps({"jsonrpc": "2.0", **request}).encode() + b"\n")
            requests.flush()
            if "id" in request:
                tools += [tool["name"] for tool in json.loads(replies.readline())["result"].get("tools", ())]
