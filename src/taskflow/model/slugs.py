"""Readable names made from titles."""

import secrets
import unicodedata
from collections.abc import Callable

from taskflow.model.ids import is_portable
from taskflow.model.text import normalize_name

_CHARACTERS = 40  # At four bytes each, still within the limit for an id.


def unique_slug(title: str, is_taken: Callable[[str], bool]) -> str:
    """A name that is taken gets a random ending. A counter would give two branches the same one."""
    text = normalize_name(title[:1_000].lower()).replace("'", "").replace("’", "")
    # Marks are kept: without its vowel signs, a word in Hindi or Thai is no word.
    kept = (c if unicodedata.category(c)[0] in "LMN" and not "\ufe00" <= c <= "\ufe0f" else " " for c in text)
    slug = "-".join("".join(kept).split())
    if len(slug) > _CHARACTERS:
        slug = slug[: _CHARACTERS + 1].rpartition("-")[0] or slug[:_CHARACTERS]
    name = slug
    while not name or not is_portable(name) or is_taken(name):
        name = f"{slug or 'untitled'}-{secrets.token_hex(2)}"
    return name
