"""The latest run of a task's checks on this machine: whether it is under way, and how it ended."""

import json
import os
import time
from collections.abc import Generator, Sequence
from contextlib import contextmanager, suppress
from enum import StrEnum
from typing import TYPE_CHECKING, NotRequired, TypedDict

from taskflow.model.clock import timestamp
from taskflow.model.documents import Document
from taskflow.model.errors import Refused, TaskflowError
from taskflow.model.proof import Proof
from taskflow.model.steps import Action, Notice, Step
from taskflow.model.text import fingerprint
from taskflow.store import files
from taskflow.store.folders import TaskFolder
from taskflow.workflow.progress import Progress
from taskflow.workflow.tasks.task import Task

if TYPE_CHECKING:
    from taskflow.workflow.gates.checks import Outcome

FILE = "run.json"
_CLIENT_LIMIT_SECONDS = 50  # Just under the shortest time limit that a client is known to have.


class State(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    CANCELLED = "cancelled"


class CheckResult(TypedDict):
    headline: str
    passed: bool
    output: str


class Run(TypedDict):
    state: State
    process_id: int
    started_at: str
    seconds: float
    results: list[CheckResult]
    cancelled_before: int
    """How many runs just before this one were cancelled."""
    was_explained: NotRequired[bool]
    refused_proof: NotRequired[Proof]
    """The checks passed, but with this verdict only a person may complete the task."""
    refused_work: NotRequired[str]
    refused_summary: NotRequired[str]


def latest(task: Task) -> Run | None:
    run = files.read_optional_json(task.folder.local(FILE), Run)
    if run and run["state"] is State.RUNNING:
        import psutil

        if not psutil.pid_exists(run["process_id"]):
            run["state"] = State.CANCELLED
    return run


def exists_for(folder: TaskFolder) -> bool:
    """Quick enough to ask of every task."""
    return os.path.exists(f"{folder.unchecked_local_path}{os.sep}{FILE}")


@contextmanager
def recording(task: Task, progress: Progress) -> Generator[Run]:
    earlier, started = latest(task), time.monotonic()
    run = Run(
        state=State.RUNNING,
        process_id=os.getpid(),
        started_at=timestamp(),
        seconds=0,
        results=[],
        cancelled_before=earlier["cancelled_before"] + 1 if earlier and earlier["state"] is State.CANCELLED else 0,
    )
    if task.config.checks:
        _save(task, run)
    try:
        yield run
    finally:
        run["state"] = State.CANCELLED if progress.cancelled.is_set() else State.FINISHED
        run["seconds"] = round(time.monotonic() - started, 1)
        # A cancelled run may end after the next has begun.
        is_replaced = run["state"] is State.CANCELLED and (latest(task) or run)["started_at"] != run["started_at"]
        if (task.config.checks or earlier or "refused_proof" in run) and not is_replaced:
            _save(task, run)


def note_results(run: Run, outcomes: Sequence["Outcome"]) -> None:
    run["results"] = [CheckResult(headline=each.headline, passed=each.passed, output=each.output) for each in outcomes]


def note_refused_proof(run: Run, task: Task, proof: Proof, summary: str) -> None:
    run["refused_proof"], run["refused_work"], run["refused_summary"] = proof, _work(task), summary


def forget_refused_proof(task: Task) -> None:
    if (run := latest(task)) and run.pop("refused_proof", None):
        _save(task, run)


def refused_proof(task: Task) -> Proof | None:
    """Until the plan or the checklist changes, or the checks run again."""
    run = None if task.status.is_closed else latest(task)
    return run.get("refused_proof") if run and run.get("refused_work") == _work(task) else None


def cancellation(task: Task) -> list[Notice]:
    """A client that cancels a call shows the agent nothing of ours, so a later reply has to tell."""
    run = None if task.status.is_closed else latest(task)
    if not (run and run["state"] is State.CANCELLED):
        return []
    after = f" after {run['seconds']:.0f} s" if run["seconds"] >= 1 else ""
    fact = f"The last run of the checks was cancelled{after}, which ended them with no result."
    return [Notice(fact, Step(Action.CUT_SHORT, task.id))]


def explain_cancellation_first(task: Task, attempt: str) -> None:
    """Where the next run would likely be cut short too, and take the explanation with it, give that at once."""
    run = latest(task)
    if not run or run.get("was_explained") or not (run["seconds"] >= _CLIENT_LIMIT_SECONDS or run["cancelled_before"]):
        return
    for fact, step in cancellation(task):
        run["was_explained"] = True
        _save(task, run)
        again = Notice("If the user cancelled it, or it will be quicker now, call again.")
        raise Refused(f"Did not try to {attempt}. {fact}", step=step, more=[again])


def _work(task: Task) -> str:
    return fingerprint(json.dumps([task.text(Document.PLAN), task.items]))


def _save(task: Task, run: Run) -> None:
    with suppress(OSError, TaskflowError), task.workspace.lock("proof"):  # The checks matter more than their record.
        files.write(task.folder.local(FILE), json.dumps(run).encode())
