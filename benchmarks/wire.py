"""The least that an MCP client over stdio can be, so that its own cost hardly shows in a measurement."""

import itertools
import json
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

Json = dict[str, Any]
_HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}


class Refusal(Exception):
    pass


class Gone(Exception):
    """The server ended before it replied."""


class Server:
    def __init__(self, command: list[str], folder: Path) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        self._numbers = itertools.count(1)
        self.request("initialize", _HELLO)
        self._send({"method": "notifications/initialized"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(BrokenPipeError):
            self.process.stdin.close()
        self.process.terminate()
        self.process.stdout.close()
        self.process.wait()

    def request(self, method: str, params: Json) -> Json:
        number = next(self._numbers)
        self._send({"id": number, "method": method, "params": params})
        for line in self.process.stdout:
            message = json.loads(line) if line.endswith(b"\n") else {}
            if message.get("id") == number and "method" not in message:
                if "error" in message:
                    raise Refusal(message["error"]["message"])
                return message["result"]
        raise Gone(method)

    def call(self, tool: str, /, **arguments: object) -> str:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text = "".join(block["text"] for block in result["content"])
        if result.get("isError"):
            raise Refusal(text)
        return text

    def memory_mib(self) -> float:
        """Resident, with its children: a launcher may stay as the server's parent."""
        table = subprocess.check_output(["ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "rss="], text=True)
        rows = [[*map(int, line.split())] for line in table.splitlines()]
        return sum(size for pid, parent, size in rows if self.process.pid in (pid, parent)) / 1024

    def _send(self, message: Json) -> None:
        try:
            self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self.process.stdin.flush()
        except BrokenPipeError:
            raise Gone(message["method"]) from None
