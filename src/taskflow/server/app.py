"""Putting the MCP server together."""

from collections.abc import Mapping
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from mcp import types
from mcp.server import NotificationOptions, Server
from mcp.server.models import InitializationOptions

from taskflow.registry import plug_in
from taskflow.server import guidance
from taskflow.server.call import Call
from taskflow.server.dispatcher import Dispatcher
from taskflow.server.lookups import Lookups, PromptChanges
from taskflow.server.toolset import ToolList, Toolset
from taskflow.store.workspace import Workspace
from taskflow.workflow.rules import templates


class _Server(Server[Any]):
    announces = NotificationOptions()

    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        # The SDK's transports ask for these without arguments.
        return super().create_initialization_options(self.announces)


def create_server(
    workspace: Workspace,
    toolsets: Mapping[str, Toolset],
    *,
    focus: bool = False,
    role: str = "",
    over_http: bool = False,
) -> Server[Any]:
    """With `focus`, the server keeps the state of one connection, so it must serve only one."""
    plug_in(workspace, toolsets)
    if focus:
        from taskflow.server.focus.tool_list import FocusToolList

        tool_list, instructions = FocusToolList(workspace, toolsets), "focus/instructions.md"
    else:
        tool_list, instructions = ToolList(toolsets), "instructions.md"
    dispatcher = Dispatcher(workspace, tool_list, role, over_http=over_http)
    lookups = Lookups(workspace, list(toolsets.values()))
    prompts: dict[str, Any] = {"on_list_prompts": lookups.list_prompts}
    if prompts_vary := any(toolset.prompts_vary for toolset in toolsets.values()):
        changes = PromptChanges(lookups.list_prompts)
        prompts = {
            "on_list_prompts": changes.list_prompts,
            "on_subscriptions_listen": changes.listen,
            "lifespan": changes.watching,
        }
    server = _Server(
        "taskflow",
        version=version("taskflow-mcp"),
        instructions=_instructions(workspace, instructions),
        on_list_tools=dispatcher.list,
        on_call_tool=dispatcher.call,
        on_get_prompt=lookups.get_prompt,
        on_list_resources=lookups.list_resources,
        on_list_resource_templates=lookups.list_templates,
        on_read_resource=lookups.read_resource,
        on_completion=lookups.complete,
        **prompts,
    )
    server.announces = NotificationOptions(prompts_changed=prompts_vary, tools_changed=focus)
    if any(tool.handler.takes(Call) for tool in tool_list.known.values()):
        # Registering this declares the logging capability; the constructor's argument for it is deprecated.
        server.add_request_handler("logging/setLevel", types.SetLevelRequestParams, dispatcher.set_log_level)
    return server


def _instructions(workspace: Workspace, file: str) -> str:
    text = files("taskflow.server").joinpath(file).read_text(encoding="utf-8").strip()
    return f"{text}\n\n{guidance.INSTRUCTION}" if templates.is_in_use(workspace) else text
