"""Reading the audit log, including the lines of taskflow-mcp 0.1.0."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from taskflow.store.audit import log_files
from taskflow.store.workspace import Workspace

Entry = dict[str, Any]
_BLOCK_BYTES = 1 << 20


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
