"""Running the project's trusted check commands. Hold no lock meanwhile: a check may take minutes."""

import os
import re
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from taskflow.host import processes, trust
from taskflow.model.config import Check
from taskflow.model.errors import Refused
from taskflow.model.file_kinds import matcher
from taskflow.model.steps import Action, Notice, Step
from taskflow.model.text import last_lines, printable, quote_list
from taskflow.store.workspace import Workspace
from taskflow.workflow.feature import features_of
from taskflow.workflow.progress import Progress

_TAIL_BYTES = 4_000
_PROGRESS_SECONDS = 5
_COLOUR_CODE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
# Ended by SIGHUP, SIGINT, SIGKILL or SIGTERM, as shells report it, and as make does.
_KILLED = (129, 130, 137, 143)
_KILLED_OUTPUT = re.compile(r"^make\b.*\] (Hangup|Interrupt|Killed|Terminated|Error 1(29|30|37|43))\b", re.MULTILINE)
# Not found or not executable, as shells report it.
_NEVER_RAN = (126, 127, 9009)
# The same, as said by programs that start the real runner and have an exit status of their own.
_NEVER_RAN_OUTPUT = re.compile(
    r"^\S*python\S*: (No module named|can't open file)|^make\b.*(Error 12[67]$|No rule to make target)|Missing script:"
    r"|is not recognized as an internal|^=* ?no tests ran|^ERROR: file or directory not found|^Could not find '",
    re.MULTILINE,
)


class CheckFailed(Refused):
    def __init__(self, message: str, task_id: str | None, ending: Notice) -> None:
        super().__init__(message, more=[ending])
        self.task_id = task_id


@dataclass(frozen=True)
class Outcome:
    name: str
    check: Check
    status: int | None
    """None if it timed out."""
    output: str
    seconds: float

    @property
    def passed(self) -> bool:
        return self.status == 0

    @property
    def was_cut_short(self) -> bool:
        """It timed out or was killed, which says nothing about the code."""
        return not self.passed and (self.status in (None, *_KILLED) or bool(_KILLED_OUTPUT.search(self.output)))

    @property
    def is_test_failure(self) -> bool:
        """It ran to its end and failed, which a timeout or a missing command doesn't show."""
        never_ran = self.status in _NEVER_RAN or _NEVER_RAN_OUTPUT.search(self.output)
        return not (self.passed or self.was_cut_short or never_ran)

    @property
    def headline(self) -> str:
        if self.passed:
            return f"Check '{self.name}' passed."
        subject = f"Check '{self.name}' (`{self.check.run}`)"
        if self.status is None:
            return f"{subject} timed out after {self.check.timeout_seconds:g} s."
        return f"{subject} failed with exit status {self.status}."

    @property
    def ending(self) -> str:
        return f"End of its output:\n{self.output}" if self.output else "It printed nothing."


def require_trust(workspace: Workspace, checks: dict[str, Check], attempt: str) -> None:
    if checks and (names := trust.untrusted(workspace, checks)):
        cause = f"These checks are not trusted on this machine: {quote_list(names)}."
        raise Refused(f"Cannot {attempt}. {cause}", step=Step(Action.TRUST))


def require_unchanged(workspace: Workspace, checks: dict[str, Check], attempt: str) -> None:
    """After a run: it vouches only for the checks that the config still names."""
    if workspace.config().checks != checks:
        raise Refused(f"Cannot {attempt}. The checks changed while they ran. Try again.")


def describe_skipped(names: list[str]) -> str:
    return f"Skipped, as no changed file is in their paths: {quote_list(names, 20)}."


def touched_by(checks: dict[str, Check], paths: list[str]) -> dict[str, Check]:
    """Those without `paths`, and those whose `paths` match a changed file."""
    return {
        name: check
        for name, check in checks.items()
        if not check.paths or any(map(matcher(check.paths, f"checks.{name}.paths"), paths))
    }


def require_passing(workspace: Workspace, outcomes: list[Outcome], attempt: str, task_id: str | None) -> None:
    for outcome in outcomes:
        if not outcome.passed:
            for feature in features_of(workspace):
                feature.on_check_failed(task_id, outcome.headline)
            message = f"Cannot {attempt}. {outcome.headline} Fix the cause, then try again."
            raise CheckFailed(message, task_id, Notice(outcome.ending))


def run_each(
    workspace: Workspace,
    checks: dict[str, Check],
    root: Path,
    progress: Progress,
    *,
    keep_going: bool = False,
    variables: Mapping[str, str] | None = None,
) -> list[Outcome]:
    """Run checks that are known to be trusted, in order, until one fails. `root` is the project, or a copy of it."""
    outcomes: list[Outcome] = []
    for name, check in checks.items():
        outcomes.append(_run(workspace, name, check, root, progress, variables))
        if not (outcomes[-1].passed or keep_going):
            break
    return outcomes


def _run(
    workspace: Workspace, name: str, check: Check, root: Path, progress: Progress, variables: Mapping[str, str] | None
) -> Outcome:
    if not (root / check.cwd).is_dir():
        return Outcome(name, check, 127, f"Its folder, {check.cwd}, doesn't exist.", 0)
    tail, started = bytearray(), time.monotonic()
    with processes.shell(check.run, root / check.cwd, variables) as process:
        reader = threading.Thread(target=_keep_tail, args=(process.stdout, tail), daemon=True)
        reader.start()
        status = _wait(process, name, check, progress)
    reader.join(timeout=1)  # A daemon that left the process group may hold the pipe open for ever.
    output = last_lines(bytes(tail).decode(errors="replace"), _TAIL_BYTES)
    output = printable(_COLOUR_CODE.sub("", output)).strip()
    for feature in features_of(workspace):
        for variable, secret in feature.secrets().items():
            output = output.replace(secret, f"${variable}")  # A failing test may print its environment.
    return Outcome(name, check, status, output, round(time.monotonic() - started, 1))


def _wait(process: processes.Process, name: str, check: Check, progress: Progress) -> int | None:
    started, next_report = time.monotonic(), 0.0
    while (status := process.poll()) is None or not next_report:
        elapsed = time.monotonic() - started
        if elapsed >= next_report:
            progress.report(f"Running check '{name}' ({elapsed:.0f} s)")
            next_report = elapsed + _PROGRESS_SECONDS
        if progress.cancelled.wait(0.02):
            raise Refused(f"Cancelled during check '{name}'. The task stays open.")
        if elapsed > check.timeout_seconds:
            return None
    return status if status >= 0 else 128 - status  # The supervisor itself was killed.


def _keep_tail(output: IO[bytes], tail: bytearray) -> None:
    with output:
        while chunk := os.read(output.fileno(), 65_536):
            tail[:] = (tail + chunk)[-2 * _TAIL_BYTES :]
