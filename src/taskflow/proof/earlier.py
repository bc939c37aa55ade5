"""Finding what a change to the tests hides: their earlier versions run on the head's source."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from taskflow.proof import failures
from taskflow.proof.before import can_select
from taskflow.proof.checks import Outcome
from taskflow.proof.judge import EarlierTest, Trial
from taskflow.proof.languages import test_code
from taskflow.proof.languages.syntax import words_in
from taskflow.proof.languages.test_code import TestCode, statements
from taskflow.proof.results import FailedRun, FailingTest, Revision, Selection, Status, TestResult, selection_of
from taskflow.proof.runs import Runs
from taskflow.proof.trees import Trees

# What lets a conftest.py, or a file of tests, switch off tests elsewhere.
_REACHES_OTHER_TESTS = re.compile(r"\bpytest_\w+|collect_ignore|autouse|\bTestMain\b|\bload_tests\b|\.only\b")


class _Version(NamedTuple):
    """A test as it was, and as it is."""

    old: TestCode
    new: TestCode


class Comparison:
    """For one check."""

    def __init__(
        self, runs: Runs, trees: Trees, after: Outcome, trials: Sequence[Trial], revisions: Sequence[Revision]
    ) -> None:
        self._runs, self._trees, self._after, self._revisions = runs, trees, after, revisions
        self._proving = {trial.test.id for trial in trials if trial.is_proving}
        self._passing_before = {trial.test.id for trial in trials if trial.test.status is Status.PASSED}

    def broken_tests(self) -> Iterator[EarlierTest]:
        """The base's tests that passed there, and fail now."""
        if not self._trees.source or (selection := self._tests_that_lost_something()) == {}:
            return
        failing = [test for test in self._run(self._trees.with_old_tests, selection).tests if self._is_hidden(test)]
        on_base = self._run(self._trees.base, selection_of(failing)).statuses if failing else {}
        for test in failing:
            if on_base.get(test.id) is Status.PASSED and not self._goes_with_its_code(test):
                yield self._describe(test, self._trees.base, is_draft=False)

    def failing_drafts(self, drafts: Sequence[FailedRun], broken: Collection[str]) -> Iterator[EarlierTest]:
        """The tests that were seen to fail during the work, and as they were then, still do."""
        found: set[str] = set()
        for number, draft in enumerate(drafts):
            then = Trees(self._trees.snapshots, draft["base"], draft["tree"], self._trees.kinds)
            by_others = self._trees.snapshots.compare(draft["base"], self._trees.base)
            suspects = [
                test
                for test in draft["failing"]
                if test["id"] not in found and test["file"] not in by_others and self._may_be_weakened(test, draft)
            ]
            if not suspects:
                continue
            ids, files = {test["id"] for test in suspects}, {test["file"] for test in suspects if not test["name"]}
            selection = selection_of(TestResult(**test, status=Status.FAILED) for test in suspects)
            for test in self._run(self._trees.with_tests_of(then), selection).tests:
                is_own = test.name in then.written.get(test.file, ())
                was_seen = test.id in ids or (is_own and test.file in files)
                if not was_seen or not self._is_hidden(test) or failures.missing_names(test):
                    continue
                earlier = self._describe(test, draft["tree"], is_draft=True)
                was_corrected = not earlier.reason and self._failed_again(test, draft, drafts[number + 1 :])
                if (is_own or test.id not in broken) and not was_corrected:
                    found.add(test.id)
                    yield earlier

    def _tests_that_lost_something(self) -> Selection | None:
        """None stands for all tests: what has changed could switch off any of them."""
        trees, found = self._trees, dict[str, Collection[str]]()
        passing = {(test.file, test.name) for test in self._after.tests if test.status is Status.PASSED}
        files = {test.file for test in self._after.tests}
        for path in {*trees.tests, *trees.with_tests}:
            old, new = trees.contents(path)
            was, now = test_code.surroundings(path, old), test_code.surroundings(path, new)
            tests, gained = test_code.tests_in(path, old), (statements(new.decode(errors="replace")) - was)
            gained -= statements(old.decode(errors="replace"))
            is_helper = path in trees.tests and not (tests or path in files)
            if (
                path in trees.setup
                or self._replaced_functions
                or _REACHES_OTHER_TESTS.search(" ".join(gained))
                or (is_helper and was - now)
            ):
                return None
            if was != now if path in trees.tests else trees.has_other_examples(path):
                found |= {path: ()} if old and not is_helper else {}
            elif names := {*trees.replaced.get(path, ())} | {name for name in tests if (path, name) not in passing}:
                found[path] = names
        return found

    @cached_property
    def _replaced_functions(self) -> set[str]:
        """The names in the changed source that new code around the tests puts something else in place of."""
        trees, names = self._trees, set[str]()
        for path in trees.with_tests:
            old, new = (test_code.surroundings(path, content) for content in trees.contents(path))
            names |= test_code.replaced_names(new - old) if path in trees.tests else set()
        return names and names & words_in(" ".join(trees.texts(path)[0] for path in trees.code))

    def _goes_with_its_code(self, test: TestResult) -> bool:
        """It names a function or a keyword argument that the change has removed, or calls for types that are gone."""
        # A doctest has no function of its own, but its id names the one that it documents.
        text = self._version(self._trees.base, test).old.text or test.id.removeprefix(test.file)
        if test.id not in self._after.statuses and words_in(text) & self._trees.emptied_for_old_tests:
            unadapted = self._run(self._trees.unadapted_with_old_tests, {test.file: ()})
            return unadapted.statuses.get(test.id) is not Status.FAILED
        named = {*re.findall(r"(\w+)=(?!=)", text), *failures.missing_names(test)}
        return bool(words_in(text) & self._trees.removed_definitions or named & self._trees.removed_names)

    def _is_hidden(self, test: TestResult) -> bool:
        """It fails here, and the check didn't show that."""
        return test.status is Status.FAILED and test.id not in (*self._after.known_failures, *self._after.flaky)

    def _may_be_weakened(self, test: FailingTest, draft: FailedRun) -> bool:
        if test["id"] in self._after.known_failures:
            return False
        since = self._trees.snapshots.compare(draft["tree"], self._trees.head)
        if test["id"] in self._proving:
            # Lines that were added to other tests can't have made this one easier.
            was, now = (self._trees.content_at(tree, test["file"]) for tree in (draft["tree"], self._trees.head))
            lost = test_code.surroundings(test["file"], was) - test_code.surroundings(test["file"], now)
            is_changed = test["name"] in self._changed(self._trees.head, draft["tree"], test["file"])
            others = (path for path in since if path != test["file"] and since[path].old)
            return is_changed or bool(lost) or any(map(self._trees.is_test, others))
        kinds = self._trees.kinds
        return test["file"] in since or any(self._trees.is_test(path) or kinds.is_setup(path) for path in since)

    def _failed_again(self, test: TestResult, draft: FailedRun, later: Sequence[FailedRun]) -> bool:
        """Corrected before any work on the source, and no easier, it is as if it had been written that way."""
        old = self._trees.code_of(test, draft["tree"])
        for each in later:
            new = self._trees.code_of(test, each["tree"])
            is_failing = any(other["id"] == test.id for other in each["failing"])
            if is_failing and new != old and not new.is_weaker_than(old):
                return not Trees(self._trees.snapshots, each["base"], each["tree"], self._trees.kinds).source
        return False

    def _describe(self, test: TestResult, tree: str, *, is_draft: bool) -> EarlierTest:
        version, now = self._version(tree, test), self._after.statuses.get(test.id)
        texts = [code.text for code in version]
        if version.old == version.new:
            texts = [
                self._trees.content_at(each, test.file).decode(errors="replace") for each in (tree, self._trees.head)
            ]
        was, is_now = (list(map(str.strip, text.splitlines())) for text in texts)
        lines = "\n".join(x for x in was if x not in {*is_now}), "\n".join(x for x in is_now if x not in {*was})
        lines = self._runs.secrets.hide(lines[0]), self._runs.secrets.hide(lines[1])  # A draft was never committed.
        return EarlierTest(test, is_draft, now, self._has_successor(test, version), self._reason(test, version), lines)

    def _version(self, tree: str, test: TestResult) -> _Version:
        head = self._trees.head
        pairs = ((head, tree), (tree, head))
        old, new = (self._changed(*pair, test.file).get(test.name, TestCode()) for pair in pairs)
        if old == new:
            old = new = self._trees.code_of(test, tree)
        return _Version(old, new)

    def _changed(self, old: str, new: str, path: str) -> dict[str, TestCode]:
        return test_code.changed_tests(path, self._trees.content_at(old, path), self._trees.content_at(new, path))

    def _has_successor(self, test: TestResult, version: _Version) -> bool:
        now = self._after.statuses.get(test.id)
        if now is Status.PASSED:
            is_mocked = bool(words_in(version.new.text) & self._replaced_functions)
            # An expectation that suits both the old behaviour and the new is a looser one.
            is_looser = test.id in self._passing_before and version.new.only_asserts_otherwise_than(version.old)
            return test.id in self._proving or not (is_mocked or is_looser or version.new.is_weaker_than(version.old))
        if now is not None:
            return False
        for other in (other for other in self._after.tests if other.status is Status.PASSED):
            if (other.file, other.name) == (test.file, test.name):
                if other.id in self._proving and self._rows_were_edited(test.file):
                    return True
            elif code := self._trees.written.get(other.file, {}).get(other.name):
                is_as_strict = other.id in self._proving or not code.is_weaker_than(version.old)
                if is_as_strict and (other.name == test.name or code.resembles(version.old)):
                    return True
        return False

    def _rows_were_edited(self, path: str) -> bool:
        """The id of a table's row holds its values, and so changes with them."""
        files = [path] if path in self._trees.changed else self._trees.tests
        old, new = (statements("\n".join(self._trees.texts(each)[side] for each in files)) for side in (0, 1))
        return test_code.rows_were_edited(old - new, new - old)

    def _reason(self, test: TestResult, version: _Version) -> str:
        """A reason covers the test as it was when the reason was given, and no later change."""
        head = self._trees.head
        for revision in reversed(self._revisions):
            since = self._trees.snapshots.compare(revision["tree"], head)
            if version.old == version.new:
                is_as_revised = not any(path in self._trees.tests or path == test.file for path in since)
            else:
                then, now = (self._trees.code_of(test, tree) for tree in (revision["tree"], head))
                is_as_revised = then == now
            if is_as_revised:
                return revision["reason"]
        return ""

    def _run(self, tree: str, selection: Selection | None) -> Outcome:
        """The whole check, since its set-up may be what has changed. If it stops short of the tests, the runners."""
        after = self._after
        selection = selection if can_select(after) else None
        outcome = self._runs.in_copy(tree, "With the earlier tests", after.name, after.check, selection)
        if outcome.tests or outcome.status == 0 or outcome.was_cut_short or not after.invocations:
            return outcome
        return self._runs.in_copy(tree, "With the earlier tests", after.name, after.check, selection, after.invocations)
