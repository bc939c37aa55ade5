"""Declaring tools: plain functions, gathered in named sets."""

import dataclasses
import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from mcp import types

from taskflow.server import arguments
from taskflow.server.parameters import Parameter, object_schema, parameters_of
from taskflow.store.workspace import Workspace
from taskflow.workflow.checks import Progress

Function = TypeVar("Function", bound=Callable[..., object])

# A parameter of one of these types comes from the server, not from the model.
_SUPPLIED: tuple[type, ...] = (Workspace, Progress)


@dataclass(frozen=True)
class Tool:
    function: Callable[..., object]
    parameters: Mapping[str, Parameter]
    supplied: Mapping[str, type]
    listing: types.Tool

    def call(self, sent: Mapping[str, Any], supplies: Mapping[type, object]) -> str:
        context = {name: supplies[kind] for name, kind in self.supplied.items()}
        result = self.function(**context, **arguments.bind(self.parameters, sent))
        return result if isinstance(result, str) else compact_json(result)


class Toolset:
    def __init__(self) -> None:
        self.tools: dict[str, Tool] = {}

    def tool(
        self,
        *,
        read_only: bool = False,
        destructive: bool = False,
        idempotent: bool = False,
        open_world: bool = False,
        always_load: bool = False,
    ) -> Callable[[Function], Function]:
        """Add a function as a tool. Its name, docstring and signature are what the model sees."""
        hints = types.ToolAnnotations(read_only_hint=read_only, open_world_hint=open_world)
        if not read_only:
            hints.destructive_hint, hints.idempotent_hint = destructive, idempotent

        def register(function: Function) -> Function:
            declared = parameters_of(function)
            supplied = {name: p.shape for name, p in declared.items() if p.shape in _SUPPLIED}
            parameters = {name: p for name, p in declared.items() if name not in supplied}
            listing = types.Tool(
                name=function.__name__,
                description=" ".join((inspect.getdoc(function) or "").split()),
                input_schema=object_schema(parameters),
                annotations=hints,
                # Claude Code otherwise hides a tool until the model searches for it.
                _meta={"anthropic/alwaysLoad": True} if always_load else None,
            )
            self.tools[listing.name] = Tool(function, parameters, supplied, listing)
            return function

        return register


def compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=dataclasses.asdict)
