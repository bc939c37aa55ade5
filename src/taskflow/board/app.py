"""Putting the board together, and running it."""

import threading
import webbrowser
from collections.abc import Callable, Iterable
from urllib.parse import urlencode

from starlette.applications import Starlette
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from taskflow.board import actions, pages, state
from taskflow.board.auth import AuthMiddleware, board_token
from taskflow.board.feed import Feed
from taskflow.board.rendering import Renderer
from taskflow.board.watcher import Watcher
from taskflow.store.workspace import Workspace
from taskflow.web.access import Hosts
from taskflow.web.listener import Listener


def serve(
    workspace: Workspace,
    host: str,
    port: int,
    allowed_hosts: Iterable[str],
    say: Callable[[str], None],
    *,
    browse: bool,
) -> None:
    token, listener, feed, renderer = board_token(), Listener(host, port), Feed(), Renderer(workspace)
    routes = [
        *(Route(path, renderer.endpoint(page)) for path, page in pages.ROUTES.items()),
        Route("/actions/{name}", actions.endpoint(workspace), methods=["POST"]),
        Route("/events", feed.stream),
        Route("/sync", state.endpoint(workspace)),
        Mount("/static", StaticFiles(packages=[("taskflow.board", "static")])),
    ]
    app = AuthMiddleware(Starlette(routes=routes), token, Hosts(host, allowed_hosts))
    with Watcher(workspace, feed.publish):
        link = f"{listener.url}/?{urlencode({'token': token.secret})}"
        say("\n".join(filter(None, [f"The board of {workspace.root} is at {link}", listener.warning])))
        if browse:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        listener.serve(app)
