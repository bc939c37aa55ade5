"""Replaying the proofs of a branch. Every run is in a copy, and nothing is written to the project."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from taskflow.host.progress import Progress
from taskflow.host.temporary import temporary_folder
from taskflow.model.config import Check, Config
from taskflow.model.errors import NotFound
from taskflow.model.proof import ConcernKind, Proof, Verdict
from taskflow.model.status import Status
from taskflow.proof import after, engine, results
from taskflow.proof.checks import Outcome
from taskflow.proof.judge import MOST_SHOWN_TESTS
from taskflow.proof.results import Revision, TestResult
from taskflow.proof.runs import Runs
from taskflow.proof.snapshots import Blob, Snapshots, observing, short_id
from taskflow.store.workspace import Workspace
from taskflow.text import seconds_of, without_surrogates
from taskflow.workflow.changes import branch
from taskflow.workflow.proving import checks, verdict
from taskflow.workflow.tasks.task import Task

_ADMITTED = (ConcernKind.TESTS_WEAKENED, ConcernKind.TESTS_REVISED, ConcernKind.UNPLANNED_FILES)


class Replayed(NamedTuple):
    id: str
    proof: Proof
    recorded: Proof | None
    summary: str
    notes: list[str]
    """The notes of its items. With the summary, they hold the agent's own caveats."""


class Verification(NamedTuple):
    base: str
    commit: str
    is_uncommitted: bool
    prefix: str
    """The project's folder in the repository."""
    outcomes: list[Outcome]
    """How the checks ended on the whole branch."""
    skipped: list[str]
    proof: Proof
    """The proof of the whole branch."""
    tasks: list[Replayed]
    open_tasks: list[str]
    """The ids of those that the branch has worked on, and not closed."""
    changes_config: bool

    @property
    def is_weakened_without_reason(self) -> bool:
        excused = (task.proof for task in self.tasks if task.proof.get("unproved_reason"))
        return bool(_weakened(self.proof) - {each for proof in excused for each in _weakened(proof)})

    def objection(self, *, requires_proof: bool) -> str:
        """Why the branch doesn't pass, or ""."""
        if not all(outcome.passed for outcome in self.outcomes):
            return "a check fails"
        if self.is_weakened_without_reason:
            return "tests were weakened, with no reason given"
        if any(t.proof["verdict"] is not Verdict.PROVED and not t.proof.get("unproved_reason") for t in self.tasks):
            return "a task is not proved, and has no reason"
        return "it is not proved" if requires_proof and self.proof["verdict"] is not Verdict.PROVED else ""


class _Claim(NamedTuple):
    """What a task has recorded as its work. Anyone could have written that, so it only shares out the credit."""

    files: dict[str, str]
    tests: set[str]


def verify(workspace: Workspace, ref: str | None, command: str | None, progress: Progress) -> Verification:
    """Unless a test `command` is given, the checks are the project's trusted ones."""
    if not (command or workspace.path().is_dir()):
        raise NotFound(f"{workspace.root} has no checks. Give its test command, as in --check 'pytest -q'.")
    config = workspace.config()
    config = replace(config, checks={"tests": Check(command)}) if command else config
    with temporary_folder() as folder, observing():
        (folder / "objects").mkdir()
        snapshots = Snapshots(workspace.root, folder / "objects")
        commit, base = snapshots.head_commit(), branch.base_of(snapshots, ref)
        head = branch.with_untracked_tasks(snapshots, snapshots.take())
        touched = branch.changed_tasks(workspace, snapshots, base, head)
        wanted = checks.touched_by(config.checks, list(snapshots.compare(base, head)))
        if not command:
            checks.require_trust(workspace, wanted, "verify")
        with Runs(snapshots, head, folder / "runs", progress, checks.secrets_of(workspace, workspace.root)) as runs:
            outcomes = [after.in_copy(runs, name, check, base, runs.head) for name, check in wanted.items()]
            replay = _Replay(runs, base, config, outcomes, [task for task in touched if task.status is Status.DONE])
            proof, tasks = replay.of_branch(), replay.of_tasks()
        return Verification(
            base=base,
            commit=commit,
            is_uncommitted=bool(snapshots.compare(commit, head)),
            prefix=snapshots.prefix,
            outcomes=outcomes,
            skipped=[name for name in config.checks if name not in wanted],
            proof={**proof, "tree": snapshots.code_tree_id(head)},
            tasks=tasks,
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
        self._revisions = [*branch.revisions(runs.snapshots, base), *self._recorded_revisions()]

    def of_branch(self) -> Proof:
        proof = self._unjudged(self._changed)
        if proof["verdict"] is Verdict.CHECKED:
            proof = self._judged(proof, self._base, self._runs.head, self._outcomes, lambda _: True)
        if not self._changed:
            proof["explanation"] = "It doesn't differ from its base. To judge earlier commits, name a base with --base."
        return _with_admissions(proof, [task.proof for task in self._tasks if task.proof])

    def of_tasks(self) -> list[Replayed]:
        found: list[Replayed] = []
        for number, task in enumerate(self._tasks):
            proof = self._unjudged(self._claims[number].files)
            proof = self._prove(number, proof) if proof["verdict"] is Verdict.CHECKED else proof
            proof = _with_admissions(proof, [task.proof] if task.proof else [])
            reason = task.proof.get("unproved_reason", "").strip() if task.proof else ""
            if reason and proof["verdict"] is not Verdict.PROVED:
                proof["unproved_reason"] = reason
            notes = [f"{item['label']}: {notes}" for item in task.items if (notes := item.get("notes"))]
            found.append(Replayed(task.id, proof, task.proof, task.record.get("closed", {}).get("summary", ""), notes))
        return found

    def _unjudged(self, paths: Iterable[str]) -> Proof:
        """`checked` if the checks have passed, so that there is something to judge."""
        changed = [path for path in paths if path in self._changed]
        files = {without_surrogates(path): short_id(self._changed[path].new) for path in changed[: verdict.MOST_FILES]}
        proof = Proof(verdict=Verdict.UNCHECKED, explanation="The checks fail on the branch.", concerns=[], files=files)
        if len(changed) > len(files):
            proof["file_count"] = len(changed)
        if not self._config.checks:
            proof["explanation"] = "No checks are configured, so none ran. Give a test command with --check."
        elif not self._outcomes:
            proof["explanation"] = "No check covers the changed files."
        elif all(outcome.passed for outcome in self._outcomes):
            proof["verdict"] = Verdict.CHECKED
        return proof

    def _judged(
        self, proof: Proof, base: str, head: str, outcomes: list[Outcome], is_own: Callable[[TestResult], bool]
    ) -> Proof:
        found = engine.prove(self._runs, base, head, self._config, outcomes, revisions=self._revisions, is_own=is_own)
        return verdict.with_judgement({**proof, "concerns": list(found.concerns)}, found)

    def _recorded_revisions(self) -> Iterator[Revision]:
        for task in self._tasks:
            for each in task.proof["concerns"] if task.proof else ():
                if each["kind"] == ConcernKind.TESTS_REVISED:
                    tree = branch.recording_commit(self._runs.snapshots, task) or self._runs.head
                    yield Revision(tree=tree, reason=each["message"].rpartition("Reason given: ")[2])

    def _place_in_order(self, task: Task) -> tuple[float, int]:
        """Of two that closed in the same second, the earlier has had its files changed again."""
        files = task.proof["files"] if task.proof else {}
        overwritten = (path in self._changed and short_id(self._changed[path].new) != files[path] for path in files)
        return seconds_of(task.closed_at), -sum(overwritten)

    def _prove(self, number: int, proof: Proof) -> Proof:
        runs, claim = self._runs, self._claims[number]
        others = [each for n, each in enumerate(self._claims) if n != number]
        trees = self._trees(number)
        base, head = trees or (runs.snapshots.with_files(runs.head, self._at_base(claim)), runs.head)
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

        return self._judged(proof, base, head, outcomes, is_own)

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
        with_files = self._runs.snapshots.with_files
        return with_files(self._runs.head, head | base), with_files(self._runs.head, head)

    def _as_left_by(self, claims: Sequence[_Claim], path: str) -> Blob | None:
        snapshots = self._runs.snapshots
        recorded = next((each.files[path] for each in reversed(claims) if path in each.files), None)
        if recorded is None:
            return self._changed[path].old if path in self._changed else snapshots.blobs_at(self._base, [path])[path]
        if not recorded:
            return None
        if not (found := snapshots.full_ids([recorded]).get(recorded)):
            raise LookupError(path)
        now = self._changed[path].new if path in self._changed else None
        return Blob(now.mode if now else "100644", found)

    def _at_base(self, claim: _Claim) -> dict[str, Blob | None]:
        return {path: self._changed[path].old for path in claim.files if path in self._changed}

    def _claim(self, task: Task) -> _Claim:
        if not task.proof:
            return _Claim({}, set())
        files = {path: blob for path, blob in task.proof["files"].items() if branch.is_plain_path(path)}
        if "file_count" in task.proof:
            listed = {path for other in self._tasks if other.proof for path in other.proof["files"]}
            files |= {path: short_id(new) for path, (_, new) in self._changed.items() if path not in listed}
        return _Claim(files, {test["id"] for test in task.proof.get("tests", [])})


def _with_admissions(proof: Proof, recorded: Sequence[Proof]) -> Proof:
    """What only the machine on which a task was done has seen: the tests that failed there, and its plan then."""
    for each in (concern for record in recorded for concern in record["concerns"]):
        is_new = each["kind"] not in {concern["kind"] for concern in proof["concerns"]}
        if is_new and each["kind"] in _ADMITTED:
            proof["concerns"].append(each)
        if each["kind"] == ConcernKind.TESTS_WEAKENED and proof["verdict"] is Verdict.PROVED:
            proof.update(verdict=Verdict.CHECKED, explanation="Tests were weakened during the work.", tests=[])
    return proof


def _weakened(proof: Proof) -> set[str]:
    """The ids. Where they may not all be listed, the message too."""
    concerns = [each for each in proof["concerns"] if each["kind"] == ConcernKind.TESTS_WEAKENED]
    ids = {test["id"] for each in concerns for test in each.get("tests", [])}
    return ids | {each["message"] for each in concerns if len(ids) in (0, MOST_SHOWN_TESTS)}
