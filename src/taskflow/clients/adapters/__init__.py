"""One module for each agent client: its files as data, and the translation of its hook events."""

from importlib import import_module

from taskflow.clients.adapters.client import Client

DEFAULT_CLIENT = "claude-code"
# They are imported on demand, so that a hook loads only its own.
CLIENTS = {
    "claude-code": "claude_code.CLAUDE_CODE",
    "claude-plugin": "manual.CLAUDE_PLUGIN",
    "claude-desktop": "manual.CLAUDE_DESKTOP",
    "cursor": "manual.CURSOR",
    "vscode": "manual.VSCODE",
    "codex": "codex.CODEX",
    "gemini": "gemini.GEMINI",
    "opencode": "opencode.OPENCODE",
}


def load_client(name: str) -> Client:
    module, _, adapter = CLIENTS[name].partition(".")
    return getattr(import_module(f"{__name__}.{module}"), adapter)
