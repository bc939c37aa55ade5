"""The runs of one proof. Those that finish are kept, so that a repeated call doesn't repeat them."""

import json
import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

from taskflow.host.invocation import join
from taskflow.host.privacy import Secrets
from taskflow.host.progress import Progress
from taskflow.host.temporary import temporary_folder
from taskflow.model.config import Check
from taskflow.proof import checks, ignored
from taskflow.proof.checks import Outcome
from taskflow.proof.copy import Copy, left_out
from taskflow.proof.results import Invocation, Selection, Status, TestResult
from taskflow.proof.runners import Request
from taskflow.proof.snapshots import Snapshots
from taskflow.store import files
from taskflow.text import fingerprint

T = TypeVar("T")

# Services, and files outside the project, may change unseen.
_KEPT_SECONDS = 3600
_SHELL_VARIABLES = ("_", "SHLVL", "PWD", "OLDPWD")


class Runs:
    """A context manager: the copy is made when a run first needs it, and removed at the end."""

    def __init__(self, snapshots: Snapshots, head: str, folder: Path, progress: Progress, secrets: Secrets) -> None:
        """`folder` is where results are kept."""
        self.snapshots, self.progress = snapshots, progress
        self._folder, self.secrets, self._cleanup = folder, secrets, ExitStack()
        self.move_to(head)

    def __enter__(self) -> Self:
        for path in self._folder.glob("*.json*"):
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    path.unlink()
        return self

    def __exit__(self, *_error: object) -> None:
        self._cleanup.close()

    def move_to(self, head: str) -> None:
        """After a run in the work tree, which may have written files there."""
        self.head = self.snapshots.without_store(head)
        self._states: dict[str, str] = {}

    def in_work_tree(self, name: str, check: Check) -> Outcome:
        request = Request(keep_going=check.allow_known_failures)
        return checks.run(name, check, self.snapshots.root, os.environ, request, self.progress, self.secrets)

    def in_copy(
        self,
        tree: str,
        purpose: str,
        name: str,
        check: Check,
        selection: Selection | None = None,
        invocations: Sequence[Invocation] = (),
        repeat: int = 0,
    ) -> Outcome:
        """As `run_in_copy`, unless that has been done."""
        chosen = selection and {path: sorted(names) for path, names in sorted(selection.items())}
        cache_key = (tree, chosen, [(each.arguments, each.folder) for each in invocations], repeat)
        if kept := self.cached(name, check, cache_key):
            return kept[0]
        outcome = self.run_in_copy(tree, purpose, name, check, selection, invocations)
        if not outcome.was_cut_short:
            self.cache(outcome, cache_key)
        return outcome

    def run_in_copy(
        self,
        tree: str,
        purpose: str,
        name: str,
        check: Check,
        selection: Selection | None,
        invocations: Sequence[Invocation],
        *,
        keep_going: bool = True,
    ) -> Outcome:
        """With `invocations`, the test runners are started directly, and the rest of the check is left out."""
        copy = self._copy
        copy.check_out(tree)
        request = Request(selection, keep_going=keep_going, original=self.snapshots.root)
        progress = Progress(lambda message: self.progress.report(f"{purpose}: {message}"), self.progress.cancelled)
        steps = [(replace(check, run=join(e.arguments), cwd=e.folder, junit=""), e.variables) for e in invocations]
        parts: list[Outcome] = []
        for step, variables in steps or [(check, {})]:
            moved, environment = replace(step, run=copy.relocate(step.run)), copy.environment(check, variables)
            parts.append(checks.run(name, moved, copy.root, environment, request, progress, self.secrets))
        return _joined(parts, check, copy.restore)

    def in_project(self, path: str) -> str | None:
        """A full path in the copy, from the project's top. None for any other text."""
        inside = os.path.isabs(path) and Path(path).is_relative_to(self._copy.root)
        return "/".join(Path(path).relative_to(self._copy.root).parts) if inside else None

    def memoized(self, check: Check, cache_key: object, shape: type[T], answer: Callable[[], T]) -> T:
        """For what takes many runs that can't be kept one by one."""
        if (kept := files.read_optional_json(self._path(check, cache_key), shape)) is not None:
            return kept
        self._write(check, cache_key, found := answer())
        return found

    def cached(self, name: str, check: Check, cache_key: object) -> tuple[Outcome, float] | None:
        """The outcome that was kept, and when."""
        with suppress(OSError, ValueError, TypeError, KeyError):
            path = self._path(check, cache_key)
            stored: dict[str, Any] = json.loads(path.read_bytes())
            stored["tests"] = [TestResult(**test | {"status": Status(test["status"])}) for test in stored["tests"]]
            stored["invocations"] = [Invocation(**each) for each in stored["invocations"]]
            stored |= {"name": name, "check": check}
            return Outcome(**stored), path.stat().st_mtime
        return None

    def cache(self, outcome: Outcome, cache_key: object) -> None:
        self._write(outcome.check, cache_key, asdict(outcome))

    def _write(self, check: Check, cache_key: object, data: object) -> None:
        with suppress(OSError):  # The proof matters more than the time that this would save.
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path(check, cache_key).write_text(json.dumps(data), encoding="ascii")  # A torn file reads as none.

    @cached_property
    def _copy(self) -> Copy:
        self.progress.report("Copying the project")
        return Copy(self.snapshots, self.head, self._cleanup.enter_context(temporary_folder()))

    def _path(self, check: Check, cache_key: object) -> Path:
        if check.run not in self._states:
            programs = [Path(folder, "python") for folder in os.get_exec_path()]
            programs += map(Path, re.findall(r"/\S+/bin/[\w.-]+", check.run))
            paths = left_out(self.snapshots, self.head)
            self._states[check.run] = ignored.state(paths, self.snapshots.repository.top, programs)
        variables = sorted(pair for pair in os.environ.items() if pair[0] not in _SHELL_VARIABLES)
        key = (self.snapshots.root, check, cache_key, variables, self._states[check.run])
        return self._folder / f"{fingerprint(repr(key))}.json"


def _joined(parts: list[Outcome], check: Check, restore: Callable[[str], str]) -> Outcome:
    """As one run of the check, with no path of the copy."""
    worst = max(parts, key=lambda part: (part.was_cut_short, not part.passed))
    invocations = [
        Invocation(list(map(restore, each.arguments)), each.folder, {k: restore(v) for k, v in each.variables.items()})
        for part in parts
        for each in part.invocations
    ]
    return replace(
        worst,
        check=check,
        output=restore(worst.output),
        seconds=sum(part.seconds for part in parts),
        tests=[test for part in parts for test in part.tests],
        invocations=invocations,
        is_complete=all(part.is_complete for part in parts),
    )
