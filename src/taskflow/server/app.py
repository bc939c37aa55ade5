"""Putting the MCP server together."""

from collections.abc import Mapping
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from mcp.server import Server

from taskflow.server.calls import Calls
from taskflow.server.library import Library
from taskflow.server.toolset import Toolset
from taskflow.store.workspace import Workspace


def create_server(workspace: Workspace, toolsets: Mapping[str, Toolset]) -> Server[Any]:
    calls = Calls(workspace, {name: tool for toolset in toolsets.values() for name, tool in toolset.tools.items()})
    library = Library(workspace, list(toolsets.values()))
    return Server(
        "taskflow",
        version=version("taskflow-mcp"),
        instructions=files("taskflow.server").joinpath("instructions.md").read_text(encoding="utf-8").strip(),
        on_list_tools=calls.list,
        on_call_tool=calls.call,
        on_list_prompts=library.list_prompts,
        on_get_prompt=library.get_prompt,
        on_list_resources=library.list_resources,
        on_list_resource_templates=library.list_templates,
        on_read_resource=library.read_resource,
        on_completion=library.complete,
    )
