"""Reading the audit log, including the lines of taskflow-mcp 0.1.0."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from taskflow.model import ids
from taskflow.model.errors import InvalidInput, TaskflowError
from taskflow.model.shapes import parse_as
from taskflow.store import folders
from taskflow.store.audit import log_files
from taskflow.store.task_events import TaskEvents
from taskflow.store.workspace import Workspace

Entry = dict[str, Any]
_BLOCK_BYTES = 1 << 20

_SHARED_CHARACTERS = 40  # A long id is shortened to make room for a number.
# Lines of the first release say only in their results what was created or moved.
_OLD_CREATORS = ("add", "create_task", "bulk_create_tasks")
_OLD_CREATED = re.compile(r"""^Created '(.+)'$|"id": ?"([^"]+)\"""")
_OLD_ARCHIVED = re.compile(r"""^Archived as '(.+)'$|"archived_as": ?"([^"]+)\"""")
_OLD_BROUGHT_BACK = re.compile(r"^Brought back '(.+)'$")


def newest_first(workspace: Workspace, containing: str = "") -> Iterator[Entry]:
    """Read from the end, so that recent calls cost the same however long the log is."""
    # 0.1.0 escaped non-ASCII text.
    spellings = {json.dumps(containing, ensure_ascii=escaped)[1:-1].encode() for escaped in (True, False)}
    for path in reversed(log_files(workspace)):
        for line in _lines_backwards(path):
            if any(spelling in line for spelling in spellings) and (entry := _parse(line)):
                yield entry


def follow(workspace: Workspace) -> Iterator[Entry]:
    """Entries as they arrive from now on, across rolls."""
    paths = log_files(workspace)
    return _follow_from(workspace, len(paths) - 1, paths[-1].stat().st_size if paths[-1].exists() else 0)


def about_task(workspace: Workspace, task_id: str) -> Iterator[Entry]:
    """For an id that no task has now, those of the last task that had it."""
    name, is_found = task_id, False
    with suppress(TaskflowError):
        is_found = folders.locate(workspace, task_id).exists
    for entry in newest_first(workspace, ids.plain_name(task_id)[:_SHARED_CHARACTERS]):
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


def _follow_from(workspace: Workspace, position: int, offset: int) -> Iterator[Entry]:
    while True:
        # A roll renames the file, but leaves it at the same position in the list.
        paths = log_files(workspace)
        position = min(position, len(paths) - 1)
        with suppress(FileNotFoundError), paths[position].open("rb") as log:
            if len(log_files(workspace)) != len(paths):
                continue
            offset = log.seek(offset if offset <= log.seek(0, os.SEEK_END) else 0)
            for line in log:
                if line.endswith(b"\n"):
                    offset += len(line)
                    if entry := _parse(line):
                        yield entry
        if position < len(paths) - 1:
            position, offset = position + 1, 0
        else:
            time.sleep(0.2)


def _lines_backwards(path: Path) -> Iterator[bytes]:
    with suppress(FileNotFoundError), path.open("rb") as log:
        end, rest = log.seek(0, os.SEEK_END), b""
        while end:
            start = log.seek(max(end - _BLOCK_BYTES, 0))
            rest, *lines = (log.read(end - start) + rest).split(b"\n")
            yield from reversed(lines)
            end = start
        yield rest


def _parse(line: bytes) -> Entry | None:
    # 0.1.0 put a date before the JSON, and the SDK's chatter on lines of its own.
    with suppress(ValueError, RecursionError):
        entry = json.loads(line[line.index(b"{") :])
        if isinstance(entry, dict) and "tool" in entry:
            return cast(Entry, entry)
    return None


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
