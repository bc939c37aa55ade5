"""The board's front page: tasks in columns by phase, a page of each."""

from collections.abc import Mapping
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple, TypeVar

from starlette.requests import Request

from taskflow.board.rendering import Content
from taskflow.model.errors import TaskflowError
from taskflow.model.pages import Page, paginate
from taskflow.model.phases import Phase
from taskflow.model.shapes import parse_choice
from taskflow.model.status import Priority, Status
from taskflow.queues.overview import overview
from taskflow.store import folders
from taskflow.store.leases import Lease
from taskflow.store.workspace import Workspace
from taskflow.tracker import projects
from taskflow.workflow.finding import search
from taskflow.workflow.finding.catalog import Catalog, Filters, Summary
from taskflow.workflow.tasks.task import load

Member = TypeVar("Member", bound=StrEnum)

_CARDS = 25
_FILTERS = ("q", "priority", "status", "project", "tag")


class Card(NamedTuple):
    task: Summary
    flags: list[str]
    claims: dict[str, Lease]


class Column(NamedTuple):
    phase: Phase
    page: Page[Summary]
    cards: list[Card]


def board(workspace: Workspace, request: Request) -> Content:
    asked = request.query_params
    archived = bool(asked.get("archived"))
    catalog = Catalog(workspace, archived=archived)
    status, priority = _choice(Status, asked, "status"), _choice(Priority, asked, "priority")
    tasks = catalog.select(Filters(status, None, asked.get("project"), priority, asked.get("tag")))
    if words := asked.get("q", "").strip():
        found = search.matching_ids(workspace, words)
        tasks = [task for task in tasks if task.id in found]
    shown = tasks if status or archived else [task for task in tasks if task.status is not Status.DROPPED]
    columns: list[Column] = []
    for phase in Phase:
        page = paginate([task for task in shown if task.details.phase is phase], _CARDS, asked.get(phase))
        columns.append(Column(phase, page, [Card(t, catalog.flags(t), _claims(workspace, t)) for t in page.entries]))
    values = {
        "columns": columns,
        "archived": archived,
        "has_archive": next(folders.scan(workspace, archived=True), None) is not None,
        "is_empty": not (catalog.tasks or archived),
        "is_filtered": any(asked.get(name) for name in _FILTERS),
        "first_pages": dict.fromkeys(phase.value for phase in Phase),
        "dropped": len(tasks) - len(shown),
        "warning": catalog.warning,
        "queues": [] if archived else overview(workspace),
        "statuses": Status,
        "projects": projects.overview(workspace, []),
        "tags": sorted({tag for task in catalog.tasks for tag in task.tags})[:200],
    }
    return Content("board.html", values)


def _choice(choices: type[Member], asked: Mapping[str, str], name: str) -> Member | None:
    return parse_choice(choices, asked[name], name) if asked.get(name) else None


def _claims(workspace: Workspace, task: Summary) -> dict[str, Lease]:
    with suppress(TaskflowError):
        if task.details.done < task.details.total:
            return {label: lease for label, lease in load(workspace, task.id).leases.items() if lease.is_live}
    return {}
