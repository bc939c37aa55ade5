"""What Claude Code calls its tools, and ours."""

from taskflow.clients.launch import SERVER_NAME
from taskflow.roles import Capability, Role

TOOL_PREFIX = f"mcp__{SERVER_NAME}__"
EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_TOOLS = {
    Capability.READ_FILES: ("Read", "Grep", "Glob"),
    Capability.RUN_COMMANDS: ("Bash",),
    Capability.EDIT_FILES: ("Write", "Edit"),
    Capability.EDIT_NOTEBOOKS: ("NotebookEdit",),
}


def built_in_tools(role: Role) -> list[str]:
    return [tool for capability in role.capabilities for tool in _TOOLS[capability]]
