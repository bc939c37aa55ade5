"""JSON with comments and trailing commas, as some clients allow it in their settings."""

import re

# Strings are matched too, so that what they hold is passed over.
_STRING = rb'"(?:\\.|[^"\\\n])*"'
_COMMENT = re.compile(_STRING + rb"|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + rb"|[\[{,]\s*,|(,)(?=\s*[]}])")


def as_strict_json(text: str) -> str:
    """With spaces in place of comments and trailing commas, so that everything else keeps its line and byte offset."""
    return _blank(_TRAILING_COMMA, blank_comments(text.encode())).decode()


def blank_comments(source: bytes) -> bytes:
    return _blank(_COMMENT, source)


def comments_in(source: bytes) -> list[bytes]:
    return [comment for comment in _COMMENT.findall(source) if comment]


def _blank(pattern: re.Pattern[bytes], source: bytes) -> bytes:
    return pattern.sub(lambda found: re.sub(rb"[^\r\n]", b" ", found[0]) if found[1] else found[0], source)
