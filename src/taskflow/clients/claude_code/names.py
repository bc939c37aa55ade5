"""What Claude Code calls its tools, and ours."""

from taskflow.clients.launch import SERVER_NAME
from taskflow.roles import Capability, Role

PLUGIN_NAME = "taskflow"
TOOL_PREFIX = f"mcp__{SERVER_NAME}__"
PLUGIN_TOOL_PREFIX = f"mcp__plugin_{PLUGIN_NAME}_{SERVER_NAME}__"
PLUGIN_AGENT_PREFIX = f"{PLUGIN_NAME}:"
EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
GUESTS_EDITING_TOOLS = (
    *("create_file", "replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file"),  # VS Code
    *("edit_notebook_file", "apply_patch", "create", "edit", "Delete"),  # VS Code, Copilot CLI and Cursor
)
# Cursor doesn't name the server.
GUESTS_TOOL_PREFIXES = (f"mcp_{SERVER_NAME}_", f"{SERVER_NAME}-", "MCP:")
SHELLS = ("Bash", "PowerShell")
EXIT_PLAN_MODE = "ExitPlanMode"
_TOOLS = {
    Capability.READ_FILES: ("Read", "Grep", "Glob"),
    Capability.RUN_COMMANDS: SHELLS,
    Capability.EDIT_FILES: ("Write", "Edit"),
    Capability.EDIT_NOTEBOOKS: ("NotebookEdit",),
}


def built_in_tools(role: Role) -> list[str]:
    return [tool for capability in role.capabilities for tool in _TOOLS[capability]]


def our_tool(name: str) -> str | None:
    """The name without its prefix, if the tool is ours."""
    prefix = next((prefix for prefix in (TOOL_PREFIX, PLUGIN_TOOL_PREFIX) if name.startswith(prefix)), None)
    return prefix and name.removeprefix(prefix)
