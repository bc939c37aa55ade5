"""The server's entry in .mcp.json."""

from collections.abc import Mapping
from pathlib import Path

from taskflow.clients import server_entries
from taskflow.clients.launch import Launch
from taskflow.model.shapes import load_json
from taskflow.model.text import normalize_text
from taskflow.store import files

FILE = ".mcp.json"
DEFAULTS = {"type": "stdio"}


def written_in(folder: Path, environment: Mapping[str, str]) -> Launch | None:
    text = normalize_text(files.read_text(folder / FILE, FILE) or "")
    launch = server_entries.read(load_json(text, FILE), FILE) if text.strip() else None
    return launch and launch.expanded(environment)
