"""Timers and analytics."""

from typing import Annotated

from taskflow.host.progress import Progress
from taskflow.model.pages import paginate
from taskflow.model.shapes import View, parse_as
from taskflow.server.toolset import Toolset
from taskflow.store.workspace import Workspace
from taskflow.tracker import analytics, preferences, timers
from taskflow.tracker.periods import Grouping, Period
from taskflow.tracker.timers import FinalStatus
from taskflow.workflow.tasks.task import load

toolset = Toolset()

Start = Annotated[str | None, "YYYY-MM-DD in local time, or ISO 8601"]
End = Annotated[str | None, "A date includes that day"]


@toolset.tool(idempotent=True)
def start_timer(workspace: Workspace, task_id: str) -> View:
    """Call this before working on a task, to track focused time. The task becomes in_progress."""
    return timers.start(workspace, task_id)


@toolset.tool(idempotent=True)
def pause_timer(workspace: Workspace, task_id: str) -> View:
    """Stop the clock when you turn to something else. The task becomes paused."""
    return timers.pause(workspace, task_id)


@toolset.tool(idempotent=True, open_world=True)
def stop_timer(
    workspace: Workspace, progress: Progress, task_id: str, final_status: FinalStatus = FinalStatus.DONE
) -> View:
    """Stop the clock and set the task's status. done (default) goes through the completion gate."""
    return timers.stop(workspace, task_id, final_status, progress)


@toolset.tool(read_only=True)
def list_sessions(
    workspace: Workspace,
    task_id: str | None = None,
    start_date: Start = None,
    end_date: End = None,
    limit: int | None = None,
    cursor: str | None = None,
) -> View:
    """List timer sessions, newest first."""
    task = load(workspace, task_id) if task_id else None
    found = analytics.sessions_in(workspace, Period.parse(start_date, end_date), task and task.id)
    if task and not found:
        task.require_existing()  # A mistyped id mustn't read as "no time spent".
    return paginate(found, limit, cursor).view("sessions", timers.view)


@toolset.tool(read_only=True)
def get_analytics(workspace: Workspace, start_date: Start = None, end_date: End = None) -> View:
    """Get focused time in all and per project, the completion rate, and how many tasks have each status."""
    return analytics.summary(workspace, Period.parse(start_date, end_date))


@toolset.tool(read_only=True)
def get_timeline(
    workspace: Workspace, start_date: Start = None, end_date: End = None, group_by: Grouping | None = None
) -> View:
    """Get focused time by day or by ISO week, in local time."""
    grouping = group_by or parse_as(str(preferences.get(workspace, "timeline_group_by")), Grouping, "group_by")
    return {
        "group_by": grouping,
        "timeline": analytics.timeline(workspace, Period.parse(start_date, end_date), grouping),
    }
