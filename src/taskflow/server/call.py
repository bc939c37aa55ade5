"""A running tool's line to the client."""

import asyncio
import itertools
import threading
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcp import types
from mcp.server import ServerRequestContext

from taskflow.host.progress import Progress


class Call:
    """A tool gets this by declaring a parameter of this type. Tools run on worker threads."""

    def __init__(
        self, project: Path, context: ServerRequestContext[Any], ended: threading.Event, log_level: str
    ) -> None:
        self.project = project
        self._context, self._ended, self._log_level = context, ended, log_level
        self._loop = asyncio.get_running_loop()

    @property
    def cancelled(self) -> bool:
        """Nobody is waiting for the result any more."""
        return self._ended.is_set()

    def progress(self, done: float, total: float | None = None, message: str | None = None) -> None:
        self._send(self._context.session.report_progress(done, total, message))

    def log(self, message: str) -> None:
        """An info message. On revision 2026-07-28 it is sent only if the request asked for such messages."""
        per_request = (self._context.meta or {}).get(types.LOG_LEVEL_META_KEY)
        if (self._log_level if self._context.protocol_version < "2026" else per_request) in ("debug", "info"):
            # The SDK's own method for this warns that logging is deprecated, on either revision.
            params = types.LoggingMessageNotificationParams(level="info", data=message)
            notification = types.LoggingMessageNotification(params=params)
            self._send(self._context.session.send_notification(notification, self._context.request_id))

    def _send(self, sending: Coroutine[Any, Any, None]) -> None:
        if self.cancelled:
            sending.close()
            return
        with suppress(Exception):  # A client that has gone is no reason to fail the work.
            asyncio.run_coroutine_threadsafe(sending, self._loop).result(timeout=1)


def as_progress(call: Call, ended: threading.Event) -> Progress:
    """The same line, for code below this face."""
    steps = itertools.count(1)
    return Progress(lambda message: call.progress(next(steps), message=message), ended)
