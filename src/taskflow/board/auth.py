"""Every request passes here first.

A browser sends a cookie to every port of a host, so the board sets none. A page keeps the token in `localStorage`,
which is per port, and sends it in a header. A navigation can't, so it gets a loader, which fetches the page.
"""

from importlib.resources import files

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from taskflow.model.errors import InvalidInput
from taskflow.store.workspace import Workspace
from taskflow.text import fingerprint
from taskflow.web import Hosts, Token, agent_token

_MAX_REQUEST_BYTES = 2_000_000
_TOKEN_HEADER = "x-taskflow-token"  # A proxy in front may use Authorization for its own password.
_SIGN_IN = "This board needs its token. For its link, run 'taskflow board' in the project's folder."
_OTHER_PROJECT = "Another project's board has this address now. Start this page's board again, or reload for the other."
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        # The script sends every form. Without it, a form would load a page, and lose what was typed.
        "form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def board_token() -> Token:
    token = Token("TASKFLOW_BOARD_TOKEN", "board-token")
    if token.matches(agent_token().secret):
        raise InvalidInput(f"The token in {token.source} is the agents' own, so they could approve plans. Change it.")
    return token


def project_key(workspace: Workspace) -> str:
    """A page sends this with each request, since another project's board may take over its port."""
    return fingerprint(str(workspace.root))


class AuthMiddleware:
    def __init__(self, app: ASGIApp, token: Token, hosts: Hosts, project: str) -> None:
        self._app, self._token, self._hosts, self._project = app, token, hosts, project

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        response = self._intercept(Request(scope)) if scope["type"] == "http" else None
        await (response or self._app)(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        """The response to send in place of the app's, if the request may not pass."""
        headers = request.headers
        if denial := self._hosts.denial(headers):
            status, reason = denial
            return PlainTextResponse(reason, status)
        if headers.get("x-taskflow-project", self._project) != self._project:
            return PlainTextResponse(_OTHER_PROJECT, 409)
        is_public = request.method == "GET" and request.scope["path"].startswith("/static/")
        if not (is_public or self._token.is_bearer_of(headers) or self._token.matches(headers.get(_TOKEN_HEADER))):
            return _without_token(request)
        if "transfer-encoding" in headers:
            return PlainTextResponse("Send a Content-Length.", 411)
        if int(headers.get("content-length", 0)) > _MAX_REQUEST_BYTES:
            return PlainTextResponse(f"A request may have up to {_MAX_REQUEST_BYTES:,} bytes.", 413)
        return None


def _without_token(request: Request) -> Response:
    challenge, static = {"WWW-Authenticate": "Bearer"}, files("taskflow.board") / "static"
    if request.method != "GET" or "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse(_SIGN_IN, 401, challenge)
    if _TOKEN_HEADER in request.headers:
        return HTMLResponse((static / "sign-in.html").read_bytes(), 401, challenge)
    loader = HTMLResponse((static / "load.html").read_bytes())
    # Earlier releases left the token in a cookie, which would go on reaching other ports.
    for name, value in request.cookies.items():
        if name == f"taskflow-{fingerprint(value)[:6]}":
            loader.delete_cookie(name)
    return loader
