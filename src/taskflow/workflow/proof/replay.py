"""Replaying the proofs of a branch. It runs in the work tree itself, where editable installs point."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from taskflow.model import test_output
from taskflow.model.errors import NotFound, Refused
from taskflow.model.file_kinds import FileKinds
from taskflow.model.status import Status
from taskflow.model.text import count, quote_list
from taskflow.store.workspace import Workspace
from taskflow.workflow.gates import checks
from taskflow.workflow.gates.checks import Outcome
from taskflow.workflow.progress import Progress
from taskflow.workflow.proof import branch, swapping
from taskflow.workflow.proof.change import tests_among
from taskflow.workflow.proof.snapshots import Snapshots
from taskflow.workflow.tasks.task import Task

# These decide which files git sees and how it writes them, so they stay as the branch has them.
_GIT_FILES = (".gitignore", ".gitattributes", ".gitmodules")

_Paths = frozenset[str]


class Replayed(NamedTuple):
    task_id: str
    is_proved: bool
    explanation: str
    reason: str
    """The one that was recorded for having no proof."""
    failure: Outcome | None = None


class Verification(NamedTuple):
    base: str
    outcomes: list[Outcome]
    """Of the checks on the branch."""
    skipped: list[str]
    tasks: list[Replayed]
    open_tasks: list[str]
    """The ids of those that the branch has worked on, and not closed."""
    changes_config: bool

    @property
    def holds(self) -> bool:
        return all(each.passed for each in self.outcomes) and all(task.is_proved or task.reason for task in self.tasks)


def verify(workspace: Workspace, ref: str, progress: Progress) -> Verification:
    if not workspace.path().is_dir():
        raise NotFound(f"No tasks in {workspace.store}. Name the project with -C.")
    snapshots = Snapshots(workspace, workspace.root)
    with workspace.lock("verify"):  # Only another replay waits for this.
        swapping.recover(workspace, snapshots, progress)
        base = branch.merge_base(snapshots, ref)
        if paths := branch.uncommitted(snapshots):
            raise Refused(f"Cannot verify with uncommitted changes: {quote_list(paths)}. Commit or stash them first.")
        return _replay(workspace, snapshots, base, progress)


def undo_killed(workspace: Workspace, process_id: int, progress: Progress) -> None:
    """For a process that has just died within `verify`."""
    if workspace.path().is_dir():
        with workspace.lock("verify"):
            swapping.recover(workspace, Snapshots(workspace, workspace.root), progress, just_killed=process_id)


def _replay(workspace: Workspace, snapshots: Snapshots, base: str, progress: Progress) -> Verification:
    config = workspace.config()
    checks.require_trust(workspace, config.checks, "verify the branch")
    kinds, changed = FileKinds(config), snapshots.compare(base, snapshots.head())
    wanted = checks.touched_by(config.checks, list(changed))
    kept = tests_among(changed, kinds, snapshots)
    source = frozenset(path for path in changed if path not in kept and path.rpartition("/")[2] not in _GIT_FILES)

    @cache
    def run_without(paths: _Paths) -> list[Outcome]:
        if paths:
            progress.report(f"With the base's version of {quote_list(sorted(paths))}.")
        elif wanted:
            progress.report("On the branch.")
        with swapping.reverted(workspace, snapshots, base, paths, progress):
            return checks.run_each(workspace, wanted, workspace.root, progress, keep_going=True)

    touched = branch.changed_tasks(workspace, snapshots, base)
    tasks = [task for task in touched if task.status is Status.DONE]
    claims = [(task, frozenset(task.proof["files"] if task.proof else ())) for task in tasks]
    claimed = frozenset(path for _, paths in claims for path in paths)
    tests = frozenset(filter(kinds.is_test, changed))
    unchecked = "No check covers the changed files." if config.checks else "No checks are configured."
    found = [
        _judge(task, source, tests, claimed - own, run_without) if wanted else _replayed(task, False, unchecked)
        for task, own in claims
    ]
    outcomes = run_without(frozenset[str]())  # Last, so that what the checks build is left as the branch has it.
    if not all(outcome.passed for outcome in outcomes):
        found = [each._replace(is_proved=False, explanation="The checks fail on the branch.") for each in found]
    found = [_unless_skipped(each, outcomes) for each in found]
    skipped = [name for name in config.checks if name not in wanted]
    still_open = [task.id for task in touched if not task.status.is_closed]
    return Verification(base, outcomes, skipped, found, still_open, branch.changes_config(snapshots, base))


def _judge(
    task: Task, source: _Paths, tests: _Paths, of_others: _Paths, run_without: Callable[[_Paths], list[Outcome]]
) -> Replayed:
    """`of_others` are the files that only other tasks changed. Their tests and fixes must not count."""
    if not source - of_others:
        return _replayed(task, False, "It changed no source on this branch.")
    trials = (
        (source | (tests & of_others), "on the base's source"),
        (source - of_others, "without this task's source"),
    )
    for paths, where in trials:
        outcomes = run_without(paths)
        if not any(outcome.is_test_failure for outcome in outcomes):
            unfinished = " ".join(outcome.headline for outcome in outcomes if not outcome.passed)
            why = f"No test ran to a failure {where}. {unfinished}" if unfinished else f"The checks pass {where} too."
            return _replayed(task, False, why)
    failed = next(outcome for outcome in run_without(trials[0][0]) if outcome.is_test_failure)
    explanation = f"Check '{failed.name}' fails on the base's source, and passes on the branch."
    return _replayed(task, True, explanation)._replace(failure=failed)


def _unless_skipped(task: Replayed, on_branch: list[Outcome]) -> Replayed:
    """A test that the branch's source skips has not passed, although its check has."""
    if not (task.is_proved and (failure := task.failure)):
        return task
    final = next(outcome for outcome in on_branch if outcome.name == failure.name)
    if skipped := test_output.newly_skipped(test_output.tally(failure.output), test_output.tally(final.output)):
        why = f"On the branch, check '{final.name}' skips {count(skipped, 'test')} that ran on the base's source."
        return task._replace(is_proved=False, explanation=why)
    return task


def _replayed(task: Task, is_proved: bool, explanation: str) -> Replayed:
    reason = task.proof.get("unproved_reason", "") if task.proof else ""
    return Replayed(task.id, is_proved, explanation, reason.strip())
