"""What OpenCode calls its tools, and ours."""

from taskflow.clients.launch import SERVER_NAME
from taskflow.roles import Capability, Role

TOOL_PREFIX = f"{SERVER_NAME}_"
EDITING_TOOLS = ("write", "edit", "multiedit", "apply_patch")
# Every role may read. One permission, `edit`, covers all the editing tools.
_PERMISSIONS = {Capability.RUN_COMMANDS: "bash", Capability.EDIT_FILES: "edit"}
_NEVER_NEEDED = ("task", "webfetch", "websearch", "todowrite", "skill")


def denied_permissions(role: Role) -> list[str]:
    """The built-in tools that the role doesn't get."""
    return [*(name for needed, name in _PERMISSIONS.items() if needed not in role.capabilities), *_NEVER_NEEDED]
