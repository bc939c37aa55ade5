"""The markers that git leaves in a file that it couldn't merge."""

import re

from taskflow.model.text import normalize_text

_MARKER_OR_FENCE = re.compile(r"^(?:(<{7}|>{7})(?= |$)|[ \t]*(`{3,}|~{3,}))", re.MULTILINE)


def conflict_line(text: str, *, may_be_quoted: bool = False) -> int | None:
    """Where the first conflict begins. With `may_be_quoted`, one that begins inside a code fence doesn't count."""
    if "<<<<<<<" not in text:
        return None
    text, start, fence = normalize_text(text), None, ""
    for match in _MARKER_OR_FENCE.finditer(text):
        if match[2]:
            fence = match[2] if not fence else "" if match[2].startswith(fence) else fence
        elif match[1].startswith(">"):
            if start is not None:
                return text.count("\n", 0, start) + 1
        elif start is None and not (may_be_quoted and fence):
            start = match.start()
    return None


def describe_conflict(name: str, line: int) -> str:
    return f"{name}, line {line}: unresolved git conflict markers."
