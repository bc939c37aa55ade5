"""Every request passes here first."""

from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from taskflow.model.errors import InvalidInput
from taskflow.model.text import fingerprint
from taskflow.web.access import Hosts, Token, agent_token

_REQUEST_BYTES = 2_000_000
_COOKIE_SECONDS = 90 * 24 * 3600
_SIGN_IN = (
    "This board needs its token. Open the link that `taskflow board` printed. If you have lost it, run "
    "`taskflow board` again in the project's folder: it finds this running board, and prints and opens its link."
)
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


class AuthMiddleware:
    def __init__(self, app: ASGIApp, token: Token, hosts: Hosts) -> None:
        self._app, self._token, self._hosts = app, token, hosts
        # Browsers share cookies between ports, and two boards may have different tokens.
        self._cookie = f"taskflow-{fingerprint(token.secret)[:6]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        instead = self._intercept(Request(scope)) if scope["type"] == "http" else None
        await (instead or self._app)(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        if denial := self._hosts.denial(request.headers):
            return PlainTextResponse(denial[1], denial[0])
        if request.method == "GET" and self._token.matches(request.query_params.get("token")):
            return self._trade_token_for_cookie(request)
        if not (self._token.is_bearer_of(request.headers) or self._token.matches(request.cookies.get(self._cookie))):
            return PlainTextResponse(_SIGN_IN, 401, {"WWW-Authenticate": "Bearer"})
        if "transfer-encoding" in request.headers:
            return PlainTextResponse("Send a Content-Length.", 411)
        if int(request.headers.get("content-length", 0)) > _REQUEST_BYTES:
            return PlainTextResponse(f"A request may have up to {_REQUEST_BYTES:,} bytes.", 413)
        return None

    def _trade_token_for_cookie(self, request: Request) -> Response:
        """So that the token leaves the address bar."""
        rest = request.url.remove_query_params("token").query
        # One leading slash only: with two, the rest would be read as another site.
        response = RedirectResponse(f"/{quote(request.scope['path'].lstrip('/'))}{'?' if rest else ''}{rest}", 303)
        secure = request.url.scheme == "https"
        # Strict would lose the cookie when the link is opened from a chat app. Changes are guarded by Origin.
        response.set_cookie(
            self._cookie, self._token.secret, _COOKIE_SECONDS, httponly=True, samesite="lax", secure=secure
        )
        return response
