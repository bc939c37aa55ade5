"""What Gemini CLI calls its tools, and ours."""

from taskflow.clients.launch import SERVER_NAME
from taskflow.roles import Capability, Role

TOOL_PREFIX = f"mcp_{SERVER_NAME}_"
EDITING_TOOLS = ("write_file", "replace")
SHELL_TOOL = "run_shell_command"
_TOOLS = {
    Capability.READ_FILES: ("read_file", "list_directory", "glob", "grep_search"),
    Capability.RUN_COMMANDS: (SHELL_TOOL,),
    Capability.EDIT_FILES: EDITING_TOOLS,
    Capability.EDIT_NOTEBOOKS: (),
}


def built_in_tools(role: Role) -> list[str]:
    return [tool for capability in role.capabilities for tool in _TOOLS[capability]]
