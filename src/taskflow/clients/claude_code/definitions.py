"""The hooks and sub-agents that `init` and the plug-in both give to Claude Code."""

import json
from collections.abc import Iterable, Sequence

from taskflow.clients.claude_code.names import EDITING_TOOLS, EXIT_PLAN_MODE, built_in_tools
from taskflow.clients.hooks import NOTED_TOOLS
from taskflow.clients.launch import SERVER_NAME
from taskflow.clients.plan_mode import PLANNING_TOOLS
from taskflow.roles import Role

# For the other clients that run these hooks. Of those, VS Code ignores matchers.
GUESTS_EDITS = "^(apply_patch|create|edit|Delete)$"
GUESTS_CALLS = f"^(MCP:|{SERVER_NAME}-).*"


def matchers(tool_prefix: str) -> dict[str, str | None]:
    """By event. `tool_prefix` is a regular expression."""
    return {
        "SessionStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": f"{'|'.join(EDITING_TOOLS)}|{tool_prefix}.*|{EXIT_PLAN_MODE}|{GUESTS_EDITS}",
        "PermissionRequest": f"{tool_prefix}({'|'.join(PLANNING_TOOLS)})|{EXIT_PLAN_MODE}",
        "PostToolUse": f"{tool_prefix}({'|'.join(NOTED_TOOLS)})|{EXIT_PLAN_MODE}|{GUESTS_CALLS}",
        "Stop": None,
        "SubagentStop": None,
    }


def agent_file(role: Role, our_tools: Iterable[str], tool_prefixes: Sequence[str]) -> str:
    tools = ", ".join([*built_in_tools(role), *(prefix + tool for tool in our_tools for prefix in tool_prefixes)])
    return (
        f"---\nname: {role.name}\ndescription: {json.dumps(role.purpose)}\ntools: {tools}\n---\n\n{role.instructions}\n"
    )
