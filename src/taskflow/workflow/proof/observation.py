"""One run of the checks on a task's change, and what it teaches: failures, and files that the checks write."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from taskflow.model import file_kinds, test_output
from taskflow.model.clock import timestamp
from taskflow.model.config import Check
from taskflow.model.record import Evidence
from taskflow.model.text import last_lines
from taskflow.store.workspace import Workspace
from taskflow.workflow.gates import checks
from taskflow.workflow.gates.checks import Outcome
from taskflow.workflow.progress import Progress
from taskflow.workflow.proof import packages, tracking, work_trees
from taskflow.workflow.proof.change import Change, Differences, observing
from taskflow.workflow.proof.snapshots import Snapshots, Unobservable
from taskflow.workflow.proof.tracking import Failure, Tracking
from taskflow.workflow.tasks.task import Task

_KEPT_LINES = 12
_KEPT_BYTES = 900
_FULL_PATH = re.compile(r"(?<![\w.…/:])(?:file://)?(?:/|[A-Za-z]:\\)(?:[\w.@+~-]+[/\\])+")


@dataclass(frozen=True)
class Observation:
    root: Path
    change: Change | None
    unseen: str
    """Why there is no change to look at."""
    outcomes: list[Outcome]
    skipped: list[str]
    touched: list[str]
    """The files that changed while the checks ran."""


def look(task: Task, named_tree: str | None = None, *, may_refuse: bool = False) -> Observation:
    """The task's change, with no check run."""
    root, is_known = work_trees.choose(task, named_tree)
    if not (task.has_documents or "starts" in tracking.load(task)):
        return Observation(root, None, "The task was never started here, so its change can't be seen.", [], [], [])
    try:
        change = Change(task, root)
        if may_refuse and not is_known:
            work_trees.require_no_rival(task, change.start["at"], has_changed=bool(change.files))
        if is_known:
            with observing():
                tracking.update(task, lambda seen: seen | {"root": str(root)})
    except Unobservable as error:
        return Observation(root, None, str(error), [], [], [])
    return Observation(root, change, "", [], [], [])


def run(
    task: Task,
    wanted: dict[str, Check],
    progress: Progress,
    named_tree: str | None,
    *,
    is_final: bool,
    is_chosen: bool = False,
) -> Observation:
    """Run trusted checks. Unless they were chosen by name, those whose `paths` the change misses are skipped."""
    before = look(task, named_tree, may_refuse=bool(wanted))
    change, chosen = before.change, wanted
    # Before any change, a run is looking for a test that fails already.
    if change and not is_chosen and not change.tracking.get("is_late") and (change.files or is_final):
        chosen = checks.touched_by(wanted, list(change.files))
    times = _times(change) if change else {}
    outcomes = checks.run_each(task.workspace, chosen, before.root, progress, keep_going=not is_final)
    skipped = [name for name in wanted if name not in chosen]
    try:
        touched = _learn(change, outcomes, times) if change and outcomes else []
    except Unobservable as error:
        return Observation(before.root, None, str(error), outcomes, skipped, [])
    return Observation(before.root, change, before.unseen, outcomes, skipped, touched)


def evidence(workspace: Workspace, root: Path, outcomes: list[Outcome], change: Change | None) -> list[Evidence]:
    """For checks that passed. What git can't tell is left out."""
    found = [
        Evidence(check=outcome.name, run=outcome.check.run, exit_status=0, at=timestamp(), seconds=outcome.seconds)
        for outcome in outcomes
    ]
    with suppress(Unobservable), observing():
        if found:
            snapshots = change.snapshots if change else Snapshots(workspace, root)
            tree, head = change.code_id() if change else snapshots.code_id(snapshots.take()), snapshots.head()
            is_uncommitted = tree != snapshots.code_id(head)
            for each in found:
                each["tree"] = tree
                if head:
                    each["commit"], each["uncommitted_changes"] = head, is_uncommitted
    return found


def _times(change: Change) -> dict[str, int]:
    """Of the changed files. A snapshot can't show that one was written again with the same text."""
    times: dict[str, int] = {}
    for path in change.files:
        with suppress(OSError):
            times[path] = (change.root / path).lstat().st_mtime_ns
    return times


def _learn(change: Change, outcomes: list[Outcome], times: dict[str, int]) -> list[str]:
    """Save what this run showed, and return the files that changed during it."""
    with observing():
        during = change.snapshots.compare(change.tree, change.snapshots.take())
        rewritten = [path for path, moment in _times(change).items() if moment != times.get(path)]
        touched = sorted({*during, *rewritten})
        source = list(change.source())
        failures = [_failure(change, each, source, touched) for each in outcomes if each.is_test_failure]

        def learn(seen: Tracking) -> Tracking:
            written = [path for path in touched if _is_artifact(change, path, during, seen)]
            # The latest of each sort is enough, and a later failure on changed source must not push out a good one.
            every = (*seen.get("failures", []), *failures)
            latest = {(f["check"], bool(f["changed_source"]), bool(f["touched"])): f for f in every}
            return seen | {
                "artifacts": sorted({*seen.get("artifacts", []), *written}),
                "touched_once": sorted({*seen.get("touched_once", []), *touched}),
                "failures": [failure for failure in every if any(failure is kept for kept in latest.values())],
            }

        if not change.task.status.is_closed:
            change.tracking = tracking.update(change.task, learn)
    return touched


def _is_artifact(change: Change, path: str, during: Differences, seen: Tracking) -> bool:
    """Whether the checks wrote the file, rather than somebody who was editing meanwhile."""
    if file_kinds.is_build_output(path) and not change.kinds.is_test(path):
        return True
    if file_kinds.is_code(path) or change.kinds.is_setup(path):
        return False
    first = change.files.get(path) or during.get(path)
    return first is None or first.old is None or path in seen.get("touched_once", [])


def _failure(change: Change, outcome: Outcome, source: list[str], touched: list[str]) -> Failure:
    # It will be committed, so it must hold no path of this machine.
    ending = "\n".join(outcome.output.splitlines()[-_KEPT_LINES:])
    ending = _FULL_PATH.sub("…/", re.sub(rf"(?:file://)?{re.escape(str(change.root))}[/\\]?", "", ending))
    failure = Failure(
        check=outcome.name,
        identity=outcome.check.identity,
        baseline=change.baseline,
        tree=change.tree,
        changed_source=source,
        touched=touched,
        packages=packages.installed(change.root),
        output=last_lines(ending, _KEPT_BYTES),
        at=timestamp(),
    )
    if tally := test_output.tally(outcome.output):
        failure["tally"] = tally
    return failure
