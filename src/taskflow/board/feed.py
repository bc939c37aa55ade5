"""The stream of changes at /events."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NamedTuple

from sse_starlette import EventSourceResponse
from starlette.requests import Request
from starlette.responses import PlainTextResponse

_BACKLOG = 1_000


class Event(NamedTuple):
    entity: str
    action: str
    payload: object


RESET = Event("store", "reset", {})
# Only the board's own pages get these two.
RUN_OR_CLAIM = Event("local", "updated", {})
LOGGED = Event("log", "updated", {})


class Feed:
    def __init__(self) -> None:
        self._listeners: dict[asyncio.Queue[Event], asyncio.AbstractEventLoop] = {}
        self._version = time.time_ns()

    def publish(self, events: list[Event]) -> None:
        """From any thread. It never waits for a listener."""
        if events != [LOGGED]:
            self._version += 1
        for queue, loop in self._listeners.copy().items():
            with suppress(RuntimeError):  # The board is shutting down.
                loop.call_soon_threadsafe(_offer, queue, events)

    async def stream(self, request: Request) -> EventSourceResponse:
        return EventSourceResponse(self._messages(is_page="page" in request.query_params), send_timeout=30, sep="\n")

    async def version(self, _request: Request) -> PlainTextResponse:
        """It changes with every event. A hidden tab asks for this, since it has given up its stream."""
        return PlainTextResponse(str(self._version))

    async def _messages(self, *, is_page: bool) -> AsyncIterator[dict[str, object]]:
        queue = asyncio.Queue[Event]()
        self._listeners[queue] = asyncio.get_running_loop()
        try:
            yield {"comment": "connected", "retry": 1_000}
            while True:
                event = await queue.get()
                if is_page or event not in (RUN_OR_CLAIM, LOGGED):
                    yield {"data": json.dumps(event._asdict())}
                    # Let the loop notice a closed tab, or asyncio warns about each further event of a burst.
                    await asyncio.sleep(0)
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
