"""The two Notion settings: from the environment, or else from the project's .env, if git doesn't track it."""

import io
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from taskflow.store.repository import GitFailed, is_tracked

TOKEN = "NOTION_TOKEN"
DATABASE_ID = "NOTION_DATABASE_ID"
KEYS = (TOKEN, DATABASE_ID)


def notion_settings(root: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """Those that are set. Nothing else is taken from .env: a cloned repository must not redirect the token."""
    settings = _among(environment)
    if len(settings) < len(KEYS) and (in_file := _in_env_file(root)) and not _distrust(root):
        return in_file | settings
    return settings


def is_set_up(root: Path, environment: Mapping[str, str]) -> bool:
    return len(notion_settings(root, environment)) == len(KEYS)


def ignored_env_warning(root: Path) -> str | None:
    """Says why, if .env has Notion settings that are not used."""
    reason = _in_env_file(root) and _distrust(root)
    return f"The Notion settings in .env are ignored: {reason}, so it may have come with a clone." if reason else None


def _distrust(root: Path) -> str | None:
    """A clone's .env could send the user's work to a stranger's database. A link counts as itself, not its target."""
    try:
        return "git tracks that file" if is_tracked(root.resolve() / ".env") else None
    except GitFailed:
        return "git can't tell whether it tracks that file"


def _in_env_file(root: Path) -> dict[str, str]:
    with suppress(OSError):
        # Not a pipe, as some secret managers leave there: opening one can wait for ever.
        if (root / ".env").is_file() and "NOTION_" in (text := (root / ".env").read_text("utf-8-sig", "replace")):
            from dotenv import dotenv_values

            return _among(dotenv_values(stream=io.StringIO(text), interpolate=False))
    return {}


def _among(variables: Mapping[str, str | None]) -> dict[str, str]:
    return {key: value for key in KEYS if (value := (variables.get(key) or "").strip())}
