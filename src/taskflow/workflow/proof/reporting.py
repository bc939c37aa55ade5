"""Running the checks on request, and putting a change or a verdict into a result."""

from collections.abc import Iterator
from contextlib import suppress

from taskflow.model import test_output
from taskflow.model.config import Check
from taskflow.model.errors import NotFound, Refused
from taskflow.model.phases import Phase
from taskflow.model.proof import Proof
from taskflow.model.steps import Action, Notice, Result, Step, for_person
from taskflow.model.text import count, last_lines, quote_list
from taskflow.store.workspace import Workspace
from taskflow.workflow import advice
from taskflow.workflow.feature import Section
from taskflow.workflow.gates import checks, runs
from taskflow.workflow.gates.checks import Outcome
from taskflow.workflow.progress import Progress
from taskflow.workflow.proof import observation, tracking, verdict
from taskflow.workflow.proof.change import Change, observing
from taskflow.workflow.proof.observation import Observation
from taskflow.workflow.proof.snapshots import Unobservable
from taskflow.workflow.tasks.task import Task, load

_PASSED_OUTPUT_BYTES = 200
_MOST_LISTED = 20
_NOT_LOADED = (
    "But a test file could not be imported. That is right only if your change will add what is missing. "
    "Otherwise fix the test, or tell the user that the check doesn't run in the project's environment."
)


def run_checks(
    workspace: Workspace, task_id: str, name: str | None, progress: Progress, work_tree: str | None = None
) -> Result:
    """Run the checks and remember what they showed. A failing check is a result like any other."""
    task = load(workspace, task_id).require_existing()
    if not (wanted := task.config.checks):
        step = for_person("add one to .tasks/config.toml, or run `taskflow init --check COMMAND`")
        return Result("No checks are configured, so none ran.", next=step)
    if name:
        if name not in wanted:
            raise NotFound(f"There is no check {quote_list([name])}, only {quote_list(list(wanted), 20)}.")
        wanted = {name: wanted[name]}
    checks.require_trust(workspace, wanted, "run the checks")
    runs.explain_cancellation_first(task, "run the checks")
    with runs.recording(task, progress) as run:
        seen = observation.run(task, wanted, progress, work_tree, is_final=False, is_chosen=bool(name))
        runs.note_results(run, seen.outcomes)
        return _report(task, wanted, seen, progress)


def _report(task: Task, wanted: dict[str, Check], seen: Observation, progress: Progress) -> Result:
    lines = [line for outcome in seen.outcomes for line in _outcome_lines(outcome)] + place_and_skips(task, seen)
    warnings = [Notice(seen.unseen)] if seen.unseen else []
    step = None
    if failed := [outcome for outcome in seen.outcomes if not outcome.passed]:
        if seen.change and not task.status.is_closed:
            lines.append(_what_it_shows(seen.change, failed))
            step = advice.next_step(task) if task.phase in (Phase.PLAN, Phase.CHECKLIST) else None
    elif task.phase is Phase.REVIEW and wanted == task.config.checks:
        proof, remedy = verdict.judge(task, seen, progress)
        lines.append(f"Completing now would give: {proof['verdict']}. {proof['explanation']}")
        warnings = concern_warnings(proof)
        is_weakened = remedy in (Action.RESTORE_TESTS, Action.RUN_SKIPPED_TESTS)
        step = Step(remedy, task.id) if remedy and is_weakened else advice.next_step(task)
    return Result(lines[0], lines[1:], warnings, step)


def place_and_skips(task: Task, seen: Observation) -> list[str]:
    lines = [checks.describe_skipped(seen.skipped)] if seen.skipped else []
    return lines + ([f"Work tree: {seen.root}"] if seen.root != task.workspace.root else [])


def verdict_lines(proof: Proof) -> list[str]:
    lines = [f"Verdict: {proof['verdict']}. {proof['explanation']}"]
    if reason := proof.get("unproved_reason"):
        lines.append(f"Reason given: {reason}")
    return lines + _changed_line(proof)


def concern_warnings(proof: Proof) -> list[Notice]:
    return [Notice(f"{concern['message']} ({concern['kind']})") for concern in proof["concerns"]]


def sections(task: Task) -> Iterator[Section]:
    """The recorded verdict, or, for a task in review, the change as it is now. The latter runs git."""
    rest = Notice("git has the rest")
    if task.proof:
        yield Section("Proof", "\n".join([*verdict_lines(task.proof), *_concern_lines(task.proof)]), rest)
    elif task.phase is Phase.REVIEW and not task.status.is_closed:
        with suppress(Unobservable, Refused), observing():
            if change := (seen := observation.look(task)).change:
                proof = verdict.describe(change)
                lines = [*place_and_skips(task, seen), *_changed_line(proof), _failure_line(change)]
                yield Section("The change", "\n".join([*filter(None, lines), *_concern_lines(proof)]), rest)
    elif task.phase is Phase.IMPLEMENT and not task.status.is_closed and tracking.awaits_failure(task):
        yield Section("Proof", "No check was seen to fail yet. That must happen before the source changes.", rest)


def _outcome_lines(outcome: Outcome) -> list[str]:
    if not outcome.passed:
        return [outcome.headline, outcome.ending]
    return [outcome.headline, *last_lines(outcome.output, _PASSED_OUTPUT_BYTES).splitlines()[-3:]]


def _what_it_shows(change: Change, failed: list[Outcome]) -> str:
    if not any(outcome.is_test_failure for outcome in failed):
        return "No test ran to a failure, so this doesn't count toward the proof."
    latest = change.tracking.get("failures", [])[-1]
    if flaw := verdict.flaw(change, latest, expects_code=True):
        earlier = " An earlier failure does." if verdict.valid_failures(change) else ""
        return f"{flaw} So this doesn't count toward the proof.{earlier}"
    lines = ["Recorded as the failure before the change. If these very tests pass after it, the task is proved."]
    if verdict.flaw(change, latest):
        lines.append("It won't count if the documents that have changed already turn out to be the whole change.")
    if any(test_output.failed_to_load(outcome.output) for outcome in failed):
        lines.append(_NOT_LOADED)
    return "\n".join(lines)


def _failure_line(change: Change) -> str:
    if not change.task.config.checks:
        return ""
    if failures := verdict.valid_failures(change):
        return f"Seen to fail before the change: {quote_list([failure['check'] for failure in failures])}."
    return "No check was seen to fail before the change, so it can't be proved as it stands."


def _changed_line(proof: Proof) -> list[str]:
    paths = list(proof["files"])
    return [f"Changed {count(len(paths), 'file')}: {quote_list(paths, _MOST_LISTED)}."] if paths else []


def _concern_lines(proof: Proof) -> list[str]:
    return [f"Concern: {warning.text}" for warning in concern_warnings(proof)]
