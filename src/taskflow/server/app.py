"""Putting the MCP server together."""

from collections.abc import Mapping
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from mcp import types
from mcp.server import NotificationOptions, Server
from mcp.server.models import InitializationOptions

from taskflow.server.call import Call
from taskflow.server.calls import Calls
from taskflow.server.library import Library
from taskflow.server.menu import Menu
from taskflow.server.prompt_changes import PromptChanges
from taskflow.server.toolset import Toolset
from taskflow.store.workspace import Workspace


class _Server(Server[Any]):
    announces = NotificationOptions()

    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        # The SDK's transports ask for these without arguments.
        return super().create_initialization_options(self.announces)


def create_server(workspace: Workspace, toolsets: Mapping[str, Toolset], *, focus: bool = False) -> Server[Any]:
    """With `focus`, the server keeps the state of one connection, so it must serve only one."""
    if focus:
        from taskflow.server.focus.menu import FocusMenu

        menu, instructions = FocusMenu(workspace, toolsets), "focus/instructions.md"
    else:
        menu, instructions = Menu(toolsets), "instructions.md"
    calls, library = Calls(workspace, menu), Library(workspace, list(toolsets.values()))
    prompts: dict[str, Any] = {"on_list_prompts": library.list_prompts}
    if prompts_vary := any(toolset.prompts_vary for toolset in toolsets.values()):
        changes = PromptChanges(library.list_prompts)
        prompts = {
            "on_list_prompts": changes.list_prompts,
            "on_subscriptions_listen": changes.listen,
            "lifespan": changes.watching,
        }
    server = _Server(
        "taskflow",
        version=version("taskflow-mcp"),
        instructions=files("taskflow.server").joinpath(instructions).read_text(encoding="utf-8").strip(),
        on_list_tools=calls.list,
        on_call_tool=calls.call,
        on_get_prompt=library.get_prompt,
        on_list_resources=library.list_resources,
        on_list_resource_templates=library.list_templates,
        on_read_resource=library.read_resource,
        on_completion=library.complete,
        **prompts,
    )
    server.announces = NotificationOptions(prompts_changed=prompts_vary, tools_changed=focus)
    if any(tool.handler.takes(Call) for tool in menu.known.values()):
        # Registering this declares the logging capability; the constructor's argument for it is deprecated.
        server.add_request_handler("logging/setLevel", types.SetLevelRequestParams, calls.set_log_level)
    return server
