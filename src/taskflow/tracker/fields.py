"""The fields of a task that people and agents set, and what each may hold."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from graphlib import CycleError, TopologicalSorter
from typing import cast

from taskflow.model import ids, limits
from taskflow.model.documents import RECORD_FILE
from taskflow.model.errors import InvalidInput, NotFound
from taskflow.model.record import Record, asks_for_code, render, with_report
from taskflow.model.status import Priority
from taskflow.model.text import caseless_key, loose_key, quote_list
from taskflow.store import files
from taskflow.store.workspace import Workspace
from taskflow.tracker import projects
from taskflow.workflow.tasks.task import Task, load

_LIST_ENTRIES = 1_000
_LINK_CHARACTERS = 2_000


@dataclass(frozen=True)
class Fields:
    """None leaves a field alone. Empty text, an empty list or 0 clears it."""

    title: str | None = None
    description: str | None = None
    priority: Priority | None = None
    project_id: str | None = None
    dependencies: list[str] | None = None
    tags: list[str] | None = None
    links: list[str] | None = None
    due_date: str | None = None
    estimated_minutes: int | None = None
    append_description: str | None = None
    add_tags: list[str] = field(default_factory=list[str])
    remove_tags: list[str] = field(default_factory=list[str])


def apply(task: Task, wanted: Fields) -> Record:
    """The task's record with these fields. Whether its dependencies are sound is for `check_dependencies`."""
    record = task.record.copy()
    if wanted.title is not None:
        record["title"] = _title(wanted.title)
    if wanted.description is not None or wanted.append_description:
        start = record.get("description", "") if wanted.description is None else wanted.description
        text = f"{start.rstrip()}\n\n{wanted.append_description}".lstrip("\n") if wanted.append_description else start
        limits.require_within(len(text), limits.PROSE_CHARACTERS, "The description")
        record["description"] = text
    if wanted.priority:
        record["priority"] = wanted.priority
    if wanted.project_id is not None:
        record["project_id"] = wanted.project_id and projects.get(task.workspace, wanted.project_id).id
    if wanted.dependencies is not None:
        named = _entries(wanted.dependencies, "dependencies", limits.ID_BYTES)
        record["dependencies"] = list(dict.fromkeys(load(task.workspace, name).id for name in named))
    if wanted.tags is not None or wanted.add_tags or wanted.remove_tags:
        start = record.get("tags", []) if wanted.tags is None else wanted.tags
        record["tags"] = _tags(start + wanted.add_tags, wanted.remove_tags)
        if not asks_for_code(record):  # Else a later code tag would get the old report, and not reopen the task.
            record = with_report(record, None)
    if wanted.links is not None:
        record["links"] = _entries(wanted.links, "links", _LINK_CHARACTERS)
    if wanted.due_date is not None:
        record["due_date"] = _due_date(wanted.due_date.strip())
    if wanted.estimated_minutes is not None:
        if wanted.estimated_minutes < 0:
            raise InvalidInput("estimated_minutes can't be negative. 0 clears it.")
        record["estimated_minutes"] = wanted.estimated_minutes
    record = cast(Record, {key: value for key, value in record.items() if value or key not in Fields.__annotations__})
    files.require_storable(render(record), RECORD_FILE)  # What can't be saved is refused before a status changes.
    return record


def check_dependencies(workspace: Workspace, proposed: Mapping[str, list[str]]) -> list[str]:
    """Every proposed dependency must exist, and none may close a cycle. Returns the ids, dependencies first."""
    for task_id, dependencies in proposed.items():
        for name in dependencies:
            if name not in proposed and (ids.is_archived(name) or not load(workspace, name).folder.exists):
                raise NotFound(f"'{task_id}' can't depend on '{name}': there is no such task. Create it first.")
    graph = dict(proposed)
    waiting = [name for dependencies in proposed.values() for name in dependencies]
    while waiting:
        if (name := waiting.pop()) not in graph:
            graph[name] = load(workspace, name).record.get("dependencies", [])
            waiting += graph[name]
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


def _entries(given: list[str], name: str, longest: int) -> list[str]:
    limits.require_within(len(given), _LIST_ENTRIES, name, "entries")
    limits.require_within(max(map(len, given), default=0), longest, f"An entry of {name}")
    return list(dict.fromkeys(entry.strip() for entry in given if entry.strip()))


def _tags(given: list[str], removed: Iterable[str]) -> list[str]:
    unwanted = set(map(loose_key, removed))
    unique: dict[str, str] = {}
    for tag in _entries(given, "tags", limits.TAG_CHARACTERS):
        if loose_key(tag) not in unwanted:
            unique.setdefault(caseless_key(tag), tag)
    return list(unique.values())


def _due_date(text: str) -> str:
    with suppress(ValueError):
        # ISO 8601 also has 2027W101 and 20270331, which would neither sort nor read as dates.
        if not text or text.startswith(datetime.fromisoformat(text).date().isoformat()):
            return text
    raise InvalidInput(f"Invalid due_date {quote_list([text])}. Write it as 2027-03-31 or 2027-03-31T17:00.")
