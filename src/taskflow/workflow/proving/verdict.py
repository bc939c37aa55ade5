"""A task's verdict: the proof of its change, with the concerns that only the task can tell."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from taskflow.host.privacy import without_paths
from taskflow.model import file_kinds
from taskflow.model.errors import Refused
from taskflow.model.proof import (
    BlockState,
    Concern,
    ConcernKind,
    ItemTest,
    Proof,
    ProvingTest,
    Verdict,
    concern,
    extent,
)
from taskflow.model.steps import Action, Step
from taskflow.proof.checks import Outcome
from taskflow.proof.judge import Judgement
from taskflow.proof.results import Status, TestResult
from taskflow.proof.runs import Runs
from taskflow.proof.snapshots import Unobservable, observing, short_id
from taskflow.text import closest_matches, quote_list, without_surrogates
from taskflow.workflow.changes import concerns
from taskflow.workflow.changes.change import Change
from taskflow.workflow.checklists import removals
from taskflow.workflow.proving import observation
from taskflow.workflow.proving.observation import Observation
from taskflow.workflow.tasks.task import Task, load

MOST_FILES = 2_000
_MOST_TESTS = 20
_MOST_BLOCKS = 60

_MOST_TESTS_PER_ITEM = 10


class TaskVerdict(NamedTuple):
    proof: Proof
    remedy: Action | None = None
    """How to get the proof, if that can be done."""
    proving: Sequence[str] = ()
    """The ids of all proving tests. The proof lists only the first few."""


def judge(task: Task, observed: Observation) -> TaskVerdict:
    """For a run in which every check passed. It runs tests again, in a copy of the project."""
    result = TaskVerdict(
        Proof(verdict=Verdict.CHECKED, explanation=observed.unobservable_reason, concerns=[], files={})
    )
    try:
        with observing():
            judgement = None
            if observed.change and observed.runs and not observed.edited:
                judgement = _prove(observed.change, observed.runs, observed)
                observed.edited = observation.edited_since(observed.change)
            if observed.change and judgement and not observed.edited:
                proof = with_judgement(describe(observed.change, judgement.concerns), judgement)
                result = TaskVerdict(proof, judgement.remedy, [trial.test.id for trial in judgement.proving])
            elif observed.change:
                result = TaskVerdict(describe(observed.change))
    except Unobservable as error:
        with suppress(Unobservable), observing():  # The files may be known although no proof could be made.
            result = TaskVerdict(describe(observed.change)) if observed.change else result
        result.proof["explanation"] = str(error)
    if observed.edited:
        result.proof["explanation"] = f"{quote_list(observed.edited)} changed while the checks ran."
        result = result._replace(remedy=Action.RUN_CHECKS)
    if not observed.outcomes:
        why = "No check covers the changed files." if observed.skipped else "No checks are configured, so none ran."
        result.proof["verdict"], result.proof["explanation"] = Verdict.UNCHECKED, why
    result.proof["concerns"] += _removed_items(task)
    # It may quote git or a command.
    result.proof["explanation"] = without_paths(result.proof["explanation"], observed.root)
    return result


def describe(change: Change, found: Iterable[Concern] | None = None) -> Proof:
    """All but the verdict. Unless a proof has `found` its concerns, it has those that need no run."""
    from taskflow.proof import engine  # Only here, so that a server starts without it.

    found = concerns.of_change(change, engine.static_concerns(change.trees) if found is None else found)
    paths = sorted(sorted(change.files, key=lambda path: not file_kinds.is_code(path))[:MOST_FILES])
    files = {without_surrogates(path): short_id(change.files[path].new) for path in paths}
    proof = Proof(
        verdict=Verdict.CHECKED, explanation="", concerns=list(found), files=files, tree=change.code_tree_id()
    )
    if base_files := {without_surrogates(path): short_id(old) for path in paths if (old := change.files[path].old)}:
        proof["base_files"] = base_files
    if len(change.files) > len(files):
        proof["file_count"] = len(change.files)
    return proof


def with_judgement(proof: Proof, judgement: Judgement) -> Proof:
    proof = {**proof, "verdict": judgement.verdict, "explanation": judgement.explanation}
    if proving := sorted(judgement.proving, key=lambda trial: not trial.is_new_or_changed)[:_MOST_TESTS]:
        proof["check"] = proving[0].check
        proof["tests"] = [ProvingTest(id=t.test.id, file=t.test.file, failure=t.test.failure) for t in proving]
    if judgement.blocks:
        order = list(BlockState)[::-1]  # Where not all fit, a reviewer needs those that no test holds.
        ranked = sorted(
            judgement.blocks, key=lambda each: (each["state"] is not BlockState.UNTESTED, order.index(each["state"]))
        )
        listed = sorted(ranked[:_MOST_BLOCKS], key=lambda block: (block["path"], block["start"]))
        proof["blocks"] = [{**block, "path": without_surrogates(block["path"])} for block in listed]
        if unlisted := Counter(block["state"].value for block in ranked[_MOST_BLOCKS:]):
            proof["unlisted_blocks"] = dict(unlisted)
    if judgement.verdict is Verdict.PROVED and (amount := extent(proof)):
        proof["explanation"] = f"{judgement.explanation.removesuffix('.')}; {amount}."
    return proof


def resolve_item_tests(task: Task, outcomes: Sequence[Outcome]) -> dict[str, list[str]]:
    """By label, the full ids. Refuses a name that stands for no test, for several, or for one that didn't pass."""
    tests = [test for outcome in outcomes for test in outcome.tests]
    found: dict[str, list[str]] = {}
    problems: list[str] = []
    for label, names in task.item_tests.items():
        for name in names:
            matches = _tests_named(name, tests)
            if problem := _naming_problem(name, matches, tests):
                problems.append(f"Item {quote_list([label])} names the test {quote_list([name])}, {problem}")
            found.setdefault(label, []).extend(test.id for test in matches)
    if problems:
        raise Refused(f"Cannot complete the task. {' '.join(problems[:5])}", step=Step(Action.NAME_TESTS, task.id))
    return found


def item_results(ids: dict[str, list[str]], proving: Collection[str]) -> dict[str, list[ItemTest]]:
    tests = {label: sorted(dict.fromkeys(each), key=lambda test: test not in proving) for label, each in ids.items()}
    return {
        label: [ItemTest(id=test_id, failed_before=test_id in proving) for test_id in each[:_MOST_TESTS_PER_ITEM]]
        for label, each in tests.items()
    }


def _prove(change: Change, runs: Runs, observed: Observation) -> Judgement:
    base, is_own = _own_part(change)
    drafts = [draft for draft in change.tracking.get("drafts", []) if change.snapshots.has(draft["tree"])]
    revisions = [
        revision for revision in change.tracking.get("revisions", []) if change.snapshots.has(revision["tree"])
    ]
    from taskflow.proof import engine

    return engine.prove(
        runs,
        base,
        change.head,
        change.task.config,
        observed.outcomes,
        drafts=drafts,
        revisions=revisions,
        is_own=is_own,
    )


def _own_part(change: Change) -> tuple[str, Callable[[TestResult], bool]]:
    """Where other tasks' work is mixed in: the base with their files, and which tests may count for this task."""
    since = change.tracking.get("first_started_at", change.start["at"])
    finishes = [other["finish"] for other in change.others if "finish" in other and other["finish"]["at"] > since]
    taken = {test_id for finish in finishes for test_id in finish.get("tests", [])}
    sharing = [load(change.task.workspace, task_id) for task_id in concerns.sharing_tasks(change)]
    ours, theirs = concerns.named_by(change.task), {name for other in sharing for name in concerns.named_by(other)}
    named_by_them = [path for path in change.files if file_kinds.is_named(path, theirs)]
    only_theirs = {path: change.files[path].new for path in named_by_them if not file_kinds.is_named(path, ours)}
    source = [path for path in change.trees.source if path not in only_theirs] if sharing else []
    is_mixed = any(not other.status.is_closed for other in sharing) and any(
        path in named_by_them or not file_kinds.is_named(path, ours) for path in source
    )

    def is_own(test: TestResult) -> bool:
        if test.id in taken or not is_mixed:
            return test.id not in taken
        name = re.compile(rf"(?<!\w){re.escape(test.name or test.id)}(?!\w)")
        return [task for task in (change.task, *sharing) if name.search(concerns.plan_and_items(task))] == [change.task]

    source_of_others = {path: blob for path, blob in only_theirs.items() if path in change.trees.source}
    return change.snapshots.with_files(change.baseline, source_of_others), is_own


def _tests_named(name: str, tests: list[TestResult]) -> list[TestResult]:
    """The name of a table's test stands for all its rows."""
    if exact := [test for test in tests if test.id == name]:
        return exact
    with_rows = re.compile(rf"(?<!\w){re.escape(name)}(\[.*\]|/.+)?$")
    whole = [test for test in tests if with_rows.search(test.id)]
    return whole or [test for test in tests if test.id.endswith(name)]


def _naming_problem(name: str, matches: list[TestResult], tests: list[TestResult]) -> str:
    if not matches:
        near = closest_matches(name, (test.name or test.id for test in tests))
        return "which no check ran." + (f" Similar: {quote_list(near)}." if near else "")
    if len({(test.file, test.name) for test in matches}) > 1 or sum(test.id.endswith(name) for test in matches) > 1:
        return f"which could be any of {quote_list([test.id for test in matches], 3)}."
    statuses = {test.status for test in matches}
    return "" if Status.PASSED in statuses and Status.FAILED not in statuses else "which didn't pass."


def _removed_items(task: Task) -> list[Concern]:
    return [concern(ConcernKind.ITEMS_REMOVED, warning.text) for warning in removals.warnings(task)]
