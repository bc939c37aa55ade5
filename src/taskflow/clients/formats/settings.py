"""Reading a client's settings file, and finding a place in its data. Hooks do that too, so it imports little."""

import re
import tomllib
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.shapes import load_json, parse_as
from taskflow.store import files
from taskflow.text import normalize_text

Json = dict[str, Any]

# Strings are matched too, so that what they hold is passed over.
_STRING = rb'"(?:\\.|[^"\\\n])*"'
_COMMENT = re.compile(_STRING + rb"|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + rb"|[\[{,]\s*,|(,)(?=\s*[]}])")


def read_settings(root: Path, name: str, *, comments: bool = False) -> Json:
    """JSON, or TOML by its name. A missing or blank file is empty. `comments` allows trailing commas too."""
    return parse_settings(files.read_text(root / name, name) or "", name, comments=comments)


def parse_settings(text: str, name: str, *, comments: bool = False) -> Json:
    text = as_strict_json(normalize_text(text)) if comments else normalize_text(text)
    with errors_as_broken_file(name):
        if name.endswith(".toml"):
            return tomllib.loads(text)
        return parse_as(load_json(text, name), dict[str, object]) if text.strip() else {}


@contextmanager
def errors_as_broken_file(name: str) -> Generator[None]:
    """Within this block, data of the wrong shape is a fault of that file."""
    try:
        yield
    except tomllib.TOMLDecodeError as error:
        raise BrokenFile(f"{name} is not valid TOML: {error}") from None
    except InvalidInput as error:
        raise BrokenFile(f"{name}: {error}") from None


def get_or_create(parent: Json, key: str, kind: type) -> Any:
    """The list or object under `key`, added if it is missing."""
    parse_as(parent.setdefault(key, kind()), list[object] if kind is list else dict[str, object], key)
    return parent[key]


def drop_empty(parent: Json, *keys: str) -> None:
    for key in keys:
        if not parent[key]:
            del parent[key]


def as_strict_json(text: str) -> str:
    """With spaces in place of comments and trailing commas, so that everything else keeps its line and byte offset."""
    return _blank(_TRAILING_COMMA, blank_comments(text.encode())).decode()


def blank_comments(source: bytes) -> bytes:
    return _blank(_COMMENT, source)


def comments_in(source: bytes) -> list[bytes]:
    return [comment for comment in _COMMENT.findall(source) if comment]


def _blank(pattern: re.Pattern[bytes], source: bytes) -> bytes:
    return pattern.sub(lambda found: re.sub(rb"[^\r\n]", b" ", found[0]) if found[1] else found[0], source)
