"""What the two HTTP faces share: who may talk to them, and listening on a port."""

import errno
import hmac
import ipaddress
import os
import secrets
import socket
import threading
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

import uvicorn
from starlette.datastructures import Headers
from starlette.types import ASGIApp

from taskflow.host import home
from taskflow.model.errors import TaskflowError

_BEYOND_LOOPBACK = (
    "Warning: This is plain HTTP, so the token crosses the network readable. Use a TLS proxy or a tunnel.\n"
    "If another device doesn't know this machine's name, use its IP address instead."
)


class Token:
    """A secret from an environment variable, or else a generated one that is kept in TASKFLOW_HOME."""

    def __init__(self, variable: str, file: str) -> None:
        given = os.environ.get(variable, "").strip()
        self.source = variable if given else str(home.home_folder() / file)
        self.secret = given or home.update(file, lambda kept: (kept or "").strip() or secrets.token_urlsafe(32))

    def matches(self, offered: str | None) -> bool:
        return offered is not None and hmac.compare_digest(offered.encode(errors="replace"), self.secret.encode())

    def is_bearer_of(self, headers: Headers) -> bool:
        scheme, _, offered = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self.matches(offered.strip())


def agent_token() -> Token:
    return Token("TASKFLOW_TOKEN", "mcp-token")


class Hosts:
    """Stops other web pages from reaching us through the user's browser, also by DNS rebinding."""

    def __init__(self, listening_on: str, also: Iterable[str] = ()) -> None:
        self._on_loopback = is_loopback(listening_on)
        self._also = {name.lower() for name in also}
        machine = socket.gethostname().lower()
        own = [] if self._on_loopback else [machine, f"{machine}.local", "host.docker.internal"]
        self._names = {listening_on.lower(), *self._also, *own}

    def denial(self, headers: Headers) -> tuple[int, str] | None:
        """The HTTP status and the reason, if the request must be refused."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._is_ours(_name_in(f"//{host}")):
            return 421, "Unknown Host. To be reached under another name, start with --allow-host NAME."
        # A tunnel may rewrite Host, and leaves Origin alone.
        if origin is not None and origin.lower().partition("://")[2] != host and _name_in(origin) not in self._also:
            return 403, "Requests from other origins are refused."
        return None

    def _is_ours(self, name: str) -> bool:
        # Rebinding needs a name, so a bare address is safe wherever we listen beyond this machine.
        return name in self._names or is_loopback(name) or (not self._on_loopback and _address(name) is not None)


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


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


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(name)
    return None


def _name_in(url: str) -> str:
    with suppress(ValueError):
        return urlsplit(url).hostname or ""
    return ""
