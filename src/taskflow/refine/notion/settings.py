"""What is needed before connecting: the token and database id, from the environment or an untracked .env."""

import io
import re
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from taskflow.store.repository import GitFailed, is_tracked

TOKEN = "NOTION_TOKEN"
DATABASE_ID = "NOTION_DATABASE_ID"
KEYS = (TOKEN, DATABASE_ID)

_ID = r"([0-9a-f]{8}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{12})"
# A page that is open beside its database is in `p`. Other ids in the query, such as the view's, don't count.
_ID_FORMS = (rf"^{_ID}$", rf"^[^#]*/[^#]*[?&]p={_ID}", rf"^[^?#]*\.[^?#]*/[^?#]*?{_ID}/?(?:[?#]|$)")


def notion_settings(root: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """Those that are set. Nothing else is taken from .env: a cloned repository must not redirect the token."""
    settings = _pick_settings(environment)
    if len(settings) < len(KEYS) and (in_file := _read_env_file(root)) and not _reason_to_ignore_env(root):
        return in_file | settings
    return settings


def is_set_up(root: Path, environment: Mapping[str, str]) -> bool:
    return len(notion_settings(root, environment)) == len(KEYS)


def ignored_env_warning(root: Path) -> str | None:
    """Says why, if .env has Notion settings that are not used."""
    reason = _read_env_file(root) and _reason_to_ignore_env(root)
    return f"The Notion settings in .env are ignored: {reason}, so it may have come with a clone." if reason else None


def notion_id(text: str) -> str | None:
    """The id with dashes, from one with or without them, or from a pasted URL."""
    text = text.strip().lower()
    matches = (re.match(form, text) for form in _ID_FORMS if len(text) <= 500)
    return next((str(uuid.UUID(match[1])) for match in matches if match), None)


def _reason_to_ignore_env(root: Path) -> str | None:
    """A clone's .env could send the user's work to a stranger's database. A link counts as itself, not its target."""
    try:
        return "git tracks that file" if is_tracked(root.resolve() / ".env") else None
    except GitFailed:
        return "git can't tell whether it tracks that file"


def _read_env_file(root: Path) -> dict[str, str]:
    with suppress(OSError):
        # Not a pipe, as some secret managers leave there: opening one can wait for ever.
        if (root / ".env").is_file() and "NOTION_" in (text := (root / ".env").read_text("utf-8-sig", "replace")):
            from dotenv import dotenv_values

            return _pick_settings(dotenv_values(stream=io.StringIO(text), interpolate=False))
    return {}


def _pick_settings(variables: Mapping[str, str | None]) -> dict[str, str]:
    return {key: value for key in KEYS if (value := (variables.get(key) or "").strip())}
