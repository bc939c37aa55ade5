"""What an item waits for, and what it is about. TASK.json has these, since CHECKLIST.json keeps its three keys."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Required, TypedDict, cast

from taskflow.model import checklist, limits
from taskflow.model.checklist import Item, ItemStatus
from taskflow.model.errors import InvalidInput
from taskflow.model.shapes import parse_as
from taskflow.text import caseless_key, closest_matches, quote_list


class ItemDetails(TypedDict, total=False):
    after: Annotated[list[str], "Labels that must be done first"]
    detail: Annotated[str, "What to do, which files"]


class Entry(ItemDetails, total=False):
    """An item as tools take and give it."""

    label: Required[str]
    status: ItemStatus
    notes: str | None


Details = dict[str, ItemDetails]
"""By label."""


def split(entries: Sequence[object]) -> tuple[list[Item], Details]:
    """Validate what a tool was given. The status defaults to pending."""
    limits.require_within(len(entries), limits.CHECKLIST_ITEMS, "The checklist", "items")
    bare: list[object] = []
    given: list[dict[str, object]] = []
    for entry in entries:
        fields = dict(cast(dict[str, object], entry)) if isinstance(entry, dict) else None
        if fields is not None:
            given.append({key: fields.pop(key) for key in ItemDetails.__annotations__ if key in fields})
            fields["status"] = ItemStatus.PENDING if fields.get("status") in (None, "") else fields["status"]
        bare.append(cast(object, entry) if fields is None else fields)
    items = checklist.validate(bare, also_valid=list(ItemDetails.__annotations__))
    for fields in given:
        if isinstance(after := fields.get("after"), str):  # One label, without its list.
            fields["after"] = [after] if after else None
    pairs = enumerate(zip(items, given, strict=True))
    return items, {item["label"]: parse_as(fields, ItemDetails, f"checklist[{n}]") for n, (item, fields) in pairs}


def joined(items: Sequence[Item], details: Mapping[str, ItemDetails]) -> list[Entry]:
    return [cast(Entry, {**item, **_own_keys(details.get(item["label"], {}))}) for item in items]


def updated(items: Sequence[Item], stored: Details, given: Details) -> Details:
    """The details of `items`. What isn't given is kept, and an empty value clears."""
    labels = {item["label"]: item["label"] for item in items}
    spellings = {caseless_key(label).strip(): label for label in labels} if given else {}
    details: Details = {}
    for label in labels:
        news, merged = given.get(label, {}), stored.get(label, {}).copy()
        limits.require_within(
            len(news.get("detail", "")), limits.NOTES_CHARACTERS, f"The detail of {quote_list([label])}"
        )
        if "after" in news:
            after = [labels.get(name) or spellings.get(caseless_key(name).strip(), name) for name in news["after"]]
            _require_known(label, [name for name in after if name.strip()], labels)
            news = {**news, "after": after}
        merged.update(cast(ItemDetails, news))
        merged["after"] = [name for name in dict.fromkeys(merged.get("after", [])) if name in labels]
        if kept := {key: value for key, value in merged.items() if value}:
            details[label] = cast(ItemDetails, kept)
    if any(news.get("after") for news in given.values()) and (cycle := find_cycle(details)):
        raise InvalidInput(f"Items would wait for each other: {cycle}. Leave one of them out of `after`.")
    return details


def respelled(items: Sequence[Item], stored: Details) -> Details:
    """With the labels as the list spells them, where a hand edit has changed only letter case or outer spaces."""
    if not (names := unknown_labels(items, stored)):
        return stored
    spellings = {caseless_key(item["label"]).strip(): item["label"] for item in items}
    meant = {name: spellings.get(caseless_key(name).strip(), name) for name in names}
    details: Details = {}
    for label, each in stored.items():
        after = [meant.get(name, name) for name in each.get("after", [])]
        details[meant.get(label, label)] = {**each, "after": after} if after else each
    return details


def unknown_labels(items: Sequence[Item], details: Details) -> list[str]:
    """The labels that the details name and the list lacks, as after a renaming by hand."""
    labels = {item["label"] for item in items} if details else set[str]()
    named = (name for label, each in details.items() for name in (label, *each.get("after", [])))
    return list(dict.fromkeys(name for name in named if name not in labels))


def waiting(items: Sequence[Item], details: Mapping[str, ItemDetails], last: Sequence[str]) -> dict[str, list[str]]:
    """The open items that wait, each with its unfinished predecessors. One that has left the list holds nothing up.

    The items in `last` wait for every other one that can be worked on, which can't make a cycle.
    """
    unfinished = dict.fromkeys(checklist.unfinished(items) if details or last else ())
    found = {label: [name for name in each.get("after", []) if name in unfinished] for label, each in details.items()}
    if closing := dict.fromkeys(last):
        others = [label for label in unfinished if label not in closing and not found.get(label)]
        found |= {label: found.get(label) or others for label in closing}
    return {label: names for label, names in found.items() if names and label in unfinished}


def find_cycle(details: Mapping[str, ItemDetails]) -> str | None:
    try:
        TopologicalSorter({label: each.get("after", []) for label, each in details.items()}).prepare()
    except CycleError as error:
        return quote_list(error.args[1][::-1], 10).replace("', '", "' → '")
    return None


def _own_keys(details: ItemDetails) -> dict[str, object]:
    return {key: value for key, value in details.items() if key in ItemDetails.__annotations__}


def _require_known(label: str, after: list[str], labels: Mapping[str, str]) -> None:
    if unknown := [name for name in after if name not in labels]:
        near = closest_matches(unknown[0], labels)
        hint = f" Closest labels: {quote_list(near, width=limits.LABEL_CHARACTERS)}." if near else ""
        raise InvalidInput(
            f"{quote_list([label])} can't come after {quote_list(unknown)}: there is no such item.{hint}"
        )
