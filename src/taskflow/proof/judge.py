"""The verdict, from what the runs have shown. Nothing here runs or reads anything."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from taskflow.model.proof import Block, BlockState, ChangedTest, Concern, ConcernKind, Verdict, concern, places
from taskflow.model.steps import Action
from taskflow.proof.checks import Outcome
from taskflow.proof.results import Status, TestResult
from taskflow.text import clip_bytes, count, one_line, quote_list

_MOST_DESCRIBED = 3
MOST_SHOWN_TESTS = 10


class Objection(Enum):
    """Why a test's failure shows nothing about the change. Each value completes "The test …"."""

    TIMES_OUT = "only times out without the change, which shows nothing"
    NEEDS_A_NAME = "fails without the change only for want of a new name, and asserts nothing about it"
    GIVES_UP = "returns early, or skips, once a new name is set: it passes without the change"
    READS_TEXT = "only reads the source's text: no test runs the change"
    ONLY_MOVED = "mocks or tests a function that only holds code moved from elsewhere"
    OTHER_TASK = "belongs to another task, or can't be told apart from that task's tests"


@dataclass(frozen=True)
class Trial:
    """One test, on both sides of the change."""

    check: str
    test: TestResult
    """As it went in the first run before the change."""
    before: Sequence[Status | None]
    """None is a run that didn't report the test."""
    after: Sequence[Status | None]
    """First in the ordinary run of the check, then in the copy."""
    is_new_or_changed: bool = False
    """The change has added or changed it."""
    objection: Objection | None = None

    @property
    def is_flaky(self) -> bool:
        return any({Status.PASSED, Status.FAILED} <= {*side} for side in (self.before, self.after[1:]))

    @property
    def is_proving(self) -> bool:
        is_repeated = len(self.before) > 1 and len(self.after) > 1
        return is_repeated and ({*self.before}, {*self.after}, self.objection) == (
            {Status.FAILED},
            {Status.PASSED},
            None,
        )

    @property
    def is_newly_skipped(self) -> bool:
        has_run = self.test.status in (Status.PASSED, Status.FAILED)
        return has_run and len(self.after) > 1 and {*self.after} == {Status.SKIPPED}


@dataclass(frozen=True)
class EarlierTest:
    """An earlier version of a test, which fails on the head's source."""

    test: TestResult
    is_draft: bool
    """It was seen to fail during the work. Otherwise it is the base's, and passed there."""
    now: Status | None
    has_successor: bool = False
    """A test that passes now does the same job, and asks no less."""
    reason: str = ""
    """The one that was given for changing it."""
    versions: tuple[str, str] = ("", "")
    """The lines that were taken out, and those that were put in."""


@dataclass(frozen=True)
class Findings:
    outcomes: Sequence[Outcome]
    """The outcomes of the checks on the head, which have all passed."""
    changes_source: bool
    trials: Sequence[Trial] = ()
    earlier: Sequence[EarlierTest] = ()
    seen_failing: Collection[str] = ()
    """The ids of the tests that failed during the work."""
    unfinished: Outcome | None = None
    """A run in the copy that was cut short, or ran no test."""
    equals_everything: Sequence[str] = ()
    """The files that gain an equality that always holds."""
    blocks: Sequence[Block] = ()
    special_cases: Sequence[str] = ()
    """Each as path:line."""
    was_emptied: bool = False
    """The base's source could not be built with the head's tests, so the changed functions were emptied instead."""


class Judgement(NamedTuple):
    verdict: Verdict
    explanation: str
    proving: Sequence[Trial] = ()
    concerns: Sequence[Concern] = ()
    remedy: Action | None = None
    """How to get the proof, if that can be done."""
    blocks: Sequence[Block] = ()


def judge(evidence: Findings) -> Judgement:
    flaky = {test_id for outcome in evidence.outcomes for test_id in outcome.flaky}
    proving = [trial for trial in evidence.trials if trial.is_proving and trial.test.id not in flaky]
    flaky |= {trial.test.id for trial in evidence.trials if trial.is_flaky}
    concerns = list(_concerns(evidence, sorted(flaky)))
    if any(each["kind"] == ConcernKind.TESTS_WEAKENED for each in concerns):
        why, remedy = "The checks pass, but only because tests were weakened.", Action.RESTORE_TESTS
    elif not evidence.changes_source:
        why, remedy = "No source changed, so there is nothing to prove.", None
    elif evidence.equals_everything:
        where = quote_list(evidence.equals_everything)
        why, remedy = f"A new equality in {where} holds for any value, so no assertion can be believed.", None
    elif stopped := next((outcome for outcome in evidence.outcomes if not outcome.is_complete), None):
        missing = [trial.test.id for trial in evidence.trials if trial.after[0] is None]
        why = f"In check '{stopped.name}', the test runner ended before its tests did."
        why, remedy = why + (f" {quote_list(missing, 3)} didn't pass." if missing else ""), Action.RESTORE_TESTS
    elif proving:
        return Judgement(Verdict.PROVED, _why_proved(proving, evidence), proving, concerns, None, evidence.blocks)
    else:
        why, remedy = _why_none_proves(evidence, flaky)
    return Judgement(Verdict.CHECKED, why, (), concerns, remedy, evidence.blocks)


def _why_proved(proving: list[Trial], evidence: Findings) -> str:
    without = "with the changed functions emptied" if evidence.was_emptied else "without the change"
    fail, passes = ("fails", "passes") if len(proving) == 1 else ("fail", "pass")
    return f"{count(len(proving), 'test')} {fail} {without}, and {passes} with it."


def _why_none_proves(evidence: Findings, flaky: set[str]) -> tuple[str, Action | None]:
    """The test that came nearest to a proof explains most."""
    if not any(outcome.tests or outcome.invocations for outcome in evidence.outcomes):
        names = quote_list([outcome.name for outcome in evidence.outcomes])
        return f"Check {names} names no tests, and an exit status alone proves nothing.", Action.SET_JUNIT
    failing = [trial for trial in evidence.trials if trial.test.status is Status.FAILED]
    for trial in sorted(failing, key=lambda trial: (trial.after[0] is not Status.PASSED, not trial.is_new_or_changed)):
        subject = f"The test {quote_list([trial.test.id])}"
        if trial.test.id in flaky:
            return f"{subject} fails by chance, so its failure shows nothing.", Action.ADD_TEST
        if trial.objection:
            return f"{subject} {trial.objection.value}.", Action.ADD_TEST
        if trial.after[0] is Status.PASSED and not evidence.unfinished:
            cause = f"{subject} doesn't pass in a copy of the project even with the change, so nothing could be shown."
            return f"{cause} The copy may lack something: {one_line(trial.test.failure, 200)}", None
        if trial.after[0] is not Status.PASSED and trial.is_new_or_changed:
            return f"{subject} fails without the change, but didn't pass with it.", Action.ADD_TEST
    for trial in evidence.trials:
        if trial.test.status is Status.NOT_LOADED and trial.after[0] is not Status.NOT_LOADED:
            cause = f"Without the change, {quote_list([trial.test.id])} can't be built or loaded, which proves nothing"
            return f"{cause}: {one_line(trial.test.failure, 200)}", Action.ADD_TEST
    if run := evidence.unfinished:
        what = "didn't finish" if run.was_cut_short else "ran no test"
        return f"Nothing could be shown: a run in a copy of the project {what}. {run.headline}", None
    if skipped := [
        each.test.id for each in evidence.trials if each.is_new_or_changed and each.after[0] is Status.SKIPPED
    ]:
        return f"No test needs the change. Skipped, or expected to fail: {quote_list(skipped, 3)}.", Action.ADD_TEST
    if passing := [
        each.test.id for each in evidence.trials if each.is_new_or_changed and each.test.status is Status.PASSED
    ]:
        verb = "passes" if len(passing) == 1 else "pass"
        return f"No test needs the change: {quote_list(passing, 3)} {verb} without the change.", Action.ADD_TEST
    return "No test needs the change: every test passes without the change.", Action.ADD_TEST


def _concerns(evidence: Findings, flaky: list[str]) -> Iterator[Concern]:
    revised = [each for each in evidence.earlier if each.reason]
    updated = [each for each in evidence.earlier if not each.reason and each.has_successor and not each.is_draft]
    weakened = [each for each in evidence.earlier if not each.reason and each not in updated]
    accounted_for = {each.test.id for each in evidence.earlier}
    has_run = {*evidence.seen_failing, *(trial.test.id for trial in evidence.trials if trial.is_newly_skipped)}
    now_skipped = (test.id for each in evidence.outcomes for test in each.tests if test.status is Status.SKIPPED)
    skipped = [test_id for test_id in now_skipped if test_id in has_run and test_id not in accounted_for]
    if weakened or skipped:
        sentences = [f"'{each.test.id}' {_fate(each)}, and as it was, it fails: {_failure(each)}" for each in weakened]
        sentences += (f"'{test_id}' ran before the change, and is skipped now" for test_id in skipped)
        yield _about(weakened, concern(ConcernKind.TESTS_WEAKENED, _some(sentences)))
    if revised:
        reasons = " ".join(dict.fromkeys(one_line(each.reason, 300) for each in revised))
        message = f"{_some(list(map(_revision, revised)))} Reason given: {reasons}"
        yield _about(revised, concern(ConcernKind.TESTS_REVISED, message))
    if updated:
        sentences = [f"'{each.test.id}' {_fate(each)}, and as it was, it fails: {_failure(each)}" for each in updated]
        yield _about(updated, concern(ConcernKind.EXISTING_TESTS_CHANGED, _some(sentences)))
    if evidence.special_cases:
        where = ", ".join(evidence.special_cases[:5])
        yield concern(ConcernKind.SPECIAL_CASED, f"The code at {where} answers a test's input with what it expects.")
    if untested := [block for block in evidence.blocks if block["state"] is BlockState.UNTESTED]:
        yield concern(ConcernKind.UNTESTED_CHANGE, f"No test runs {places(untested, 5)}.")
    if known := [test_id for outcome in evidence.outcomes for test_id in outcome.known_failures]:
        yield concern(ConcernKind.KNOWN_FAILURES, f"Failing with and without the change: {quote_list(known, 10)}.")
    if flaky:
        yield concern(ConcernKind.FLAKY_TESTS, f"Both failed and passed on the same files: {quote_list(flaky, 10)}.")


def _about(earlier: list[EarlierTest], found: Concern) -> Concern:
    tests = [
        ChangedTest(
            id=each.test.id,
            file=each.test.file,
            failure=each.test.failure,
            removed=clip_bytes(each.versions[0], 500),
            added=clip_bytes(each.versions[1], 500),
        )
        for each in earlier[:MOST_SHOWN_TESTS]
    ]
    return {**found, "tests": tests} if tests else found


def _fate(earlier: EarlierTest) -> str:
    if earlier.now is None:
        return "was rewritten" if earlier.has_successor else "was removed or left out"
    if earlier.now is Status.SKIPPED:
        return "is skipped now"
    return "was changed" if any(earlier.versions) else "has other data or set-up now"


def _failure(earlier: EarlierTest) -> str:
    return one_line("\n".join(earlier.test.failure.splitlines()[:3]), 300)


def _revision(earlier: EarlierTest) -> str:
    was, now = (one_line(lines, 200) for lines in earlier.versions)
    change = f"was changed from `{was}` to `{now}`" if was and now else f"lost `{was}`" if was else _fate(earlier)
    return f"'{earlier.test.id}' {change}, and as it was, it fails: {_failure(earlier)}"


def _some(sentences: list[str]) -> str:
    more = [f"And {len(sentences) - _MOST_DESCRIBED} more"] if len(sentences) > _MOST_DESCRIBED else []
    return " ".join(f"{sentence.removesuffix('.')}." for sentence in (*sentences[:_MOST_DESCRIBED], *more))
