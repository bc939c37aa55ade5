"""Tool calls: each is logged, checked and run on a worker thread."""

import asyncio
import itertools
import logging
from collections.abc import Generator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import anyio
from anyio import to_thread
from mcp import types
from mcp.server import ServerRequestContext

from taskflow.model.errors import NotFound, TaskflowError, explain
from taskflow.model.text import closest, listing
from taskflow.server import arguments
from taskflow.server.toolset import Offered, Tool, as_text, text_block
from taskflow.store.audit import audited
from taskflow.store.workspace import Workspace
from taskflow.workflow.checks import Progress

Context = ServerRequestContext[Any]

_WORKERS = 64
logger = logging.getLogger(__name__)


class Calls:
    def __init__(self, workspace: Workspace, tools: Mapping[str, Tool]) -> None:
        self._workspace = workspace
        self._tools = tools
        # Not the default pool: the transport needs that one, also while every call waits for a lock.
        self._workers = anyio.CapacityLimiter(_WORKERS)

    async def list(self, _context: Context, _params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.listing for tool in self._tools.values()])

    async def call(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        with _progress_of(context) as progress:

            @audited(self._workspace, "mcp", self._task_named)
            def run(name: str, sent: Mapping[str, Any]) -> str:
                supplies = {Workspace: self._workspace, Progress: progress, Offered: Offered(self._tools)}
                return as_text(self._find(name).handler.call(sent, supplies))

            try:
                text = await to_thread.run_sync(
                    run, params.name, params.arguments or {}, abandon_on_cancel=True, limiter=self._workers
                )
            except Exception as error:
                if not isinstance(error, TaskflowError | OSError):
                    logger.exception("%s failed", params.name)
                return types.CallToolResult(content=[text_block(explain(error))], is_error=True)
        return types.CallToolResult(content=[text_block(text)], is_error=False)

    def _find(self, name: str) -> Tool:
        if name not in self._tools:
            near = closest(name, self._tools)
            advice = f"Did you mean {listing(near)}?" if near else "List the tools to see what there is."
            raise NotFound(f"Unknown tool: {listing([name])}. {advice}")
        return self._tools[name]

    def _task_named(self, name: str, sent: Mapping[str, Any]) -> object:
        return arguments.task_named(self._tools[name].handler.parameters if name in self._tools else {}, sent)


@contextmanager
def _progress_of(context: Context) -> Generator[Progress]:
    """Lets a worker thread report to the client, and tells it when nobody is waiting any more."""
    loop, steps = asyncio.get_running_loop(), itertools.count(1)

    def report(message: str) -> None:
        if not progress.cancelled.is_set():
            sending = context.session.report_progress(next(steps), message=message)
            with suppress(Exception):  # A client that has gone is no reason to fail the work.
                asyncio.run_coroutine_threadsafe(sending, loop).result(timeout=1)

    progress = Progress(report)
    try:
        yield progress
    finally:
        progress.cancelled.set()
