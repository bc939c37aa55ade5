"""A proof, from the checks that have passed on the head to the verdict."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from taskflow.model.config import Config
from taskflow.model.file_kinds import FileKinds
from taskflow.model.proof import Block, BlockState, Concern, ConcernKind, Verdict, concern
from taskflow.proof import after, blocks
from taskflow.proof.before import ProvingTestSearch
from taskflow.proof.checks import Outcome
from taskflow.proof.earlier import Comparison
from taskflow.proof.judge import EarlierTest, Findings, Judgement, Trial, judge
from taskflow.proof.languages import rewriting
from taskflow.proof.languages.special_cases import special_cases
from taskflow.proof.languages.test_code import TestCode, statements
from taskflow.proof.results import FailedRun, Revision, Status, TestResult
from taskflow.proof.runs import Runs
from taskflow.proof.trees import Trees
from taskflow.text import quote_list


def prove(
    runs: Runs,
    base: str,
    head: str,
    config: Config,
    outcomes: Sequence[Outcome],
    *,
    drafts: Sequence[FailedRun] = (),
    revisions: Sequence[Revision] = (),
    is_own: Callable[[TestResult], bool] = lambda _: True,
) -> Judgement:
    """`outcomes` are those of the checks on the head. A test for which `is_own` is false can't be a proving one."""
    head = runs.snapshots.without_store(head)
    outcomes = [_with_tests(runs, base, head, outcome) for outcome in outcomes]
    # Doctests and Rust's tests live in the source.
    test_files = {t.file for each in outcomes for t in each.tests if t.name and not t.file.endswith(".rs")}
    trees = Trees(runs.snapshots, base, head, FileKinds(config), test_files)
    drafts_of = {each.name: [draft for draft in drafts if draft["check"] == each.name] for each in outcomes}
    searches = {
        o.name: ProvingTestSearch(runs, trees, o, is_own)
        for o in outcomes
        if trees.source and (o.tests or o.invocations)
    }
    for name, search in searches.items():
        failing = (test for draft in drafts_of[name] for test in draft["failing"])
        search.try_likely_tests([TestResult(**test, status=Status.FAILED) for test in failing])
    for search in searches.values():
        if not any(each.is_over for each in searches.values()):
            search.try_all_tests()
    examined = _blocks(runs, trees, list(searches.values()), config.gates.proof_seconds)
    trials = [trial for search in searches.values() for trial in search.trials.values()]
    earlier: list[EarlierTest] = []
    for outcome in (each for each in outcomes if each.tests or each.invocations or trees.setup):
        comparison = Comparison(runs, trees, outcome, trials, revisions)
        broken = {each.test.id: each for each in comparison.broken_tests()}
        weakened = {each.test.id: each for each in comparison.failing_drafts(drafts_of[outcome.name], broken)}
        earlier += (broken | weakened).values()
    evidence = Findings(
        outcomes,
        changes_source=bool(trees.source),
        trials=[_with_failures_seen(trial, trees, drafts_of[trial.check]) for trial in trials],
        earlier=earlier,
        seen_failing={test["id"] for draft in drafts for test in draft["failing"]},
        unfinished=next((search.unfinished for search in searches.values() if search.unfinished), None),
        equals_everything=[path for path in trees.code if rewriting.equals_everything(path, *trees.contents(path))],
        blocks=examined,
        special_cases=list(_special_cases(trees, trials)),
        was_emptied=any(search.was_emptied for search in searches.values()),
    )
    judgement = judge(evidence)
    named = {each["kind"] for each in judgement.concerns}
    if any(each.reason for each in earlier):
        named.add(ConcernKind.EXISTING_TESTS_CHANGED)
    concerns = [*judgement.concerns, *(each for each in static_concerns(trees) if each["kind"] not in named)]
    if not outcomes:
        return Judgement(Verdict.UNCHECKED, "No check ran.", concerns=concerns)
    return judgement._replace(concerns=concerns)


def static_concerns(trees: Trees) -> Iterator[Concern]:
    """The concerns that need no run."""
    if not trees.source and (trees.parsed or all(path in trees.tests for path in trees.changed)):
        what = "tests, comments or layout" if trees.parsed else "tests"
        yield concern(ConcernKind.NO_SOURCE_CHANGE, f"Only {what} changed." if trees.changed else "No file changed.")
    files = [path for path in trees.tests if trees.is_test(path)]
    trees.snapshots.contents(blob for path in files for blob in trees.changed[path])
    lines = {path: [statements(text) for text in trees.texts(path)] for path in files}
    # A line that turns up in another file has only been moved.
    gained = sum((new - old for old, new in lines.values()), Counter[str]())
    paths = [path for path, (old, new) in lines.items() if old - new - gained]
    for path in (path for path in trees.with_tests if path in trees.parsed):
        old, new = (" \n".join(code.text for code in side[path].values()) for side in (trees.replaced, trees.written))
        paths += [path] if statements(old) - statements(new) - gained else []
    if paths:
        yield concern(ConcernKind.EXISTING_TESTS_CHANGED, f"Lines were changed or removed in {quote_list(paths, 10)}.")


def _blocks(runs: Runs, trees: Trees, searches: list[ProvingTestSearch], seconds: float) -> list[Block]:
    if not searches:
        return []
    cache_key = ("blocks", trees.base, trees.head, seconds, [(each.after.check, each.has_proved) for each in searches])
    found = runs.memoized(
        searches[0].after.check, cache_key, list[Block], lambda: blocks.examine(runs, trees, searches, seconds)
    )
    # Tests that seem to prove a change of which nothing runs may only read it.
    if not trees.data and found and all(block["state"] is not BlockState.PROVED for block in found):
        for search in searches:
            search.reject_source_readers()
    return found


def _special_cases(trees: Trees, trials: Sequence[Trial]) -> Iterator[str]:
    tests = [trees.code_of(trial.test, trees.head) for trial in trials if trial.is_proving]
    tests += map(TestCode, trees.added_test_lines if tests else ())  # The rows of a table are outside its test.
    for path in trees.code if tests else ():
        yield from (f"{path}:{line}" for line in special_cases(path, *trees.contents(path), tests))


def _with_tests(runs: Runs, base: str, head: str, outcome: Outcome) -> Outcome:
    """A build tool that finds its report up to date runs no test. In the copy it has to."""
    if outcome.tests or not outcome.has_stale_report:
        return outcome
    return replace(outcome, tests=after.in_copy(runs, outcome.name, outcome.check, base, head).tests)


def _with_failures_seen(trial: Trial, trees: Trees, drafts: Sequence[FailedRun]) -> Trial:
    """A test that passes without the change may have been seen to fail on those very files."""
    if trial.test.status is Status.PASSED:
        for draft in (draft for draft in drafts if any(test["id"] == trial.test.id for test in draft["failing"])):
            differing = trees.snapshots.compare(draft["tree"], trees.head).keys()
            is_unchanged = not Trees(trees.snapshots, trees.base, draft["tree"], trees.kinds).source
            if is_unchanged and differing.isdisjoint([*trees.tests, trial.test.file]):
                return replace(trial, before=[*trial.before, Status.FAILED])
    return trial
