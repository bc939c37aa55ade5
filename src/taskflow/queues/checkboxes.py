"""Finding and moving the items of a Markdown file without disturbing anything else.

This goes by indentation, as people do. CommonMark would pull the prose after an item into it, and would not see a
numbered item that follows prose.
"""

import re
from dataclasses import dataclass

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BULLET = r"(?:[-*+]|\d{1,9}[.)])"
# The space after the box may be missing, but `[x](url)` is a link and `[]int` a type.
_ITEM = re.compile(rf"\s*{_BULLET}\s*\[([\sxX]?)](?:\s+|(?<!\[])(?=\w))(\S.*)")
_FENCE = re.compile(rf"\s*(?:{_BULLET}\s+)?(`{{3,}}(?=[^`]*$)|~{{3,}})")
_COMMENT = "<!--"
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
                    if not (hidden[below] or _is_under(bare[below], depth)):
                        break
                    last = below
            margin = _margin(bare[first])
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


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _depth(line: str) -> int:
    return len(_margin(line).expandtabs(4))


def _is_under(line: str, depth: int) -> bool:
    """One space before a checkbox is a slip, and renders as a sibling."""
    indent = _depth(line) - depth
    return indent > 1 or (indent == 1 and not _ITEM.match(line))


def _inside_blocks(lines: list[str]) -> list[bool]:
    """For each line, whether it continues a code fence or an HTML comment."""
    hidden: list[bool] = []
    opener, depth = "", 0
    for line in lines:
        # A block that an item left open ends with that item, and doesn't swallow the rest of the queue.
        if opener and _depth(line) + 1 < depth and _ITEM.match(line):
            opener = ""
        hidden.append(bool(opener))
        if opener:
            opener = "" if _closes(line.strip(), opener) else opener
        elif fence := _FENCE.match(line):
            opener, depth = fence[1], _depth(line)
        elif line.lstrip().startswith(_COMMENT) and "-->" not in line:
            opener, depth = _COMMENT, _depth(line)
    return hidden


def _closes(line: str, opener: str) -> bool:
    return "-->" in line if opener == _COMMENT else line.startswith(opener) and not line.strip(opener[0])
