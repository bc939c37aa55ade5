"""Serving over stdin and stdout."""

import os
import threading
from typing import Any

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server

_GRACE_SECONDS = 1


def serve(server: Server[Any]) -> None:
    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)
    # Python waits for worker threads, and one may be waiting for a lock. A write is safe to cut off at any point.
    deadline = threading.Timer(_GRACE_SECONDS, os._exit, [0])
    deadline.daemon = True
    deadline.start()
