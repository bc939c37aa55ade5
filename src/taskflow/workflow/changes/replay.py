"""Replaying the proofs of a branch. Every run is in a copy, and nothing is written to the project."""

from collections.abc import Sequence
from typing import NamedTuple

from taskflow.host.progress import Progress
from taskflow.host.temporary import temporary_folder
from taskflow.model.clock import seconds_of
from taskflow.model.config import Config
from taskflow.model.errors import NotFound
from taskflow.model.proof import ConcernKind, Proof, Verdict
from taskflow.model.status import Status
from taskflow.proof import after, engine, results
from taskflow.proof.checks import Outcome
from taskflow.proof.results import Revision, TestResult
from taskflow.proof.runs import Runs
from taskflow.proof.snapshots import Blob, Snapshots, observing, short_id
from taskflow.store.workspace import Workspace
from taskflow.workflow.changes import branch, verdict
from taskflow.workflow.gates import checks
from taskflow.workflow.tasks.task import Task


class Verification(NamedTuple):
    base: str
    commit: str
    tree: str
    is_uncommitted: bool
    outcomes: list[Outcome]
    """Of the checks on the branch."""
    skipped: list[str]
    tasks: dict[str, Proof]
    open_tasks: list[str]
    """The ids of those that the branch has worked on, and not closed."""
    changes_config: bool

    @property
    def holds(self) -> bool:
        accepted = (each["verdict"] is Verdict.PROVED or each.get("unproved_reason") for each in self.tasks.values())
        return all(each.passed for each in self.outcomes) and all(accepted)


class _Claim(NamedTuple):
    """What a task has recorded as its work. Anyone could have written that, so it only shares out the credit."""

    files: dict[str, str]
    tests: set[str]


def verify(workspace: Workspace, ref: str, progress: Progress) -> Verification:
    if not workspace.path().is_dir():
        raise NotFound(f"No tasks in {workspace.store}. Name the project with -C.")
    config = workspace.config()
    with temporary_folder() as folder, observing():
        (folder / "objects").mkdir()
        snapshots = Snapshots(workspace.root, folder / "objects")
        commit, base = snapshots.head(), branch.merge_base(snapshots, ref)
        head = branch.with_untracked_tasks(snapshots, snapshots.take())
        touched = branch.changed_tasks(workspace, snapshots, base, head)
        wanted = checks.touched_by(config.checks, list(snapshots.compare(base, head)))
        checks.require_trust(workspace, wanted, "verify")
        with Runs(snapshots, head, folder / "runs", progress, checks.secrets_of(workspace, workspace.root)) as runs:
            outcomes = [after.in_copy(runs, name, check, base, runs.head) for name, check in wanted.items()]
            done = [task for task in touched if task.status is Status.DONE]
            proofs = _Replay(runs, base, config, outcomes, done).proofs()
        return Verification(
            base=base,
            commit=commit,
            tree=snapshots.code_id(head),
            is_uncommitted=bool(snapshots.compare(commit, head)),
            outcomes=outcomes,
            skipped=[name for name in config.checks if name not in wanted],
            tasks=proofs,
            open_tasks=[task.id for task in touched if not task.status.is_closed],
            changes_config=branch.changes_config(snapshots, base, head),
        )


class _Replay:
    """Each task is judged between the files as the tasks before it left them, and as it left them itself."""

    def __init__(self, runs: Runs, base: str, config: Config, outcomes: list[Outcome], tasks: Sequence[Task]) -> None:
        self._runs, self._base, self._config, self._outcomes = runs, base, config, outcomes
        self._changed = runs.snapshots.compare(base, runs.head)
        self._tasks = sorted(tasks, key=self._place_in_order)
        self._claims = [self._claim(task) for task in self._tasks]

    def proofs(self) -> dict[str, Proof]:
        return {task.id: self._proof(number) for number, task in enumerate(self._tasks)}

    def _place_in_order(self, task: Task) -> tuple[float, int]:
        """Of two that closed in the same second, the earlier has had its files changed again."""
        files = task.proof["files"] if task.proof else {}
        overwritten = (path in self._changed and short_id(self._changed[path].new) != files[path] for path in files)
        return seconds_of(task.closed_at), -sum(overwritten)

    def _proof(self, number: int) -> Proof:
        recorded = self._tasks[number].proof
        files = {
            path: short_id(self._changed[path].new) for path in self._claims[number].files if path in self._changed
        }
        proof = Proof(verdict=Verdict.CHECKED, explanation="The checks fail on the branch.", concerns=[], files=files)
        if not self._outcomes:
            proof.update(verdict=Verdict.UNCHECKED, explanation="No check covers the changed files.")
        elif all(outcome.passed for outcome in self._outcomes):
            proof = self._prove(number, proof)
        # Only the machine on which the task was done has seen the tests that failed there.
        kinds = {each["kind"] for each in proof["concerns"]}
        for each in recorded["concerns"] if recorded else ():
            if each["kind"] in {ConcernKind.TESTS_WEAKENED, ConcernKind.TESTS_REVISED} - kinds:
                proof["concerns"].append(each)
            if each["kind"] == ConcernKind.TESTS_WEAKENED and proof["verdict"] is Verdict.PROVED:
                proof.update(verdict=Verdict.CHECKED, explanation="Tests were weakened during the work.", tests=[])
        reason = recorded.get("unproved_reason", "").strip() if recorded else ""
        return {**proof, "unproved_reason": reason} if reason and proof["verdict"] is not Verdict.PROVED else proof

    def _prove(self, number: int, proof: Proof) -> Proof:
        runs, claim, recorded = self._runs, self._claims[number], self._tasks[number].proof
        others = [each for n, each in enumerate(self._claims) if n != number]
        trees = self._trees(number)
        base, head = trees or (runs.snapshots.replaced(runs.head, self._at_base(claim)), runs.head)
        outcomes = self._outcomes
        if head != runs.head:
            outcomes = [after.in_copy(runs, each.name, each.check, base, head) for each in outcomes]
        if not all(outcome.passed for outcome in outcomes):
            return {**proof, "explanation": "The checks fail on the files as this task left them."}
        final = {test_id: status for each in self._outcomes for test_id, status in each.statuses.items()}
        later_files = {path for each in self._claims[number + 1 :] for path in each.files}
        taken = {test_id for each in self._claims[:number] for test_id in each.tests}

        def is_own(test: TestResult) -> bool:
            is_in_force = final.get(test.id) is results.Status.PASSED or test.file in later_files
            if test.id in claim.tests:
                return is_in_force and (trees is not None or test.id not in taken)
            is_others = any(test.id in each.tests for each in others)
            return is_in_force and trees is not None and not is_others

        concerns = recorded["concerns"] if recorded else []
        revised = [each["message"] for each in concerns if each["kind"] == ConcernKind.TESTS_REVISED]
        revisions = [Revision(tree=head, reason=message.rpartition("Reason given: ")[2]) for message in revised]
        judgement = engine.prove(runs, base, head, self._config, outcomes, revisions=revisions, is_own=is_own)
        return verdict.with_judgement({**proof, "concerns": list(judgement.concerns)}, judgement)

    def _trees(self, number: int) -> tuple[str, str] | None:
        """The task's base and head. None if git doesn't have a file as it was between two tasks."""
        base: dict[str, Blob | None] = {}
        head: dict[str, Blob | None] = {}
        claim, earlier, later = self._claims[number], self._claims[:number], self._claims[number + 1 :]
        # Later tasks are taken back only if they have built on this one's files.
        later = later if any(claim.files.keys() & each.files.keys() for each in later) else []
        try:
            for path in {path for each in later for path in each.files}:
                head[path] = self._as_left_by([*earlier, claim], path)
            for path in claim.files:
                base[path] = self._as_left_by(earlier, path)
        except LookupError:
            return None
        replaced = self._runs.snapshots.replaced
        return replaced(self._runs.head, head | base), replaced(self._runs.head, head)

    def _as_left_by(self, claims: Sequence[_Claim], path: str) -> Blob | None:
        snapshots = self._runs.snapshots
        recorded = next((each.files[path] for each in reversed(claims) if path in each.files), None)
        if recorded is None:
            return self._changed[path].old if path in self._changed else snapshots.blobs_at(self._base, [path])[path]
        if not recorded:
            return None
        options = ("--verify", "--quiet", "--end-of-options")
        if not (found := snapshots.repository.attempt("rev-parse", *options, f"{recorded}^{{blob}}").stdout.strip()):
            raise LookupError(path)
        now = self._changed[path].new if path in self._changed else None
        return Blob(now.mode if now else "100644", found)

    def _at_base(self, claim: _Claim) -> dict[str, Blob | None]:
        return {path: self._changed[path].old for path in claim.files if path in self._changed}

    def _claim(self, task: Task) -> _Claim:
        if not task.proof:
            return _Claim({}, set())
        files = {path: blob for path, blob in task.proof["files"].items() if _is_plain(path)}
        if "file_count" in task.proof:
            listed = {path for other in self._tasks if other.proof for path in other.proof["files"]}
            files |= {path: short_id(new) for path, (_, new) in self._changed.items() if path not in listed}
        return _Claim(files, {test["id"] for test in task.proof.get("tests", [])})


def _is_plain(path: str) -> bool:
    return "\0" not in path and not {"", ".", "..", ".git"} & {*path.split("/")}
