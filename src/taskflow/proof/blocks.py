"""Which part of the change each test holds: which blocks the tests run, and which they fail without."""

import posixpath
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path

from taskflow.host.temporary import temporary_folder
from taskflow.model import file_kinds
from taskflow.model.proof import Block, BlockState
from taskflow.proof import failures
from taskflow.proof.before import ProvingTestSearch, can_select
from taskflow.proof.checks import Outcome
from taskflow.proof.languages import blocks as splitting
from taskflow.proof.languages import rewriting
from taskflow.proof.languages.definitions import Place, splice
from taskflow.proof.results import Selection, Status, TestResult, selection_of
from taskflow.proof.runs import Runs
from taskflow.proof.trees import Trees

# A suite that takes no longer is traced whole at once.
_QUICK_SECONDS = 2
# Tests that take this much longer without a block are taken never to end.
_ENDLESS_FACTOR, _ENDLESS_SECONDS = 4, 5
_MOST_TESTS = 3
_LARGEST_COMPARED_BYTES = 500_000

_Part = splitting.Block | str
"""A block of code, or the path of a data file."""


def examine(runs: Runs, trees: Trees, searches: Sequence[ProvingTestSearch], seconds: float) -> list[Block]:
    """What isn't reached within `seconds` is `not_tried`."""
    parts: list[_Part] = [*splitting.split(trees.files), *(path for path, (_, new) in trees.data.items() if new)]
    deadline = time.monotonic() + seconds
    examinations = [_Examination(runs, trees, search, parts, deadline) for search in searches]
    for each in examinations if seconds > 0 else ():
        each.run()
    found: list[tuple[_Part, Block]] = []
    data_lines = _changed_lines(trees, [part for part in parts if isinstance(part, str)])
    for part in parts:
        states = {each.state(part) for each in examinations}
        order = (BlockState.PROVED, BlockState.NOT_TRIED, BlockState.RUN, BlockState.UNTESTED)
        state = next((state for state in order if state in states), BlockState.NOT_TRIED)
        tests = [test_id for each in examinations for test_id in each.failing.get(part, ())][:_MOST_TESTS]
        if isinstance(part, str):
            path, (start, end) = part, data_lines[part]
        else:
            path, end = part.file.path, part.end
            start = part.start if state is BlockState.UNTESTED else part.heading or part.start
        found.append((part, Block(path=path, start=start, end=end, state=state, tests=tests)))
    return list(_merged(found))


class _Examination:
    """Finds which blocks the tests of one check need."""

    def __init__(
        self, runs: Runs, trees: Trees, search: ProvingTestSearch, parts: Sequence[_Part], deadline: float
    ) -> None:
        self._runs, self._trees, self._search, self._deadline = runs, trees, search, deadline
        self._parts, self._after, self._invocations = parts, search.after, search.invocations
        self._code = [part for part in parts if not isinstance(part, str)]
        unsure = {*self._after.flaky, *(trial.test.id for trial in search.trials.values() if trial.is_flaky)}
        self._passing = [test for test in self._after.tests if test.status is Status.PASSED and test.id not in unsure]
        self._likely = {key for key, trial in search.trials.items() if trial.is_proving or trial.is_new_or_changed}
        self._covering_tests: dict[_Part, set[str]] = {}
        """The ids of the tests that may run each block."""
        self._passing_without_block: dict[_Part, set[str]] = {}
        """By block, the ids of the tests that pass without it."""
        self._passing_in_copy: set[str] = set()
        """The ids of the tests that pass in the copy."""
        self._required_functions: set[splitting.Function] = set()
        """The functions with whose old version a test fails."""
        self._is_traced_whole = False
        self._seconds = self._after.seconds
        self.failing: dict[_Part, list[str]] = {}

    def state(self, part: _Part) -> BlockState:
        if part in self.failing:
            return BlockState.PROVED
        if isinstance(part, str) or not self._is_traced_whole:
            return BlockState.NOT_TRIED
        if not self._covering_tests.get(part):
            return BlockState.UNTESTED
        return (
            BlockState.RUN
            if self._covering_tests[part] <= self._passing_without_block.get(part, set())
            else BlockState.NOT_TRIED
        )

    def run(self) -> None:
        """The tests that the change has written are the likeliest to notice, and the quickest to ask."""
        if self._is_settled_by_the_proof() or not any(map(self._can_be_tried, self._parts)):
            return
        is_narrowed = self._likely and can_select(self._after) and self._after.seconds > _QUICK_SECONDS
        if is_narrowed:
            self._trace([test for test in self._passing if test.id in self._likely])
        is_whole = not is_narrowed or any(not self._covering_tests.get(part) for part in self._code)
        if is_whole:
            self._trace(self._passing)
        self._revert_each(self._likely)
        if not is_whole and any(part not in self.failing for part in self._code):
            self._trace(self._passing)
        self._revert_each(self._passing_in_copy)

    def _is_settled_by_the_proof(self) -> bool:
        """Without its only block, the change is the base."""
        proving = [key for key, trial in self._search.trials.items() if trial.is_proving]
        if not (proving and len(self._parts) == len(self._trees.source) == 1 and self._can_be_tried(self._parts[0])):
            return False
        if not isinstance(part := self._parts[0], str):
            source = splitting.without([part]) or b""
            if not rewriting.is_same_code(part.file.path, part.file.base_source or b"", source):
                return False
        self.failing[part] = proving
        return True

    def _can_be_tried(self, part: _Part) -> bool:
        return not (isinstance(part, str) and file_kinds.is_program(part))

    def _trace(self, tests: list[TestResult]) -> None:
        is_whole = len(tests) == len(self._passing)
        if is_whole and self._after.seconds > self._deadline - time.monotonic():
            return
        with temporary_folder() as folder:
            tree = self._trees.head_with({}, _traced(self._code, log := folder / "blocks"))
            outcome = self._run(tree, "Which lines run", None if is_whole else selection_of(tests))
            is_direct_retry = bool(outcome and not outcome.tests and not self._invocations and self._after.invocations)
            if is_direct_retry:  # A linter may have objected.
                self._invocations = self._after.invocations
                outcome = self._run(tree, "Which lines run", None if is_whole else selection_of(tests))
            hits = {*log.read_text("utf-8", "replace").splitlines()} if log.exists() else set[str]()
        if outcome is None:
            return
        passed = {test.id for test in tests if outcome.statuses.get(test.id) is Status.PASSED}
        self._passing_in_copy |= passed
        self._seconds = outcome.seconds
        runners: dict[str, set[str]] = {}
        for number, _, sign in (hit.partition("\t") for hit in hits):
            if sign not in runners:
                runners[sign] = self._tests_for_trace_label(sign) or passed
            if number.isdigit() and int(number) < len(self._code):
                self._covering_tests.setdefault(self._code[int(number)], set()).update(runners[sign])
        for part in (part for part in self._parts if isinstance(part, str) or part.node is None):
            self._covering_tests[part] = set(self._passing_in_copy)
        # Proving tests that seem to run nothing either only read the source, or weren't seen.
        is_blind = not hits and any(part.node for part in self._code) and not self._trees.data
        if is_blind:
            self._search.reject_source_readers()
        is_doubtful = is_blind and (self._search.has_proved or is_direct_retry)
        self._is_traced_whole = is_whole and all(test.id in passed for test in tests) and not is_doubtful

    def _tests_for_trace_label(self, sign: str) -> set[str]:
        """A probe tells what it can of the running test: its id, its name, its file or its folder."""
        place, name = self._runs.in_project(sign), sign.removesuffix(" (call)").removesuffix(" (setup)")
        if place is not None:
            return {test.id for test in self._passing if place in (test.file, posixpath.dirname(test.file))}
        return {test.id for test in self._passing if test.id == name or test.id.endswith((f"::{name}", f"/{name}"))}

    def _revert_each(self, tests: set[str]) -> None:
        waiting = [part for part in self._parts if self._can_be_tried(part) and self._untried(part, tests)]
        # A block that few tests run is tried soonest, and one that takes others along last.
        waiting.sort(
            key=lambda part: (len(self._untried(part, tests)), 0 if isinstance(part, str) else len(part.needs))
        )
        compared: set[splitting.Function] = set()
        for part in waiting:
            users = set[splitting.Block]() if isinstance(part, str) else part.users
            if user := next((each for each in users if each in self.failing), None):
                self.failing[part] = self.failing[user]
            elif time.monotonic() >= self._deadline:
                continue
            elif isinstance(part, str):
                self._revert([part], self._trees.head_with({part: self._trees.changed[part].old}), tests)
            else:
                if (function := part.function) and function.old and function not in compared:
                    compared.add(function)
                    self._try_old_function(part, function, tests)
                self._revert_code([part], splitting.without([part]), tests)

    def _try_old_function(self, part: splitting.Block, function: splitting.Function, tests: set[str]) -> None:
        """If the whole old function will do, the change to it is a refactoring, although its parts need each other."""
        members = [each for each in self._code if each.function is function]
        if len(members) > 1 and function not in self._required_functions:
            self._revert_code(members, splitting.with_old_body(part.file, function), tests, may_prove=False)
            if self._untried(part, tests):
                self._required_functions.add(function)

    def _untried(self, part: _Part, tests: set[str]) -> set[str]:
        runners = self._covering_tests.get(part, set()) if part not in self.failing else set[str]()
        return (runners & tests) - self._passing_without_block.get(part, set())

    def _revert_code(
        self, parts: list[splitting.Block], source: bytes | None, tests: set[str], *, may_prove: bool = True
    ) -> None:
        if source is not None and time.monotonic() < self._deadline and any(self._untried(p, tests) for p in parts):
            tree = self._trees.head_with({}, {parts[0].file.path: source})
            self._revert(parts, tree, tests, may_prove=may_prove)

    def _revert(self, parts: Sequence[_Part], tree: str, tests: set[str], *, may_prove: bool = True) -> None:
        ids = {test_id for part in parts for test_id in self._untried(part, tests)}
        chosen = sorted(
            (test for test in self._passing if test.id in ids), key=lambda test: test.id not in self._likely
        )
        patience = _ENDLESS_SECONDS + _ENDLESS_FACTOR * self._seconds
        is_patient = self._deadline - time.monotonic() >= patience
        # One failure settles it, and going on after a crash takes another start of the runner.
        purpose = "Without one part of the change"
        if not (chosen and (outcome := self._run(tree, purpose, selection_of(chosen), patience, keep_going=False))):
            return
        failed = [test for test in outcome.tests if test.status is Status.FAILED and test.id in self._passing_in_copy]
        # A name that went with the block is like a build error, and says nothing about behaviour.
        noticed = [test.id for test in failed if not (failures.missing_names(test) or failures.is_unset_variable(test))]
        if not noticed and outcome.status is None and is_patient:
            noticed = [test.id for test in chosen if test.id not in outcome.statuses][:1]
        for part in parts:
            if noticed and may_prove:
                self.failing[part] = sorted(noticed, key=lambda test_id: test_id not in self._likely)
            elif not failed and all(outcome.statuses.get(test.id) is Status.PASSED for test in chosen):
                self._passing_without_block.setdefault(part, set()).update(ids)

    def _run(
        self,
        tree: str,
        purpose: str,
        selection: Selection | None,
        most_seconds: float = 1e9,
        *,
        keep_going: bool = True,
    ) -> Outcome | None:
        if (seconds := min(most_seconds, self._deadline - time.monotonic())) <= 0:
            return None
        check = replace(self._after.check, timeout_seconds=seconds)
        selection = selection if can_select(self._after) else None
        return self._runs.run_in_copy(
            tree, purpose, self._after.name, check, selection, self._invocations, keep_going=keep_going
        )


def _traced(blocks: Sequence[splitting.Block], log: Path) -> dict[str, bytes]:
    """Each changed file, writing a line to the log when a test first runs a block."""
    sources: dict[str, bytes] = {}
    for file, numbered in groupby(enumerate(blocks), lambda pair: pair[1].file):
        if places := [Place(number, block.node, block.is_bare) for number, block in numbered if block.node]:
            edits = file.dialect.trace_edits(file.head, places, str(log))
            sources[file.path] = file.dialect.finish(splice(file.head_source or b"", edits), file.head)
    return sources


def _changed_lines(trees: Trees, paths: list[str]) -> dict[str, tuple[int, int]]:
    """The lines of each data file, from the first changed line to the last."""
    found: dict[str, tuple[int, int]] = dict.fromkeys(paths, (1, 1))
    sizes = trees.snapshots.sizes(blob for path in paths for blob in trees.changed[path]) if paths else {}
    small = [path for path in paths if all(sizes[blob] <= _LARGEST_COMPARED_BYTES for blob in trees.changed[path])]
    trees.snapshots.contents(blob for path in small for blob in trees.changed[path])  # One git command for all.
    for path in small:
        old, new = (text.splitlines() for text in trees.texts(path))
        if changes := [each for each in SequenceMatcher(None, old, new).get_opcodes() if each[0] != "equal"]:
            found[path] = changes[0][3] + 1, max(changes[-1][4], changes[0][3] + 1)
    return found


def _merged(found: Iterable[tuple[_Part, Block]]) -> Iterator[Block]:
    """Neighbours that fare alike read as one block, and so does a new function that no test calls."""
    in_order = sorted(found, key=lambda pair: (pair[1]["path"], pair[1]["start"]))
    for owner, group in groupby(
        in_order, lambda pair: pair[0] if isinstance(pair[0], str) else pair[0].function or pair[0].file
    ):
        last, *blocks = (block for _, block in group)
        is_untested = all(block["state"] is BlockState.UNTESTED for block in (last, *blocks))
        if is_untested and isinstance(owner, splitting.Function) and not owner.old:
            yield {**last, "start": owner.node.start_point.row + 1, "end": owner.node.end_point.row + 1}
            continue
        for block in blocks:
            if block["start"] <= last["end"] + 1 and block["state"] is last["state"]:
                tests = list(dict.fromkeys([*last["tests"], *block["tests"]]))[:_MOST_TESTS]
                last["end"], last["tests"] = max(last["end"], block["end"]), tests
            else:
                yield last
                last = block
        yield last
