"""The state as data: all of it at /sync, and its changes at /events."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import NamedTuple

from sse_starlette import EventSourceResponse
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from taskflow.model.errors import TaskflowError, explain
from taskflow.model.shapes import View
from taskflow.store.workspace import Workspace
from taskflow.tracker import preferences, projects, timers
from taskflow.tracker.periods import Period
from taskflow.tracker.state import activity, messages, notifications, sessions
from taskflow.tracker.state.database import reading
from taskflow.workflow.finding import views
from taskflow.workflow.tasks.catalog import Catalog

_MAX_BACKLOG = 1_000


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
                loop.call_soon_threadsafe(_enqueue, queue, events)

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


def _enqueue(queue: asyncio.Queue[Event], events: list[Event]) -> None:
    """A listener that is too far behind is told to start again from /sync."""
    if queue.qsize() + len(events) > _MAX_BACKLOG:
        while not queue.empty():
            queue.get_nowait()
        events = [RESET]
    for event in events:
        queue.put_nowait(event)


def sync_endpoint(workspace: Workspace) -> Callable[[Request], Response]:
    def sync(_request: Request) -> Response:
        catalog = Catalog(workspace)
        state: View = {
            "tasks": [views.summary(catalog, task) for task in catalog.tasks],
            "projects": projects.overview(workspace, catalog.tasks),
        }
        try:
            state |= local_records(workspace) | {"settings": preferences.everything(workspace)}
        except TaskflowError as error:
            state |= {"sessions": [], "messages": [], "notifications": [], "activity": [], "settings": {}}
            state["problem"] = explain(error)
        return Response(json.dumps(state), media_type="application/json")

    return sync


def local_records(workspace: Workspace, activity_limit: int | None = None) -> dict[str, list[View]]:
    """Newest first."""
    with reading(workspace) as database:
        return {
            "sessions": [timers.view(session) for session in sessions.between(database, *Period())],
            "messages": messages.everything(database),
            "notifications": notifications.everything(database),
            "activity": activity.newest(database, activity_limit),
        }
