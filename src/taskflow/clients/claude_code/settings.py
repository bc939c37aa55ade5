"""Reading Claude Code's settings from a hook, where a broken file counts as empty."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

PROJECT_FILE = ".claude/settings.json"
PROJECT_FILES = (".claude/settings.local.json", PROJECT_FILE)


def of_project(folder: Path) -> Iterator[dict[str, Any]]:
    return _read(*(folder / name for name in PROJECT_FILES))


def in_force(folder: Path) -> Iterator[dict[str, Any]]:
    """The one that takes precedence comes first."""
    yield from of_project(folder)
    yield from _read(user_folder() / "settings.json")


def user_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude"))


def _read(*paths: Path) -> Iterator[dict[str, Any]]:
    for path in filter(os.path.isfile, paths):
        with suppress(OSError, ValueError, TypeError):
            yield dict(json.loads(path.read_bytes()))
