"""The toolsets. Each is imported only when it is switched on."""

import sys
from collections.abc import Collection, Iterable
from contextlib import redirect_stdout
from importlib import import_module
from importlib.metadata import entry_points

from taskflow.model.errors import InvalidInput
from taskflow.registry import BUILT_IN, ENTRY_POINT_GROUP, check_names
from taskflow.roles import ROLES
from taskflow.server.toolset import CONTEXT_TOOLS, Toolset


def load(names: Iterable[str]) -> dict[str, Toolset]:
    """`all` means the built-in ones: another package's code runs only when it is named."""
    wanted = [each for name in names for each in (BUILT_IN if name == "all" else [name])]
    check_names(wanted)
    toolsets = {name: _built_in(name) if name in BUILT_IN else _from_package(name) for name in dict.fromkeys(wanted)}
    owners: dict[str, str] = {}
    for name, toolset in toolsets.items():
        for tool_name, tool in toolset.tools.items():
            other = toolsets[owner := owners.setdefault(tool_name, name)].tools[tool_name]
            is_intended = {owner, name} <= set(BUILT_IN) and (tool.overrides or other.overrides)
            if other is not tool and not is_intended:
                raise InvalidInput(f"The toolsets {owner} and {name} both have a tool {tool_name}. Switch one off.")
    return toolsets


def for_role(name: str, names: Collection[str] = ()) -> dict[str, Toolset]:
    """`names` are the toolsets that are on, of which the role gets a few tools."""
    role = ROLES[name].with_toolsets(names)
    optional = [each for each in BUILT_IN if each != "workflow" and {each, "all"} & {*names}]
    return {each: _built_in(each).only(role.tools, role.prompt) for each in ("workflow", *optional)}


def _built_in(name: str) -> Toolset:
    return import_module(f"{__name__}.{name}").toolset


def _from_package(name: str) -> Toolset:
    point = next(point for point in entry_points(group=ENTRY_POINT_GROUP) if point.name.lower() == name)
    try:
        with redirect_stdout(sys.stderr):  # Whatever it prints must not reach the protocol.
            toolset = point.load()
    except Exception as error:
        raise InvalidInput(
            f"The toolset {name} ({point.value}) failed to load: {error!r}. Fix or remove it."
        ) from error
    if not isinstance(toolset, Toolset):
        raise InvalidInput(f"The entry point of the toolset {name}, {point.value}, is not a taskflow.extend.Toolset.")
    if not toolset.contexts and len(toolset.tools) <= CONTEXT_TOOLS:
        toolset.contexts[name] = tuple(toolset.tools)
    return toolset
