"""Serving over streamable HTTP, always behind a bearer token."""

import sys
from collections.abc import Iterable
from typing import Any

from mcp.server import Server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from taskflow.model import limits
from taskflow.web import Hosts, Listener, agent_token

# JSON may spell one byte of a document with six.
_REQUEST_BYTES = 7 * limits.FILE_BYTES


def serve(server: Server[Any], host: str, port: int, allowed_hosts: Iterable[str]) -> None:
    token, hosts, listener = agent_token(), Hosts(host, allowed_hosts), Listener(host, port)
    mcp_app = server.streamable_http_app(
        max_request_body_size=_REQUEST_BYTES,
        # `Hosts` does this below. The SDK's fixed list can't describe a server that listens on every address.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        app = mcp_app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            if denial := hosts.denial(headers):
                app = PlainTextResponse(denial[1], denial[0])
            elif not token.is_bearer_of(headers):
                app = PlainTextResponse("Send the token: Authorization: Bearer …", 401, {"WWW-Authenticate": "Bearer"})
        await app(scope, receive, send)

    lines = [f"Serving MCP at {listener.url}/mcp", f"The bearer token is in {token.source}", listener.warning]
    sys.stderr.write("".join(f"{line}\n" for line in lines if line))
    listener.serve(guarded)
