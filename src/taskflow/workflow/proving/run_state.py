"""The latest run of a task's checks on this machine: whether it is under way, and how it ended."""

import json
import os
import time
from collections.abc import Generator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, NotRequired, TypedDict

from taskflow.host.progress import Progress
from taskflow.model.documents import Document
from taskflow.model.errors import Refused, TaskflowError
from taskflow.model.proof import Proof
from taskflow.model.steps import Action, Notice, Step
from taskflow.store import files
from taskflow.store.folders import TaskFolder
from taskflow.store.locks import Lock, LockTimeout
from taskflow.text import fingerprint, timestamp
from taskflow.workflow.tasks.task import Task

if TYPE_CHECKING:
    from taskflow.proof.checks import Outcome


FILE = "run.json"
_LOCK_WAIT_SECONDS = 2


class State(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    CANCELLED = "cancelled"
    """Its caller gave up, or its process ended."""


class CheckResult(TypedDict):
    headline: str
    passed: bool
    output: str


class SignOffRequest(TypedDict):
    """The checks passed, but with this verdict only a person may complete the task."""

    proof: Proof
    work: str
    summary: str
    reason: str


class Run(TypedDict):
    state: State
    process_id: int
    started_at: str
    seconds: float
    results: list[CheckResult]
    since: float
    """Outcomes after this time have reached no caller, so the next call uses them again."""
    request: NotRequired[SignOffRequest]
    preview: NotRequired[Proof]
    """What `run_checks` has found that a completion would give."""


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
def recording(task: Task, progress: Progress, *, is_completion: bool = False) -> Generator[Run]:
    """One at a time for each task: a second call waits for the first, and then finds its results."""
    asked_at, under_way = time.time(), latest(task)
    with _run_lock(task, progress):
        earlier, started = latest(task), time.monotonic()
        unheard = [each["since"] for each in (under_way, earlier) if each and each["state"] is not State.FINISHED]
        run = Run(
            state=State.RUNNING,
            process_id=os.getpid(),
            started_at=timestamp(),
            seconds=0,
            results=[],
            since=min([asked_at, *unheard]),
        )
        if is_completion and earlier and "request" in earlier:
            run["request"] = earlier["request"]
        if task.config.checks:
            _save(task, run)
        try:
            yield run
        finally:
            run["state"] = State.CANCELLED if progress.cancelled.is_set() else State.FINISHED
            run["seconds"] = round(time.monotonic() - started, 1)
            if task.config.checks or earlier or "request" in run:
                _save(task, run)
    if run["state"] is State.CANCELLED:
        raise Refused("The call was cancelled. The runs that had finished are kept.")


def note_results(run: Run, outcomes: Sequence["Outcome"]) -> None:
    run["results"] = [
        CheckResult(headline=each.headline, passed=each.passed, output=each.details if each.failures else each.output)
        for each in outcomes
    ]


def request_sign_off(run: Run, task: Task, proof: Proof, summary: str, reason: str) -> None:
    """An agent that tries again need not say everything again."""
    earlier = run.get("request")
    if earlier and earlier["work"] == _plan_and_items_fingerprint(task):
        summary, reason = summary or earlier["summary"], reason or earlier["reason"]
    run["request"] = SignOffRequest(proof=proof, work=_plan_and_items_fingerprint(task), summary=summary, reason=reason)


def forget_sign_off(task: Task) -> None:
    if (run := latest(task)) and run.pop("request", None):
        _save(task, run)


def pending_sign_off(task: Task) -> SignOffRequest | None:
    """The pending one. It lapses when the plan or the checklist changes, or when an agent runs the checks again."""
    run = None if task.status.is_closed else latest(task)
    found = run.get("request") if run else None
    return found if found and found["work"] == _plan_and_items_fingerprint(task) else None


def cancellation_notices(task: Task) -> list[Notice]:
    """A client that cancels a call shows the agent nothing of ours, so a later reply has to tell."""
    run = None if task.status.is_closed else latest(task)
    if not (run and run["state"] is State.CANCELLED):
        return []
    return [Notice("The last call that ran the checks was cancelled.", Step(Action.CUT_SHORT, task.id))]


@contextmanager
def _run_lock(task: Task, progress: Progress) -> Generator[None]:
    """A run may take any time, so the wait has no limit."""

    def lock_file() -> Path:
        with task.workspace.lock("proof"):  # That sets up `.local`, and the files that keep it out of git.
            files.make_folder(task.folder.local())
        return task.folder.local("run.lock")

    lock = Lock(lock_file, "of the task's checks")
    with ExitStack() as held:
        while task.config.checks:
            with suppress(LockTimeout):
                held.enter_context(lock.held(_LOCK_WAIT_SECONDS))
                break
            if progress.cancelled.is_set():
                raise Refused("The call was cancelled.")
            progress.report("Waiting for the checks that are already running")
        yield


def _plan_and_items_fingerprint(task: Task) -> str:
    return fingerprint(json.dumps([task.text(Document.PLAN), task.items]))


def _save(task: Task, run: Run) -> None:
    with suppress(OSError, TaskflowError), task.workspace.lock("proof"):  # The checks matter more than their record.
        files.write(task.folder.local(FILE), json.dumps(run).encode())
