"""The completion gate: the only way to `done`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from taskflow.host.progress import Progress
from taskflow.model import checklist, limits
from taskflow.model.config import ProofGate
from taskflow.model.documents import Document
from taskflow.model.errors import InvalidInput, Refused
from taskflow.model.proof import ConcernKind, Proof, Verdict
from taskflow.model.record import Closure, Evidence, Record
from taskflow.model.status import Status, check_transition
from taskflow.model.steps import Action, Notice, Result, Step
from taskflow.store import files
from taskflow.store.workspace import Workspace
from taskflow.text import count, one_line, quote_list, timestamp
from taskflow.workflow.changes import milestones, retention, work_trees
from taskflow.workflow.changes.tracking import Finish
from taskflow.workflow.checklists import removals
from taskflow.workflow.gates import holds
from taskflow.workflow.proving import checks, observation, reporting, runs, verdict
from taskflow.workflow.rules import blockers
from taskflow.workflow.rules.blockers import Work
from taskflow.workflow.tasks import follow_ups
from taskflow.workflow.tasks.catalog import Catalog
from taskflow.workflow.tasks.task import Task, editing
from taskflow.workflow.tasks.transitions import announce_freed, change_status

_EVIDENCE_KEPT = 200
_ATTEMPT = "complete the task"
# Only a run of the tests finds these. The person has seen the other concerns, which the task's page shows live.
_FOUND_BY_RUNS = (ConcernKind.TESTS_WEAKENED, ConcernKind.UNTESTED_CHANGE, ConcernKind.FLAKY_TESTS)


@dataclass(frozen=True)
class Closing:
    """A request to close a task."""

    summary: str | None = None
    unproved_reason: str | None = None
    work_tree: str | None = None
    person: str | None = None
    """The user's name, if a person asks, as from the command line or the board. None for an agent."""
    change: Callable[[Task], Record] | None = None
    """Saved together with the closing, or not at all."""


def complete(workspace: Workspace, task_id: str, closing: Closing, progress: Progress) -> Result:
    """Run the checks, and close the task if it still qualifies. Call it with no lock held."""
    check_summary(closing.summary)
    check_summary(closing.unproved_reason, "The reason")
    with editing(workspace, task_id, _prepare) as task:
        check_completable(task)
        if task.status is Status.DONE:
            return _already(task, closing)
    wanted, scope = task.config.checks, _scope(task)
    checks.require_trust(workspace, wanted, _ATTEMPT)
    closing = _with_request(task, closing)
    with (
        runs.recording(task, progress, is_completion=True) as run,
        observation.running(task, wanted, progress, closing.work_tree, run["since"], is_final=True) as seen,
    ):
        runs.note_results(run, seen.outcomes)
        checks.require_passing(workspace, seen.outcomes, _ATTEMPT, task.id)
        # Where no check names its tests, there is nothing to hold the items' tests against.
        named = verdict.resolve_item_tests(task, seen.outcomes) if any(each.tests for each in seen.outcomes) else {}
        judgement = verdict.judge(task, seen)
        if named:
            judgement.proof["items"] = verdict.item_results(named, judgement.proving)
        if seen.edited and closing.person:
            raise Refused(f"Cannot {_ATTEMPT}. {judgement.proof['explanation']} Look at the change, and try again.")
        proof = _accepted(task, judgement, closing, run)
    evidence = observation.evidence(workspace, seen.root, seen.outcomes, seen.change)
    finish = milestones.prepare_finish(seen.change, judgement.proving)
    with editing(workspace, task_id, _prepare) as task:
        check_completable(task.require_existing())
        if task.status is Status.DONE:
            return _already(task, closing)
        checks.require_unchanged(workspace, wanted, _ATTEMPT)
        if evidence and _scope(task) != scope:
            raise Refused(f"Cannot {_ATTEMPT}. Its plan or its items changed while the checks ran. Try again.")
        if closing.change:
            task.save_record(closing.change(task))
        _finish(task, {**_closure(closing.summary), "proof": proof}, evidence, finish)
    retention.sweep_now_and_then(workspace)
    lines = [outcome.headline for outcome in seen.outcomes] + reporting.place_and_skips(task, seen)
    remedy = None if "unproved_reason" in proof else judgement.remedy
    step = remedy and Step(remedy if remedy is Action.SET_JUNIT else Action.PROVE_LATER, task.id)
    return replace(_completed(task, proof, lines), next=step)


def force(workspace: Workspace, task_id: str, closing: Closing) -> Result:
    """A person's way past the gate. What was passed over is recorded."""
    check_summary(closing.unproved_reason, "The reason")
    with editing(workspace, task_id, _prepare) as task:
        if task.status is Status.DONE:
            return _already(task, closing)
    seen = observation.look(task, closing.work_tree)
    proof = verdict.judge(task, seen).proof
    proof["explanation"] = "A person forced it, so no check ran."
    proof["unproved_reason"] = closing.unproved_reason or f"Forced by {closing.person}."
    finish = milestones.prepare_finish(seen.change)
    with editing(workspace, task_id, _prepare) as task:
        if task.require_existing().status is Status.DONE:
            return _already(task, closing)
        _check_transition(task, Status.DONE)
        for problem in task.problems.values():
            raise Refused(f"Cannot {_ATTEMPT}. {problem.text}", step=problem.step)
        overridden = [one_line(blocker.text, 300) for blocker in blockers.find(task, Work.COMPLETE)]
        overridden += (f"Check '{name}' was not run." for name in task.config.checks)
        closure: Closure = {**_closure(closing.summary), "forced": True, "overridden": overridden}
        if unfinished := checklist.unfinished(task.items):
            closure["unfinished_items"] = unfinished
        _finish(task, {**closure, "proof": proof}, [], finish)
    return _completed(task, proof, [" ".join(["Forced, and recorded as such.", *overridden])])


def drop(workspace: Workspace, task_id: str, closing: Closing) -> Result:
    with editing(workspace, task_id) as task:
        if task.require_existing().status is Status.DROPPED:
            return _already(task, closing)
        if not (closing.summary and closing.summary.strip()):
            raise InvalidInput(
                "Dropping a task needs a summary or reason that says why: not a bug, superseded, given up."
            )
        _check_transition(task, Status.DROPPED)
        closure = _closure(closing.summary)
        if closing.change:
            task.save_record(closing.change(task))
        change_status(task, Status.DROPPED, closure)
    milestones.record_drop(task)
    if closing.person:
        holds.lift(workspace, task.id)
    return _with_freed(task, Result(f"Dropped '{task.id}'. It is closed, and doesn't count as done."))


def check_small_work(workspace: Workspace, progress: Progress) -> Record:
    """The gate for tasks that are created as done. Returns what their records get, once `check_completable` holds."""
    config = workspace.config()
    if config.gates.proof is not ProofGate.OFF:
        raise Refused(f"Cannot {_ATTEMPT}. This project wants a proof or a reason. Create the task, then complete it.")
    checks.require_trust(workspace, config.checks, _ATTEMPT)
    root = work_trees.of_caller(workspace)
    outcomes = checks.run_untracked(workspace, config.checks, root, progress)
    checks.require_passing(workspace, outcomes, _ATTEMPT, None)
    checks.require_unchanged(workspace, config.checks, _ATTEMPT)
    kind = Verdict.CHECKED if outcomes else Verdict.UNCHECKED
    proof = Proof(verdict=kind, explanation="It was created as done, so its change wasn't seen.", concerns=[], files={})
    evidence = observation.evidence(workspace, root, outcomes, None)
    return {"status": Status.DONE, "evidence": evidence, "closed": {**_closure(None), "proof": proof}}


def check_completable(task: Task) -> None:
    """All of the gate but the checks."""
    _check_transition(task, Status.DONE)
    if task.status is not Status.DONE and (found := blockers.find(task, Work.COMPLETE)):
        first, *more = found
        if not (task.items or task.problems):
            more.append(Notice("", Step(Action.DROP, task.id)))
        raise Refused(f"Cannot complete the task. {first.text}", step=first.step, more=more)


def check_summary(summary: str | None, subject: str = "The summary") -> None:
    """Ask before anything is written or run."""
    limits.require_within(len(summary or ""), limits.NOTES_CHARACTERS, subject)
    files.require_storable(summary or "", subject)


def _with_request(task: Task, closing: Closing) -> Closing:
    """A person who completes what an agent couldn't keeps that agent's summary and reason."""
    if not (closing.person and (request := runs.request(task))):
        return closing
    reasons = dict.fromkeys(filter(None, (request["reason"], (closing.unproved_reason or "").strip())))
    return replace(closing, summary=closing.summary or request["summary"], unproved_reason=" ".join(reasons))


def _accepted(task: Task, judgement: verdict.TaskVerdict, closing: Closing, run: runs.Run) -> Proof:
    """The proof to record, if `gates.proof` lets the task close with it."""
    proof, gate, reason = judgement.proof, task.config.gates.proof, (closing.unproved_reason or "").strip()
    if proof["verdict"] is Verdict.PROVED:
        return proof
    if closing.person and (request := run.get("request")) and runs.request(task):
        shown = {each["kind"] for each in request["proof"]["concerns"]}
        if any(each["kind"] not in shown and each["kind"] in _FOUND_BY_RUNS for each in proof["concerns"]):
            runs.note_request(run, task, proof, "", "")
            message = f"Cannot {_ATTEMPT} yet. It has new concerns since the agent asked. Read them, and try again."
            raise Refused(message, more=reporting.concern_warnings(proof))
    if closing.person and gate is not ProofGate.OFF:
        accepted = f"Accepted without a proof by {closing.person}."
        is_the_agents = (request := run.get("request")) and reason == request["reason"]
        return {**proof, "unproved_reason": f"{reason} {accepted}".strip() if is_the_agents else reason or accepted}
    if gate is ProofGate.OFF or (gate is ProofGate.EXPLAIN and reason):
        return {**proof, "unproved_reason": reason} if reason else proof
    if gate is ProofGate.REQUIRE:
        runs.note_request(run, task, proof, closing.summary or "", reason)
    way_out = Action.EXPLAIN_UNPROVED if gate is ProofGate.EXPLAIN else Action.COMPLETE_UNPROVED
    steps = [Notice("", Step(action, task.id)) for action in (judgement.remedy, way_out) if action]
    message = f"Cannot {_ATTEMPT}. It is {proof['verdict']}, not proved. {proof['explanation']}"
    raise Refused(message, more=[*reporting.concern_warnings(proof), *steps])


def _prepare(task: Task) -> None:
    blockers.find(task.require_existing(), Work.COMPLETE)
    removals.prepare(task)


def _check_transition(task: Task, wanted: Status) -> None:
    """Before anything is run or written, and with the way out."""
    check_transition(task.status, wanted, Step(Action.REOPEN, task.id))


def _scope(task: Task) -> tuple[str | None, set[str]]:
    """The work that a run of the checks vouches for."""
    return task.text(Document.PLAN), {item["label"] for item in task.items}


def _already(task: Task, closing: Closing) -> Result:
    """For use within `editing`."""
    if closing.change:
        task.save_record(closing.change(task))
    if closing.person:
        holds.lift(task.workspace, task.id)
    return Result(f"'{task.id}' is already {task.status}")


def _closure(summary: str | None) -> Closure:
    if not (summary and summary.strip()):
        return Closure(at=timestamp())
    check_summary(summary)
    return Closure(at=timestamp(), summary=summary.strip())


def _finish(task: Task, closure: Closure, evidence: list[Evidence], finish: Finish | None) -> None:
    removals.record(task, task.items)
    if evidence:
        task.save_record(task.record | {"evidence": [*task.record.get("evidence", []), *evidence][-_EVIDENCE_KEPT:]})
    milestones.record_finish(task, finish)
    change_status(task, Status.DONE, closure)


def _completed(task: Task, proof: Proof, lines: list[str]) -> Result:
    headline = f"Completed '{task.id}'" + (f": {count(task.done_count, 'item')} done" if task.items else "")
    warnings = reporting.concern_warnings(proof)
    if warnings:
        warnings[-1] = warnings[-1]._replace(step=Step(Action.TELL_USER))
    return _with_freed(
        task, Result(headline, lines + reporting.verdict_lines(proof) + follow_ups.lines(task), warnings)
    )


def _with_freed(task: Task, result: Result) -> Result:
    """Call this once the lock is released."""
    freed = announce_freed(Catalog(task.workspace), task.id, f"is {task.status}")
    details = [f"This frees {quote_list(freed, 20)}."] if freed else []
    return Result(result.headline, [*result.details, *details], [*result.warnings, *task.warnings])
