"""The verdict: did a check fail on the source as it was, and do the very same tests pass now?"""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from taskflow.model import file_kinds, test_output, test_runners
from taskflow.model.config import Check
from taskflow.model.proof import Concern, ConcernKind, Proof, SeenFailure, Verdict
from taskflow.model.steps import Action
from taskflow.model.text import count, fingerprint, quote_list, without_surrogates
from taskflow.workflow.gates.checks import Outcome
from taskflow.workflow.progress import Progress
from taskflow.workflow.proof import concerns, packages, scratch, tracking
from taskflow.workflow.proof.change import Change, Differences, observing
from taskflow.workflow.proof.observation import Observation
from taskflow.workflow.proof.snapshots import Unobservable, short_id
from taskflow.workflow.proof.tracking import Failure
from taskflow.workflow.tasks.task import Task

_MOST_FILES = 2_000


class Judgement(NamedTuple):
    proof: Proof
    remedy: Action | None
    """How to get the proof, if that can be done."""


class _NotProved(Exception):
    def __init__(self, why: str, remedy: Action | None = Action.SHOW_FAILURE, *, is_weakened: bool = False) -> None:
        self.why, self.remedy, self.is_weakened = why, remedy, is_weakened


def judge(task: Task, seen: Observation, progress: Progress) -> Judgement:
    """For a run in which every check passed. It may run checks again, in a scratch copy."""
    proof = Proof(verdict=Verdict.CHECKED, explanation=seen.unseen, concerns=[], files={})
    remedy, change = None, seen.change
    if change:
        try:
            with observing():
                proof = describe(change)
                if seen.outcomes:
                    proof["failure"] = _prove(change, seen, progress)
                    check = proof["failure"]["check"]
                    explanation = f"Check '{check}' failed before the change, and the same tests pass after it."
                    proof["verdict"], proof["explanation"] = Verdict.PROVED, explanation
        except _NotProved as outcome:
            proof["explanation"], remedy = outcome.why, outcome.remedy
            if outcome.is_weakened:
                proof["concerns"].insert(0, concerns.concern(ConcernKind.TESTS_WEAKENED, outcome.why))
                proof["explanation"] = "The checks pass, but not with the tests that were seen to fail."
        except Unobservable as error:
            proof["explanation"] = str(error)
    if not seen.outcomes:
        why = "No check covers the changed files." if seen.skipped else "No checks are configured, so none ran."
        proof["verdict"], proof["explanation"] = Verdict.UNCHECKED, why
    proof["concerns"] += concerns.of_items(task)
    return Judgement(proof, remedy)


def describe(change: Change) -> Proof:
    """All that is known without running a check."""
    files = {without_surrogates(path): short_id(new) for path, (_, new) in islice(change.files.items(), _MOST_FILES)}
    failures = valid_failures(change) or change.tracking.get("failures", [])
    found: list[Concern] = list(concerns.of_change(change, failures[-1] if failures else None))
    return Proof(verdict=Verdict.CHECKED, explanation="", concerns=found, files=files, tree=change.code_id())


def valid_failures(change: Change) -> list[Failure]:
    """The latest failure of each check that was seen on the source as it was before the work. Oldest first."""
    failures = [failure for failure in change.tracking.get("failures", []) if not flaw(change, failure)]
    latest = {failure["check"]: failure for failure in failures}
    return [failure for failure in failures if latest[failure["check"]] is failure]


def _prove(change: Change, seen: Observation, progress: Progress) -> SeenFailure:
    """Raises _NotProved."""
    outputs = {outcome.name: outcome.output for outcome in seen.outcomes}
    if not (failures := [failure for failure in valid_failures(change) if failure["check"] not in seen.skipped]):
        flawed = [failure for failure in change.tracking.get("failures", []) if failure["check"] in outputs]
        raise _NotProved(flaw(change, flawed[-1]) if flawed else "No check was seen to fail before the change.")
    if edited := _edits(change, seen.touched):
        raise _NotProved(f"{quote_list(edited)} changed while the checks ran.", Action.RUN_CHECKS)
    for failure in failures:
        _require_same_tests_to_pass(change, failure, progress)
        _require_no_new_skips(change, failure, outputs[failure["check"]], progress)
    if not change.source():
        raise _NotProved("No source changed, so something else has made the check pass.", None)
    if inline := _changed_inline_tests(change, failures):
        raise _NotProved(f"Tests inside {quote_list(inline)} changed with the source, and can't be run apart.", None)
    every_file = change.snapshots.compare("", failures[-1]["tree"])
    if not any(change.kinds.is_test(path) or change.kinds.is_script(path) for path in every_file):
        raise _NotProved("No file matches gates.test_files, so the tests can't be told apart from the source.", None)
    failure = failures[-1]
    _require_failure_to_stand(change, failure, progress)
    return SeenFailure(check=failure["check"], at=failure["at"], output=failure["output"])


def flaw(change: Change, failure: Failure, *, expects_code: bool = False) -> str:
    """Why this failure shows nothing, or "". `expects_code` assumes that more than prose will change."""
    check = change.task.config.checks.get(failure["check"])
    if check is None or check.identity != failure["identity"]:
        return f"Check '{failure['check']}' has been changed since it failed."
    if edited := _edits(change, failure["touched"]):
        return f"{quote_list(edited)} changed while check '{failure['check']}' was failing."
    # A changelog that was written first explains no failure, unless the change is about prose.
    is_about_prose = not expects_code and all(map(file_kinds.is_prose, change.source()))
    source = [
        path for path in _edits(change, failure["changed_source"]) if is_about_prose or not file_kinds.is_prose(path)
    ]
    return f"Check '{failure['check']}' failed only after {quote_list(source)} had been changed." if source else ""


def _edits(change: Change, paths: Iterable[str]) -> list[str]:
    artifacts = set(change.tracking.get("artifacts", []))
    return [path for path in paths if path not in artifacts]


def _tests_at(change: Change, failure: Failure) -> str:
    """Today's baseline, with the tests as the task had them at the failure."""
    if failure["baseline"] == change.baseline:
        return failure["tree"]
    written = change.tests(change.without_artifacts(change.snapshots.compare(failure["baseline"], failure["tree"])))
    return change.snapshots.replaced(change.baseline, {path: difference.new for path, difference in written.items()})


def _tests_changed_since(change: Change, failure: Failure) -> Differences:
    return change.tests(change.without_artifacts(change.snapshots.compare(_tests_at(change, failure), change.tree)))


def _undoing(change: Change, changed: Differences) -> str:
    """The final snapshot, with these files as they were before."""
    return change.snapshots.replaced(change.tree, {path: difference.old for path, difference in changed.items()})


def _require_same_tests_to_pass(change: Change, failure: Failure, progress: Progress) -> None:
    changed = _tests_changed_since(change, failure)
    if not changed or _passes(change, _undoing(change, changed), failure, progress):
        return
    names = quote_list(list(changed), 10)
    if not _passes(change, change.tree, failure, progress):
        raise _NotProved(f"{names} changed after the failure, and the check can't run in a scratch copy to compare.")
    if changed.keys() & change.snapshots.compare(failure["baseline"], change.baseline).keys():
        raise _NotProved(f"Others have changed {names} too, so the tests that failed are out of date.")
    if concerns.only_rewrites_older_tests(change, failure, changed):
        raise _NotProved(f"Older tests in {names} were rewritten after the failure, and as they were, they fail now.")
    why = f"{names} changed after check '{failure['check']}' failed, and as they were then, it still fails."
    raise _NotProved(why, Action.RESTORE_TESTS, is_weakened=True)


def _require_no_new_skips(change: Change, failure: Failure, final_output: str, progress: Progress) -> None:
    """A test that the new source skips has not passed, although its check has."""
    before, after = failure.get("tally"), test_output.tally(final_output)
    if not (before and after and after["skipped"] > before["skipped"]):
        return
    if changed := _tests_changed_since(change, failure):
        after = test_output.tally(_run_in_scratch(change, _undoing(change, changed), failure, progress).output)
    if skipped := test_output.newly_skipped(before, after):
        why = f"Check '{failure['check']}' now skips {count(skipped, 'test')} that ran when it failed."
        raise _NotProved(why, Action.RUN_SKIPPED_TESTS, is_weakened=True)


def _require_failure_to_stand(change: Change, failure: Failure, progress: Progress) -> None:
    """Other people's commits may have fixed it meanwhile, or a package that was missing."""
    have_packages_changed = failure["packages"] != packages.installed(change.root)
    if have_packages_changed and _passes(change, _tests_at(change, failure), failure, progress):
        raise _NotProved("With the packages that are installed now, the check passes without the change.")
    arrived = change.without_artifacts(change.snapshots.compare(failure["baseline"], change.baseline))
    if all(map(file_kinds.is_prose, arrived)):
        return
    if _passes(change, _tests_at(change, failure), failure, progress) or not _passes(
        change, change.tree, failure, progress
    ):
        raise _NotProved("Other people's changes have arrived since the failure, and it wasn't seen again with those.")


def _passes(change: Change, tree: str, failure: Failure, progress: Progress) -> bool:
    """In a scratch copy. A pass is remembered, so that completing doesn't repeat what a run of the checks has done."""
    check: Check = change.task.config.checks[failure["check"]]
    key = fingerprint(f"{change.snapshots.code_id(tree)} {check.identity} {packages.installed(change.root)}")
    if key in (known := change.tracking.get("passed_in_scratch", [])):
        return True
    outcome = _run_in_scratch(change, tree, failure, progress)
    if outcome.passed:
        change.tracking = tracking.update(change.task, lambda seen: seen | {"passed_in_scratch": [*known[-9:], key]})
    return outcome.passed


def _run_in_scratch(change: Change, tree: str, failure: Failure, progress: Progress) -> Outcome:
    wanted = {failure["check"]: change.task.config.checks[failure["check"]]}
    (outcome,) = scratch.run(change.task.workspace, change.snapshots, tree, change.tree, wanted, progress)
    if outcome.was_cut_short:
        raise _NotProved(f"A run in a scratch copy didn't finish. {outcome.headline}", Action.RUN_CHECKS)
    return outcome


def _changed_inline_tests(change: Change, failures: list[Failure]) -> list[str]:
    has_doctests = any("doctest" in f"{failure['identity']} {failure['output']}".lower() for failure in failures)
    source = {
        path: d for path, d in change.source().items() if path.endswith((".rs", ".py") if has_doctests else ".rs")
    }
    texts = change.snapshots.texts(blob for difference in source.values() for blob in difference)
    return [
        path
        for path, (old, new) in source.items()
        if set(test_runners.inline_tests(path, texts[old])) - set(test_runners.inline_tests(path, texts[new]))
    ]
