"""The verdict as a table. A letter is one run of a test: passed, failed, skipped, not loaded, or - for not reported."""

import pytest

from taskflow.model.config import Check
from taskflow.proof import results
from taskflow.proof.checks import Outcome
from taskflow.proof.judge import EarlierTest, Findings, Objection, Trial, judge
from taskflow.proof.results import Status

STATUSES = {"P": Status.PASSED, "F": Status.FAILED, "S": Status.SKIPPED, "N": Status.NOT_LOADED, "-": None}


def result(letter, name="new"):
    return results.TestResult(name, "tests.py", name, STATUSES[letter], "assert 1 == 2")


def verdict(before="FF", after="PP", objection=None, outcome=None, **evidence):
    trial = Trial(
        "tests", result(before[0]), [*map(STATUSES.get, before)], [*map(STATUSES.get, after)], True, objection
    )
    tests = [result("P", "other"), *([result(after[0])] if after[0] != "-" else [])]
    outcomes = [Outcome("tests", Check("run"), 0, "", 1, tests, **(outcome or {}))]
    found = judge(Findings(outcomes, **{"changes_source": True, "trials": [trial], **evidence}))
    return found.verdict, *(concern["kind"] for concern in found.concerns)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("FF", "PP", ("proved",)),
        ("FFF", "PPP", ("proved",)),
        ("F", "P", ("checked",)),
        ("P", "P", ("checked",)),
        ("N", "P", ("checked",)),
        ("S", "P", ("checked",)),
        ("F-", "PP", ("checked",)),
        ("FF", "PF", ("checked",)),
        ("FF", "P-", ("checked",)),
        ("F", "-", ("checked",)),
        ("FP", "PP", ("checked", "flaky_tests")),
        ("FFF", "PPF", ("checked", "flaky_tests")),
        ("F", "SS", ("checked", "tests_weakened")),
        ("P", "SS", ("checked", "tests_weakened")),
        ("P", "SP", ("checked",)),
    ],
)
def test_a_proving_test_fails_before_and_passes_after_every_time(before, after, expected):
    assert verdict(before, after) == expected


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        *(({"objection": objection}, ("checked",)) for objection in Objection),
        ({"changes_source": False}, ("checked",)),
        ({"equals_everything": ["app.py"]}, ("checked",)),
        ({"outcome": {"is_complete": False}}, ("checked",)),
        ({"outcome": {"flaky": ["new"]}}, ("checked", "flaky_tests")),
        ({"outcome": {"flaky": ["other"]}}, ("proved", "flaky_tests")),
        ({"outcome": {"known_failures": ["red"]}}, ("proved", "known_failures")),
    ],
)
def test_what_else_was_seen_can_void_a_proving_test(facts, expected):
    assert verdict(**facts) == expected


@pytest.mark.parametrize(
    ("is_draft", "has_successor", "reason", "expected"),
    [
        (False, False, "", ("checked", "tests_weakened")),
        (False, True, "", ("proved", "existing_tests_changed")),
        (True, True, "", ("checked", "tests_weakened")),
        (True, True, "A typo.", ("proved", "tests_revised")),
        (False, False, "The option is gone.", ("proved", "tests_revised")),
    ],
)
def test_an_earlier_version_that_fails_needs_a_successor_or_a_reason(is_draft, has_successor, reason, expected):
    assert verdict(earlier=[EarlierTest(result("F", "old"), is_draft, None, has_successor, reason)]) == expected
