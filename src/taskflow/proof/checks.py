"""Running one check in one folder."""

import os
import re
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import IO

from taskflow.host import processes
from taskflow.host.privacy import Secrets, without_paths
from taskflow.host.progress import Progress
from taskflow.model.config import Check
from taskflow.model.errors import Refused
from taskflow.proof import runners
from taskflow.proof.results import Invocation, Status, TestResult
from taskflow.proof.runners import Request
from taskflow.text import count, last_lines, printable

_TAIL_BYTES = 4_000
_PROGRESS_SECONDS = 5
_COLOUR_CODE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
# Ended by SIGHUP, SIGINT, SIGKILL or SIGTERM, as shells report it, and as make does.
_KILLED = (129, 130, 137, 143)
_KILLED_OUTPUT = re.compile(r"^make\b.*\] (Hangup|Interrupt|Killed|Terminated|Error 1(29|30|37|43))\b", re.MULTILINE)
# As said by shells, make, cmd.exe and `python -m`.
_NOT_INSTALLED = re.compile(
    r"(\S+): (?:command )?not found$|^make\S*: (\S+): No such file|^'(.+)' is not recognized as an internal"
    r"|^\S*python\S*: No module named (\S+)|^\S*sh: line \d+: (\S+): No such file",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Outcome:
    name: str
    check: Check
    status: int | None
    """None if it timed out."""
    output: str
    seconds: float
    tests: list[TestResult] = field(default_factory=list[TestResult])
    invocations: list[Invocation] = field(default_factory=list[Invocation])
    is_complete: bool = True
    """False if a test runner ended before its tests did."""
    has_stale_report: bool = False
    known_failures: list[str] = field(default_factory=list[str])
    """The failing tests that fail without the change too, where the check allows that."""
    flaky: list[str] = field(default_factory=list[str])
    """The tests that have both failed and passed on these files."""

    @property
    def passed(self) -> bool:
        has_only_known_failures = bool(self.known_failures) and not self.failures
        return self.status == 0 or (has_only_known_failures and self.is_complete and not self.was_cut_short)

    @property
    def failures(self) -> list[TestResult]:
        known = set(self.known_failures)
        return [
            test for test in self.tests if test.status in (Status.FAILED, Status.NOT_LOADED) and test.id not in known
        ]

    @cached_property
    def statuses(self) -> dict[str, Status]:
        return {test.id: test.status for test in self.tests}

    @property
    def ran_tests(self) -> bool:
        return any(test.status in (Status.PASSED, Status.FAILED) for test in self.tests)

    @property
    def was_cut_short(self) -> bool:
        """It timed out or was killed, which says nothing about the code."""
        return self.status != 0 and (self.status in (None, *_KILLED) or bool(_KILLED_OUTPUT.search(self.output)))

    @property
    def missing_program(self) -> str:
        found = None if self.status == 0 or self.tests else _NOT_INSTALLED.search(self.output)
        return next(filter(None, found.groups())) if found else ""

    @property
    def headline(self) -> str:
        passed = sum(test.status is Status.PASSED for test in self.tests)
        if self.passed and self.known_failures:
            return f"Check '{self.name}' passed, apart from {count(len(self.known_failures), 'known failure')}."
        if self.passed and self.invocations and not self.ran_tests:
            return f"Check '{self.name}' passed, but ran no test."
        if self.passed:
            return f"Check '{self.name}' passed" + (f": {count(passed, 'test')}." if passed else ".")
        subject = f"Check '{self.name}' (`{self.check.run}`)"
        if self.status is None:
            return f"{subject} timed out after {self.check.timeout_seconds:g} s."
        cause = f": '{self.missing_program}' is not installed, or not on the PATH" if self.missing_program else ""
        return f"{subject} failed with exit status {self.status}{cause}."

    @property
    def details(self) -> str:
        """Why the check failed: the failing tests, or else the end of its output."""
        if self.failures and not self.was_cut_short:
            return describe_failures([(test.id, test.failure) for test in self.failures], most=8)
        return f"End of its output:\n{self.output}" if self.output else "It printed nothing."


def describe_failures(failures: list[tuple[str, str]], most: int) -> str:
    """Each test's id, with its failure below it."""
    lines = ["\n    ".join([f"- {test_id}", *failure.splitlines()]) for test_id, failure in failures[:most]]
    return "\n".join(lines + ([f"- and {len(failures) - most} more"] if len(failures) > most else []))


def run(
    name: str,
    check: Check,
    root: Path,
    environment: Mapping[str, str],
    request: Request,
    progress: Progress,
    secrets: Secrets,
) -> Outcome:
    """The check must be trusted. Hold no lock: it may take minutes."""
    if not (root / check.cwd).is_dir():
        return Outcome(name, check, 127, f"Its folder, {check.cwd}, doesn't exist.", 0)
    tail, started = bytearray(), time.monotonic()
    with runners.collecting(check, root, environment, request) as collector:
        with processes.shell(collector.command, root / check.cwd, collector.environment) as process:
            reader = threading.Thread(target=_keep_tail, args=(process.stdout, tail), daemon=True)
            reader.start()
            status = _wait(process, name, check, progress)
        reader.join(timeout=1)  # A daemon that left the process group may hold the pipe open for ever.
        collected = collector.read()
    # Ids and failures are committed with the verdict.
    tests = [
        replace(
            test,
            id=printable(secrets.hide_in_id(test.id)),
            failure=without_paths(printable(secrets.hide(test.failure)), root),
        )
        for test in collected.tests
    ]
    output = secrets.hide(_COLOUR_CODE.sub("", bytes(tail).decode(errors="replace")))
    output = last_lines(printable(output).strip(), _TAIL_BYTES)
    seconds = round(time.monotonic() - started, 1)
    return Outcome(
        name,
        check,
        status,
        output,
        seconds,
        tests,
        collected.invocations,
        collected.is_complete,
        collected.has_stale_report,
    )


def _wait(process: processes.Process, name: str, check: Check, progress: Progress) -> int | None:
    started, next_report = time.monotonic(), 0.0
    while (status := process.poll()) is None or not next_report:
        elapsed = time.monotonic() - started
        if elapsed >= next_report:
            progress.report(f"Running check '{name}'" + (f" ({elapsed:.0f} s)" if next_report else ""))
            next_report = elapsed + _PROGRESS_SECONDS
        if progress.cancelled.wait(0.01):
            raise Refused(f"Cancelled during check '{name}'.")
        if elapsed > check.timeout_seconds:
            return None
    return status if status >= 0 else 128 - status  # The supervisor itself was killed.


def _keep_tail(output: IO[bytes], tail: bytearray) -> None:
    with output:
        while chunk := os.read(output.fileno(), 65_536):
            tail[:] = (tail + chunk)[-2 * _TAIL_BYTES :]
