"""The whole state as data: for /sync, and for telling what has changed."""

import json
from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import Response

from taskflow.model.errors import TaskflowError, explain
from taskflow.model.pages import MAX_LIMIT
from taskflow.model.shapes import View
from taskflow.store.workspace import Workspace
from taskflow.tracker import preferences, projects, timers
from taskflow.tracker.periods import Period
from taskflow.tracker.state import activity, messages, notifications, sessions
from taskflow.tracker.state.database import reading
from taskflow.workflow.finding import views
from taskflow.workflow.tasks.catalog import Catalog


def endpoint(workspace: Workspace) -> Callable[[Request], Response]:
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


def local_records(workspace: Workspace, activity_pages: int | None = None) -> dict[str, list[View]]:
    """Newest first."""
    with reading(workspace) as database:
        return {
            "sessions": [timers.view(session) for session in sessions.between(database, *Period())],
            "messages": messages.everything(database),
            "notifications": notifications.everything(database),
            "activity": activity.newest(database, activity_pages and activity_pages * MAX_LIMIT),
        }
