"""A tool's parameters, read from its signature, and the JSON Schema that describes them."""

import dataclasses
import inspect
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
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from taskflow.model.shapes import BLANK_IS_UNSET

Schema = dict[str, Any]

_JSON_TYPES: Mapping[object, str] = {str: "string", int: "integer", float: "number", bool: "boolean"}


@dataclass(frozen=True)
class Parameter:
    shape: Any
    required: bool
    extra_schema: Schema
    blank_is_unset: bool
    """Some clients fill in every optional argument. Empty text has a meaning only where text is wanted."""


def parameters_of(function: Any) -> dict[str, Parameter]:
    """Of a function, a dataclass or a TypedDict. `**fields: Unpack[SomeTypedDict]` stands for each of its keys.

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
