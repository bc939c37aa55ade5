"""The completion gate: the only way to `done`."""

from collections.abc import Callable
from dataclasses import dataclass

from taskflow.model import checklist, limits
from taskflow.model.clock import timestamp
from taskflow.model.config import Check
from taskflow.model.documents import Document
from taskflow.model.errors import InvalidInput, Refused
from taskflow.model.record import Closure, Evidence, Record
from taskflow.model.status import Status, check_transition
from taskflow.model.steps import Action, Notice, Result, Step
from taskflow.model.text import count, one_line, quote_list
from taskflow.store import files
from taskflow.store.workspace import Workspace
from taskflow.workflow.checklists import removals
from taskflow.workflow.feature import features_of
from taskflow.workflow.finding.catalog import Catalog
from taskflow.workflow.gates import blockers, checks
from taskflow.workflow.gates.blockers import Work
from taskflow.workflow.progress import Progress
from taskflow.workflow.tasks.task import Task, editing
from taskflow.workflow.tasks.transitions import amended, announce_freed, change_status

Change = Callable[[Task], Record]

_EVIDENCE_KEPT = 200


@dataclass(frozen=True)
class CheckRun:
    checks: dict[str, Check]
    evidence: list[Evidence]


def complete(
    workspace: Workspace, task_id: str, summary: str | None, progress: Progress, change: Change | None = None
) -> Result:
    """Run the checks, and close the task if it still qualifies. `change` is saved with it, or not at all."""
    check_summary(summary)
    with editing(workspace, task_id, _prepare) as task:
        check_completable(task)
    run = run_checks(workspace, {} if task.status is Status.DONE else task.config.checks, progress, task.id)
    checked = _scope(task)
    with editing(workspace, task_id, _prepare) as task:
        _recheck(task.require_existing(), run)
        if run.evidence and task.status is not Status.DONE and _scope(task) != checked:
            raise Refused("Cannot complete the task. Its plan or its items changed while the checks ran. Try again.")
        if change:
            task.save_record(change(task))
        if task.status is Status.DONE:
            return _already(task)
        result = _finish(task, _closure(summary), run.evidence)
    return _with_freed(task, result)


def first_record(task: Task, run: CheckRun) -> Record:
    """For a task that is created as done. Nothing can wait for it yet, so there is nothing to free."""
    _recheck(task, run)
    record = task.record | {"status": Status.DONE, "evidence": run.evidence, "closed": _closure(None)}
    return amended(task.workspace, record, closing=True)


def check_completable(task: Task) -> None:
    """All of the gate but the checks."""
    _check_transition(task, Status.DONE)
    if task.status is not Status.DONE and (found := blockers.find(task, Work.COMPLETE)):
        first, *more = found
        if not (task.items or task.problems):
            more.append(Notice("", Step(Action.DROP, task.id)))
        raise Refused(f"Cannot complete the task. {first.text}", step=first.step, more=more)


def run_checks(workspace: Workspace, required: dict[str, Check], progress: Progress, task_id: str | None) -> CheckRun:
    try:
        return CheckRun(required, checks.run_all(workspace, required, progress))
    except checks.CheckFailed as failure:
        for feature in features_of(workspace):
            feature.on_check_failed(task_id, failure.headline)
        raise


def check_summary(summary: str | None) -> None:
    """Ask before anything is written or run."""
    limits.require_within(len(summary or ""), limits.NOTES_CHARACTERS, "The summary")
    files.require_storable(summary or "", "The summary")


def force(workspace: Workspace, task_id: str, summary: str | None) -> Result:
    """A person's way past the gate. What was passed over is recorded."""
    with editing(workspace, task_id, _prepare) as task:
        if task.require_existing().status is Status.DONE:
            return _already(task)
        _check_transition(task, Status.DONE)
        for problem in task.problems.values():
            raise Refused(f"Cannot complete the task. {problem.text}", step=problem.step)
        overridden = [one_line(blocker.text, 300) for blocker in blockers.find(task, Work.COMPLETE)]
        overridden += (f"Check '{name}' was not run." for name in task.config.checks)
        closure: Closure = {**_closure(summary), "forced": True, "overridden": overridden}
        if unfinished := checklist.unfinished(task.items):
            closure["unfinished_items"] = unfinished
        result = _finish(task, closure, [])
    return _with_freed(task, result)


def drop(workspace: Workspace, task_id: str, reason: str | None, change: Change | None = None) -> Result:
    with editing(workspace, task_id) as task:
        task.require_existing()
        if is_open := task.status is not Status.DROPPED:
            if not (reason and reason.strip()):
                raise InvalidInput(
                    "Dropping a task needs a summary or reason that says why: not a bug, superseded, given up."
                )
            _check_transition(task, Status.DROPPED)
        closure = _closure(reason)
        if change:
            task.save_record(change(task))
        if not is_open:
            return _already(task)
        change_status(task, Status.DROPPED, closure)
    return _with_freed(task, Result(f"Dropped '{task.id}'. It is closed, and doesn't count as done."))


def _prepare(task: Task) -> None:
    blockers.find(task.require_existing(), Work.COMPLETE)
    removals.prepare(task)


def _recheck(task: Task, run: CheckRun) -> None:
    """The rest of the gate again, now that the checks have passed."""
    check_completable(task)
    if task.status is not Status.DONE and task.config.checks != run.checks:
        raise Refused("Cannot complete the task. Its checks changed while they ran. Try again.")


def _check_transition(task: Task, wanted: Status) -> None:
    """Before anything is run or written, and with the way out."""
    check_transition(task.status, wanted, Step(Action.REOPEN, task.id))


def _scope(task: Task) -> tuple[str | None, set[str]]:
    """The work that a run of the checks vouches for."""
    return task.text(Document.PLAN), {item["label"] for item in task.items}


def _already(task: Task) -> Result:
    return Result(f"'{task.id}' is already {task.status}")


def _closure(summary: str | None) -> Closure:
    if not (summary and summary.strip()):
        return Closure(at=timestamp())
    check_summary(summary)
    return Closure(at=timestamp(), summary=summary.strip())


def _finish(task: Task, closure: Closure, evidence: list[Evidence]) -> Result:
    removals.record(task, task.items)
    if evidence:
        task.save_record(task.record | {"evidence": [*task.record.get("evidence", []), *evidence][-_EVIDENCE_KEPT:]})
    change_status(task, Status.DONE, closure)
    headline = f"Completed '{task.id}'" + (f": {count(task.done_count, 'item')} done" if task.items else "")
    lines = [f"Check '{run['check']}' passed." for run in evidence]
    if closure.get("forced"):
        lines.append(" ".join(["Forced, and recorded as such.", *closure.get("overridden", [])]))
    elif not evidence:
        lines.append("No checks are configured, so none ran.")
    warnings = [warning._replace(step=Step(Action.TELL_USER)) for warning in removals.warnings(task)]
    return Result(headline, lines, warnings)


def _with_freed(task: Task, result: Result) -> Result:
    """Call this once the lock is released."""
    freed = announce_freed(Catalog(task.workspace), task.id, f"is {task.status}")
    details = [f"This frees {quote_list(freed, 20)}."] if freed else []
    return Result(result.headline, [*result.details, *details], [*result.warnings, *task.warnings])
