"""Whether the code is still what a recorded proof was made on. It needs nothing from the machine that made it."""

from typing import NamedTuple

from taskflow.model import file_kinds
from taskflow.model.proof import Proof
from taskflow.model.text import without_surrogates
from taskflow.store.workspace import Workspace
from taskflow.workflow.proof.change import observing
from taskflow.workflow.proof.snapshots import Snapshots


class Drift(NamedTuple):
    own_files: list[str]
    """The task's files that have changed."""
    is_same_tree: bool


def since(workspace: Workspace, proof: Proof) -> Drift:
    """Raises Unobservable."""
    with observing():
        snapshots = Snapshots(workspace, workspace.root)
        now = snapshots.take()
        blobs = {without_surrogates(path): new.id for path, (_, new) in snapshots.compare("", now).items() if new}
        own = [path for path, start in proof["files"].items() if blobs.get(path, "")[: len(start) or None] != start]
        # Reports and build output that the checks leave behind were no part of the tested tree.
        leftovers = {
            path: None
            for path, (old, _) in snapshots.compare(snapshots.head(), now).items()
            if not (old or path in proof["files"])
            and (file_kinds.is_build_output(path) or not file_kinds.is_code(path))
        }
        return Drift(own, proof.get("tree", "") in map(snapshots.code_id, {now, snapshots.replaced(now, leftovers)}))
