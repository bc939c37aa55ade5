"""The table of agent clients."""

from importlib import import_module

from taskflow.clients.adapter import Client

DEFAULT_CLIENT = "claude-code"
# Each adapter's module and name. They are imported on demand, so that a hook loads only its own.
CLIENTS = {
    "claude-code": ("claude_code.client", "CLAUDE_CODE"),
    "claude-plugin": ("manual", "CLAUDE_PLUGIN"),
    "claude-desktop": ("manual", "CLAUDE_DESKTOP"),
    "cursor": ("manual", "CURSOR"),
    "vscode": ("manual", "VSCODE"),
    "codex": ("codex.client", "CODEX"),
    "gemini": ("gemini.client", "GEMINI"),
    "opencode": ("opencode.client", "OPENCODE"),
}


def has_installer(name: str) -> bool:
    """Whether `init --write` can set the client up. For the others, it only prints the entry."""
    return CLIENTS[name][0] != "manual"


def load_client(name: str) -> Client:
    module, adapter = CLIENTS[name]
    return getattr(import_module(f"taskflow.clients.{module}"), adapter)
