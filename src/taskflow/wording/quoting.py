"""Putting agents' text into Markdown so that it stays in its place: it can open no block, tag, link or image."""

import re

from taskflow.model.text import one_line, printable

# A simple code span is harmless, and is kept.
_SPAN_OR_MARK = re.compile(r"(?<!`)(`[^`]+`)(?!`)|[\\`*\[\]<>&|~$#]|(?<![^\W_])_|_(?![^\W_])|(?<![^\W_])@(?=\w)")
# A word joiner, which is invisible, keeps `@property` from notifying the user of that name.
_ESCAPES = {"@": "@&#8288;"}
_BLOCK_START = re.compile(r"^(\d+(?=[.)])|(?=[-+=]))")


def inline(text: str, limit: int = 200) -> str:
    """As part of one line."""
    line = one_line(printable(text), limit)
    escaped = _SPAN_OR_MARK.sub(lambda found: found[1] or _ESCAPES.get(found[0], f"\\{found[0]}"), line)
    return _BLOCK_START.sub(r"\1\\", escaped)


def code(text: str) -> str:
    line = one_line(printable(text), 200)
    ticks = _longer_ticks(line, 1)
    return f"{ticks} {line} {ticks}" if "`" in line or not line else f"`{line}`"


def fenced(text: str) -> str:
    fence = _longer_ticks(text, 3)
    return f"{fence}text\n{printable(text)}\n{fence}"


def _longer_ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
