"""Listening on a port."""

import errno
import socket
import threading
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from taskflow.model.errors import TaskflowError
from taskflow.web.access import is_loopback

_BEYOND_LOOPBACK = (
    "Warning: This is plain HTTP, so the token crosses the network readable. Use a TLS proxy or a tunnel.\n"
    "If another device doesn't know this machine's name, use its IP address instead."
)


class Listener:
    """The port is taken at once, so that an address can be printed, and a failure explained, before serving."""

    def __init__(self, host: str, port: int) -> None:
        try:
            self._socket = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise TaskflowError(
                    f"Port {port} is in use. Stop what has it, or choose another with --port."
                ) from None
            raise TaskflowError(f"Can't listen on {host} port {port}: {error.strerror}.") from None
        # Connections inherit this. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        self.port: int = self._socket.getsockname()[1]
        self.url = f"http://{name}:{self.port}"
        self.warning = None if is_loopback(host) else _BEYOND_LOOPBACK
        self.stopping = threading.Event()

    def serve(self, app: ASGIApp) -> None:
        # No access log: an address may carry a token.
        settings = uvicorn.Config(app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=1)
        with self._socket, suppress(KeyboardInterrupt):
            _Server(settings, self.stopping).run([self._socket])


class _Server(uvicorn.Server):
    """It tells long requests to end while they can still answer."""

    def __init__(self, config: uvicorn.Config, stopping: threading.Event) -> None:
        super().__init__(config)
        self._stopping = stopping

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._stopping.set()
        await super().shutdown(sockets)
