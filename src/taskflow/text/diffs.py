"""How two texts differ, and the markers that git leaves in a file that it couldn't merge."""

import difflib
import re
from collections import Counter

from taskflow.text import normalize_text

_MOST_LINE_PAIRS = 5_000**2  # Aligning is quadratic at worst.

_MARKER_OR_FENCE = re.compile(r"^(?:(<{7}|>{7})(?= |$)|[ \t]*(`{3,}|~{3,}))", re.MULTILINE)


def diff(old: str, new: str, context: int = 1) -> str:
    """The hunks of a unified diff. It is empty only if the texts are the same."""
    old, new = normalize_text(old), normalize_text(new)
    before, after = old.splitlines(), new.splitlines()
    if before == after:
        return "" if old == new else "@@ only a line break changed, such as the one at the end @@"
    if len(before) * len(after) <= _MOST_LINE_PAIRS:
        return "\n".join(list(difflib.unified_diff(before, after, lineterm="", n=context))[2:])
    gone, added = set(before) - set(after), set(after) - set(before)
    lines = [f"-{line}" for line in before if line in gone] + [f"+{line}" for line in after if line in added]
    first = next(
        (n for n, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]),
        min(len(before), len(after)),
    )
    summary = "these lines went and came, and others may have moved" if lines else "lines were moved or repeated"
    return "\n".join([f"@@ too long to show in full; from line {first + 1} on, {summary} @@", *lines])


def share_kept(old: str, new: str) -> float:
    """How much of the old text, by its words, is still in the new one."""
    words = Counter(old.split())
    return (words & Counter(new.split())).total() / words.total() if words else 1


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
