"""Three-way merges of a checklist and of TASK.json.

Each function is told which side wins a clash. If the two possible results are equal, there was no clash.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from taskflow.model.checklist import Item

T = TypeVar("T")
Pick = Callable[[Any, Any], Any]
Fields = Mapping[str, Any]

_ABSENT: Any = object()
_SETS = ("tags", "dependencies", "links", "follow_ups", "definition_of_done")
_LOGS = ("evidence", "removed_items", "journal")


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
