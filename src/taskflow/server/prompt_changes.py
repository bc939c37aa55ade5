"""Telling clients when a prompt appears or goes, such as for a new queue category."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.subscriptions import PromptsListChanged

ListPrompts = Callable[[Any, Any], Awaitable[types.ListPromptsResult]]

_POLL_SECONDS = 1
_MOST_SESSIONS = 1_000


class PromptChanges:
    """Revision 2026-07-28 listens on a subscription, and 2025-11-25 is told on its session."""

    def __init__(self, list_prompts: ListPrompts) -> None:
        self._list_prompts = list_prompts
        self._bus = InMemorySubscriptionBus()
        self.listen = ListenHandler(self._bus)
        self._sessions: dict[int, ServerSession] = {}

    async def list_prompts(self, context: ServerRequestContext[Any], params: object) -> types.ListPromptsResult:
        if context.protocol_version < "2026" and len(self._sessions) < _MOST_SESSIONS:
            # A session object is made for each request; the client's greeting is one for each connection.
            self._sessions[id(context.session.client_params)] = context.session
        return await self._list_prompts(context, params)

    @asynccontextmanager
    async def watching(self, _server: object) -> AsyncGenerator[None]:
        async with anyio.create_task_group() as group:
            group.start_soon(self._watch, await self._names())
            yield
            group.cancel_scope.cancel()

    async def _watch(self, known: list[str]) -> None:
        while True:
            await anyio.sleep(_POLL_SECONDS)
            if (names := await self._names()) != known:
                known = names
                await self._bus.publish(PromptsListChanged())
                # A client that cares lists the prompts again, and so signs up for the next change.
                sessions, self._sessions = self._sessions, {}
                for session in sessions.values():
                    with suppress(Exception):
                        await session.send_prompt_list_changed()

    async def _names(self) -> list[str]:
        with suppress(MCPError):
            return [prompt.name for prompt in (await self._list_prompts(None, None)).prompts]
        return []
