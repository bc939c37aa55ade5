"""From a page function to a response."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import urlencode

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse

from taskflow.board import diff_rows, markup, waiting
from taskflow.board.auth import project_key
from taskflow.board.controls import BoardWording, control_for, quote_path
from taskflow.model.errors import NotFound, TaskflowError
from taskflow.model.status import Priority
from taskflow.store.workspace import Workspace
from taskflow.text import count, duration
from taskflow.tracker import preferences


class Content(NamedTuple):
    template: str
    values: dict[str, Any]


PageFunction = Callable[[Workspace, Request], Content]


class Renderer:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader("taskflow.board"), autoescape=True, trim_blocks=True, lstrip_blocks=True
        )
        filters: dict[str, Any] = self._templates.filters
        filters |= {
            "ago": _ago,
            "counted": count,
            "diff_rows": diff_rows.rows,
            "duration": duration,
            "markdown": markup.render,
            "quote_path": quote_path,
        }
        constants: dict[str, Any] = self._templates.globals
        constants |= {"root": workspace.root, "project_key": project_key(workspace), "priorities": Priority}

    def endpoint(self, page: PageFunction) -> Callable[[Request], HTMLResponse]:
        def respond(request: Request) -> HTMLResponse:
            try:
                return self._render(request, page(self._workspace, request), 200)
            except (TaskflowError, OSError) as error:
                # A live page whose task has been archived has not failed, but browsers would log an error status.
                status = 200 if "x-refresh" in request.headers else _status_for(error)
                values = {"message": BoardWording(self._workspace).describe(error), "control": control_for(error)}
                return self._render(request, Content("error.html", values), status)

        return respond

    def _render(self, request: Request, content: Content, status: int) -> HTMLResponse:
        def url_with(**changed: object) -> str:
            return "?" + urlencode({key: value for key, value in {**request.query_params, **changed}.items() if value})

        theme = preferences.Theme.SYSTEM
        with suppress(TaskflowError):
            theme = preferences.get(self._workspace, "theme")
        shared = {
            "request": request,
            "url_with": url_with,
            "theme": theme,
            "waiting_count": len(waiting.for_request(self._workspace, request)),
        }
        html = self._templates.get_template(content.template).render(shared | content.values)
        return HTMLResponse(html.encode(errors="replace"), status)


def _status_for(error: Exception) -> int:
    if isinstance(error, NotFound):
        return 404
    return 400 if isinstance(error, TaskflowError) else 500


def _ago(moment: str) -> str:
    try:
        seconds = time.time() - datetime.fromisoformat(moment).timestamp()
    except ValueError:
        return moment  # Typed by hand.
    if seconds >= 24 * 3600:
        return f"on {moment[:10]}"
    return "just now" if seconds < 60 else f"{duration(seconds)} ago"
