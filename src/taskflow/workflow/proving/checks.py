"""What the workflow asks of the project's checks. Hold no lock while they run: that may take minutes."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from taskflow.host import trust
from taskflow.host.privacy import Secrets
from taskflow.host.progress import Progress
from taskflow.model.config import Check
from taskflow.model.errors import Refused
from taskflow.model.file_kinds import matcher
from taskflow.model.steps import Action, Notice, Step
from taskflow.proof import after
from taskflow.proof import checks as running
from taskflow.proof.checks import Outcome
from taskflow.proof.runners import Request
from taskflow.proof.runs import Runs
from taskflow.proof.snapshots import Snapshots, Unobservable, observing
from taskflow.store.workspace import LOCAL, Workspace
from taskflow.text import quote_list
from taskflow.workflow.changes.change import snapshots_of
from taskflow.workflow.tasks.feature import features_of


class CheckFailed(Refused):
    def __init__(self, message: str, task_id: str | None, ending: Notice) -> None:
        super().__init__(message, more=[ending])
        self.task_id = task_id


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
    """The checks without `paths`, and those whose `paths` match a changed file."""
    return {
        name: check
        for name, check in checks.items()
        if not check.paths or any(map(matcher(check.paths, f"checks.{name}.paths"), paths))
    }


def require_passing(workspace: Workspace, outcomes: Sequence[Outcome], attempt: str, task_id: str | None) -> None:
    for outcome in outcomes:
        if not outcome.passed:
            for feature in features_of(workspace):
                feature.on_check_failed(task_id, outcome.headline)
            message = f"Cannot {attempt}. {outcome.headline} Fix the cause, then try again."
            raise CheckFailed(message, task_id, Notice(outcome.details))


def runs_in(workspace: Workspace, snapshots: Snapshots, head: str, progress: Progress) -> Runs:
    return Runs(snapshots, head, workspace.path(LOCAL, "runs"), progress, secrets_of(workspace, snapshots.root))


def secrets_of(workspace: Workspace, root: Path) -> Secrets:
    return Secrets(root, {name: value for each in features_of(workspace) for name, value in each.secrets().items()})


def run_without_baseline(
    workspace: Workspace, checks: dict[str, Check], root: Path, progress: Progress, *, keep_going: bool = False
) -> list[Outcome]:
    """Run trusted checks for work whose start is unknown. A known failure is one that the last commit has too."""
    if any(check.allow_known_failures for check in checks.values()):
        with suppress(Unobservable), observing():
            snapshots = snapshots_of(workspace, root)
            with runs_in(workspace, snapshots, snapshots.take(), progress) as runs:
                base = snapshots.head_commit()
                return after.in_work_tree(runs, checks, base, lambda: "", is_final=not keep_going, since=math.inf)
    outcomes: list[Outcome] = []
    for name, check in checks.items():
        outcomes.append(running.run(name, check, root, os.environ, Request(), progress, secrets_of(workspace, root)))
        if not (outcomes[-1].passed or keep_going):
            break
    return outcomes
