"""The fields of a task that people and agents set, and what each may hold."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, cast

from taskflow.model import ids, limits
from taskflow.model.documents import RECORD_FILE
from taskflow.model.errors import InvalidInput, NotFound
from taskflow.model.record import Record, TaskFields, render
from taskflow.model.shapes import BLANK_IS_UNSET, parse_choice
from taskflow.model.status import Status
from taskflow.store import files
from taskflow.store.workspace import Workspace
from taskflow.text import caseless_key, loose_key, quote_list
from taskflow.tracker import projects
from taskflow.workflow.tasks.task import Task, load
from taskflow.workflow.tasks.transitions import amended

_LIST_ENTRIES = 1_000
_LINK_CHARACTERS = 2_000


_STATUS_SYNONYMS = {
    "ready": Status.NOT_STARTED,
    "todo": Status.NOT_STARTED,
    "complete": Status.DONE,
    "completed": Status.DONE,
}


class Changes(TaskFields, total=False):
    """A field that is left out stays as it is. Empty text, an empty list or 0 clears it."""

    title: Annotated[str, BLANK_IS_UNSET]
    append_description: str
    remove_tags: list[str]


def apply(task: Task, wanted: Changes, add_tags: Sequence[str] = ()) -> Record:
    """The task's record with these changes. Whether its dependencies are sound is for `check_dependencies`."""
    record = task.record | cast(Record, {key: value for key, value in wanted.items() if key in Record.__annotations__})
    if "title" in wanted:
        record["title"] = _title(wanted["title"])
    if addition := wanted.get("append_description"):
        record["description"] = f"{record.get('description', '').rstrip()}\n\n{addition}".lstrip("\n")
    if addition or "description" in wanted:
        limits.require_within(len(record.get("description", "")), limits.PROSE_CHARACTERS, "The description")
    if project_id := wanted.get("project_id"):
        record["project_id"] = projects.get(task.workspace, project_id).id
    if "dependencies" in wanted:
        named = _clean_list(wanted["dependencies"], "dependencies", limits.ID_BYTES)
        record["dependencies"] = list(dict.fromkeys(load(task.workspace, name).id for name in named))
    if "tags" in wanted or add_tags or wanted.get("remove_tags"):
        record["tags"] = _tags([*record.get("tags", []), *add_tags], wanted.get("remove_tags", []))
    if "links" in wanted:
        record["links"] = _clean_list(wanted["links"], "links", _LINK_CHARACTERS)
    if "due_date" in wanted:
        record["due_date"] = _due_date(wanted["due_date"].strip())
    if wanted.get("estimated_minutes", 0) < 0:
        raise InvalidInput("estimated_minutes can't be negative. 0 clears it.")
    record = cast(Record, {key: value for key, value in record.items() if value or key not in Changes.__annotations__})
    record = amended(task.workspace, record, closing=False)
    files.require_storable(render(record), RECORD_FILE)  # What can't be saved is refused before a status changes.
    return record


def status_key(name: str) -> str:
    """The same for all names of one status, such as `Ready` and `not_started`."""
    return loose_key(_STATUS_SYNONYMS.get(loose_key(name), name))


def parse_status(name: str | None) -> Status | None:
    return parse_choice(Status, status_key(name), "status") if name else None


def check_dependencies(workspace: Workspace, proposed: Mapping[str, list[str]]) -> list[str]:
    """Every new dependency must exist, and none may close a cycle. Returns the ids, dependencies first."""
    for task_id, dependencies in proposed.items():
        stored = load(workspace, task_id).record.get("dependencies", []) if dependencies else []
        for name in (name for name in dependencies if name not in proposed and name not in stored):
            if ids.is_archived(name) or not load(workspace, name).folder.exists:
                raise NotFound(f"'{task_id}' can't depend on '{name}': there is no such task. Create it first.")
    graph = dict(proposed)
    to_visit = [name for dependencies in proposed.values() for name in dependencies]
    while to_visit:
        if (name := to_visit.pop()) not in graph:
            graph[name] = load(workspace, name).record.get("dependencies", [])
            to_visit += graph[name]
    try:
        return [name for name in TopologicalSorter(graph).static_order() if name in proposed]
    except CycleError as error:
        cycle = " → ".join(reversed(error.args[1]))
        raise InvalidInput(f"The dependencies would form a cycle: {cycle}. Leave one of them out.") from None


def _title(text: str) -> str:
    limits.require_within(len(text), limits.LABEL_CHARACTERS, "The title")
    if not text.strip():
        raise InvalidInput("The title is empty. Say in a few words what the task is.")
    return " ".join(text.split())


def _clean_list(given: list[str], name: str, max_length: int) -> list[str]:
    limits.require_within(len(given), _LIST_ENTRIES, name, "entries")
    limits.require_within(max(map(len, given), default=0), max_length, f"An entry of {name}")
    return list(dict.fromkeys(entry.strip() for entry in given if entry.strip()))


def _tags(given: list[str], removed: Iterable[str]) -> list[str]:
    unwanted = {caseless_key(tag).strip() for tag in removed}
    unique: dict[str, str] = {}
    for tag in _clean_list(given, "tags", limits.TAG_CHARACTERS):
        if caseless_key(tag) not in unwanted:
            unique.setdefault(caseless_key(tag), tag)
    return list(unique.values())


def _due_date(text: str) -> str:
    with suppress(ValueError):
        # ISO 8601 also has 2027W101 and 20270331, which would neither sort nor read as dates.
        if not text or text.startswith(datetime.fromisoformat(text).date().isoformat()):
            return text
    raise InvalidInput(f"Invalid due_date {quote_list([text])}. Write it as 2027-03-31 or 2027-03-31T17:00.")
