"""Who makes a call. MCP doesn't say, but a client's hook may have seen it just before."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from taskflow.model.errors import TaskflowError
from taskflow.model.text import fingerprint
from taskflow.store import files
from taskflow.store.workspace import LOCAL, Workspace

_KEPT_SECONDS = 3600


class Caller(NamedTuple):
    role: str = ""
    task_id: str = ""
    """The task that its conversation is bound to."""


def announce(workspace: Workspace, call_id: str, caller: Caller) -> None:
    if call_id and any(caller):
        with workspace.lock("callers"):
            files.write(path := _path(workspace, call_id), json.dumps(caller).encode(), durable=False)
            for other in path.parent.iterdir():
                if other.lstat().st_mtime < time.time() - _KEPT_SECONDS:
                    other.unlink()


def of_call(workspace: Workspace, call_id: object) -> Caller:
    with suppress(OSError, TaskflowError):
        if isinstance(call_id, str) and (stored := files.read_optional_json(_path(workspace, call_id), list[str])):
            return Caller(*stored[:2])
    return Caller()


def _path(workspace: Workspace, call_id: str) -> Path:
    return workspace.path(LOCAL, "callers", fingerprint(call_id))
