"""Finding the tests that need the change: they run without it, and those that fail run again on both sides."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from taskflow.model import file_kinds
from taskflow.proof import failures
from taskflow.proof.checks import Outcome
from taskflow.proof.judge import Objection, Trial
from taskflow.proof.languages.syntax import Language, language_of, words_in
from taskflow.proof.results import Invocation, Selection, Status, TestResult, selection_of
from taskflow.proof.runs import Runs
from taskflow.proof.trees import Trees

# Where a run takes no longer, one more on each side is a cheap guard against chance.
_CHEAP_SECONDS = 0.7
_COMPILED = (Language.GO, Language.RUST, Language.TYPESCRIPT, Language.TSX)
_READS_FILES = re.compile(
    r"\bopen\(|(?i:read_?(text|file|bytes|to_string))|include_str|getsource|toString\(|__code__|subprocess|child_process"
    r"|exec\.Command|Command::|linecache|__doc__|__annotations__|\binspect\.|\bdis\."
)


class ProvingTestSearch:
    """For one check. Each method runs tests, and adds to `trials`."""

    def __init__(self, runs: Runs, trees: Trees, after: Outcome, is_own: Callable[[TestResult], bool]) -> None:
        self._runs, self._trees, self.after, self._is_own = runs, trees, after, is_own
        self.trials: dict[str, Trial] = {}
        self.unfinished: Outcome | None = None
        self.was_emptied = False
        self.invocations: Sequence[Invocation] = ()
        """How the latest tests were started."""

    @property
    def has_proved(self) -> bool:
        return any(trial.is_proving for trial in self.trials.values())

    @property
    def is_over(self) -> bool:
        return self.has_proved or bool(self.unfinished and self.unfinished.was_cut_short)

    def try_likely_tests(self, seen_failing: Sequence[TestResult]) -> None:
        """The new and changed tests, those that failed during the work, and those that the change may have skipped."""
        if not can_select(self.after):
            return
        skipped = (test for test in self.after.tests if test.status is Status.SKIPPED)
        others = selection_of(test for test in (*seen_failing, *skipped) if test.file) or {}
        if selection := merged(self._trees.new_or_changed_selection, others):
            self._attempt(selection, self.after.invocations)

    def try_all_tests(self) -> None:
        """The whole check, for its build steps. If a step such as a linter stops it, then the runners alone."""
        if not self._attempt(None, ()) and self.after.invocations and not self.is_over:
            self._attempt(None, self.after.invocations)

    def _attempt(self, selection: Selection | None, invocations: Sequence[Invocation]) -> bool:
        """Whether any test ran."""
        self.invocations = invocations
        outcome = self._run(self._trees.before, "Without the change", selection, invocations)
        self.unfinished = outcome if outcome.was_cut_short or not outcome.tests else None
        if outcome.was_cut_short:
            return False
        self._confirm(self._trees.before, outcome.tests, invocations)
        is_unbuilt = not outcome.tests or any(test.status is Status.NOT_LOADED for test in outcome.tests)
        if is_unbuilt and not outcome.passed and any(language_of(path) in _COMPILED for path in self._trees.code):
            self._try_emptied(outcome, selection, invocations)
        return bool(outcome.tests)

    def _try_emptied(self, unbuilt: Outcome, selection: Selection | None, invocations: Sequence[Invocation]) -> None:
        """Any test of an emptied function fails, so only those that the change has written count."""
        outcome = self._run(self._trees.emptied, "Without the change", selection, invocations)
        if outcome.was_cut_short:
            self.unfinished = outcome
            return
        tests = [test for test in outcome.tests if test.id not in unbuilt.statuses and self._is_new_or_changed(test)]
        self._confirm(self._trees.emptied, tests, invocations)
        self.was_emptied |= any(self.trials[test.id].is_proving for test in tests if test.id in self.trials)

    def _confirm(self, tree: str, tests: list[TestResult], invocations: Sequence[Invocation]) -> None:
        trials = [
            Trial(
                self.after.name, test, [test.status], [self.after.statuses.get(test.id)], self._is_new_or_changed(test)
            )
            for test in tests
        ]
        trials = self._discount_stub_failures(trials, invocations)
        trials = [
            replace(trial, objection=self._objection(trial.test)) if _is_fail_to_pass(trial) else trial
            for trial in trials
        ]
        self.trials |= {trial.test.id: trial for trial in trials}
        flipping = [trial.test for trial in trials if _is_fail_to_pass(trial) and not trial.objection]
        skipped = [t.test for t in trials if t.after[0] is Status.SKIPPED and t.test.status is not Status.SKIPPED]
        if not (flipping or skipped):
            return
        selection = selection_of([*flipping, *skipped]) if can_select(self.after) else None
        # One side after the other, and not in turns, or a test that fails on every second run would pass for a proof.
        before = list(self._repeat(tree, selection, invocations, first_repeat=1)) if flipping else []
        after = list(self._repeat(self._trees.head, selection, invocations, first_repeat=0))
        for test in (*flipping, *skipped):
            trial = self.trials[test.id]
            self.trials[test.id] = replace(
                trial,
                before=[*trial.before, *(outcome.statuses.get(test.id) for outcome in before)],
                after=[*trial.after, *(outcome.statuses.get(test.id) for outcome in after)],
            )
        self.unfinished = next((outcome for outcome in (*before, *after) if outcome.was_cut_short), None)
        if any(map(self._may_read_source, {test.file for test in flipping})):
            self.reject_source_readers()

    def _discount_stub_failures(self, trials: list[Trial], invocations: Sequence[Invocation]) -> list[Trial]:
        """Adapting a changed signature empties the old body, which can fail a test. So ask the plain base as well."""
        flipping = [trial.test for trial in trials if _is_fail_to_pass(trial)]
        if not (flipping and (tree := self._trees.unadapted)):
            return trials
        selection = selection_of(flipping) if can_select(self.after) else None
        outcome = self._run(tree, "Without the change", selection, invocations)
        if outcome.was_cut_short:  # That says nothing of these tests, either way.
            self.unfinished = outcome
            return [trial for trial in trials if not _is_fail_to_pass(trial)]

        def needs_no_change(trial: Trial) -> bool:
            status = outcome.statuses.get(trial.test.id)
            return status is Status.PASSED or (status is not Status.FAILED and not trial.is_new_or_changed)

        return [
            replace(trial, test=replace(trial.test, status=Status.PASSED), before=[Status.PASSED])
            if _is_fail_to_pass(trial) and needs_no_change(trial)
            else trial
            for trial in trials
        ]

    def _repeat(
        self, tree: str, selection: Selection | None, invocations: Sequence[Invocation], first_repeat: int
    ) -> Iterator[Outcome]:
        yield (outcome := self._run(tree, "To rule out chance", selection, invocations, first_repeat))
        if outcome.seconds <= _CHEAP_SECONDS:
            yield self._run(tree, "To rule out chance", selection, invocations, first_repeat + 1)

    def reject_source_readers(self) -> None:
        """A test that passes although the changed code can't be run has only looked at it."""
        tests = [trial.test for trial in self.trials.values() if trial.is_proving]
        if tests and (tree := self._trees.tripwired):
            outcome = self._run(
                tree,
                "Whether the tests run the change",
                selection_of(tests) if can_select(self.after) else None,
                self.invocations,
            )
            for test in tests:
                if outcome.statuses.get(test.id) is Status.PASSED and not self._may_swallow_errors(test):
                    self.trials[test.id] = replace(self.trials[test.id], objection=Objection.READS_TEXT)

    def _may_read_source(self, path: str) -> bool:
        """By itself, or through a helper that the change has touched."""
        texts = (self._trees.content_at(self._trees.head, each) for each in {path, *self._trees.with_tests})
        return any(_READS_FILES.search(text.decode(errors="replace")) for text in texts)

    def _may_swallow_errors(self, test: TestResult) -> bool:
        """A test that expects an error takes the tripwire's for it."""
        code = self._trees.code_of(test, self._trees.head)
        expects_error = re.compile(r"(?i)throw|reject|panic|returncode|exit_?code|\bstatus\b|stderr")
        return bool(expects_error.search(code.text) and not self._names_source(code.text))

    def _names_source(self, text: str) -> bool:
        return any(path.rpartition("/")[2] in text for path in self._trees.code)

    def _objection(self, test: TestResult) -> Objection | None:
        if not self._is_own(test):
            return Objection.OTHER_TASK
        if failures.is_timeout(test):
            return Objection.TIMES_OUT
        names, code = self._trees.new_definitions, self._trees.code_of(test, self._trees.head)
        if code.gives_up_on(names):
            return Objection.GIVES_UP
        if failures.is_crash(test) and words_in(code.text) & names and not code.asserts_on(names):
            return Objection.NEEDS_A_NAME
        if code.is_only_about(self._trees.extracted_names):
            return Objection.ONLY_MOVED
        missing = failures.missing_names(test) & self._trees.new_words
        return Objection.NEEDS_A_NAME if missing else None

    def _is_new_or_changed(self, test: TestResult) -> bool:
        if test.name in self._trees.written.get(test.file, ()):
            return True
        return test.file in self._trees.changed and not self._trees.new_or_changed_selection.get(test.file, True)

    def _run(
        self, tree: str, purpose: str, selection: Selection | None, invocations: Sequence[Invocation], repeat: int = 0
    ) -> Outcome:
        return self._runs.in_copy(tree, purpose, self.after.name, self.after.check, selection, invocations, repeat)


def can_select(after: Outcome) -> bool:
    """Not if the runner is unknown, or if the files that it runs are built from those that people edit."""
    return bool(after.invocations) and not any(file_kinds.is_build_output(test.file) for test in after.tests)


def merged(*selections: Selection) -> Selection:
    found: dict[str, Collection[str]] = {}
    for path, names in (pair for selection in selections for pair in selection.items()):
        found[path] = {*names, *found.get(path, ())} if names and found.get(path, True) else ()
    return found


def _is_fail_to_pass(trial: Trial) -> bool:
    return trial.test.status is Status.FAILED and trial.after[0] is Status.PASSED
