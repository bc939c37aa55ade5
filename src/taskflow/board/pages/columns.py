"""The front page, with tasks in a column for each phase, and a queue's own page."""

from collections.abc import Mapping
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple, TypeVar

from starlette.requests import Request

from taskflow.board import waiting
from taskflow.board.rendering import Content
from taskflow.model import ids
from taskflow.model.errors import InvalidInput, TaskflowError
from taskflow.model.pages import MAX_LIMIT, Page, paginate
from taskflow.model.phases import Phase
from taskflow.model.proof import ConcernKind, extent, standing
from taskflow.model.shapes import parse_choice
from taskflow.model.status import Priority, Status
from taskflow.queues.overview import overview
from taskflow.store import folders
from taskflow.store.leases import Lease
from taskflow.store.workspace import Workspace
from taskflow.tracker import projects
from taskflow.workflow.changes import drift
from taskflow.workflow.finding import search, views
from taskflow.workflow.proving import run_state
from taskflow.workflow.tasks.catalog import Catalog, Filters, Summary
from taskflow.workflow.tasks.task import Task, load

Member = TypeVar("Member", bound=StrEnum)

_CARDS_PER_COLUMN = 25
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
    query = request.query_params
    archived = bool(query.get("archived"))
    catalog = Catalog(workspace, archived=True) if archived else waiting.catalog_for(workspace, request)
    status, priority = _choice(Status, query, "status"), _choice(Priority, query, "priority")
    filters = Filters(status, None, query.get("project"), priority, query.get("tag"))
    tasks = catalog.select(filters)
    found, search_problem = _search(workspace, query.get("q", "").strip())
    if found is not None:
        tasks = [task for task in tasks if task.id in found]
    shown = tasks if status or archived or found else [task for task in tasks if task.status is not Status.DROPPED]
    columns: list[Column] = []
    for phase in Phase:
        page = paginate([task for task in shown if task.details.phase is phase], _CARDS_PER_COLUMN, query.get(phase))
        drift.mark(catalog, page.entries)
        columns.append(Column(phase, page, [_card(catalog, task) for task in page.entries]))
    archived_matches: list[Summary] = []
    if found and not archived and any(map(ids.is_archived, found)):
        archived_matches = [task for task in Catalog(workspace, archived=True).select(filters) if task.id in found]
    has_archive = next(folders.scan(workspace, archived=True), None) is not None
    values = {
        "columns": columns,
        "archived": archived,
        "search_problem": search_problem,
        "archived_matches": archived_matches,
        "archived_cards": archived_matches[:_CARDS_PER_COLUMN],
        "filters": filters,
        "has_archive": has_archive,
        "is_empty": not (catalog.tasks or archived or has_archive),
        "is_filtered": any(query.get(name) for name in _FILTERS),
        "first_pages": dict.fromkeys(phase.value for phase in Phase),
        "dropped": len(tasks) - len(shown),
        "warning": catalog.warning,
        "queues": [] if archived else overview(workspace),
        "statuses": Status,
        "projects": projects.overview(workspace, []),
        "tags": sorted({tag for task in catalog.tasks for tag in task.tags})[:200],
    }
    return Content("board.html", values)


def queue(workspace: Workspace, request: Request) -> Content:
    queue_view = overview(workspace, request.path_params["category"])[0]
    page = paginate(queue_view["items"], MAX_LIMIT, request.query_params.get("cursor"))
    return Content("queue.html", {"queue": queue_view, "page": page})


def _search(workspace: Workspace, words: str) -> tuple[set[str] | None, str]:
    """The ids that match, or None for no search, and what is wrong with the words."""
    try:
        return search.matching_ids(workspace, words) if words.strip('" ') else None, ""
    except InvalidInput as error:
        return set(), str(error)


def _card(catalog: Catalog, task: Summary) -> Card:
    flags = catalog.flags(task)
    if task.details.proof and (proof := Task(task.folder).proof):
        # One badge stands for the proof, in place of the flags that would repeat it.
        badge = standing(proof, task.id in catalog.out_of_date)
        redundant = {proof["verdict"], "out of date", ConcernKind.TESTS_WEAKENED}
        if badge != "proved":
            redundant.add(extent(proof))
        flags = [badge, *(flag for flag in flags if flag not in redundant)]
    if not task.status.is_closed:
        if views.awaits_completion(task):
            flags = ["not proved, needs you", *flags]
        if check_flag := _check_flag(task):
            flags = [check_flag, *flags]
    return Card(task, flags, _claims(catalog.workspace, task))


def _check_flag(task: Summary) -> str | None:
    with suppress(TaskflowError):
        if run_state.exists_for(task.folder) and (run := run_state.latest(Task(task.folder))):
            if run["state"] is run_state.State.RUNNING:
                return "checks running"
            if not all(result["passed"] for result in run["results"]):
                return "check failed"
    return None


def _choice(choices: type[Member], query: Mapping[str, str], name: str) -> Member | None:
    return parse_choice(choices, query[name], name) if query.get(name) else None


def _claims(workspace: Workspace, task: Summary) -> dict[str, Lease]:
    with suppress(TaskflowError):
        if task.details.done < task.details.total:
            return {label: lease for label, lease in load(workspace, task.id).leases.items() if lease.is_live}
    return {}
