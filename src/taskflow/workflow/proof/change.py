"""A task's change: the work tree now, against the code as it would be without the task. All of this runs git."""

import time
from collections.abc import Generator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from taskflow.model import test_runners
from taskflow.model.checklist import ItemStatus
from taskflow.model.errors import BrokenFile
from taskflow.model.file_kinds import FileKinds
from taskflow.store.repository import GitFailed
from taskflow.workflow.proof import baseline, tracking
from taskflow.workflow.proof.snapshots import Difference, Snapshots, Unobservable
from taskflow.workflow.proof.tracking import Finish, Start, Tracking
from taskflow.workflow.tasks.task import Task

Differences = dict[str, Difference]

_LONGEST_IDLE_SECONDS = 7 * 24 * 3600  # A task that was begun longer ago no longer shares the work tree.


class Change:
    def __init__(self, task: Task, root: Path) -> None:
        """Raises Unobservable."""
        self.task, self.root, self.kinds = task, root, FileKinds(task.config)
        with observing():
            self.snapshots = Snapshots(task.workspace, root)
            self.tracking = with_start(task, self.snapshots)
            self.start = self.tracking.get("starts", {})[str(root)]
            self.tree = self.snapshots.take()
            self.baseline = baseline.with_others_commits(
                self.snapshots,
                self.start,
                self._with_finished_tasks(),
                self.tree,
                worked_elsewhere=len(self.tracking.get("starts", {})) > 1,
            )
            self._differences = self.snapshots.compare(self.baseline, self.tree)

    @property
    def files(self) -> Differences:
        return self.without_artifacts(self._differences)

    def code_id(self) -> str:
        """The tested code as a git tree, without what the checks have written."""
        written = self.snapshots.compare(self.snapshots.head(), self.tree) if self.tracking.get("artifacts") else {}
        committed = {path: written[path].old for path in self.tracking.get("artifacts", []) if path in written}
        return self.snapshots.code_id(self.snapshots.replaced(self.tree, committed))

    def without_artifacts(self, differences: Differences) -> Differences:
        artifacts = set(self.tracking.get("artifacts", []))
        return {path: difference for path, difference in differences.items() if path not in artifacts}

    def source(self, differences: Differences | None = None) -> Differences:
        """Of this change by default: what is neither a test nor changes how tests run."""
        differences = self.files if differences is None else differences
        tests = self.tests(differences)
        return {path: difference for path, difference in differences.items() if path not in tests}

    def tests(self, differences: Differences) -> Differences:
        """Tests, and the runner's set-up."""
        return tests_among(differences, self.kinds, self.snapshots)

    @cached_property
    def others(self) -> list[Tracking]:
        """What is known of the other tasks in this work tree."""
        found = tracking.of_others(self.task, self.start["at"] - _LONGEST_IDLE_SECONDS)
        return [other for other in found if str(self.root) in other.get("starts", {})]

    def came_before(self, finish: Finish) -> bool:
        """Whether another task was finished before this one's implementation began."""
        return finish["at"] < self.tracking.get("began_at", time.time()) and self.task.id not in finish["shared_with"]

    def _with_finished_tasks(self) -> str:
        """A task may wait, investigated or planned, while others are done in the same work tree."""
        tree = self.start["tree"]
        finishes = (other["finish"] for other in self.others if "finish" in other)
        for finish in sorted(finishes, key=lambda finish: finish["at"]):
            if finish["root"] == str(self.root) and finish["at"] > self.start["at"] and self.came_before(finish):
                since = self.snapshots.compare(tree, finish["tree"])
                tree = self.snapshots.replaced(
                    tree, {path: since[path].new for path in finish["files"] if path in since}
                )
        return tree


def tests_among(differences: Differences, kinds: FileKinds, snapshots: Snapshots) -> Differences:
    """Tests, and the runner's set-up."""

    def changes_runner(path: str, difference: Difference) -> bool:
        texts = snapshots.texts(difference)
        return test_runners.changes_runner(path, texts[difference.old], texts[difference.new])

    return {
        path: difference
        for path, difference in differences.items()
        if kinds.is_test(path) or (kinds.is_setup(path) and changes_runner(path, difference))
    }


@contextmanager
def observing() -> Generator[None]:
    """Whatever keeps git from answering, the task itself can go on."""
    try:
        yield
    except (GitFailed, OSError, BrokenFile) as error:
        raise Unobservable(f"The change can't be seen: {error}") from None


def with_start(task: Task, snapshots: Snapshots) -> Tracking:
    """The task's tracking, with a start for this work tree."""
    seen, root = tracking.load(task), str(snapshots.root)
    starts, news = seen.get("starts", {}), Tracking()
    if "finish" in seen and not task.status.is_closed:
        seen = _reopened(task, snapshots, seen["finish"])
        starts = seen.get("starts", {})
    if root in starts:
        return seen
    if starts:
        start = baseline.start_in_retrospect(snapshots, min(start["at"] for start in starts.values()))
    else:
        start = baseline.start_now(snapshots)
        news["is_late"] = not task.has_documents or any(item["status"] is ItemStatus.DONE for item in task.items)
    return tracking.update(task, lambda now: news | now | {"starts": {root: start} | now.get("starts", {})})


def _reopened(task: Task, snapshots: Snapshots, finish: Finish) -> Tracking:
    """What was committed while the task was closed is not its work."""
    start: Start = baseline.start_now(snapshots)
    uncommitted, since = (
        snapshots.compare(start["head"], start["tree"]),
        snapshots.compare(finish["tree"], start["tree"]),
    )
    own = {*finish["files"], *(uncommitted.keys() & since.keys())}
    undone = {path: d.old for path, d in snapshots.compare(finish["baseline"], start["tree"]).items() if path in own}
    start["tree"] = snapshots.replaced(start["tree"], undone)

    def restart(seen: Tracking) -> Tracking:
        seen.pop("finish", None)
        seen.pop("began_at", None)
        return seen | {"starts": {str(snapshots.root): start}}

    return tracking.update(task, restart)
