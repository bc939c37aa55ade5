"""A task's change as diffs that a person can read. This runs git."""

from typing import NamedTuple

from taskflow.model.file_kinds import FileKinds
from taskflow.model.proof import Proof
from taskflow.proof.snapshots import Difference, Differences, Snapshots, Unobservable, observing, short_id
from taskflow.proof.trees import Trees
from taskflow.workflow.changes import tracking
from taskflow.workflow.changes.change import Change, snapshots_of
from taskflow.workflow.tasks.task import Task

_MOST_FILES_SHOWN = 60
_MOST_FILES_NAMED = 500
_FILE_BYTES = 500_000
_LINES_PER_FILE = 400
_LINES_IN_ALL = 3_000


class Patch(NamedTuple):
    path: str
    kind: str
    """"added", "deleted" or "changed"."""
    hunks: str
    remark: str
    """What is left out, and why."""


class Patches(NamedTuple):
    source: list[Patch]
    tests: list[Patch]
    """With the runner's set-up."""
    unnamed_count: int


def of_open(change: Change) -> Patches:
    with observing():
        return _patches(change.trees, change.files)


def of_completed(task: Task, proof: Proof) -> Patches:
    """As it was at completion. Raises Unobservable."""
    with observing():
        if finish := tracking.load(task).get("finish"):
            snapshots = snapshots_of(task.workspace, task.workspace.root)
            compared = snapshots.compare(finish["baseline"], finish["tree"])
            found = {path: compared[path] for path in finish["files"] if path in compared}
            # The task may have been completed again on another machine.
            if {short_id(new) for _, new in found.values()} >= set(proof["files"].values()):
                return _patches(Trees(snapshots, finish["baseline"], finish["tree"], FileKinds(task.config)), found)
    raise Unobservable(
        "The task was completed on another machine, so this one can't show the lines. "
        "Read them in the pull request, or with `git diff` against the branch's base."
    )


def _patches(trees: Trees, differences: Differences) -> Patches:
    named = dict(list(differences.items())[:_MOST_FILES_NAMED])
    snapshots, tests = trees.snapshots, trees.tests
    sizes = snapshots.sizes(blob for difference in named.values() for blob in difference)
    patches, room = Patches([], [], len(differences) - len(named)), _LINES_IN_ALL
    for number, (path, difference) in enumerate(named.items()):
        if number >= _MOST_FILES_SHOWN or room <= 0:
            lines, remark = [], "Not shown, since the change is so long."
        elif max(sizes[blob] for blob in difference) > _FILE_BYTES:
            lines, remark = [], "Not shown, since the file is so large."
        else:
            lines, remark = _lines(snapshots, difference)
        if (omitted := len(lines) - _LINES_PER_FILE) > 0:
            lines, remark = lines[:_LINES_PER_FILE], f"{omitted:,} more lines are not shown."
        room -= len(lines)
        kind = "changed" if difference.old and difference.new else "added" if difference.new else "deleted"
        (patches.tests if path in tests else patches.source).append(Patch(path, kind, "\n".join(lines), remark))
    return patches


def _lines(snapshots: Snapshots, difference: Difference) -> tuple[list[str], str]:
    texts, (old, new) = snapshots.texts(difference), difference
    if any("\0" in text for text in texts.values()):
        return [], "A binary file."
    if not any(texts.values()):
        return [], "An empty file, or a submodule."
    if old and new and all(texts.values()):
        options = ("--no-ext-diff", "--no-textconv", "--no-color", "--text", "--unified=3")
        _, start, hunks = snapshots.git("diff", *options, old.id, new.id).partition("\n@@ ")
        return (f"@@ {hunks}".rstrip("\n").split("\n"), "") if start else ([], "Only its mode changed.")
    sign, text = ("+", texts[new]) if texts[new] else ("-", texts[old])
    return [sign + line for line in text.removesuffix("\n").split("\n")], ""
