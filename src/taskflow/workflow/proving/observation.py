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
from taskflow.proof.results import Draft, FailingTest, Revision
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

_MOST_DRAFTS = 30
_MOST_FAILING_TESTS = 100
_WATCH_SECONDS = 2


@dataclass
class Observation:
    root: Path
    change: Change | None
    unseen: str = ""
    """Why there is no change to look at."""
    runs: Runs | None = None
    outcomes: list[Outcome] = field(default_factory=list[Outcome])
    skipped: list[str] = field(default_factory=list[str])
    edited: list[str] = field(default_factory=list[str])
    """The files that changed while the checks ran, other than by the checks themselves."""


def look(task: Task, named_tree: str | None = None, *, may_refuse: bool = False) -> Observation:
    """The task's change, with no check run."""
    root, is_known = work_trees.choose(task, named_tree)
    if not (task.has_documents or "starts" in tracking.load(task)):
        return Observation(root, None, "The task was never started here, so its change can't be seen.")
    try:
        change = Change(task, root)
        if may_refuse and not is_known:
            work_trees.require_unambiguous(task, change.start["at"], has_changed=bool(change.files))
        if is_known:
            with observing():
                tracking.update(task, lambda seen: seen | {"root": str(root)})
    except Unobservable as error:
        return Observation(root, None, str(error))
    return Observation(root, change)


@contextmanager
def running(
    task: Task,
    wanted: dict[str, Check],
    progress: Progress,
    named_tree: str | None,
    since: float,
    *,
    is_final: bool,
    is_chosen: bool = False,
) -> Generator[Observation]:
    """Run trusted checks. Unless they were chosen by name, those whose `paths` the change misses are skipped.

    Outcomes that were cached after `since` are used again. `Observation.runs` stays open in the block, for the proof.
    """
    seen, chosen = look(task, named_tree, may_refuse=bool(wanted)), wanted
    change = seen.change
    # Before any change, a run is looking for a test that fails already.
    if change and not is_chosen and not change.tracking.get("is_late") and (change.files or is_final):
        chosen = checks.touched_by(wanted, list(change.files))
    seen.skipped = [name for name in wanted if name not in chosen]
    with ExitStack() as stack:
        try:
            with observing():
                if change and chosen:
                    own_progress = stack.enter_context(_outliving_the_call(change, progress))
                    seen.runs = stack.enter_context(
                        checks.runs_in(task.workspace, change.snapshots, change.head, own_progress)
                    )
                    _run(seen, change, seen.runs, chosen, since, is_final=is_final)
        except Unobservable as error:
            seen.change, seen.runs, seen.unseen = None, None, str(error)
        if not seen.outcomes:
            seen.outcomes = checks.run_untracked(task.workspace, chosen, seen.root, progress, keep_going=not is_final)
        yield seen


def note_revision(change: Change, reason: str) -> None:
    with observing():
        revision = Revision(tree=change.head, reason=reason)
        change.tracking = tracking.update(
            change.task, lambda seen: seen | {"revisions": [*seen.get("revisions", []), revision][-_MOST_DRAFTS:]}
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
        tree, head = change.code_id() if change else snapshots.code_id(snapshots.take()), snapshots.head()
        is_uncommitted = tree != snapshots.code_id(head)
        for each in found:
            each["tree"] = tree
            if head:
                each["commit"], each["uncommitted_changes"] = head, is_uncommitted
    return found


def _run(
    seen: Observation, change: Change, runs: Runs, chosen: dict[str, Check], since: float, *, is_final: bool
) -> None:
    times = _times(change)

    def settle() -> str:
        seen.edited = _learn_artifacts(change, times)
        return "" if seen.edited else change.head

    seen.outcomes = after.in_work_tree(runs, chosen, change.baseline, settle, is_final=is_final, since=since)
    if not (seen.edited or change.task.status.is_closed):
        _note_drafts(change, seen.outcomes)


@contextmanager
def _outliving_the_call(change: Change, progress: Progress) -> Generator[Progress]:
    """A client may give up on a long suite. The runs then go on for its next call, until the code changes."""
    is_pointless, is_over = threading.Event(), threading.Event()

    def watch() -> None:
        while not is_over.wait(_WATCH_SECONDS):
            with suppress(Unobservable):
                if progress.cancelled.is_set() and any(map(_is_code, edited_since(change))):
                    is_pointless.set()

    threading.Thread(target=watch, daemon=True).start()
    try:
        with locks.cancelled_by(is_pointless):
            yield Progress(progress.report, is_pointless)
    finally:
        is_over.set()


def _times(change: Change) -> dict[str, int]:
    """Of the changed files. A snapshot can't show that one was written again with the same text."""
    times: dict[str, int] = {}
    for path in change.files:
        with suppress(OSError):
            times[path] = (change.root / path).lstat().st_mtime_ns
    return times


def _learn_artifacts(change: Change, times: dict[str, int]) -> list[str]:
    """Note the files that the checks have written. Returns the others that changed meanwhile."""
    during = change.snapshots.compare(change.tree, change.snapshots.take())
    rewritten = [path for path, moment in _times(change).items() if moment != times.get(path)]
    touched = sorted({*during, *rewritten})

    def learn(seen: Tracking) -> Tracking:
        written = [path for path in touched if _is_artifact(change, path, during, seen)]
        return seen | {
            "artifacts": sorted({*seen.get("artifacts", []), *written}),
            "touched_once": sorted({*seen.get("touched_once", []), *touched}),
        }

    if touched and not change.task.status.is_closed:
        change.tracking = tracking.update(change.task, learn)
    return list(change.without_artifacts(during))


def _is_artifact(change: Change, path: str, during: Differences, seen: Tracking) -> bool:
    """Whether the checks wrote the file, rather than somebody who was editing meanwhile."""
    if file_kinds.is_build_output(path) and not change.kinds.is_test(path):
        return True
    if file_kinds.is_code(path) or change.kinds.is_setup(path):
        return False
    first = change.files.get(path) or during.get(path)
    return first is None or first.old is None or path in seen.get("touched_once", [])


def _is_code(path: str) -> bool:
    return file_kinds.is_code(path) and not file_kinds.is_build_output(path)


def _note_drafts(change: Change, outcomes: list[Outcome]) -> None:
    """One for each version of the tests. At the limit new ones are dropped, so that reruns can't evict a failure."""
    drafts = list(change.tracking.get("drafts", []))
    for outcome in (each for each in outcomes if each.failures and len(drafts) < _MOST_DRAFTS):
        tests = [FailingTest(id=test.id, file=test.file, name=test.name) for test in outcome.failures]
        draft = Draft(check=outcome.name, base=change.baseline, tree=change.head, failing=tests[:_MOST_FAILING_TESTS])
        if not any(_covers(change, earlier, draft) for earlier in drafts):
            drafts.append(draft)
            change.tracking = tracking.update(change.task, lambda seen: seen | {"drafts": drafts})


def _covers(change: Change, earlier: Draft, draft: Draft) -> bool:
    if earlier["check"] != draft["check"] or any(test not in earlier["failing"] for test in draft["failing"]):
        return False
    if not change.snapshots.has(earlier["tree"]):  # Another user's snapshot.
        return False
    files = {test["file"] for test in draft["failing"]}
    since = change.snapshots.compare(earlier["tree"], draft["tree"])
    return not any(path in files or change.kinds.is_test(path) or change.kinds.is_setup(path) for path in since)
