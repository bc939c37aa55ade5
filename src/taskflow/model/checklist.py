"""Checklist items: their shape, their limits, and finding one by its label."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict, cast

from taskflow.model import limits
from taskflow.model.errors import BrokenFile, InvalidInput, NotFound, Refused
from taskflow.model.shapes import load_json, parse_choice
from taskflow.model.text import caseless_key, closest_matches, one_line, quote_list

if TYPE_CHECKING:
    from jsonschema.exceptions import ValidationError
    from jsonschema.protocols import Validator


class ItemStatus(StrEnum):
    PENDING = "pending"
    IN_PROGRESS = "in-progress"
    DONE = "done"


class Item(TypedDict):
    label: str
    status: ItemStatus
    notes: NotRequired[str | None]


def validate(data: object) -> list[Item]:
    """Hold a checklist to the schema, forgiving only the spelling of a status."""
    if isinstance(data, list):
        entries = cast(list[object], data)
        limits.require_within(len(entries), limits.CHECKLIST_ITEMS, "The checklist", "items")
        data = [_normalize_status(entry) for entry in entries]
    if error := next(_validator().iter_errors(cast(Any, data)), None):
        raise InvalidInput(_describe(error, data))
    # Models vary the order of keys, which would show in a diff as a change to every item.
    items = cast(list[dict[str, object]], data)
    return cast(list[Item], [{key: item[key] for key in Item.__annotations__ if key in item} for item in items])


def parse(text: str, name: str) -> list[Item]:
    """The items of a stored checklist."""
    data = load_json(text, name)
    if isinstance(data, list):
        # Hooks and long lists can't afford to import and run the validator for files that are plainly fine.
        entries = [_normalize_status(entry) for entry in cast(list[object], data)]
        if all(map(_is_valid_item, entries)):
            return cast(list[Item], entries)
    try:
        return validate(cast(object, data))
    except InvalidInput as error:
        raise BrokenFile(f"{name}: {error}") from None


def check_text(item: Item, earlier: Item | None) -> None:
    """Limits apply to new text only, so that a checklist from before the limits can be carried on."""
    if earlier is None:
        limits.require_within(len(item["label"]), limits.LABEL_CHARACTERS, f"The label {quote_list([item['label']])}")
        if not item["label"].strip():
            raise InvalidInput("A checklist item's label can't be blank. Name the step.")
    if (notes := item.get("notes")) and (earlier is None or notes != earlier.get("notes")):
        limits.require_within(len(notes), limits.NOTES_CHARACTERS, f"The notes text of {quote_list([item['label']])}")


def clashing_labels(items: Sequence[Item]) -> list[str]:
    return [label for label, uses in Counter(item["label"] for item in items).items() if uses > 1]


def unfinished(items: Sequence[Item]) -> list[str]:
    return [item["label"] for item in items if item["status"] is not ItemStatus.DONE]


def find(items: Sequence[Item], label: str) -> int:
    """The position of the one item that `label` means: exactly, or else but for case and outer spaces."""
    limits.require_within(len(label), limits.FILE_BYTES, "The label")
    labels = [item["label"] for item in items]
    exact = [position for position, other in enumerate(labels) if other == label]
    key = caseless_key(label).strip()
    fitting = exact or [position for position, other in enumerate(labels) if caseless_key(other).strip() == key]
    if len(fitting) == 1:
        return fitting[0]
    near = list(dict.fromkeys(labels[position] for position in fitting))
    if len(near) == 1:
        raise Refused(
            f"{len(fitting)} items share the label {quote_list(near)} "
            f"(items {', '.join(str(n + 1) for n in fitting[:9])}). Give each its own label with write_checklist."
        )
    near = near or closest_matches(label, labels)
    whole = quote_list(near, width=limits.LABEL_CHARACTERS)  # The caller will send one back.
    advice = f"Closest labels: {whole}." if near else "Call read_checklist for the labels."
    raise NotFound(f"Checklist item not found: {quote_list([label])}. {advice}")


def _normalize_status(entry: object) -> object:
    with suppress(InvalidInput):
        match entry:
            case {"status": str(status)}:
                return {**cast(dict[str, object], entry), "status": parse_choice(ItemStatus, status, "status")}
            case _:
                pass
    return entry


def _is_valid_item(entry: object) -> bool:
    fields = cast(dict[str, object], entry) if isinstance(entry, dict) else {}
    return (
        fields.keys() <= Item.__annotations__.keys()
        and isinstance(fields.get("label"), str)
        and isinstance(fields.get("status"), ItemStatus)
        and isinstance(fields.get("notes"), str | None)
    )


@cache
def _validator() -> "Validator":
    from importlib.resources import files

    from jsonschema import Draft202012Validator

    schema = json.loads(files("taskflow.model").joinpath("checklist.schema.json").read_text(encoding="utf-8"))
    return cast("Validator", Draft202012Validator(schema))


def _describe(error: "ValidationError", data: Any) -> str:
    fields = "label, status and, if you like, notes"
    if not error.path:
        return f"A checklist must be a list of items, each with {fields}."
    position = cast(int, error.path[0])
    entry = data[position]
    subject = f"item {position + 1}"
    if error.validator == "type" and len(error.path) == 1:
        return f"Invalid {subject}: it must be an object with {fields}."
    if isinstance(entry.get("label"), str):
        subject += f" ({quote_list([entry['label']])})"
    match error.validator:
        case "enum":
            got = one_line(str(error.instance), 40)
            return f"Invalid status; must be one of: {', '.join(ItemStatus)}. The status of {subject} is '{got}'."
        case "required":
            return f"Invalid {subject}: '{'status' if 'label' in entry else 'label'}' is missing."
        case "additionalProperties":
            unknown = [key for key in entry if key not in Item.__annotations__]
            return f"Invalid {subject}: unknown field {quote_list(unknown)}. An item has {fields}."
        case _:
            return f"Invalid {subject}: '{error.path[1]}' must be text."
