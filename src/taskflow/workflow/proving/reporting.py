"""Running the checks on request, and putting a change or a verdict into a result."""

from collections.abc import Iterator
from contextlib import suppress

from taskflow.host.progress import Progress
from taskflow.model import limits
from taskflow.model.checklist import ItemStatus
from taskflow.model.config import Check
from taskflow.model.errors import NotFound, Refused
from taskflow.model.phases import Phase
from taskflow.model.proof import ConcernKind, Proof, explanation
from taskflow.model.steps import Action, Notice, Result, Step, for_agent, for_person
from taskflow.proof.checks import Outcome, describe_failures
from taskflow.proof.snapshots import Unobservable, observing
from taskflow.store import files
from taskflow.store.workspace import Workspace
from taskflow.text import count, last_lines, quote_list
from taskflow.workflow.changes import drift
from taskflow.workflow.proving import checks, observation, run_state, verdict
from taskflow.workflow.proving.observation import Observation
from taskflow.workflow.rules import advice
from taskflow.workflow.tasks.feature import Section
from taskflow.workflow.tasks.task import Task, load

_PASSED_OUTPUT_BYTES = 200
_MOST_LISTED = 20
_MOST_TESTS = 3


def run_checks(
    workspace: Workspace,
    task_id: str,
    name: str | None,
    progress: Progress,
    work_tree: str | None = None,
    revised: str | None = None,
) -> Result:
    """Run the checks and remember what they showed. A failing check is a result like any other."""
    task, reason = load(workspace, task_id).require_existing(), (revised or "").strip()
    limits.require_within(len(reason), limits.NOTES_CHARACTERS, "The reason")
    files.require_storable(reason, "The reason")
    if not (wanted := task.config.checks):
        step = for_person("add one to .tasks/config.toml, or run `taskflow init --check COMMAND`")
        return Result("No checks are configured, so none ran.", next=step)
    if name:
        if name not in wanted:
            raise NotFound(f"There is no check {quote_list([name])}, only {quote_list(list(wanted), 20)}.")
        wanted = {name: wanted[name]}
    checks.require_trust(workspace, wanted, "run the checks")
    with (
        run_state.recording(task, progress) as run,
        observation.running_checks(
            task, wanted, progress, work_tree, run["since"], is_final=False, ignore_paths=bool(name)
        ) as observed,
    ):
        run_state.note_results(run, observed.outcomes)
        if reason and observed.change:
            observation.note_revision(observed.change, reason)
        return _report(task, wanted, observed, run)


def _report(task: Task, wanted: dict[str, Check], observed: Observation, run: run_state.Run) -> Result:
    lines = [line for outcome in observed.outcomes for line in _outcome_lines(outcome)]
    lines += place_and_skips(task, observed)
    warnings = [Notice(observed.unobservable_reason)] if observed.unobservable_reason else []
    step = None
    if not all(outcome.passed for outcome in observed.outcomes):
        step = advice.next_step(task) if task.phase in (Phase.PLAN, Phase.CHECKLIST) else None
    elif task.phase in (Phase.IMPLEMENT, Phase.REVIEW) and wanted == task.config.checks:
        if _is_due(task):
            proof, remedy, _ = verdict.judge(task, observed)
            run["preview"] = proof
            lines += [_preview_line(proof), *test_lines(proof)]
            warnings, step = concern_warnings(proof), _step_after_preview(task, proof, remedy)
        elif observed.change:
            lines.append("Untested lines are looked for once every item has been begun.")
    return Result(lines[0], lines[1:], warnings, step)


def _preview_line(proof: Proof) -> str:
    return f"Completing now would give: {proof['verdict']}. {proof['explanation']}"


def _step_after_preview(task: Task, proof: Proof, remedy: Action | None) -> Step | None:
    if remedy is Action.RESTORE_TESTS:
        return Step(remedy, task.id)
    if any(concern["kind"] == ConcernKind.UNTESTED_CHANGE for concern in proof["concerns"]):
        return for_agent("Have those lines tested, unless no test can run them.")
    return advice.next_step(task) if task.phase is Phase.REVIEW else None


def _is_due(task: Task) -> bool:
    """A proof takes time, and means little while items wait that nobody has begun."""
    return all(item["status"] is not ItemStatus.PENDING for item in task.items)


def place_and_skips(task: Task, observed: Observation) -> list[str]:
    lines = [checks.describe_skipped(observed.skipped)] if observed.skipped else []
    return lines + ([f"Work tree: {observed.root}"] if observed.root != task.workspace.root else [])


def verdict_lines(proof: Proof) -> list[str]:
    lines = [f"Verdict: {proof['verdict']}. {explanation(proof)}", *test_lines(proof)]
    if reason := proof.get("unproved_reason"):
        lines.append(f"Reason given: {reason}")
    return lines + _changed_line(proof)


def concern_warnings(proof: Proof) -> list[Notice]:
    return [Notice(f"{concern['message']} ({concern['kind']})") for concern in proof["concerns"]]


def sections(task: Task) -> Iterator[Section]:
    """The recorded verdict, or, for a task in review, the change as it is now. Both run git."""
    rest = Notice("git has the rest")
    if task.proof:
        lines = [*filter(None, [drift.describe(task)]), *verdict_lines(task.proof), *concern_lines(task.proof)]
        yield Section("Proof", "\n".join(lines), rest)
    elif task.phase is Phase.REVIEW and not task.status.is_closed:
        with suppress(Unobservable, Refused), observing():
            if change := (observed := observation.observe_change(task)).change:
                proof, lines = verdict.describe(change), place_and_skips(task, observed)
                # What only a run can find is known if the last one was on this very code.
                preview = run.get("preview") if (run := run_state.latest(task)) else None
                if preview and preview.get("tree") == proof.get("tree"):
                    proof, lines = preview, [*lines, _preview_line(preview)]
                lines += [*_changed_line(proof), *concern_lines(proof)]
                yield Section("The change", "\n".join(lines), rest)


def _outcome_lines(outcome: Outcome) -> list[str]:
    if not outcome.passed:
        return [outcome.headline, outcome.details]
    ending = "" if outcome.tests else last_lines(outcome.output, _PASSED_OUTPUT_BYTES)
    return [outcome.headline, *ending.splitlines()[-3:]]


def test_lines(proof: Proof) -> list[str]:
    failures = [(test["id"], test["failure"]) for test in proof.get("tests", [])[:_MOST_TESTS]]
    return [describe_failures(failures, _MOST_TESTS)] if failures else []


def _changed_line(proof: Proof) -> list[str]:
    paths = list(proof["files"])
    total = proof.get("file_count", len(paths))
    more = f" and {total - _MOST_LISTED:,} more" if total > _MOST_LISTED else ""
    return [f"Changed {count(total, 'file')}: {quote_list(paths[:_MOST_LISTED], _MOST_LISTED)}{more}."] if paths else []


def concern_lines(proof: Proof) -> list[str]:
    return [f"Concern: {warning.text}" for warning in concern_warnings(proof)]
