"""Reading the server's entry in .codex/config.toml."""

import tomllib
from pathlib import Path

from taskflow.clients import server_entries
from taskflow.clients.json_members import Json
from taskflow.clients.launch import SERVER_NAME, Launch
from taskflow.model.errors import BrokenFile
from taskflow.model.text import normalize_text
from taskflow.store import files

FILE = ".codex/config.toml"
SECTION = "mcp_servers"
TOOL_PREFIX = f"mcp__{SERVER_NAME}__"


def written_in(folder: Path) -> Launch | None:
    return server_entries.read(read_toml(folder / FILE, FILE), FILE, SECTION)


def read_toml(path: Path, name: str) -> Json:
    """Empty if there is no such file."""
    try:
        return tomllib.loads(normalize_text(files.read_text(path, name) or ""))
    except tomllib.TOMLDecodeError as error:
        raise BrokenFile(f"{name} is not valid TOML: {error}") from None
