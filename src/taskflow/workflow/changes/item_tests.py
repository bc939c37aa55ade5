"""Holding the tests that an agent has named for each item against those that ran."""

import re
from collections.abc import Collection, Sequence

from taskflow.model.errors import Refused
from taskflow.model.proof import ItemTest
from taskflow.model.steps import Action, Step
from taskflow.model.text import closest_matches, quote_list
from taskflow.proof.checks import Outcome
from taskflow.proof.results import Status, TestResult
from taskflow.workflow.tasks.task import Task

_MOST_ROWS = 10


def resolve(task: Task, outcomes: Sequence[Outcome]) -> dict[str, list[str]]:
    """By label, the full ids. Refuses a name that stands for no test, for several, or for one that didn't pass."""
    tests = [test for outcome in outcomes for test in outcome.tests]
    found: dict[str, list[str]] = {}
    problems: list[str] = []
    for label, names in task.item_tests.items():
        for name in names:
            matches = _matching(name, tests)
            if problem := _problem(name, matches, tests):
                problems.append(f"Item {quote_list([label])} names the test {quote_list([name])}, {problem}")
            found.setdefault(label, []).extend(test.id for test in matches)
    if problems:
        raise Refused(f"Cannot complete the task. {' '.join(problems[:5])}", step=Step(Action.NAME_TESTS, task.id))
    return found


def with_results(ids: dict[str, list[str]], proving: Collection[str]) -> dict[str, list[ItemTest]]:
    tests = {label: sorted(dict.fromkeys(each), key=lambda test: test not in proving) for label, each in ids.items()}
    return {
        label: [ItemTest(id=test_id, failed_before=test_id in proving) for test_id in each[:_MOST_ROWS]]
        for label, each in tests.items()
    }


def _matching(name: str, tests: list[TestResult]) -> list[TestResult]:
    """The name of a table's test stands for all its rows."""
    if exact := [test for test in tests if test.id == name]:
        return exact
    with_rows = re.compile(rf"(?<!\w){re.escape(name)}(\[.*\]|/.+)?$")
    whole = [test for test in tests if with_rows.search(test.id)]
    return whole or [test for test in tests if test.id.endswith(name)]


def _problem(name: str, matches: list[TestResult], tests: list[TestResult]) -> str:
    if not matches:
        near = closest_matches(name, (test.name or test.id for test in tests))
        return "which no check ran." + (f" Similar: {quote_list(near)}." if near else "")
    if len({(test.file, test.name) for test in matches}) > 1 or sum(test.id.endswith(name) for test in matches) > 1:
        return f"which could be any of {quote_list([test.id for test in matches], 3)}."
    statuses = {test.status for test in matches}
    return "" if Status.PASSED in statuses and Status.FAILED not in statuses else "which didn't pass."
