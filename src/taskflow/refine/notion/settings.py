"""The two Notion settings: from the environment, or else from the project's .env."""

import io
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

TOKEN = "NOTION_TOKEN"
DATABASE_ID = "NOTION_DATABASE_ID"
KEYS = (TOKEN, DATABASE_ID)


def notion_settings(root: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """Those that are set. Nothing else is taken from .env: a cloned repository must not redirect the token."""
    in_file: Mapping[str, str | None] = {}
    with suppress(OSError):
        # Not a pipe, as some secret managers leave there: opening one can wait for ever.
        if (root / ".env").is_file() and "NOTION_" in (text := (root / ".env").read_text("utf-8-sig", "replace")):
            from dotenv import dotenv_values

            in_file = dotenv_values(stream=io.StringIO(text), interpolate=False)
    return {key: value for key in KEYS if (value := (environment.get(key) or in_file.get(key) or "").strip())}


def is_set_up(root: Path, environment: Mapping[str, str]) -> bool:
    return len(notion_settings(root, environment)) == len(KEYS)
