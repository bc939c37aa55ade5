"""The audit log: one JSON line for each call, from any face."""

import functools
import hashlib
import json
import os
import sys
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from taskflow.model import limits
from taskflow.model.errors import Deferred, TaskflowError, TooLarge, explain
from taskflow.store import files, task_events
from taskflow.store.links import LOG_FILE
from taskflow.store.locks import LockTimeout
from taskflow.store.workspace import LOCAL, Workspace, display_path
from taskflow.text import byte_size, clip_bytes, quote_list

T = TypeVar("T")
_Audited = Callable[[str, Mapping[str, Any]], T]

ROLL_BYTES = 50_000_000
_WHOLE_BYTES = 2_048
_LOCK_SECONDS = 0.25
_MOST_ARGUMENTS = 50


def audited(
    workspace: Workspace,
    source: str,
    describe: Callable[[object], str],
    task_of: Callable[[str, Mapping[str, Any]], object] | None = None,
) -> Callable[[_Audited[T]], _Audited[T]]:
    """Decorate a function of `(tool, arguments)` so that each call leaves exactly one line, however it ends.

    `describe` gives a result or an error as the caller reads it.
    """

    def decorate(call: _Audited[T]) -> _Audited[T]:
        @functools.wraps(call)
        def logged(tool: str, arguments: Mapping[str, Any]) -> T:
            entry = {
                "tool": clip_bytes(tool, _WHOLE_BYTES),
                "task_id": _shorten(task_of(tool, arguments) if task_of else arguments.get("task_id")),
                "timestamp": datetime.now(UTC).astimezone().isoformat(timespec="microseconds"),
                "source": source,
                "arguments": dict(arguments),
            }
            started, events = time.perf_counter(), task_events.TaskEvents()
            try:
                with task_events.recording() as events, _reporting_partial_writes(workspace):
                    result = call(tool, arguments)
                entry |= _outcome("result", describe(result))
                return result
            except BaseException as error:
                if isinstance(error, TooLarge) or _characters(arguments) > limits.FILE_BYTES:
                    first = islice(arguments.items(), _MOST_ARGUMENTS)
                    entry["arguments"] = {_shorten(name): _shorten(value) for name, value in first}
                entry |= _outcome("error", describe(error) if isinstance(error, Exception) else "Interrupted")
                raise
            finally:
                _log(workspace, {**entry, **events, "duration_ms": round((time.perf_counter() - started) * 1000, 2)})

        return logged

    return decorate


def run_audited(
    workspace: Workspace,
    source: str,
    describe: Callable[[object], str],
    tool: str,
    arguments: Mapping[str, Any],
    change: Callable[[], T],
) -> T:
    """`audited`, for a single call."""
    return audited(workspace, source, describe)(lambda _tool, _arguments: change())(tool, arguments)


def log_files(workspace: Workspace) -> list[Path]:
    """The rolled files, oldest first, then the current one."""
    names = [f"{LOG_FILE}.{number}" for number in sorted(_rolled_numbers(workspace))]
    return [workspace.path(name) for name in (*names, LOG_FILE)]


@contextmanager
def _reporting_partial_writes(workspace: Workspace) -> Generator[None]:
    """A change can span several files. If it fails after the first, the caller mustn't take it for undone."""
    with files.recording_writes() as changed:
        try:
            yield
        except Exception as error:
            if isinstance(error, Deferred):
                raise
            tracked = (path for path in dict.fromkeys(changed) if LOCAL not in path.parts[len(workspace.store.parts) :])
            if names := [_name(workspace, p) for p in tracked if p.name != ".gitignore" and os.path.lexists(p)]:
                error.add_note(
                    f"Saved before this failure: {quote_list(names)}. Check that before you repeat the call."
                )
            raise


def _name(workspace: Workspace, path: Path) -> str:
    return display_path(*path.relative_to(workspace.store).parts) if path.is_relative_to(workspace.store) else str(path)


class _Appender:
    """The end of the structlog pipeline."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def info(self, line: str) -> None:
        path = self._workspace.path(LOG_FILE)
        try:
            with self._workspace.lock("log", seconds=_LOCK_SECONDS):
                self._roll_if_full(path)
                _append(path, line)
        except LockTimeout:
            _append(path, line)  # Its holder may be suspended. One write in append mode can't be torn apart.

    def _roll_if_full(self, path: Path) -> None:
        with suppress(FileNotFoundError):
            if path.stat().st_size >= ROLL_BYTES:
                number = max(_rolled_numbers(self._workspace), default=0) + 1
                files.move(path, path.with_name(f"{LOG_FILE}.{number}"))


def _append(path: Path, line: str) -> None:
    with path.open("a+b") as log:
        if not (size := log.seek(0, os.SEEK_END)):
            files.share(path, path.parent)
        # A kill or a full disk can leave half a line, which must not spoil this one.
        log.seek(max(size - 1, 0))
        lead = b"" if log.read(1) in (b"", b"\n") else b"\n"
        log.write(lead + line.encode(errors="backslashreplace") + b"\n")


def _log(workspace: Workspace, entry: dict[str, Any]) -> None:
    import structlog

    renderer = structlog.processors.JSONRenderer(_strict_json, ensure_ascii=False)
    logger = structlog.BoundLogger(_Appender(workspace), [renderer, _escape_line_breaks], {})
    try:
        logger.info(**entry)
    except (OSError, TaskflowError) as error:
        sys.stderr.write(f"taskflow: warning: the audit log was not written. {explain(error)}\n")


def _strict_json(entry: object, **options: Any) -> str:
    try:
        return json.dumps(entry, allow_nan=False, **options)
    except ValueError:  # An argument such as 1e999 arrives as infinity, which JSON can't spell.
        return json.dumps(json.loads(json.dumps(entry, **options), parse_constant=str), **options)


def _escape_line_breaks(_logger: object, _method: str, line: Any) -> str:
    # JSON lets these stand, but many line readers split on them.
    return line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def _outcome(key: str, text: str) -> dict[str, Any]:
    if byte_size(text) <= _WHOLE_BYTES:
        return {key: text}
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return {key: clip_bytes(text, _WHOLE_BYTES), f"{key}_bytes": byte_size(text), f"{key}_sha256": digest}


def _characters(arguments: Mapping[str, Any]) -> int:
    return sum(len(name) + len(str(value)) for name, value in arguments.items())


def _shorten(value: object) -> object:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    size = byte_size(text)
    return value if size <= _WHOLE_BYTES else f"{clip_bytes(text, 200)} ({size} bytes)"


def _rolled_numbers(workspace: Workspace) -> list[int]:
    endings = (name.removeprefix(f"{LOG_FILE}.") for name in files.names_in(workspace.store) if LOG_FILE in name)
    return [int(ending) for ending in endings if ending.isdecimal()]
