"""Where the plug-in acts. It is installed once for all projects, and `scripts/write-docs` makes its files."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from taskflow.clients import command_lines
from taskflow.clients.claude_code import entry, settings
from taskflow.clients.claude_code.names import PLUGIN_NAME
from taskflow.clients.findings import Finding, init_command
from taskflow.model.errors import TaskflowError
from taskflow.store.discovery import find_project
from taskflow.store.workspace import Workspace


def should_serve(launch_folder: Path) -> bool:
    """Claude Code also starts the server of a .mcp.json in a parent folder."""
    with suppress(TaskflowError):
        if any(entry.written_in(folder, os.environ) for folder in (launch_folder, *launch_folder.parents)):
            return False
    return _has_store(launch_folder)


def should_answer_hooks(launch_folder: Path) -> bool:
    """The project's own hooks run only if Claude Code was launched in their folder."""
    for each in settings.of_project(launch_folder):
        with suppress(KeyError, TypeError):
            hooks = (hook for group in each["hooks"]["PreToolUse"] for hook in group["hooks"] if "command" in hook)
            if any(command_lines.runs_taskflow(hook["command"], "hook") for hook in hooks):
                return False
    return launch_folder != launch_folder.parent


def is_enabled(root: Path) -> bool:
    for each in settings.in_force(root):
        with suppress(KeyError, AttributeError):
            for name, is_on in each["enabledPlugins"].items():
                if name.startswith(f"{PLUGIN_NAME}@"):
                    return is_on is True
    return False


def diagnose(workspace: Workspace, subject: str) -> Finding:
    if not (shutil.which("taskflow") and shutil.which("taskflow-mcp")):
        return Finding(subject, "the plug-in needs taskflow on the PATH", "Install it, with `uv tool install .`.")
    if not workspace.store.is_dir():
        return Finding(
            subject, f"the plug-in is idle here; {init_command(workspace, '--client', 'claude-plugin')} starts it"
        )
    return Finding(subject, "the plug-in brings the hooks, the sub-agents and /taskflow")


def _has_store(launch_folder: Path) -> bool:
    with suppress(TaskflowError):
        return Workspace(find_project(None, os.environ, launch_folder).root).store.is_dir()
    return False
