"""Putting the board together, and running it."""

import threading
import webbrowser
from collections.abc import Callable, Mapping
from urllib.parse import urlencode

from starlette.applications import Starlette
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from taskflow.board import actions, pages, running
from taskflow.board.auth import AuthMiddleware, board_token, project_key
from taskflow.board.feed import Feed, sync_endpoint
from taskflow.board.rendering import Renderer
from taskflow.board.watcher import Watcher
from taskflow.store.workspace import Workspace
from taskflow.text import fingerprint
from taskflow.web import Hosts, Listener, Token


def open_running(
    workspace: Workspace, wanted: Mapping[str, object], say: Callable[[str], None], *, browse: bool
) -> bool:
    """Open this project's board, if one is running with the `wanted` parts of its address, and with our token."""
    token = board_token()
    for board in running.boards_of(workspace):
        matches = all(board["address"].get(key) == value for key, value in wanted.items())
        if matches and board["token_fingerprint"] == fingerprint(token.secret):
            link = _link(board["url"], token)
            say(f"The board of {workspace.root} is already running, at {link}")
            if browse:
                webbrowser.open(link)
            return True
    return False


def serve(workspace: Workspace, address: running.Address, say: Callable[[str], None], *, browse: bool) -> None:
    token, feed, renderer = board_token(), Feed(), Renderer(workspace)
    listener = Listener(address["host"], address["port"])
    routes = [
        *(Route(path, renderer.endpoint(page)) for path, page in pages.ROUTES.items()),
        Route("/actions/{name}", actions.endpoint(workspace, listener.stopping), methods=["POST"]),
        Route("/events", feed.stream),
        Route("/version", feed.version),
        Route("/sync", sync_endpoint(workspace)),
        Mount("/static", StaticFiles(packages=[("taskflow.board", "static")])),
    ]
    hosts = Hosts(address["host"], address["allowed_hosts"])
    app = AuthMiddleware(Starlette(routes=routes), token, hosts, project_key(workspace))
    with (
        Watcher(workspace, feed.publish),
        running.registered(workspace, {**address, "port": listener.port}, listener.url, token.secret),
    ):
        link = _link(listener.url, token)
        message = f"The board of {workspace.root} is at {link}"
        say(f"{message}\n{listener.warning}" if listener.warning else message)
        if browse:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        listener.serve(app)


def _link(url: str, token: Token) -> str:
    return f"{url}/?{urlencode({'token': token.secret})}"
