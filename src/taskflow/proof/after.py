"""The ordinary run of the checks on the head, and what a failure there amounts to."""

from collections.abc import Callable
from dataclasses import replace

from taskflow.model.config import Check
from taskflow.proof.checks import Outcome
from taskflow.proof.failures import error_type
from taskflow.proof.results import Status, TestResult, selection_of
from taskflow.proof.runs import Runs

# A failing check that took no longer is simply run again. Of a slower one, the failing tests are tried first.
_QUICK_SECONDS = 10


def in_work_tree(
    runs: Runs, checks: dict[str, Check], base: str, settle: Callable[[], str], *, is_final: bool, since: float
) -> list[Outcome]:
    """The final run stops at the first check that fails, and takes a pass on the same files for its own.

    Any run takes an outcome that was reached after `since`, which nobody has heard of yet. `settle` is called after
    the checks. It returns the head that they have tested, or "" if its files were edited meanwhile.
    """
    outcomes: list[Outcome] = []
    fresh: list[Outcome] = []
    for name, check in checks.items():
        earlier, at = runs.cached(name, check, runs.head) or (None, 0)
        if earlier and (at >= since or (is_final and earlier.passed)):
            outcomes.append(earlier)
        else:
            outcome = _run(runs, base, lambda _, n=name, c=check: runs.in_work_tree(n, c), may_retry=is_final)
            outcomes.append(_marking_flaky(earlier, outcome))
            fresh.append(outcomes[-1])
        if is_final and not outcomes[-1].passed:
            break
    if fresh and (head := settle()):
        runs.move_to(head)
        for outcome in fresh:
            if outcome.status is None or not outcome.was_cut_short:
                runs.cache(outcome, runs.head)
    return outcomes


def in_copy(runs: Runs, name: str, check: Check, base: str, head: str) -> Outcome:
    return _run(runs, base, lambda n: runs.in_copy(head, "With the change", name, check, repeat=n), may_retry=True)


def _run(runs: Runs, base: str, run: Callable[[int], Outcome], *, may_retry: bool) -> Outcome:
    outcome = _with_known_failures(runs, base, run(0))
    if may_retry and not outcome.passed and _may_be_flaky(runs, outcome):
        return _marking_flaky(outcome, _with_known_failures(runs, base, run(1)))
    return outcome


def _may_be_flaky(runs: Runs, outcome: Outcome) -> bool:
    failures = outcome.failures
    if outcome.was_cut_short or not failures or any(test.status is Status.NOT_LOADED for test in failures):
        return False
    if outcome.seconds <= _QUICK_SECONDS:
        return True
    if not outcome.invocations:
        return False
    again = runs.in_copy(
        runs.head, "To rule out chance", outcome.name, outcome.check, selection_of(failures), outcome.invocations
    )
    return all(again.statuses.get(test.id) is Status.PASSED for test in failures)


def _marking_flaky(earlier: Outcome | None, outcome: Outcome) -> Outcome:
    """The outcome, with the tests that went the other way in an earlier run on the same files."""
    if earlier is None:
        return outcome
    both = {Status.PASSED, Status.FAILED}
    flipped = (test.id for test in outcome.tests if {test.status, earlier.statuses.get(test.id)} == both)
    return replace(outcome, flaky=sorted({*earlier.flaky, *outcome.flaky, *flipped}))


def _with_known_failures(runs: Runs, base: str, outcome: Outcome) -> Outcome:
    failures = outcome.failures
    if outcome.passed or outcome.was_cut_short or not (outcome.check.allow_known_failures and failures):
        return outcome
    tree = runs.snapshots.without_store(base)
    on_base = runs.in_copy(tree, "Without the change", outcome.name, outcome.check, selection_of(failures))
    earlier = {test.id: _kind(test) for test in on_base.failures}
    return replace(outcome, known_failures=[test.id for test in failures if earlier.get(test.id) == _kind(test)])


def _kind(test: TestResult) -> object:
    """A test that fails in the copy for want of a file must not excuse a failing assertion."""
    return test.status, error_type(test)
