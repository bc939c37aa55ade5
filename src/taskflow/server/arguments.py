"""The one place that turns what a model sent into a tool's arguments."""

import json
import re
from collections.abc import Mapping
from typing import Any, cast, get_args, get_origin

from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.shapes import load_json, parse_as
from taskflow.model.text import quote_list
from taskflow.server.parameters import Parameter, has_fields, parameters_of

_NUMBERS_WELCOME = re.compile(r"(_id|\bcursor|\bdependencies\[\d+])$")
# Gemini CLI adds this to every tool, to order its own calls, and passes it on.
_GEMINI_ORDERING = "wait_for_previous"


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
