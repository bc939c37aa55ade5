"""Setting a client up by hand: `init` without `--write` prints the server entry in the client's documented format."""

import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from taskflow.clients.adapter import Client, Decision, Payload, Plan
from taskflow.clients.codex import config_file as codex_config
from taskflow.clients.findings import Finding
from taskflow.clients.gemini import entry as gemini
from taskflow.clients.launch import SERVER_NAME, server_command
from taskflow.clients.opencode import entry as opencode
from taskflow.model.shapes import dump_json
from taskflow.store.discovery import WORKING_DIR
from taskflow.store.workspace import Workspace

_AGENT_INSTRUCTION = (
    "For any work that isn't trivial, use the taskflow MCP tools: call resume_task first, then investigate, plan and "
    "write a checklist before editing source, and finish with complete_task."
)


@dataclass
class _ManualClient:
    """It has no hooks, and we don't read its settings."""

    title: str
    entry_file: str
    instructions_file: str
    format_entry: Callable[[Path], str]

    def install(self, root: Path, *, force: bool) -> Plan:
        entry = f"Add this to {self.entry_file}:\n\n{self.format_entry(root)}"
        return Plan([], f"{entry}\n\nAnd this line to {self.instructions_file}:\n\n{_AGENT_INSTRUCTION}")

    def remove(self, root: Path, *, force: bool) -> Plan:
        return Plan([], f"Take the taskflow entry out of {self.entry_file} yourself.")

    def diagnose(self, workspace: Workspace) -> Iterable[Finding]:
        return ()

    def server_entry(self, folder: Path, environment: Mapping[str, str], *, inherited: bool = True) -> None:
        return None

    def launch_folder(self, payload: Payload, environment: Mapping[str, str]) -> Path:
        return Path.cwd()

    def read_event(self, payload: Payload, launch_folder: Path) -> None:
        return None

    def thread_of(self, payload: Payload) -> None:
        return None

    def write_decision(self, payload: Payload, decision: Decision) -> Payload:
        return {}


class _PluginProject(_ManualClient):
    """The plug-in brings everything but the store, whose presence switches it on."""

    def install(self, root: Path, *, force: bool) -> Plan:
        return Plan([], self.format_entry(root), needs_store=True)

    def remove(self, root: Path, *, force: bool) -> Plan:
        return Plan([], "To switch the plug-in off here, run `claude plugin disable taskflow --scope local`.")


def _entry(folder: Path | str) -> dict[str, object]:
    return {"command": server_command(), "args": [], "env": {WORKING_DIR: str(folder)}}


def _json_entry(folder: Path | str, section: str = "mcpServers", **fields: str) -> str:
    return dump_json({section: {SERVER_NAME: _entry(folder) | fields}})


def _editor_entry(section: str) -> Callable[[Path], str]:
    return lambda _root: _json_entry("${workspaceFolder}", section, type="stdio")


def _desktop_entry(root: Path) -> str:
    # Claude Desktop doesn't get the PATH of the user's shell.
    return _json_entry(root, command=os.path.abspath(shutil.which(server_command()) or server_command()))


def _gemini_entry(root: Path) -> str:
    env = gemini.DEFAULTS["env"] | {WORKING_DIR: str(root)}
    return dump_json({"mcpServers": {SERVER_NAME: _entry(root) | gemini.DEFAULTS | {"env": env}}})


def _opencode_entry(root: Path) -> str:
    server = {**opencode.DEFAULTS, "command": [server_command()], "environment": {WORKING_DIR: str(root)}}
    return dump_json({"mcp": {SERVER_NAME: server}})


def _toml_entry(root: Path) -> str:
    return codex_config.format_entry(_entry(root) | codex_config.DEFAULTS)


CLAUDE_DESKTOP: Client = _ManualClient(
    "Claude Desktop",
    "claude_desktop_config.json (Settings > Developer > Edit Config)",
    "the project's instructions, or CLAUDE.md",
    _desktop_entry,
)
CLAUDE_PLUGIN: Client = _PluginProject(
    "Claude Code's plug-in",
    "the plug-in",
    "",
    lambda root: (
        f"Next: With the plug-in installed, start Claude Code in {root}, and type /taskflow:taskflow <what to do>."
    ),
)
CURSOR: Client = _ManualClient("Cursor", ".cursor/mcp.json", "AGENTS.md", _editor_entry("mcpServers"))
VSCODE: Client = _ManualClient("VS Code", ".vscode/mcp.json", "AGENTS.md", _editor_entry("servers"))
GEMINI: Client = _ManualClient(
    "Gemini CLI", ".gemini/settings.json", "GEMINI.md (or AGENTS.md, if Gemini is set to read that)", _gemini_entry
)
CODEX: Client = _ManualClient("Codex", ".codex/config.toml (read in trusted projects only)", "AGENTS.md", _toml_entry)
OPENCODE: Client = _ManualClient("OpenCode", opencode.FILE, "AGENTS.md", _opencode_entry)
BY_HAND = {
    "claude-desktop": CLAUDE_DESKTOP,
    "cursor": CURSOR,
    "vscode": VSCODE,
    "gemini": GEMINI,
    "opencode": OPENCODE,
    "codex": CODEX,
}
