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
from taskflow.workflow.changes.tracking import EndState
from taskflow.workflow.checklists import removals
from taskflow.workflow.gates import holds
from taskflow.workflow.proving import checks, observation, reporting, run_state, verdict
from taskflow.workflow.rules import blockers
from taskflow.workflow.rules.blockers import Work
from taskflow.workflow.tasks import follow_ups
from taskflow.workflow.tasks.catalog import Catalog
from taskflow.workflow.tasks.task import Task, editing
from taskflow.workflow.tasks.transitions import announce_unblocked, change_status

_EVIDENCE_KEPT = 200
_ATTEMPT = "complete the task"
# Only a run of the tests finds these. The person has seen the other concerns, which the task's page shows live.
_FOUND_BY_RUNS = (ConcernKind.TESTS_WEAKENED, ConcernKind.UNTESTED_CHANGE, ConcernKind.FLAKY_TESTS)


@dataclass(frozen=True)
class CloseRequest:
    """A request to close a task."""

    summary: str | None = None
    unproved_reason: str | None = None
    work_tree: str | None = None
    person: str | None = None
    """The user's name, if a person asks, as from the command line or the board. None for an agent."""
    update_record: Callable[[Task], Record] | None = None
    """Saved together with the closing, or not at all."""


def complete(workspace: Workspace, task_id: str, closing: CloseRequest, progress: Progress) -> Result:
    """Run the checks, and close the task if it still qualifies. Call it with no lock held."""
    check_summary(closing.summary)
    check_summary(closing.unproved_reason, "The reason")
    with editing(workspace, task_id, _warm_caches) as task:
        check_completable(task)
        if task.status is Status.DONE:
            return _already_closed(task, closing)
    wanted, scope = task.config.checks, _plan_and_labels(task)
    checks.require_trust(workspace, wanted, _ATTEMPT)
    closing = _with_request(task, closing)
    with (
        run_state.recording(task, progress, is_completion=True) as run,
        observation.running_checks(task, wanted, progress, closing.work_tree, run["since"], is_final=True) as observed,
    ):
        run_state.note_results(run, observed.outcomes)
        checks.require_passing(workspace, observed.outcomes, _ATTEMPT, task.id)
        # Where no check names its tests, there is nothing to hold the items' tests against.
        named = (
            verdict.resolve_item_tests(task, observed.outcomes) if any(each.tests for each in observed.outcomes) else {}
        )
        judgement = verdict.judge(task, observed)
        if named:
            judgement.proof["items"] = verdict.item_results(named, judgement.proving)
        if observed.edited and closing.person:
            raise Refused(f"Cannot {_ATTEMPT}. {judgement.proof['explanation']} Look at the change, and try again.")
        proof = _enforce_proof_gate(task, judgement, closing, run)
    evidence = observation.evidence(workspace, observed.root, observed.outcomes, observed.change)
    finish = milestones.end_state(observed.change, judgement.proving)
    with editing(workspace, task_id, _warm_caches) as task:
        check_completable(task.require_existing())
        if task.status is Status.DONE:
            return _already_closed(task, closing)
        checks.require_unchanged(workspace, wanted, _ATTEMPT)
        if evidence and _plan_and_labels(task) != scope:
            raise Refused(f"Cannot {_ATTEMPT}. Its plan or its items changed while the checks ran. Try again.")
        if closing.update_record:
            task.save_record(closing.update_record(task))
        _save_as_done(task, {**_closure(closing.summary), "proof": proof}, evidence, finish)
    retention.sweep_now_and_then(workspace)
    lines = [outcome.headline for outcome in observed.outcomes] + reporting.place_and_skips(task, observed)
    remedy = None if "unproved_reason" in proof else judgement.remedy
    step = remedy and Step(remedy if remedy is Action.SET_JUNIT else Action.PROVE_LATER, task.id)
    return replace(_completion_result(task, proof, lines), next=step)


def force(workspace: Workspace, task_id: str, closing: CloseRequest) -> Result:
    """A person's way past the gate. What was passed over is recorded."""
    check_summary(closing.unproved_reason, "The reason")
    with editing(workspace, task_id, _warm_caches) as task:
        if task.status is Status.DONE:
            return _already_closed(task, closing)
    observed = observation.observe_change(task, closing.work_tree)
    proof = verdict.judge(task, observed).proof
    proof["explanation"] = "A person forced it, so no check ran."
    proof["unproved_reason"] = closing.unproved_reason or f"Forced by {closing.person}."
    finish = milestones.end_state(observed.change)
    with editing(workspace, task_id, _warm_caches) as task:
        if task.require_existing().status is Status.DONE:
            return _already_closed(task, closing)
        _check_transition(task, Status.DONE)
        for problem in task.problems.values():
            raise Refused(f"Cannot {_ATTEMPT}. {problem.text}", step=problem.step)
        overridden = [one_line(blocker.text, 300) for blocker in blockers.find(task, Work.COMPLETE)]
        overridden += (f"Check '{name}' was not run." for name in task.config.checks)
        closure: Closure = {**_closure(closing.summary), "forced": True, "overridden": overridden}
        if unfinished := checklist.unfinished(task.items):
            closure["unfinished_items"] = unfinished
        _save_as_done(task, {**closure, "proof": proof}, [], finish)
    return _completion_result(task, proof, [" ".join(["Forced, and recorded as such.", *overridden])])


def drop(workspace: Workspace, task_id: str, closing: CloseRequest) -> Result:
    with editing(workspace, task_id) as task:
        if task.require_existing().status is Status.DROPPED:
            return _already_closed(task, closing)
        if not (closing.summary and closing.summary.strip()):
            raise InvalidInput(
                "Dropping a task needs a summary or reason that says why: not a bug, superseded, given up."
            )
        _check_transition(task, Status.DROPPED)
        closure = _closure(closing.summary)
        if closing.update_record:
            task.save_record(closing.update_record(task))
        change_status(task, Status.DROPPED, closure)
    milestones.record_drop(task)
    if closing.person:
        holds.lift(workspace, task.id)
    return _with_unblocked(task, Result(f"Dropped '{task.id}'. It is closed, and doesn't count as done."))


def check_created_as_done(workspace: Workspace, progress: Progress) -> Record:
    """The gate for tasks that are created as done. Returns what their records get, once `check_completable` holds."""
    config = workspace.config()
    if config.gates.proof is not ProofGate.OFF:
        raise Refused(f"Cannot {_ATTEMPT}. This project wants a proof or a reason. Create the task, then complete it.")
    checks.require_trust(workspace, config.checks, _ATTEMPT)
    root = work_trees.of_caller(workspace)
    outcomes = checks.run_without_baseline(workspace, config.checks, root, progress)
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


def _with_request(task: Task, closing: CloseRequest) -> CloseRequest:
    """A person who completes what an agent couldn't keeps that agent's summary and reason."""
    if not (closing.person and (request := run_state.pending_sign_off(task))):
        return closing
    reasons = dict.fromkeys(filter(None, (request["reason"], (closing.unproved_reason or "").strip())))
    return replace(closing, summary=closing.summary or request["summary"], unproved_reason=" ".join(reasons))


def _enforce_proof_gate(task: Task, judgement: verdict.TaskVerdict, closing: CloseRequest, run: run_state.Run) -> Proof:
    """The proof to record, if `gates.proof` lets the task close with it."""
    proof, gate, reason = judgement.proof, task.config.gates.proof, (closing.unproved_reason or "").strip()
    if proof["verdict"] is Verdict.PROVED:
        return proof
    if closing.person and (request := run.get("request")) and run_state.pending_sign_off(task):
        shown = {each["kind"] for each in request["proof"]["concerns"]}
        if any(each["kind"] not in shown and each["kind"] in _FOUND_BY_RUNS for each in proof["concerns"]):
            run_state.request_sign_off(run, task, proof, "", "")
            message = f"Cannot {_ATTEMPT} yet. It has new concerns since the agent asked. Read them, and try again."
            raise Refused(message, more=reporting.concern_warnings(proof))
    if closing.person and gate is not ProofGate.OFF:
        accepted = f"Accepted without a proof by {closing.person}."
        is_the_agents = (request := run.get("request")) and reason == request["reason"]
        return {**proof, "unproved_reason": f"{reason} {accepted}".strip() if is_the_agents else reason or accepted}
    if gate is ProofGate.OFF or (gate is ProofGate.EXPLAIN and reason):
        return {**proof, "unproved_reason": reason} if reason else proof
    if gate is ProofGate.REQUIRE:
        run_state.request_sign_off(run, task, proof, closing.summary or "", reason)
    way_out = Action.EXPLAIN_UNPROVED if gate is ProofGate.EXPLAIN else Action.COMPLETE_UNPROVED
    steps = [Notice("", Step(action, task.id)) for action in (judgement.remedy, way_out) if action]
    message = f"Cannot {_ATTEMPT}. It is {proof['verdict']}, not proved. {proof['explanation']}"
    raise Refused(message, more=[*reporting.concern_warnings(proof), *steps])


def _warm_caches(task: Task) -> None:
    blockers.find(task.require_existing(), Work.COMPLETE)
    removals.prefetch(task)


def _check_transition(task: Task, wanted: Status) -> None:
    """Before anything is run or written, and with the way out."""
    check_transition(task.status, wanted, Step(Action.REOPEN, task.id))


def _plan_and_labels(task: Task) -> tuple[str | None, set[str]]:
    """The work that a run of the checks vouches for."""
    return task.text(Document.PLAN), {item["label"] for item in task.items}


def _already_closed(task: Task, closing: CloseRequest) -> Result:
    """For use within `editing`."""
    if closing.update_record:
        task.save_record(closing.update_record(task))
    if closing.person:
        holds.lift(task.workspace, task.id)
    return Result(f"'{task.id}' is already {task.status}")


def _closure(summary: str | None) -> Closure:
    if not (summary and summary.strip()):
        return Closure(at=timestamp())
    check_summary(summary)
    return Closure(at=timestamp(), summary=summary.strip())


def _save_as_done(task: Task, closure: Closure, evidence: list[Evidence], finish: EndState | None) -> None:
    removals.record_removed(task, task.items)
    if evidence:
        task.save_record(task.record | {"evidence": [*task.record.get("evidence", []), *evidence][-_EVIDENCE_KEPT:]})
    milestones.record_finish(task, finish)
    change_status(task, Status.DONE, closure)


def _completion_result(task: Task, proof: Proof, lines: list[str]) -> Result:
    headline = f"Completed '{task.id}'" + (f": {count(task.done_count, 'item')} done" if task.items else "")
    warnings = reporting.concern_warnings(proof)
    if warnings:
        warnings[-1] = warnings[-1]._replace(step=Step(Action.TELL_USER))
    return _with_unblocked(
        task, Result(headline, lines + reporting.verdict_lines(proof) + follow_ups.lines(task), warnings)
    )


def _with_unblocked(task: Task, result: Result) -> Result:
    """Call this once the lock is released."""
    freed = announce_unblocked(Catalog(task.workspace), task.id, f"is {task.status}")
    details = [f"This frees {quote_list(freed, 20)}."] if freed else []
    return Result(result.headline, [*result.details, *details], [*result.warnings, *task.warnings])
