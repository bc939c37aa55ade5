"""The checks on a task's change, and what they teach: which tests failed, and which files the checks write."""

import threading
from collections.abc import Generator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from taskflow.host.privacy import without_paths
from taskflow.host.progress import Progress
from taskflow.model import file_kinds
from taskflow.model.config import Check
from taskflow.model.record import Evidence
from taskflow.proof import after
from taskflow.proof.checks import Outcome
from taskflow.proof.results import FailedRun, FailingTest, Revision
from taskflow.proof.runs import Runs
from taskflow.proof.snapshots import Differences, Unobservable, observing
from taskflow.store import locks
from taskflow.store.workspace import Workspace
from taskflow.text import timestamp
from taskflow.workflow.changes import tracking, work_trees
from taskflow.workflow.changes.change import Change, snapshots_of
from taskflow.workflow.changes.tracking import Tracking
from taskflow.workflow.proving import checks
from taskflow.workflow.tasks.task import Task

_MOST_FAILED_RUNS = 30
_MOST_FAILING_TESTS = 100
_WATCH_SECONDS = 2


@dataclass
class Observation:
    root: Path
    change: Change | None
    unobservable_reason: str = ""
    """Why there is no change to look at."""
    runs: Runs | None = None
    outcomes: list[Outcome] = field(default_factory=list[Outcome])
    skipped: list[str] = field(default_factory=list[str])
    edited: list[str] = field(default_factory=list[str])
    """The files that changed while the checks ran, other than by the checks themselves."""


def observe_change(task: Task, work_tree: str | None = None, *, require_unambiguous: bool = False) -> Observation:
    """The task's change, with no check run."""
    root, is_known = work_trees.choose(task, work_tree)
    if not (task.has_documents or "starts" in tracking.load(task)):
        return Observation(root, None, "The task was never started here, so its change can't be seen.")
    try:
        change = Change(task, root)
        if require_unambiguous and not is_known:
            work_trees.require_unambiguous(task, change.start["at"], has_changed=bool(change.files))
        if is_known:
            with observing():
                tracking.update(task, lambda stored: stored | {"root": str(root)})
    except Unobservable as error:
        return Observation(root, None, str(error))
    return Observation(root, change)


@contextmanager
def running_checks(
    task: Task,
    wanted: dict[str, Check],
    progress: Progress,
    work_tree: str | None,
    since: float,
    *,
    is_final: bool,
    ignore_paths: bool = False,
) -> Generator[Observation]:
    """Run trusted checks. Unless they were chosen by name, those whose `paths` the change misses are skipped.

    Outcomes that were cached after `since` are used again. `Observation.runs` stays open in the block, for the proof.
    """
    observed, chosen = observe_change(task, work_tree, require_unambiguous=bool(wanted)), wanted
    change = observed.change
    # Before any change, a run is looking for a test that fails already.
    if change and not ignore_paths and not change.tracking.get("is_late") and (change.files or is_final):
        chosen = checks.touched_by(wanted, list(change.files))
    observed.skipped = [name for name in wanted if name not in chosen]
    with ExitStack() as stack:
        try:
            with observing():
                if change and chosen:
                    own_progress = stack.enter_context(_continuing_after_cancel(change, progress))
                    observed.runs = stack.enter_context(
                        checks.runs_in(task.workspace, change.snapshots, change.head, own_progress)
                    )
                    _run(observed, change, observed.runs, chosen, since, is_final=is_final)
        except Unobservable as error:
            observed.change, observed.runs, observed.unobservable_reason = None, None, str(error)
        if not observed.outcomes:
            observed.outcomes = checks.run_without_baseline(
                task.workspace, chosen, observed.root, progress, keep_going=not is_final
            )
        yield observed


def note_revision(change: Change, reason: str) -> None:
    with observing():
        revision = Revision(tree=change.head, reason=reason)
        change.tracking = tracking.update(
            change.task,
            lambda stored: stored | {"revisions": [*stored.get("revisions", []), revision][-_MOST_FAILED_RUNS:]},
        )


def edited_since(change: Change) -> list[str]:
    """The files that are no longer as the change had them."""
    with observing():
        return list(change.without_artifacts(change.snapshots.compare(change.tree, change.snapshots.take())))


def evidence(workspace: Workspace, root: Path, outcomes: list[Outcome], change: Change | None) -> list[Evidence]:
    """For checks that passed. What git can't tell is left out."""
    if not outcomes:
        return []
    secrets = checks.secrets_of(workspace, root)
    found = [
        Evidence(
            check=each.name,
            run=without_paths(secrets.hide(each.check.run), root),
            exit_status=each.status or 0,
            at=timestamp(),
            seconds=each.seconds,
        )
        for each in outcomes
    ]
    with suppress(Unobservable), observing():
        snapshots = change.snapshots if change else snapshots_of(workspace, root)
        tree, head = (
            change.code_tree_id() if change else snapshots.code_tree_id(snapshots.take()),
            snapshots.head_commit(),
        )
        is_uncommitted = tree != snapshots.code_tree_id(head)
        for each in found:
            each["tree"] = tree
            if head:
                each["commit"], each["uncommitted_changes"] = head, is_uncommitted
    return found


def _run(
    observed: Observation, change: Change, runs: Runs, chosen: dict[str, Check], since: float, *, is_final: bool
) -> None:
    times = _modification_times(change)

    def settle() -> str:
        observed.edited = _learn_artifacts(change, times)
        return "" if observed.edited else change.head

    observed.outcomes = after.in_work_tree(runs, chosen, change.baseline, settle, is_final=is_final, since=since)
    if not (observed.edited or change.task.status.is_closed):
        _record_failed_runs(change, observed.outcomes)


@contextmanager
def _continuing_after_cancel(change: Change, progress: Progress) -> Generator[Progress]:
    """A client may give up on a long suite. The runs then go on for its next call, until the code changes."""
    abort, is_over = threading.Event(), threading.Event()

    def watch() -> None:
        while not is_over.wait(_WATCH_SECONDS):
            with suppress(Unobservable):
                if progress.cancelled.is_set() and any(map(_is_code, edited_since(change))):
                    abort.set()

    threading.Thread(target=watch, daemon=True).start()
    try:
        with locks.cancelled_by(abort):
            yield Progress(progress.report, abort)
    finally:
        is_over.set()


def _modification_times(change: Change) -> dict[str, int]:
    """When each changed file was written. A snapshot can't show that one was written again with the same text."""
    times: dict[str, int] = {}
    for path in change.files:
        with suppress(OSError):
            times[path] = (change.root / path).lstat().st_mtime_ns
    return times


def _learn_artifacts(change: Change, times: dict[str, int]) -> list[str]:
    """Note the files that the checks have written. Returns the others that changed meanwhile."""
    during = change.snapshots.compare(change.tree, change.snapshots.take())
    rewritten = [path for path, moment in _modification_times(change).items() if moment != times.get(path)]
    touched = sorted({*during, *rewritten})

    def learn(stored: Tracking) -> Tracking:
        written = [path for path in touched if _is_artifact(change, path, during, stored)]
        return stored | {
            "artifacts": sorted({*stored.get("artifacts", []), *written}),
            "touched_once": sorted({*stored.get("touched_once", []), *touched}),
        }

    if touched and not change.task.status.is_closed:
        change.tracking = tracking.update(change.task, learn)
    return list(change.without_artifacts(during))


def _is_artifact(change: Change, path: str, during: Differences, stored: Tracking) -> bool:
    """Whether the checks wrote the file, rather than somebody who was editing meanwhile."""
    if file_kinds.is_build_output(path) and not change.kinds.is_test(path):
        return True
    if file_kinds.is_code(path) or change.kinds.is_setup(path):
        return False
    first = change.files.get(path) or during.get(path)
    return first is None or first.old is None or path in stored.get("touched_once", [])


def _is_code(path: str) -> bool:
    return file_kinds.is_code(path) and not file_kinds.is_build_output(path)


def _record_failed_runs(change: Change, outcomes: list[Outcome]) -> None:
    """One for each version of the tests. At the limit new ones are dropped, so that reruns can't evict a failure."""
    drafts = list(change.tracking.get("drafts", []))
    for outcome in (each for each in outcomes if each.failures and len(drafts) < _MOST_FAILED_RUNS):
        tests = [FailingTest(id=test.id, file=test.file, name=test.name) for test in outcome.failures]
        draft = FailedRun(
            check=outcome.name, base=change.baseline, tree=change.head, failing=tests[:_MOST_FAILING_TESTS]
        )
        if not any(_covers(change, earlier, draft) for earlier in drafts):
            drafts.append(draft)
            change.tracking = tracking.update(change.task, lambda stored: stored | {"drafts": drafts})


def _covers(change: Change, earlier: FailedRun, draft: FailedRun) -> bool:
    if earlier["check"] != draft["check"] or any(test not in earlier["failing"] for test in draft["failing"]):
        return False
    if not change.snapshots.has(earlier["tree"]):  # Another user's snapshot.
        return False
    files = {test["file"] for test in draft["failing"]}
    since = change.snapshots.compare(earlier["tree"], draft["tree"])
    return not any(path in files or change.kinds.is_test(path) or change.kinds.is_setup(path) for path in since)
