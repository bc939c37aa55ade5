"""The stream of changes at /events."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NamedTuple

from sse_starlette import EventSourceResponse
from starlette.requests import Request

_BACKLOG = 1_000


class Event(NamedTuple):
    entity: str
    action: str
    payload: object


RESET = Event("store", "reset", {})


class Feed:
    def __init__(self) -> None:
        self._listeners: dict[asyncio.Queue[Event], asyncio.AbstractEventLoop] = {}

    def publish(self, events: list[Event]) -> None:
        """From any thread. It never waits for a listener."""
        for queue, loop in self._listeners.copy().items():
            with suppress(RuntimeError):  # The board is shutting down.
                loop.call_soon_threadsafe(_offer, queue, events)

    async def stream(self, _request: Request) -> EventSourceResponse:
        return EventSourceResponse(self._messages(), send_timeout=30, sep="\n")

    async def _messages(self) -> AsyncIterator[dict[str, object]]:
        queue = asyncio.Queue[Event]()
        self._listeners[queue] = asyncio.get_running_loop()
        try:
            yield {"comment": "connected", "retry": 1_000}
            while True:
                yield {"data": json.dumps((await queue.get())._asdict())}
        finally:
            del self._listeners[queue]


def _offer(queue: asyncio.Queue[Event], events: list[Event]) -> None:
    """A listener that is too far behind is told to start again from /sync."""
    if queue.qsize() + len(events) > _BACKLOG:
        while not queue.empty():
            queue.get_nowait()
        events = [RESET]
    for event in events:
        queue.put_nowait(event)
