"""Results by test from a check's command, whichever runners it starts and whatever wraps them.

Probes reach the runners through the environment. Each writes JSON lines in one format, which `events` reads.
"""

import json
import os
import shutil
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from taskflow.host.temporary import temporary_folder
from taskflow.model.config import Check
from taskflow.proof.results import Invocation, Selection, TestResult
from taskflow.proof.runners import events, injection, junit
from taskflow.proof.runners.tidying import merge, tidy


@dataclass(frozen=True)
class Request:
    selection: Selection | None = None
    """It only narrows what the command would run anyway. None is all of that."""
    keep_going: bool = False
    """Past a failure, and past a file that can't be loaded."""
    original: Path | None = None
    """The project's folder, if the command runs in a copy of it."""


class Collected(NamedTuple):
    tests: list[TestResult]
    invocations: list[Invocation]
    is_complete: bool
    """False if a runner began and never reached its end."""
    has_stale_report: bool
    """There are JUnit reports that this run didn't write."""


class Collector:
    """Run `command` in the check's folder with `environment`, then call `read`."""

    def __init__(self, check: Check, root: Path, environment: Mapping[str, str], request: Request, scratch: Path):
        self._root = root.resolve()
        self._tops = [
            str(top) for given in (root, request.original) if given for top in (given.absolute(), given.resolve())
        ]
        # Node's coverage leaves out whatever is in a node_modules.
        self._probes = scratch / "node_modules" / injection.FOLDER_NAME
        self._given = injection.without_probes({**os.environ, **environment})
        self._reports = junit.Reports(check, self._root)
        if request.original:
            self._reports.delete()

        shutil.copytree(Path(__file__).with_name("probes"), self._probes, ignore=shutil.ignore_patterns("__pycache__"))
        (self._probes / "events").mkdir()
        selection = request.selection
        settings = {
            "root": str(self._root),
            "original": request.original and str(request.original.resolve()),
            "selection": None if selection is None else {file: sorted(names) for file, names in selection.items()},
            "keep_going": request.keep_going,
            "adapters": injection.ADAPTERS,
        }
        (self._probes / "request.json").write_text(json.dumps(settings), encoding="utf-8")

        added = injection.install(self._probes, self._given)
        added |= injection.pytest_fallback(self._probes, self._given, check, self._root)
        if request.original:
            (self._probes / "is-copy").touch()  # Quicker for a starting Python to check than the JSON.
            added["PYTHONDONTWRITEBYTECODE"] = self._given["PYTHONDONTWRITEBYTECODE"] = "1"
        self.environment = {name: self._given[name] for name in environment} | added
        self.command = injection.rewrite(check.run, self._probes)

    def read(self) -> Collected:
        runs = events.read(self._probes / "events", self._root, self._given)
        groups = [run.tests for run in runs]
        groups.append(self._reports.parse(self._probes / injection.PYTEST_REPORT))
        groups += self._reports.read_fresh(known=[test for group in groups for test in group])
        invocations: list[Invocation] = []
        for run in runs:
            if run.invocation and run.invocation not in invocations:
                invocations.append(run.invocation)
        return Collected(
            merge([[tidy(test, self._tops) for test in group] for group in groups]),
            invocations,
            is_complete=all(run.has_ended for run in runs),
            has_stale_report=self._reports.has_stale(),
        )


@contextmanager
def collecting(check: Check, root: Path, environment: Mapping[str, str], request: Request) -> Generator[Collector]:
    with temporary_folder() as scratch:
        yield Collector(check, root, environment, request, scratch)
