"""What the task page shows of the proof: the verdict, its tests, the checks, and the change."""

from typing import Any

from taskflow.model import ids
from taskflow.model.errors import Refused
from taskflow.model.phases import Phase
from taskflow.model.proof import Proof, explanation
from taskflow.proof.snapshots import Unobservable, observing
from taskflow.workflow.changes import drift, observation, patches, tracking, verdict
from taskflow.workflow.gates import runs
from taskflow.workflow.tasks.task import Task


def values(task: Task, *, wants_change: bool) -> dict[str, Any]:
    """Looking at an open task's change costs as much as `git status`, so before its review that must be asked for."""
    refused = None if ids.is_archived(task.id) else runs.request(task)
    proof = task.proof or (refused and refused["proof"])
    shown: dict[str, Any] = {"run": runs.latest(task), "proof": proof, "awaits_completion": refused}
    shown |= {"explanation": proof and explanation(proof), "out_of_date": drift.describe(task)}
    # Looking at a task that was never begun here would record a start.
    is_under_way = not (task.status.is_closed or ids.is_archived(task.id)) and "starts" in tracking.load(task)
    try:
        if task.proof:
            shown |= _completed(task, task.proof)
        elif is_under_way and (wants_change or refused or task.phase is Phase.REVIEW):
            shown |= _open(task)
        elif is_under_way:
            shown["offers_change"] = True
    except (Unobservable, Refused) as error:
        shown["unseen"] = str(error)
    return shown


def _completed(task: Task, proof: Proof) -> dict[str, Any]:
    return {"patches": patches.of_completed(task, proof)} if proof["files"] else {}


def _open(task: Task) -> dict[str, Any]:
    seen = observation.look(task)
    if seen.change is None:
        raise Unobservable(seen.unseen)
    with observing():
        so_far = verdict.describe(seen.change)
    return {"so_far": so_far, "patches": patches.of_open(seen.change)}
