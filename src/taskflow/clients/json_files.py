"""Reading a client's JSON settings. Hooks do that too, so it imports little."""

from pathlib import Path
from typing import Any

from taskflow.clients.jsonc import as_strict_json
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.shapes import load_json, parse_as
from taskflow.model.text import normalize_text
from taskflow.store import files


def read_json(root: Path, name: str, *, comments: bool = False) -> dict[str, Any]:
    """A missing or blank file counts as an empty object. `comments` allows trailing commas too."""
    text = normalize_text(files.read_text(root / name, name) or "")
    if comments:
        text = as_strict_json(text)
    try:
        return parse_as(load_json(text, name), dict[str, object]) if text.strip() else {}
    except InvalidInput as error:
        raise BrokenFile(f"{name}: {error}") from None
