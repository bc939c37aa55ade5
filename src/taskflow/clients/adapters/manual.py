"""The clients for which `init` installs nothing. We don't read their settings either."""

import os
import shutil
from pathlib import Path

from taskflow.clients.adapters.client import Client
from taskflow.clients.formats.server_entry import EntryFormat, server_command


class _Editor(Client):
    def __init__(self, name: str, title: str, file: str, section: str) -> None:
        self.name, self.title, self.entry = name, title, EntryFormat(file, {"type": "stdio"}, section)

    def project_and_command(self, root: Path) -> tuple[str, str]:
        return "${workspaceFolder}", server_command()


class _ClaudeDesktop(Client):
    name = "claude-desktop"
    title = "Claude Desktop"
    entry = EntryFormat("claude_desktop_config.json")
    where_to_paste = f"{entry.file} (Settings > Developer > Edit Config)"
    instructions_file = "the project's instructions, or CLAUDE.md"

    def project_and_command(self, root: Path) -> tuple[str, str]:
        # It doesn't get the PATH of the user's shell.
        return str(root), os.path.abspath(shutil.which(server_command()) or server_command())


class _ClaudePlugin(Client):
    """The plug-in brings everything but the store, whose presence switches it on."""

    name = "claude-plugin"
    title = "Claude Code's plug-in"
    entry = EntryFormat("the plug-in")
    needs_store = True

    def instructions(self, root: Path) -> str:
        command = "/taskflow:taskflow <what to do>"
        return f"Next: With the plug-in installed, start Claude Code in {root}, and type {command}."

    def removal_instructions(self) -> str:
        return "To switch the plug-in off here, run `claude plugin disable taskflow --scope local`."


CLAUDE_DESKTOP = _ClaudeDesktop()
CLAUDE_PLUGIN = _ClaudePlugin()
CURSOR = _Editor("cursor", "Cursor", ".cursor/mcp.json", "mcpServers")
VSCODE = _Editor("vscode", "VS Code", ".vscode/mcp.json", "servers")
