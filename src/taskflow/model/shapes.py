"""Check parsed JSON or TOML against a type annotation, and name what doesn't fit.

Importing pydantic costs more than a hook may take in all. msgspec is quick, but drops the unknown keys that we keep.
"""

import dataclasses
import json
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import StrEnum
from functools import cache, partial
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints, is_typeddict

from taskflow.model.errors import BrokenFile, InvalidInput, NewerFormat
from taskflow.text import loose_key, normalize_text, one_line

# Data for programs, ready for JSON.
View = dict[str, Any]

# In `Annotated`, marks an optional argument for which empty text means that it was left out.
BLANK_IS_UNSET = object()

T = TypeVar("T")
Member = TypeVar("Member", bound=StrEnum)

_WORDS: Mapping[object, str] = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}
Migration = Callable[[dict[str, Any]], dict[str, Any]]


def parse_choice(choices: type[Member], word: str, subject: str) -> Member:
    """The member that `word` names, however it is capitalised or hyphenated."""
    spellings = _spellings(choices)
    member = spellings.get(word) or spellings.get(loose_key(word[:100]))
    if member is None:
        raise InvalidInput(f"Invalid {subject}; must be one of: {', '.join(choices)} (got '{one_line(word, 40)}').")
    return cast(Member, member)


def parse_as(value: object, shape: type[T], where: str = "") -> T:
    """Return `value` as `shape`. A dataclass refuses keys that it doesn't know; a TypedDict keeps them."""
    if type(value) is shape and isinstance(value, str | int):  # Most values, and every call reads some.
        return cast(T, value)
    origin, inner = _parts(shape)
    if origin is UnionType:  # `X | None`, where None is spelt by leaving the key out.
        return parse_as(value, inner[0], where)
    if origin is object:
        return cast(T, value)
    if is_typeddict(origin) or dataclasses.is_dataclass(origin):
        return parse_fields(_expect(value, dict, where), shape, where)
    if issubclass(origin, StrEnum):
        return cast(T, parse_choice(origin, _expect(value, str, where), where))
    checked = _expect(value, origin, where)
    if origin is list:
        return cast(T, [parse_as(entry, inner[0], f"{where}[{n}]") for n, entry in enumerate(checked)])
    if origin is dict:
        return cast(T, {key: parse_as(entry, inner[1], f"{where}.{key}") for key, entry in checked.items()})
    return checked


def parse_fields(given: Mapping[str, object], shape: type[T], where: str = "", also_valid: Collection[str] = ()) -> T:
    """`parse_as` for a dataclass or a TypedDict. The keys in `also_valid` are left for the caller."""
    fields, required = _fields(shape)
    prefix = f"{where}." if where else ""
    known = {key: parse_as(given[key], fields[key], prefix + key) for key in fields if given.get(key) is not None}
    unknown = {key: value for key, value in given.items() if key not in fields and key not in also_valid}
    if unknown and not is_typeddict(shape):
        valid = ", ".join([*fields, *also_valid])
        raise InvalidInput(f"Unknown key '{prefix}{one_line(next(iter(unknown)))}'; valid keys: {valid}.")
    if missing := sorted(required - known.keys()):
        raise InvalidInput(f"{prefix}{missing[0]} is missing.")
    return shape(**known, **unknown)


def load_json(text: str, name: str) -> object:
    """Parse a JSON file that a person or a merge may have damaged."""
    text = normalize_text(text)
    try:
        data = json.loads(text, object_pairs_hook=partial(_without_repeats, name))
        if "\\ud" in text or "\\uD" in text:
            dump_json(data).encode()  # An escaped half of a surrogate pair parses, but can't be saved or sent.
    except json.JSONDecodeError as error:
        raise BrokenFile(f"{name}, {_locate_damage(text, error)}.") from None
    except (RecursionError, ValueError):
        raise BrokenFile(f"{name} holds a value that is nested too deeply, too long or not valid Unicode.") from None
    return data


def dump_json(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False)


def latest_format(migrations: Sequence[Migration]) -> int:
    """The first migration leads from format 1 to format 2, and so on."""
    return len(migrations) + 1


def load_versioned(text: str, name: str, shape: type[T], migrations: Sequence[Migration]) -> T:
    try:
        data = parse_as(load_json(text, name), dict[str, object])
        version = data.get("format")
        version = version if isinstance(version, int) and version > 0 else 1
        if version > (known := latest_format(migrations)):
            raise NewerFormat(f"{name} has format {version}, and this version knows {known}. Upgrade taskflow-mcp.")
        for reached, migrate in enumerate(migrations[version - 1 :], version + 1):
            data = migrate(data) | {"format": reached}
        return parse_as(data, shape)
    except InvalidInput as error:
        raise BrokenFile(f"{name}: {error}") from None


def _without_repeats(name: str, pairs: list[tuple[str, object]]) -> dict[str, object]:
    # Keeping both sides of a merge runs two items into one, and the next save would drop the first for good.
    merged = dict(pairs)
    if len(merged) < len(pairs):
        for key, value in pairs:
            if value != merged[key]:
                both = f"{_brief(value)} and {_brief(merged[key])}"
                raise BrokenFile(f"{name}: one object has '{one_line(key, 40)}' twice, as {both}.")
    return merged


def _brief(value: object) -> str:
    return one_line(json.dumps(value, ensure_ascii=False, default=str), 40)


def _locate_damage(text: str, error: json.JSONDecodeError) -> str:
    if not text.strip():
        return "line 1: the file is empty"
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            return f"line {number}: unresolved git conflict markers"
    # Python 3.13 points at the comma, and earlier versions at the bracket after it.
    before = text[: error.pos + 1] if "trailing comma" in error.msg else text[: error.pos].rstrip()
    if before.endswith(",") and text[len(before) :].lstrip().startswith(("]", "}")):
        line = before.count("\n") + 1
        return f"line {line}: a trailing comma, which JSON doesn't allow"
    return f"line {error.lineno}: not valid JSON ({error.msg})"


def _expect(value: object, kind: type, where: str) -> Any:
    endless = isinstance(value, float) and not math.isfinite(value)
    if not endless and (type(value) is kind or (kind is float and type(value) is int)):
        return value
    raise InvalidInput(f"{where or 'The top level'} must be {_WORDS[kind]} (got {_brief(value)}).")


@cache
def _parts(shape: Any) -> tuple[Any, tuple[Any, ...]]:
    return get_origin(shape) or shape, get_args(shape)


@cache
def _fields(shape: Any) -> tuple[dict[str, Any], frozenset[str]]:
    """The type of each field, and which are required."""
    types = get_type_hints(shape)
    if is_typeddict(shape):
        return types, shape.__required_keys__
    given, unset = [field for field in dataclasses.fields(shape) if field.init], dataclasses.MISSING
    required = (field.name for field in given if field.default is field.default_factory is unset)
    return {field.name: types[field.name] for field in given}, frozenset(required)


@cache
def _spellings(choices: type[StrEnum]) -> dict[str, StrEnum]:
    return {spelling: member for member in choices for spelling in (member.value, loose_key(member))}
