"""Running the project's trusted check commands."""

import os
import re
import threading
import time
from typing import IO

from taskflow.host import processes, trust
from taskflow.model.clock import timestamp
from taskflow.model.config import Check
from taskflow.model.errors import Refused
from taskflow.model.record import Evidence
from taskflow.model.steps import Action, Notice, Step
from taskflow.model.text import printable, quote_list
from taskflow.store.repository import Repository
from taskflow.store.workspace import Workspace
from taskflow.workflow.feature import features_of
from taskflow.workflow.progress import Progress

_TAIL_BYTES = 4_000
_PROGRESS_SECONDS = 5
_COLOUR_CODE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")


class CheckFailed(Refused):
    def __init__(self, headline: str, output: str) -> None:
        ending = f"End of its output:\n{output}" if output else "It printed nothing."
        super().__init__(f"Cannot complete the task. {headline} Fix the cause, then try again.", more=[Notice(ending)])
        self.headline = headline


def run_all(workspace: Workspace, checks: dict[str, Check], progress: Progress) -> list[Evidence]:
    """Evidence that every check passed. Don't hold a lock: this may take minutes."""
    if not checks:
        return []
    if names := trust.untrusted(workspace, checks):
        raise Refused(
            f"Cannot complete the task. These checks are not trusted on this machine: {quote_list(names)}.",
            step=Step(Action.TRUST),
        )
    state = _git_state(workspace)
    evidence: list[Evidence] = []
    for name, check in checks.items():
        started = time.monotonic()
        _run(workspace, name, check, progress)
        seconds = round(time.monotonic() - started, 1)
        passed = Evidence(check=name, run=check.run, exit_status=0, at=timestamp(), seconds=seconds)
        if state:
            passed["commit"], passed["uncommitted_changes"] = state
        evidence.append(passed)
    return evidence


def _git_state(workspace: Workspace) -> tuple[str, bool] | None:
    repository = Repository.holding(workspace.root)
    if repository is None or (head := repository.attempt("rev-parse", "--verify", "HEAD")).returncode:
        return None
    inside, store = (repository.pathspec(path) for path in (workspace.root, workspace.root / ".tasks"))
    changes = repository.attempt("status", "--porcelain", "--", inside, store.replace("(", "(exclude,", 1))
    return head.stdout.strip(), bool(changes.stdout)


def _run(workspace: Workspace, name: str, check: Check, progress: Progress) -> None:
    tail = bytearray()
    with processes.shell(check.run, workspace.root) as process:
        reader = threading.Thread(target=_keep_tail, args=(process.stdout, tail), daemon=True)
        reader.start()
        failure = _wait(process, name, check, progress)
    reader.join(timeout=1)  # A daemon that left the process group may hold the pipe open for ever.
    if failure:
        output = printable(_COLOUR_CODE.sub("", bytes(tail).decode(errors="replace"))).strip()
        for feature in features_of(workspace):
            for variable, secret in feature.secrets().items():
                output = output.replace(secret, f"${variable}")  # A failing test may print its environment.
        raise CheckFailed(f"Check '{name}' (`{check.run}`) {failure}.", output)


def _wait(process: processes.Process, name: str, check: Check, progress: Progress) -> str | None:
    started, next_report = time.monotonic(), 0.0
    while (status := process.poll()) is None or not next_report:
        elapsed = time.monotonic() - started
        if elapsed >= next_report:
            progress.report(f"Running check '{name}' ({elapsed:.0f} s)")
            next_report = elapsed + _PROGRESS_SECONDS
        if progress.cancelled.wait(0.02):
            raise Refused(f"Cancelled during check '{name}'. The task stays open.")
        if elapsed > check.timeout_seconds:
            return f"timed out after {check.timeout_seconds:g} s"
    return f"failed with exit status {status}" if status else None


def _keep_tail(output: IO[bytes], tail: bytearray) -> None:
    with output:
        while chunk := os.read(output.fileno(), 65_536):
            tail[:] = (tail + chunk)[-_TAIL_BYTES:]
