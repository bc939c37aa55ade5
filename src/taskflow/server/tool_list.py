"""Which tools a client may call."""

from collections.abc import Mapping
from typing import Any

from taskflow.model.errors import NotFound
from taskflow.model.text import closest_matches, quote_list
from taskflow.server import arguments
from taskflow.server.toolset import Injected, Tool, Toolset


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
