"""Where the time went. Timers that ran side by side each count in full."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress

from taskflow.model import record
from taskflow.model.documents import RECORD_FILE
from taskflow.model.errors import BrokenFile, parsing
from taskflow.model.record import Record
from taskflow.model.shapes import View
from taskflow.model.status import Status
from taskflow.store import history
from taskflow.store.workspace import Workspace
from taskflow.text import caseless_key
from taskflow.tracker import projects, timers
from taskflow.tracker.periods import Grouping, Period
from taskflow.tracker.state import sessions
from taskflow.tracker.state.database import reading
from taskflow.tracker.state.sessions import TimerSession
from taskflow.workflow.tasks.catalog import Catalog
from taskflow.workflow.tasks.task import Task, load


def sessions_in(workspace: Workspace, period: Period, task_id: str | None = None) -> list[TimerSession]:
    with reading(workspace) as database:
        return sessions.between(database, *period, task_id)


def running_timers(workspace: Workspace) -> list[View]:
    with reading(workspace) as database:
        return [timers.view(session) for session in sessions.running(database)]


def summary(workspace: Workspace, period: Period) -> View:
    """The period applies to time. Statuses are counted as they are now."""
    statuses = Counter(task.status for task in Catalog(workspace).tasks)
    not_dropped = statuses.total() - statuses[Status.DROPPED]
    names = {project["id"]: project["name"] for project in projects.overview(workspace, [])}
    by_project = _seconds_by_project(workspace, period, names)
    return {
        "total_seconds": round(sum(by_project.values())),
        "task_count": statuses.total(),
        "completion_rate": round(statuses[Status.DONE] / not_dropped, 3) if not_dropped else 0,
        "status_distribution": {status: statuses[status] for status in Status},
        "time_per_project": [
            {"project_id": key, "name": names.get(key, key or "No project"), "total_seconds": round(seconds)}
            for key, seconds in sorted(by_project.items(), key=lambda entry: -entry[1])
        ],
        "running_timers": running_timers(workspace),
    }


def timeline(workspace: Workspace, period: Period, grouping: Grouping) -> list[View]:
    """Oldest first. Days or weeks without any time are left out."""
    totals = defaultdict[str, float](float)
    for session in sessions_in(workspace, period):
        for day, seconds in period.split(session):
            totals[grouping.label(day)] += seconds
    return [{"period": label, "total_seconds": round(totals[label])} for label in sorted(totals)]


def _seconds_by_project(workspace: Workspace, period: Period, project_ids: Iterable[str]) -> dict[str | None, float]:
    by_task = defaultdict[str, float](float)
    for session in sessions_in(workspace, period):
        by_task[session.task_id] += sum(seconds for _, seconds in period.split(session))
    by_project = defaultdict[str | None, float](float)
    spellings: dict[str, str | None] = {caseless_key(project_id): project_id for project_id in project_ids}
    for task_id, seconds in by_task.items():
        project_id = _last_known_record(load(workspace, task_id)).get("project_id", "")
        by_project[spellings.setdefault(caseless_key(project_id), project_id or None)] += seconds
    return by_project


def _last_known_record(task: Task) -> Record:
    """The task's folder may be on another branch, or its record broken. This machine's history still has it."""
    if task.record:
        return task.record
    for text in history.texts(task.folder, RECORD_FILE):
        with suppress(BrokenFile), parsing(RECORD_FILE):
            return record.parse(text, RECORD_FILE)
    return Record()
