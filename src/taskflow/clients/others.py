"""The server entry for clients that we don't configure ourselves, each in its documented format."""

import json
import os
import shutil
from pathlib import Path
from typing import NamedTuple

from taskflow.clients.launch import SERVER_NAME, server_command
from taskflow.model.shapes import dump_json
from taskflow.store.discovery import WORKING_DIR

AGENT_INSTRUCTION = (
    "For any work that isn't trivial, use the taskflow MCP tools: call resume_task first, then investigate, plan and "
    "write a checklist before editing source, and finish with complete_task."
)


class _Client(NamedTuple):
    settings: str
    instructions: str
    section: str = "mcpServers"
    project_variable: str | None = None


CLIENTS = {
    "claude-desktop": _Client(
        "claude_desktop_config.json (Settings > Developer > Edit Config)", "the project's instructions, or CLAUDE.md"
    ),
    "cursor": _Client(".cursor/mcp.json", "AGENTS.md", project_variable="${workspaceFolder}"),
    "vscode": _Client(".vscode/mcp.json", "AGENTS.md", "servers", "${workspaceFolder}"),
    "gemini": _Client(".gemini/settings.json", "GEMINI.md (or AGENTS.md, if Gemini is set to read that)"),
    "codex": _Client(".codex/config.toml (read in trusted projects only)", "AGENTS.md", "mcp_servers"),
}


def describe(name: str, root: Path) -> str:
    client, command = CLIENTS[name], server_command()
    if name == "claude-desktop":  # It doesn't get the PATH of the user's shell.
        command = os.path.abspath(shutil.which(command) or command)
    folder = client.project_variable or str(root)
    if name == "codex":
        command, folder = (json.dumps(text, ensure_ascii=False) for text in (command, folder))
        entry = (
            f"[{client.section}.{SERVER_NAME}]\ncommand = {command}\nargs = []\nenv = {{ {WORKING_DIR} = {folder} }}"
        )
    else:
        kind = {"type": "stdio"} if client.project_variable else {}
        server: dict[str, object] = {**kind, "command": command, "args": [], "env": {WORKING_DIR: folder}}
        entry = dump_json({client.section: {SERVER_NAME: server}})
    return (
        f"Add this to {client.settings}:\n\n{entry}\n\nAnd this line to {client.instructions}:\n\n{AGENT_INSTRUCTION}"
    )
