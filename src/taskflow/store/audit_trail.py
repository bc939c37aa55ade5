"""The calls about one task: from its creation, through the archive and back, without those of a namesake."""

import re
from collections.abc import Iterator
from contextlib import suppress

from taskflow.model import ids
from taskflow.model.errors import InvalidInput, TaskflowError
from taskflow.model.shapes import parse_as
from taskflow.store import audit_reader, folders
from taskflow.store.audit_reader import Entry
from taskflow.store.task_events import TaskEvents
from taskflow.store.workspace import Workspace

_SHARED_CHARACTERS = 40  # A long id is shortened to make room for a number.
# Lines of the first release say only in their results what was created or moved.
_OLD_CREATORS = ("add", "create_task", "bulk_create_tasks")
_OLD_CREATED = re.compile(r"""^Created '(.+)'$|"id": ?"([^"]+)\"""")
_OLD_ARCHIVED = re.compile(r"""^Archived as '(.+)'$|"archived_as": ?"([^"]+)\"""")
_OLD_BROUGHT_BACK = re.compile(r"^Brought back '(.+)'$")


def newest_first(workspace: Workspace, task_id: str) -> Iterator[Entry]:
    """For an id that no task has now, those of the last task that had it."""
    name, is_found = task_id, False
    with suppress(TaskflowError):
        is_found = folders.locate(workspace, task_id).exists
    for entry in audit_reader.newest_first(workspace, ids.plain_name(task_id)[:_SHARED_CHARACTERS]):
        moves = _events(entry).get("moved", {})
        if earlier := next((old for old, new in moves.items() if new == name), None):
            name = earlier
        elif name in moves and is_found:
            return  # A namesake made room for it.
        elif name not in moves and (moves or not is_about(entry, name)):
            continue
        is_found = is_found or bool(moves)
        yield entry


def is_about(entry: Entry, task_id: str) -> bool:
    return str(entry.get("task_id")) == task_id or task_id in created_by(entry)


def created_by(entry: Entry) -> list[str]:
    return _events(entry).get("created", [])


def _events(entry: Entry) -> TaskEvents:
    with suppress(InvalidInput):
        if noted := parse_as({key: entry[key] for key in TaskEvents.__annotations__ if key in entry}, TaskEvents):
            return noted
    named, result = str(entry.get("task_id")).removeprefix(f"{ids.ARCHIVE}/"), str(entry.get("result"))
    if entry["tool"] in _OLD_CREATORS:
        return {"created": ["".join(groups) for groups in _OLD_CREATED.findall(result)]}
    if entry["tool"] in ("archive", "archive_task", "delete_task") and (found := _OLD_ARCHIVED.search(result)):
        return {"moved": {named: found[1] or found[2]}}
    if entry["tool"] in ("unarchive", "unarchive_task") and (found := _OLD_BROUGHT_BACK.search(result)):
        return {"moved": {f"{ids.ARCHIVE}/{named}": found[1]}}
    return {}
