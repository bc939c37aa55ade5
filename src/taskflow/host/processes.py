"""Child processes. None of them can read the protocol's stdin or write to its stdout."""

import os
import signal
import subprocess
import sys
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

Process = subprocess.Popen[Any]


def git(folder: Path, *arguments: str, timeout: float = 60) -> subprocess.CompletedProcess[str]:
    """Run git. A missing or hanging git comes back as a failure like any other."""
    command = ["git", *arguments]
    try:
        return subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, "", str(error))


@contextmanager
def shell(command: str, folder: Path) -> Generator[Process]:
    """Start a command whose whole process tree ends with this block. Its output is on `stdout`."""
    pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    if sys.platform == "win32":
        process = subprocess.Popen(command, shell=True, cwd=folder, **pipes)
        try:
            yield process
        finally:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], **pipes)
            process.wait()
        return
    if "\n" in command.strip():
        command = f"set -e; {command}"  # Or the last line alone would decide.
    # The group's leader kills the group when our end of its pipe closes: so also if we are killed outright.
    guard = ["/bin/sh", "-c", "trap '' TERM INT HUP TTIN TTOU; read _; kill -KILL 0"]
    with subprocess.Popen(guard, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0) as leader:
        process = subprocess.Popen(command, shell=True, cwd=folder, process_group=leader.pid, **pipes)
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(leader.pid, signal.SIGKILL)
            process.kill()
            process.wait()
