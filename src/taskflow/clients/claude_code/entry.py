"""The server's entry in .mcp.json."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from taskflow.clients.launch import SERVER_NAME, Launch
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.shapes import load_json, parse_as
from taskflow.model.text import normalize_text
from taskflow.store import files

FILE = ".mcp.json"


def written_in(folder: Path, environment: Mapping[str, str]) -> Launch | None:
    text = normalize_text(files.read_text(folder / FILE, FILE) or "")
    try:
        data = parse_as(load_json(text, FILE), dict[str, object]) if text.strip() else {}
        entry = parse_as(data.get("mcpServers", {}), dict[str, object], "mcpServers").get(SERVER_NAME)
        if not (isinstance(entry, dict) and "command" in entry):
            return None
        known = {key: value for key, value in cast(dict[str, Any], entry).items() if key in Launch.__annotations__}
        return parse_as(known, Launch, f"mcpServers.{SERVER_NAME}").expanded(environment)
    except InvalidInput as error:
        raise BrokenFile(f"{FILE}: {error}") from None
