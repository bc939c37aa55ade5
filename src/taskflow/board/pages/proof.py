"""What the task page shows of the proof: the verdict, its tests, the checks, and the change."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from taskflow.model import ids
from taskflow.model.errors import Refused
from taskflow.model.pages import paginate
from taskflow.model.phases import Phase
from taskflow.model.proof import Block, BlockState, Proof, explanation, standing
from taskflow.proof.snapshots import Unobservable, observing
from taskflow.text import without_surrogates
from taskflow.workflow.changes import drift, patches, tracking
from taskflow.workflow.proving import observation, run_state, verdict
from taskflow.workflow.tasks.task import Task

_FILES_PER_PAGE = 200
_PATCHES_PER_PAGE = 60
_LINES_PER_FILE = 400
_LINES_PER_PAGE = 3_000


class Patch(NamedTuple):
    file: patches.File
    hunks: str
    remarks: list[str]
    blocks: list[Block]
    is_truncated: bool


def values(task: Task, query: Mapping[str, str]) -> dict[str, Any]:
    """An open task's diff costs as much as `git status`, so before the review phase it is shown only on request."""
    request = None if ids.is_archived(task.id) else run_state.pending_sign_off(task)
    proof = task.proof or (request and request["proof"])
    shown: dict[str, Any] = {
        "run": run_state.latest(task),
        "awaits_completion": request,
        "out_of_date": drift.describe(task),
    }
    # Looking at a task that was never begun here would record a start.
    is_under_way = not (task.status.is_closed or ids.is_archived(task.id)) and "starts" in tracking.load(task)
    try:
        if task.proof and task.proof["files"]:
            with patches.of_completed(task, task.proof) as diff:
                shown |= _diff_values(diff, task.proof, query)
        elif is_under_way and ("change" in query or request or task.phase is Phase.REVIEW):
            shown |= _open_change(task, proof, query)
        elif is_under_way:
            shown["can_show_diff"] = True
    except (Unobservable, Refused) as error:
        shown["diff_problem"] = str(error)
    if proof:
        shown |= {"explanation": explanation(proof), "standing": standing(proof, bool(shown["out_of_date"]))}
    concerns = shown.get("concerns", proof["concerns"] if proof else [])
    return shown | {"proof": proof, "concerns": concerns}


def _open_change(task: Task, requested: Proof | None, query: Mapping[str, str]) -> dict[str, Any]:
    seen = observation.observe_change(task)
    if seen.change is None:
        raise Unobservable(seen.unobservable_reason)
    with observing():
        current = verdict.describe(seen.change)
        is_current = requested is not None and requested.get("tree") == current.get("tree")
        proof = requested if requested and is_current else current
        shown = _diff_values(patches.Diff(seen.change.trees, seen.change.files), proof, query)
    if requested and not is_current:
        shown["out_of_date"] = "The code has changed since the agent asked. These are today's concerns."
    return shown | {"preview": current, "concerns": proof["concerns"]}


def _diff_values(diff: patches.Diff, proof: Proof, query: Mapping[str, str]) -> dict[str, Any]:
    blocks: dict[str, list[Block]] = {}
    for block in proof.get("blocks", []):
        blocks.setdefault(block["path"], []).append(block)
    unheld = {path: found for path, each in blocks.items() if (found := [b for b in each if b["state"] != "proved"])}
    only_unheld, chosen = "unheld" in query, query.get("patch")
    # What a reviewer must see comes first, since a page has room for only so much.
    first = {*unheld, *(test["file"] for test in proof.get("tests", []))}
    files = sorted(diff.files, key=lambda file: (file.path not in first, not file.is_test))
    files = [file for file in files if file.path in unheld or not only_unheld]
    page = paginate(files, _FILES_PER_PAGE, query.get("files"))
    chosen_files = [file for file in diff.files if without_surrogates(file.path) == chosen]
    shown: list[Patch] = []
    room = _LINES_PER_PAGE
    for file in chosen_files or page.entries[:_PATCHES_PER_PAGE]:
        if room <= 0:
            break
        hunks, remarks = diff.patch(file)
        lines = (_lines_around(hunks, unheld.get(file.path, [])) if only_unheld else hunks).split("\n")
        limit = len(lines) if chosen else _LINES_PER_FILE
        shown.append(Patch(file, "\n".join(lines[:limit]), remarks, blocks.get(file.path, []), len(lines) > limit))
        room -= len(lines[:limit])
    untested = {path for path, each in unheld.items() if any(b["state"] is BlockState.UNTESTED for b in each)}
    return {"files": page, "patches": shown, "commits": diff.commits, "unheld": unheld, "untested": untested}


def _lines_around(hunks: str, blocks: Sequence[Block]) -> str:
    """The lines of these blocks and their neighbours, and the removed lines among them."""
    kept: list[str] = []
    number, last_kept = 0, -1
    for line in hunks.split("\n"):
        if start := re.match(r"@@ -\S+ \+(\d+)", line):
            number = int(start[1])
            continue
        if any(block["start"] - 2 <= number <= block["end"] + 2 for block in blocks):
            if number not in (last_kept, last_kept + 1):
                kept.append(f"@@ -0 +{number} @@")
            kept.append(line)
            last_kept = number
        if not line.startswith(("-", "\\")):
            number += 1
    return "\n".join(kept)
