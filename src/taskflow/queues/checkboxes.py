"""Finding and moving the items of a Markdown file without disturbing anything else.

This goes by indentation, as people do. CommonMark would pull the prose after an item into it, and would not see a
numbered item that follows prose.
"""

import re
from dataclasses import dataclass

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_ITEM = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]*\[([ xX]?)][ \t]+(\S.*)")
_FENCE = re.compile(r"[ \t]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)?(`{3,}(?=[^`]*$)|~{3,})")
_BOM = "\ufeff"


@dataclass(frozen=True)
class Entry:
    start: int
    end: int
    is_open: bool
    title: str
    details: tuple[str, ...]

    @property
    def text(self) -> str:
        return "\n".join([self.title, *self.details])


def parse(text: str) -> list[Entry]:
    """The outermost checkboxes. `text[start:end]` is an entry with all the lines that are indented below it."""
    lines = list(_LINE.finditer(text, len(_BOM) if text.startswith(_BOM) else 0))
    bare = [line[0].rstrip("\r\n") for line in lines]
    hidden = _inside_blocks(bare)
    entries: list[Entry] = []
    first = 0
    while first < len(lines):
        last = first
        if not hidden[first] and (item := _ITEM.match(bare[first])):
            depth = _depth(bare[first])
            for below in range(first + 1, len(lines)):
                if bare[below].strip():
                    if _depth(bare[below]) <= depth and not hidden[below]:
                        break
                    last = below
            margin = bare[first][: -len(bare[first].lstrip(" \t"))]
            details = tuple(line.removeprefix(margin) for line in bare[first + 1 : last + 1])
            entries.append(
                Entry(lines[first].start(), lines[last].end(), not item[1].strip(), item[2].rstrip(), details)
            )
        first = last + 1
    return entries


def without(text: str, entry: Entry) -> str:
    return text[: entry.start] + text[entry.end :]


def appended(text: str, lines: str) -> str:
    """`lines` at the end, with the file's own line ends."""
    line_end = found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\n"
    gap = line_end if text.removeprefix(_BOM) and not text.endswith(("\r", "\n")) else ""
    return text + gap + lines.replace("\n", line_end)


def unboxed(text: str) -> str:
    """An item's text, also if it was given with its bullet and checkbox."""
    title, line_end, rest = text.strip().partition("\n")
    return (item[2] if (item := _ITEM.match(title)) else title).strip() + line_end + rest


def _depth(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


def _inside_blocks(lines: list[str]) -> list[bool]:
    """For each line, whether it continues a code fence or an HTML comment."""
    hidden: list[bool] = []
    closer: re.Pattern[str] | None = None
    depth = 0
    for line in lines:
        # A block that an item left open ends with that item, and doesn't swallow the rest of the queue.
        if closer and _depth(line) + 1 < depth and _ITEM.match(line):
            closer = None
        hidden.append(closer is not None)
        if closer:
            closer = None if closer.search(line) else closer
        elif fence := _FENCE.match(line):
            closer, depth = re.compile(rf"^[ \t]*{fence[1]}+[ \t]*$"), _depth(line)
        elif line.lstrip().startswith("<!--") and "-->" not in line:
            closer, depth = re.compile("-->"), _depth(line)
    return hidden
