"""The merge driver that git calls for a task's files.

Each three-way merge is told which side wins a clash. If the two possible results are equal, there was no clash.
"""

import re
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

from taskflow.model import checklist, record
from taskflow.model.checklist import Item
from taskflow.model.documents import COMMENTS_FILE, RECORD_FILE
from taskflow.model.errors import BrokenFile, TaskflowError
from taskflow.model.shapes import dump_json
from taskflow.store import files
from taskflow.store.repository import Repository

_COMMENT_START = re.compile(rb"^(?=\*\*.+, \d{4}-\d\d-\d\dT\S+\*\*\r?$)", re.MULTILINE)
_LABELS = ("-L", "ours", "-L", "base", "-L", "theirs")

T = TypeVar("T")
Pick = Callable[[Any, Any], Any]
Fields = Mapping[str, Any]

_ABSENT: Any = object()
_SETS = ("tags", "dependencies", "links", "follow_ups", "definition_of_done")
_LOGS = ("evidence", "removed_items", "journal")


def merge(base: Path, ours: Path, theirs: Path, name: str) -> bool:
    """Leave the result in `ours`, and say whether it is free of conflicts."""
    if name == COMMENTS_FILE:
        return _merge_comments(base, ours, theirs)
    try:
        texts = [files.read_text(path, name) or "" for path in (base, ours, theirs)]
        if_we_win = _merged(name, texts, lambda mine, _: mine)
        if_they_win = _merged(name, texts, lambda _, other: other)
    except BrokenFile as error:
        sys.stderr.write(f"taskflow: merging as plain text. {error}\n")
        return _merge_lines(base, ours, theirs)
    ours.write_bytes(if_we_win.encode())
    if if_we_win == if_they_win:
        return True
    # The two differ in the clashes alone. Against an empty base, git marks every difference and settles none.
    with tempfile.TemporaryDirectory() as folder:
        empty, rival = Path(folder, "empty"), Path(folder, "rival")
        empty.touch()
        rival.write_bytes(if_they_win.encode())
        _merge_lines(empty, ours, rival)
    return False


def merge_checklists(base: list[Item], ours: list[Item], theirs: list[Item], pick: Pick) -> list[Item]:
    """Labels must be unique in each list."""
    sides = [{item["label"]: item for item in side} for side in (base, ours, theirs)]
    merged: list[Item] = []
    for label in _order(list(sides[0]), list(sides[1]), list(sides[2]), pick):
        was, mine, other = (side.get(label) for side in sides)
        if mine and other:
            item = _fields(_meaning(was) or {}, _meaning(mine) or {}, _meaning(other) or {}, pick)
        else:
            item = _value(_meaning(was), _meaning(mine), _meaning(other), pick)
        if item:
            # Whether empty notes are spelt out is no change, so an item keeps the form that it has.
            merged.append(next((side for side in (mine, other) if side and _meaning(side) == item), Item(**item)))
    return merged


def merge_records(base: Fields, ours: Fields, theirs: Fields, pick: Pick) -> dict[str, Any]:
    merged = _fields(base, ours, theirs, pick)
    for key in _SETS + _LOGS:
        was, mine, other = (side.get(key, []) for side in (base, ours, theirs))
        union = mine + [entry for entry in other if entry not in mine]
        merged[key] = [e for e in union if key in _LOGS or e not in was or (e in mine and e in other)]
    for key in ("cited_files", "flags", "added_items", "item_tests"):
        was, mine, other = (side.get(key, {}) for side in (base, ours, theirs))
        merged[key] = dict(sorted(_fields(was, mine, other, pick).items()))
    was, mine, other = (side.get("item_details", {}) for side in (base, ours, theirs))
    by_label = {
        label: _details(*(side.get(label, {}) for side in (was, mine, other)), pick=pick) for label in mine | other
    }
    merged["item_details"] = {label: details for label, details in by_label.items() if details}
    # Doing the same thing on both sides, at different times, is agreement.
    for key, incidental in (("approval", ("at", "by")), ("closed", ("at",))):
        if base.get(key) not in (sides := [ours.get(key), theirs.get(key)]) and all(sides):
            mine, other = ({k: v for k, v in side.items() if k not in incidental} for side in (ours[key], theirs[key]))
            if mine == other:
                merged[key] = max(ours[key], theirs[key], key=lambda side: side["at"])
    return merged


def _merged(name: str, texts: list[str], pick: Pick) -> str:
    # The base is empty when both sides added the file.
    if name == RECORD_FILE:
        base, ours, theirs = (record.parse(text, name) for text in (texts[0] or "{}", *texts[1:]))
        return record.render(cast(record.Record, merge_records(base, ours, theirs, pick)))
    lists = [checklist.parse(text, name) for text in (texts[0] or "[]", *texts[1:])]
    if any(map(checklist.clashing_labels, lists)):
        raise BrokenFile(f"{name} has items that share a label.")
    return dump_json(merge_checklists(lists[0], lists[1], lists[2], pick))


def _merge_comments(base: Path, ours: Path, theirs: Path) -> bool:
    was, mine, other = (path.read_bytes() for path in (base, ours, theirs))
    if not (mine.startswith(was) and other.startswith(was)):
        return _merge_lines(base, ours, theirs, "--union")
    # Git's union would keep only once a line that two different comments happen to share.
    if other.startswith(mine):
        ours.write_bytes(other)
    elif not mine.startswith(other):
        # After a cherry-pick, both sides have the same comment.
        known = {comment.strip() for comment in _COMMENT_START.split(mine[len(was) :])}
        new = b"".join(part for part in _COMMENT_START.split(other[len(was) :]) if part.strip() not in known)
        ours.write_bytes(mine.rstrip(b"\r\n") + b"\n\n" + new.lstrip(b"\r\n") if new.strip() else mine)
    return True


def _merge_lines(base: Path, ours: Path, theirs: Path, *options: str) -> bool:
    style = ("-c", "merge.conflictStyle=merge")
    paths = (str(path.absolute()) for path in (ours, base, theirs))
    # Git starts a driver at the top of the work tree.
    done = Repository(Path.cwd()).attempt(*style, "merge-file", *options, *_LABELS, *paths)
    if done.returncode and done.stderr:
        raise TaskflowError(f"git merge-file failed: {done.stderr.strip()}")
    return done.returncode == 0


def _details(*sides: Fields, pick: Pick) -> dict[str, Any]:
    """One item's. What it waits for merges as a set."""
    was, mine, other = (side.get("after", []) for side in sides)
    after = [label for label in dict.fromkeys(mine + other) if label not in was or (label in mine and label in other)]
    base, ours, theirs = ({key: value for key, value in side.items() if key != "after"} for side in sides)
    return ({"after": after} if after else {}) | _fields(base, ours, theirs, pick)


def _value(base: T, ours: T, theirs: T, pick: Pick) -> T:
    if base == theirs or ours == theirs:
        return ours
    return theirs if base == ours else pick(ours, theirs)


def _fields(base: Fields, ours: Fields, theirs: Fields, pick: Pick) -> dict[str, Any]:
    keys = {**ours, **theirs}
    merged = {
        key: _value(base.get(key, _ABSENT), ours.get(key, _ABSENT), theirs.get(key, _ABSENT), pick) for key in keys
    }
    return {key: value for key, value in merged.items() if value is not _ABSENT}


def _meaning(item: Item | None) -> dict[str, Any] | None:
    return item and {**item, "notes": item.get("notes") or None}


def _order(base: list[str], ours: list[str], theirs: list[str], pick: Pick) -> list[str]:
    """Every label of either side. One that isn't in all three lists follows the same neighbour as in its own."""
    common = set(base) & set(ours) & set(theirs)
    was, mine, other = ([label for label in side if label in common] for side in (base, ours, theirs))
    following: dict[str | None, list[str]] = {}
    for side in (ours, theirs):
        neighbour = None
        for label in side:
            if label in common:
                neighbour = label
            else:
                following.setdefault(neighbour, []).append(label)
    order = following.get(None, [])
    for label in _value(was, mine, other, pick):
        order += [label, *following.get(label, [])]
    return list(dict.fromkeys(order))
