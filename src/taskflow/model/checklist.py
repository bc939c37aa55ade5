"""Checklist items: their shape, their limits, and finding one by its label."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from functools import cache
from types import NoneType
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict, cast, get_args, get_type_hints

from taskflow.model import limits
from taskflow.model.documents import Document
from taskflow.model.errors import BrokenFile, InvalidInput, NotFound, Refused
from taskflow.model.shapes import load_json, parse_choice
from taskflow.model.steps import Action, Step
from taskflow.text import caseless_key, closest_matches, one_line, quote_list

if TYPE_CHECKING:
    from jsonschema.exceptions import ValidationError
    from jsonschema.protocols import Validator


class ItemStatus(StrEnum):
    PENDING = "pending"
    IN_PROGRESS = "in-progress"
    DONE = "done"


class Item(TypedDict):
    """The schema file, the tool schema and the messages are derived from this."""

    label: str
    status: ItemStatus
    notes: NotRequired[str | None]


_Fields = dict[str, object]
_TYPES = {name: get_args(hint) or (hint,) for name, hint in get_type_hints(Item).items()}
_REQUIRED = [name for name in _TYPES if name in Item.__required_keys__]
_FIELD_NAMES = f"{', '.join(_REQUIRED)} and, if you like, {', '.join(name for name in _TYPES if name not in _REQUIRED)}"


def file_schema() -> dict[str, object]:
    """The JSON Schema of CHECKLIST.json. `scripts/write-docs` publishes it as checklist.schema.json."""

    def schema(types: tuple[type, ...]) -> dict[str, object]:
        if issubclass(types[0], StrEnum):
            return {"enum": [member.value for member in types[0]]}
        names = [{str: "string", NoneType: "null"}[kind] for kind in types]
        return {"type": names if len(names) > 1 else names[0]}

    properties = {name: schema(types) for name, types in _TYPES.items()}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "description": "CHECKLIST.json: the steps of a task, in order.",
        "type": "array",
        "items": {"type": "object", "properties": properties, "required": _REQUIRED, "additionalProperties": False},
    }


def validate(data: object, also_valid: Sequence[str] = ()) -> list[Item]:
    """Hold a checklist to the schema, forgiving only the spelling of a status. `also_valid` is for messages."""
    if isinstance(data, list):
        entries = cast(list[object], data)
        limits.require_within(len(entries), limits.CHECKLIST_ITEMS, "The checklist", "items")
        data = [_normalize_status(entry) for entry in entries]
    if error := next(_validator().iter_errors(cast(Any, data)), None):
        raise InvalidInput(_describe(error, data, also_valid))
    # Models vary the order of keys, which would show in a diff as a change to every item.
    items = cast(list[dict[str, object]], data)
    return cast(list[Item], [{key: item[key] for key in _TYPES if key in item} for item in items])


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
            f"(items {', '.join(str(n + 1) for n in fitting[:9])}).",
            step=Step(Action.RENAME_ITEMS),
        )
    near = near or closest_matches(label, labels)
    missing = f"Checklist item not found: {quote_list([label])}."
    if near:  # In full, since the caller will send one back.
        raise NotFound(f"{missing} Closest labels: {quote_list(near, width=limits.LABEL_CHARACTERS)}.")
    raise NotFound(missing, step=Step(Action.READ, document=Document.CHECKLIST))


def _normalize_status(entry: object) -> object:
    fields = cast(_Fields, entry)
    if not (isinstance(entry, dict) and isinstance(status := fields.get("status"), str)):
        return fields
    try:
        return {**fields, "status": parse_choice(ItemStatus, status, "status")}
    except InvalidInput:  # The validator says which item it is.
        return fields


def _is_valid_item(entry: object) -> bool:
    fields = cast(_Fields, entry) if isinstance(entry, dict) else {}
    has_required = fields.keys() >= Item.__required_keys__
    return has_required and all(isinstance(value, _TYPES.get(name, ())) for name, value in fields.items())


@cache
def _validator() -> "Validator":
    from jsonschema import Draft202012Validator

    return cast("Validator", Draft202012Validator(file_schema()))


def _describe(error: "ValidationError", data: Any, also_valid: Sequence[str]) -> str:
    fields = ", ".join([_FIELD_NAMES, *also_valid])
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
            return f"Invalid {subject}: '{next(name for name in _REQUIRED if name not in entry)}' is missing."
        case "additionalProperties":
            unknown = [key for key in entry if key not in _TYPES]
            return f"Invalid {subject}: unknown field {quote_list(unknown)}. An item has {fields}."
        case _:
            return f"Invalid {subject}: '{error.path[1]}' must be text."
