"""Everything that needs the person. The inbox lists it, and every page counts it."""

from contextlib import suppress
from typing import NamedTuple

from starlette.requests import Request

from taskflow.board.controls import BoardWording
from taskflow.host import trust
from taskflow.model.config import Check
from taskflow.model.errors import TaskflowError
from taskflow.model.shapes import View
from taskflow.store.workspace import Workspace
from taskflow.tracker.state import messages
from taskflow.tracker.state.database import reading
from taskflow.workflow.finding import views
from taskflow.workflow.tasks.catalog import Catalog, Summary


class UntrustedChecks(NamedTuple):
    checks: dict[str, Check]
    """All of the project's, since trust is given to them together."""


class Decision(NamedTuple):
    need: views.Need
    task: Summary


class Question(NamedTuple):
    message: View


class Problem(NamedTuple):
    """A source that can't be read, and so may hide an entry."""

    text: str


Entry = UntrustedChecks | Decision | Question | Problem


def for_request(workspace: Workspace, request: Request) -> list[Entry]:
    """Questions come before decisions, of which there can be pages. A broken source hides no other."""
    found: list[Entry] = []
    try:
        checks = workspace.config().checks
        if checks and trust.untrusted(workspace, checks):
            found.append(UntrustedChecks(checks))
    except (TaskflowError, OSError) as error:
        found.append(Problem(BoardWording(workspace).describe(error)))
    with suppress(TaskflowError), reading(workspace) as database:  # The inbox says what is wrong with the database.
        found += map(Question, messages.pending(database))
    try:
        found += (Decision(*each) for each in views.needs_in(catalog_for(workspace, request)))
    except (TaskflowError, OSError) as error:
        found.append(Problem(BoardWording(workspace).describe(error)))
    return found


def catalog_for(workspace: Workspace, request: Request) -> Catalog:
    """Cached on the request, so that a page and its inbox count share one scan of the tasks."""
    if not hasattr(request.state, "catalog"):
        request.state.catalog = Catalog(workspace)
    return request.state.catalog
