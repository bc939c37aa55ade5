"""Declaring tools, prompts and resources: plain functions, gathered in sets."""

import dataclasses
import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

from mcp import types
from mcp.shared.uri_template import UriTemplate

from taskflow.host.progress import Progress
from taskflow.model.errors import NotFound
from taskflow.model.steps import Result
from taskflow.server import arguments
from taskflow.server.arguments import object_schema, parameters_of, schema_of
from taskflow.server.call import Call
from taskflow.store.workspace import Workspace
from taskflow.text import closest_matches, quote_list, without_surrogates
from taskflow.wording import AgentWording, Wording
from taskflow.workflow.tasks.calls import Caller

Function = TypeVar("Function", bound=Callable[..., object])
Injected = Mapping[type, object]

CONTEXT_TOOLS = 5
UNFILLED = "$1"
"""OpenCode fetches a prompt with this for its first argument, and later puts what the person typed in its place."""


class Offered(frozenset[str]):
    """The names of the tools that are switched on."""


# A parameter of one of these types comes from the server, not from the model.
_INJECTED: tuple[type, ...] = (Workspace, Progress, Offered, Call, Caller, AgentWording)


class Handler:
    """A function whose name, docstring and signature are what the model sees."""

    def __init__(self, function: Callable[..., Any], name: str | None = None, description: str | None = None) -> None:
        declared = parameters_of(function)
        self.name = name or function.__name__
        self.description = description or " ".join((inspect.getdoc(function) or "").split())
        self.parameters = {name: p for name, p in declared.items() if p.shape not in _INJECTED}
        self._injected = {name: p.shape for name, p in declared.items() if p.shape in _INJECTED}
        self._function = function

    def takes(self, kind: type) -> bool:
        return kind in self._injected.values()

    def call(self, sent: Mapping[str, Any], injected: Injected) -> Any:
        context = {name: injected[kind] for name, kind in self._injected.items()}
        return self._function(**context, **arguments.bind(self.parameters, sent))


@dataclass(frozen=True)
class Tool:
    handler: Handler
    listing: types.Tool
    overrides: bool = False
    """It takes the place of another toolset's tool of that name."""


@dataclass(frozen=True)
class Resource:
    uri: str
    handler: Handler
    mime_type: str
    offered: Callable[[Workspace], bool]

    def match(self, uri: str) -> dict[str, str] | None:
        """The values of the template's variables. As in RFC 6570, only `{+name}` may hold slashes."""
        template = UriTemplate.parse(self.uri)
        # Task ids may hold characters that end a variable, and clients don't always escape them.
        escaped = uri.translate({ord(character): f"%{ord(character):X}" for character in "?#&,"})
        for spelling in (uri, escaped):
            values = template.match(spelling, max_uri_length=len(spelling))
            if values is not None and all(values.values()):
                return {name: str(value) for name, value in values.items()}
        return None


class Toolset:
    def __init__(self) -> None:
        self.tools: dict[str, Tool] = {}
        self.resources: list[Resource] = []
        self.contexts: dict[str, tuple[str, ...]] = {}
        self.prompts_vary = False
        self._prompt_sources: list[Callable[[Workspace], Iterable[Handler]]] = []

    def tool(
        self,
        *,
        read_only: bool = False,
        destructive: bool = False,
        idempotent: bool = False,
        open_world: bool = False,
        structured: bool = False,
        always_load: bool = False,
    ) -> Callable[[Function], Function]:
        """Add a function as a tool. Text that it returns is sent as it is, and anything else as compact JSON.

        With `structured`, the function returns a dataclass, which is also declared and sent as structured output.
        """
        hints = types.ToolAnnotations(read_only_hint=read_only, open_world_hint=open_world)
        if not read_only:
            hints.destructive_hint, hints.idempotent_hint = destructive, idempotent

        def register(function: Function) -> Function:
            handler, returned = Handler(function), get_type_hints(function).get("return")
            if inspect.iscoroutinefunction(function):
                raise TypeError(f"{handler.name} is async. Make it a plain function: it runs on a worker thread.")
            if structured and not dataclasses.is_dataclass(returned):
                raise TypeError(f"{handler.name} is structured, so it must be declared to return a dataclass.")
            listing = types.Tool(
                name=handler.name,
                description=handler.description,
                input_schema=object_schema(handler.parameters),
                output_schema=schema_of(returned) if structured else None,
                annotations=hints,
                # Claude Code otherwise hides a tool until the model searches for it.
                _meta={"anthropic/alwaysLoad": True} if always_load else None,
            )
            self.tools[handler.name] = Tool(handler, listing)
            return function

        return register

    def mark_overriding(self, function: Callable[..., object]) -> None:
        self.tools[function.__name__] = dataclasses.replace(self.tools[function.__name__], overrides=True)

    def add_context(self, name: str, *tools: Callable[..., object]) -> None:
        """Declare tools that `start_task(name)` opens in focus mode."""
        if len(tools) > CONTEXT_TOOLS:
            raise ValueError(f"A context has at most {CONTEXT_TOOLS} tools.")
        self.contexts[name] = tuple(self.tools[tool.__name__].handler.name for tool in tools)

    def resource(
        self, uri: str, mime_type: str, offered: Callable[[Workspace], bool] = lambda _: True
    ) -> Callable[[Function], Function]:
        def register(function: Function) -> Function:
            self.resources.append(Resource(uri, Handler(function), mime_type, offered))
            return function

        return register

    def add_prompts(self, source: Callable[[Workspace], Iterable[Handler]], *, varying: bool = False) -> None:
        """`source` is asked on every request. If it is `varying`, clients are told when its answer changes."""
        self.prompts_vary |= varying
        self._prompt_sources.append(source)

    def prompts(self, workspace: Workspace) -> list[Handler]:
        return [prompt for source in self._prompt_sources for prompt in source(workspace)]

    def only(self, tools: Iterable[str], prompt: str) -> "Toolset":
        part = Toolset()
        part.tools, part.resources = {name: self.tools[name] for name in tools if name in self.tools}, self.resources
        part.add_prompts(lambda workspace: (each for each in self.prompts(workspace) if each.name == prompt))
        return part


def as_text(outcome: object, wording: Wording) -> str:
    """Text, a result or an error in words, and anything else as JSON."""

    def as_json(value: Any) -> object:
        return wording.describe(value) if isinstance(value, Result | Exception) else dataclasses.asdict(value)

    if isinstance(outcome, str | Result | Exception):
        return wording.describe(outcome)
    return json.dumps(outcome, ensure_ascii=False, separators=(",", ":"), default=as_json)


def text_block(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=without_surrogates(text))


class ToolList:
    """All tools of the toolsets, always."""

    def __init__(self, toolsets: Mapping[str, Toolset]) -> None:
        tools = [(name, tool) for toolset in toolsets.values() for name, tool in toolset.tools.items()]
        self.known = dict(tools) | {name: tool for name, tool in tools if tool.overrides}

    def offered(self) -> Mapping[str, Tool]:
        return self.known

    def take_change(self) -> bool:
        """Whether the offer has changed since this was last asked."""
        return False

    def task_named(self, name: str, sent: Mapping[str, Any]) -> object:
        """The task that a call is about, for the log."""
        return arguments.task_named(self.known[name].handler.parameters if name in self.known else {}, sent)

    def call(self, name: str, sent: Mapping[str, Any], injected: Injected) -> object:
        if name not in self.known:
            near = closest_matches(name, self.offered())
            advice = f"Did you mean {quote_list(near)}?" if near else "List the tools to see what there is."
            raise NotFound(f"Unknown tool: {quote_list([name])}. {advice}")
        return self.known[name].handler.call(sent, injected)
