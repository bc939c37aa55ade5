"""Serving over stdin and stdout."""

import os
import threading
from typing import Any

import anyio
from mcp.server import Server
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server

_GRACE_SECONDS = 1


def serve(server: Server[Any], *, focus: bool) -> None:
    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            options = server.create_initialization_options()
            if focus:
                # This loop speaks 2025-11-25 only. From 2026-07-28 on, a call must not change the list of tools.
                async with server.lifespan(server) as state:
                    await serve_loop(server, incoming, outgoing, lifespan_state=state, init_options=options)
            else:
                await server.run(incoming, outgoing, options)

    anyio.run(run)
    # Python waits for worker threads, and one may be waiting for a lock. A write is safe to cut off at any point.
    deadline = threading.Timer(_GRACE_SECONDS, os._exit, [0])
    deadline.daemon = True
    deadline.start()


def serve_nothing() -> None:
    """A server that ended instead would show in the client as one that failed."""
    serve(Server("taskflow"), focus=False)
