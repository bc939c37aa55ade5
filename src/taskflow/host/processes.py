"""Child processes. None of them can read the protocol's stdin or write to its stdout."""

import os
import signal
import subprocess
import sys
from collections.abc import Generator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from taskflow.store.repository import REDIRECTING_VARIABLES

Process = subprocess.Popen[Any]

_CLEANUP_SECONDS = 10


@contextmanager
def shell(command: str, folder: Path, variables: Mapping[str, str] | None = None) -> Generator[Process]:
    """Start a command whose whole process tree ends with this block. Its output is on `stdout`."""
    # Or one line alone would decide: the last in sh, and the first in cmd.exe.
    lines = [line for line in command.split("\n") if line.strip()]
    if len(lines) > 1:
        command = " && ".join(lines) if sys.platform == "win32" else f"set -e; {command}"
    environment = {**os.environ, **(variables or {})}
    # -P keeps its neighbours from shadowing modules. The new group lets it outlive a signal to ours.
    process = subprocess.Popen(
        [sys.executable, "-P", str(Path(__file__).with_name("supervisor.py")), command],
        cwd=folder,
        env={name: value for name, value in environment.items() if name not in REDIRECTING_VARIABLES},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        process_group=None if sys.platform == "win32" else 0,
    )
    try:
        yield process
    finally:
        if process.stdin:
            process.stdin.close()  # This tells the supervisor to kill the tree.
        with suppress(subprocess.TimeoutExpired):
            process.wait(_CLEANUP_SECONDS)
        if sys.platform != "win32":
            # In case the command has stopped or killed the supervisor.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
