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
from taskflow.workflow.proving import observation, runs, verdict
from taskflow.workflow.tasks.task import Task

_FILES_A_PAGE = 200
_MOST_PATCHES = 60
_LINES_A_FILE = 400
_LINES_A_PAGE = 3_000


class Shown(NamedTuple):
    file: patches.File
    hunks: str
    remarks: list[str]
    blocks: list[Block]
    is_cut: bool


def values(task: Task, asked: Mapping[str, str]) -> dict[str, Any]:
    """Looking at an open task's change costs as much as `git status`, so before its review that must be asked for."""
    request = None if ids.is_archived(task.id) else runs.request(task)
    proof = task.proof or (request and request["proof"])
    shown: dict[str, Any] = {
        "run": runs.latest(task),
        "awaits_completion": request,
        "out_of_date": drift.describe(task),
    }
    # Looking at a task that was never begun here would record a start.
    is_under_way = not (task.status.is_closed or ids.is_archived(task.id)) and "starts" in tracking.load(task)
    try:
        if task.proof and task.proof["files"]:
            with patches.of_completed(task, task.proof) as diff:
                shown |= _change(diff, task.proof, asked)
        elif is_under_way and ("change" in asked or request or task.phase is Phase.REVIEW):
            shown |= _open(task, proof, asked)
        elif is_under_way:
            shown["offers_change"] = True
    except (Unobservable, Refused) as error:
        shown["unseen"] = str(error)
    if proof:
        shown |= {"explanation": explanation(proof), "standing": standing(proof, bool(shown["out_of_date"]))}
    concerns = shown.get("concerns", proof["concerns"] if proof else [])
    return shown | {"proof": proof, "concerns": concerns}


def _open(task: Task, requested: Proof | None, asked: Mapping[str, str]) -> dict[str, Any]:
    seen = observation.look(task)
    if seen.change is None:
        raise Unobservable(seen.unseen)
    with observing():
        today = verdict.describe(seen.change)
        is_current = requested is not None and requested.get("tree") == today.get("tree")
        proof = requested if requested and is_current else today
        shown = _change(patches.Diff(seen.change.trees, seen.change.files), proof, asked)
    if requested and not is_current:
        shown["out_of_date"] = "The code has changed since the agent asked. These are today's concerns."
    return shown | {"so_far": today, "concerns": proof["concerns"]}


def _change(diff: patches.Diff, proof: Proof, asked: Mapping[str, str]) -> dict[str, Any]:
    blocks: dict[str, list[Block]] = {}
    for block in proof.get("blocks", []):
        blocks.setdefault(block["path"], []).append(block)
    unheld = {path: found for path, each in blocks.items() if (found := [b for b in each if b["state"] != "proved"])}
    only_unheld, chosen = "unheld" in asked, asked.get("patch")
    # What a reviewer must see comes first, since a page has room for only so much.
    first = {*unheld, *(test["file"] for test in proof.get("tests", []))}
    files = sorted(diff.files, key=lambda file: (file.path not in first, not file.is_test))
    files = [file for file in files if file.path in unheld or not only_unheld]
    page = paginate(files, _FILES_A_PAGE, asked.get("files"))
    wanted = [file for file in diff.files if without_surrogates(file.path) == chosen] or page.entries[:_MOST_PATCHES]
    shown: list[Shown] = []
    room = _LINES_A_PAGE
    for file in wanted:
        if room <= 0:
            break
        hunks, remarks = diff.patch(file)
        lines = (_around(hunks, unheld.get(file.path, [])) if only_unheld else hunks).split("\n")
        most = len(lines) if chosen else _LINES_A_FILE
        shown.append(Shown(file, "\n".join(lines[:most]), remarks, blocks.get(file.path, []), len(lines) > most))
        room -= len(lines[:most])
    untested = {path for path, each in unheld.items() if any(b["state"] is BlockState.UNTESTED for b in each)}
    return {"files": page, "patches": shown, "commits": diff.commits, "unheld": unheld, "untested": untested}


def _around(hunks: str, blocks: Sequence[Block]) -> str:
    """The lines of these blocks and their neighbours, and the removed lines among them."""
    kept: list[str] = []
    number, last_kept = 0, -1
    for line in hunks.split("\n"):
        if start := re.match(r"@@ -\S+ \+(\d+)", line):
            number = int(start[1])
            continue
        if any(block["start"] - 2 <= number <= block["end"] + 2 for block in blocks):
            kept += [f"@@ -0 +{number} @@"] if number not in (last_kept, last_kept + 1) else []
            kept.append(line)
            last_kept = number
        number += not line.startswith(("-", "\\"))
    return "\n".join(kept)
