"""A tool's parameters: read from its signature, described as JSON Schema, and filled from what a model sent."""

import dataclasses
import inspect
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    NotRequired,
    Required,
    Union,
    Unpack,
    cast,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.shapes import BLANK_IS_UNSET, load_json, parse_as
from taskflow.text import quote_list

Schema = dict[str, Any]

_JSON_TYPES: Mapping[object, str] = {str: "string", int: "integer", float: "number", bool: "boolean"}

_NUMBERS_WELCOME = re.compile(r"(_id|\bcursor|\bdependencies\[\d+])$")
# Gemini CLI adds this to every tool, to order its own calls, and passes it on.
_GEMINI_ORDERING = "wait_for_previous"


@dataclass(frozen=True)
class Parameter:
    shape: Any
    required: bool
    extra_schema: Schema
    blank_is_unset: bool
    """Some clients fill in every optional argument. Empty text has a meaning only where text is wanted."""


def parameters_of(function: Any) -> dict[str, Parameter]:
    """Read a function, a dataclass or a TypedDict. `**fields: Unpack[SomeTypedDict]` stands for each of its keys.

    In `Annotated`, text is a description and a dict is added to the schema.
    """
    hints = get_type_hints(function, include_extras=True)
    if is_typeddict(function):
        required_first = sorted(hints, key=lambda name: name not in function.__required_keys__)
        return {name: _parameter(hints[name], required=name in function.__required_keys__) for name in required_first}
    declared = inspect.signature(function).parameters
    if untyped := [name for name in declared if name not in hints]:
        raise TypeError(f"{function.__name__} needs a type for {', '.join(untyped)}.")
    parameters: dict[str, Parameter] = {}
    for name, parameter in declared.items():
        if get_origin(hints[name]) is Unpack:
            parameters |= parameters_of(get_args(hints[name])[0])
        else:
            parameters[name] = _parameter(hints[name], required=parameter.default is inspect.Parameter.empty)
    return parameters


def has_fields(shape: Any) -> bool:
    return is_typeddict(shape) or (isinstance(shape, type) and dataclasses.is_dataclass(shape))


def object_schema(parameters: Mapping[str, Parameter]) -> Schema:
    """Only keywords that every model provider accepts: an optional parameter is simply not required."""
    properties = {name: schema_of(parameter.shape) | parameter.extra_schema for name, parameter in parameters.items()}
    required = [name for name, parameter in parameters.items() if parameter.required]
    return {"type": "object", "properties": properties} | ({"required": required} if required else {})


def schema_of(shape: Any) -> Schema:
    if shape is object:
        return {}
    if get_origin(shape) is list:
        return {"type": "array", "items": schema_of(get_args(shape)[0])}
    if shape in _JSON_TYPES:
        return {"type": _JSON_TYPES[shape]}
    if isinstance(shape, type) and issubclass(shape, StrEnum):
        return {"type": "string", "enum": [member.value for member in shape]}
    if has_fields(shape):
        return object_schema(parameters_of(shape))
    raise TypeError(f"A tool can't take {shape!r}. Use str, int, float, bool, a StrEnum, a dataclass or a list of one.")


def bind(parameters: Mapping[str, Parameter], sent: Mapping[str, Any], where: str = "") -> dict[str, Any]:
    """Check and convert. `null` counts as leaving an argument out."""
    valid = f"Valid arguments: {', '.join(parameters) or 'none'}."
    bound: dict[str, Any] = {}
    for spelling, value in sent.items():
        name = canonical_name(spelling, parameters)
        if name not in parameters:
            if not where and name == _GEMINI_ORDERING:
                continue
            raise InvalidInput(f"Unknown argument {quote_list([where + spelling])}. {valid}")
        if value is not None and not (value == "" and parameters[name].blank_is_unset):
            converted = _convert(value, parameters[name].shape, where + name)
            if bound.setdefault(name, converted) != converted:
                raise InvalidInput(f"'{where}{name}' was given twice, with different values. Send it once.")
    if missing := [where + name for name, parameter in parameters.items() if parameter.required and name not in bound]:
        raise InvalidInput(f"Missing argument {quote_list(missing)}. {valid}")
    return bound


def canonical_name(spelling: str, parameters: Mapping[str, object]) -> str:
    if spelling in parameters:
        return spelling
    if spelling == "id":
        candidates = ("task_id", "note_id", next(iter(parameters), ""))
        return next((name for name in candidates if name in parameters and name.endswith("_id")), spelling)
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", spelling).lower()


def task_named(parameters: Mapping[str, object], sent: Mapping[str, Any]) -> object:
    """The task that a call is about, for the log, even if the call is otherwise wrong."""
    value = next((value for name, value in sent.items() if canonical_name(name, parameters) == "task_id"), None)
    return str(value) if type(value) is int else value


def _parameter(shape: Any, *, required: bool) -> Parameter:
    extra: Schema = {}
    is_marked = False
    while True:
        members = [member for member in get_args(shape) if member is not NoneType]
        if get_origin(shape) is Annotated:
            shape, *notes = get_args(shape)
            for note in notes:
                if note is BLANK_IS_UNSET:
                    is_marked = True
                else:
                    extra |= {"description": note} if isinstance(note, str) else note
        elif get_origin(shape) in (Union, UnionType, Required, NotRequired) and len(members) == 1:
            (shape,) = members
        else:
            return Parameter(shape, required, extra, not required and (is_marked or shape not in (str, object)))


def _convert(value: object, shape: Any, where: str) -> object:
    if get_origin(shape) is list:
        entries = parse_as(_unwrap_json(value, where), list[object], where)
        return [_convert(entry, get_args(shape)[0], f"{where}[{n}]") for n, entry in enumerate(entries)]
    if has_fields(shape):
        return shape(**bind(parameters_of(shape), parse_as(value, dict[str, object], where), f"{where}."))
    if shape is str and type(value) is int and _NUMBERS_WELCOME.search(where):
        return str(value)
    if shape in (int, float, bool) and isinstance(value, str) and re.fullmatch(r"true|false|0|[1-9]\d{0,9}", value):
        value = json.loads(value)
    if shape is int and isinstance(value, float) and value.is_integer():  # To JSON Schema, 30.0 is an integer.
        return int(value)
    return parse_as(value, cast(type[object], shape), where)


def _unwrap_json(value: object, where: str) -> object:
    if not (isinstance(value, str) and value.lstrip().startswith("[")):
        return value
    try:
        return load_json(value, f"The text sent as {where}")
    except BrokenFile as error:
        raise InvalidInput(f"{error} Send an array.") from None
