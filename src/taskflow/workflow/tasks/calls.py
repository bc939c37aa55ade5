"""What a hook and the server tell each other about a tool call. MCP has no place for either."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from taskflow.model.errors import TaskflowError
from taskflow.model.steps import Subject
from taskflow.store import files
from taskflow.store.workspace import LOCAL, Workspace
from taskflow.text import fingerprint

_KEPT_SECONDS = 3600


class Caller(NamedTuple):
    """Who makes a call, as the hook before it has seen."""

    role: str = ""
    task_id: str = ""
    """The task that its conversation is bound to."""


def save_caller(workspace: Workspace, call_id: str, caller: Caller) -> None:
    if call_id and any(caller):
        _leave(workspace, _path(workspace, call_id), caller)


def caller_of(workspace: Workspace, call_id: str) -> Caller:
    return Caller(*_read(workspace, call_id)[:2]) if call_id else Caller()


def leave_subject(
    workspace: Workspace, call_id: str, tool: str, arguments: Mapping[str, Any], subject: Subject
) -> None:
    """For the hook after the call. Some clients give a call no id, so its tool and arguments name it too."""
    with suppress(OSError, TaskflowError):  # The call itself has succeeded.
        if workspace.store.is_dir():
            _leave(workspace, _path(workspace, call_id, tool, arguments), subject)


def take_subject(workspace: Workspace, call_id: str, tool: str, arguments: Mapping[str, Any]) -> Subject | None:
    for known_id in (call_id, ""):
        if stored := _read(workspace, known_id, tool, arguments):
            _path(workspace, known_id, tool, arguments).unlink(missing_ok=True)
            return Subject(*stored[:2])
    return None


def _leave(workspace: Workspace, path: Path, facts: Caller | Subject) -> None:
    with workspace.lock("calls"):
        files.write(path, json.dumps(facts).encode(), durable=False)
        for other in path.parent.iterdir():
            with suppress(FileNotFoundError):
                if other.lstat().st_mtime < time.time() - _KEPT_SECONDS:
                    other.unlink()


def _read(workspace: Workspace, *key: object) -> list[str]:
    with suppress(OSError, TaskflowError):
        return files.read_optional_json(_path(workspace, *key), list[str]) or []
    return []


def _path(workspace: Workspace, *key: object) -> Path:
    return workspace.path(LOCAL, "calls", fingerprint(json.dumps(key, sort_keys=True)))
