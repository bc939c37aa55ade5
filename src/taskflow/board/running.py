"""Which boards are running for a project, so that `taskflow board` can open one again."""

import json
import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import TypedDict

import psutil

from taskflow.board.auth import project_key
from taskflow.host import home
from taskflow.store import files
from taskflow.store.workspace import Workspace
from taskflow.text import fingerprint


class Address(TypedDict):
    host: str
    port: int
    allowed_hosts: list[str]


class RunningBoard(TypedDict):
    address: Address
    url: str
    token_fingerprint: str
    process_id: int
    process_started: float


def boards_of(workspace: Workspace) -> Iterator[RunningBoard]:
    """Only live ones: a dead board's port may be another program's now, which must not get the token."""
    for path in sorted(home.home_folder().glob(f"{_prefix(workspace)}-*.json")):
        if (board := files.read_optional_json(path, RunningBoard)) and _is_alive(board):
            yield board
        else:
            path.unlink(missing_ok=True)


@contextmanager
def registered(workspace: Workspace, address: Address, url: str, token: str) -> Generator[None]:
    board = RunningBoard(
        address=address,
        url=url,
        token_fingerprint=fingerprint(token),
        process_id=os.getpid(),
        process_started=psutil.Process().create_time(),
    )
    name = f"{_prefix(workspace)}-{os.getpid()}.json"
    with suppress(OSError):  # The board also works where TASKFLOW_HOME is read-only.
        home.update(name, lambda _: json.dumps(board))
    try:
        yield
    finally:
        with suppress(OSError):
            (home.home_folder() / name).unlink()


def _prefix(workspace: Workspace) -> str:
    return f"boards/{project_key(workspace)}"


def _is_alive(board: RunningBoard) -> bool:
    with suppress(psutil.Error):
        process = psutil.Process(board["process_id"])
        # A start time is derived from the boot time, which can shift by a second.
        return abs(process.create_time() - board["process_started"]) < 2 and process.status() != psutil.STATUS_ZOMBIE
    return False
