"""The server's entry in .mcp.json."""

from collections.abc import Mapping
from pathlib import Path

from taskflow.clients import server_entries
from taskflow.clients.json_files import read_json
from taskflow.clients.launch import Launch

FILE = ".mcp.json"
DEFAULTS = {"type": "stdio"}


def written_in(folder: Path, environment: Mapping[str, str]) -> Launch | None:
    launch = server_entries.read(read_json(folder, FILE), FILE)
    return launch and launch.expanded(environment)
