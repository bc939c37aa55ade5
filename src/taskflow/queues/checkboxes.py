"""Finding and moving the items of a Markdown file without disturbing anything else.

This goes by indentation, as people do. CommonMark would pull the prose after an item into it, and would not see a
numbered item that follows prose.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import accumulate
from typing import NamedTuple

from taskflow.model.conflicts import conflict_line

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BULLET = r"(?:[-*+]|\d{1,9}[.)])"
# A star after the box means optional. The space after it may be missing, but `[x](url)` is a link and `[]int` a type.
_ITEM = re.compile(rf"\s*+{_BULLET}\s*+\[(\s{{0,3}}+[xX]?\s{{0,3}}+)](?:(\\?\*)?\s++|(?<!\[])(?![(\[]))(\S.*)")
_OTHER_MARK = re.compile(rf"\s*+{_BULLET}\s*+\[([^\[\]]{{1,12}})](\\?\*)?\s++(\S.*)")
# A box in a quote, a heading, a table or bold type, after pasted invisible characters, or with no bullet.
_MISPLACED = re.compile(r"(?:[\s\d>#|*_+.)•–—\u200b\ufeff\\-]|\x1b\[[\d;]*m)*+(?:\[([ /~-]?)\\?]|☐)[*_]*+()\s++(\S.*)")
_FENCE = re.compile(rf"\s*+(?:{_BULLET}\s+)?(`{{3,}}+(?=[^`]*$)|~{{3,}})")
_COMMENT = "<!--"
_BOM = "\ufeff"


class State(Enum):
    OPEN = auto()
    DONE = auto()
    # `[-]` means started in one tool and cancelled in another, so we don't guess.
    UNKNOWN = auto()


class Box(NamedTuple):
    """A line with a checkbox."""

    state: State
    mark: str
    is_optional: bool
    title: str


class Entry(NamedTuple):
    """An outermost checkbox. `start` and `end` span it with all the lines that are indented below it."""

    start: int
    end: int
    is_open: bool
    title: str
    text: str


class Skipped(NamedTuple):
    """A checkbox that may be work, but is neither an open entry nor part of one."""

    line: int
    text: str
    reason: str


class Parsed(NamedTuple):
    entries: list[Entry]
    skipped: list[Skipped]
    conflict_line: int | None
    hides_appended_item: bool


class _Block(NamedTuple):
    """A code fence or an HTML comment."""

    opener: str
    depth: int

    def ends_before_item_at(self, depth: int) -> bool:
        """A block that an item left open ends with that item, and doesn't swallow the rest of the queue."""
        return depth + 1 < self.depth

    def is_closed_by(self, line: str) -> bool:
        if self.opener == _COMMENT:
            return "-->" in line
        return line.strip().startswith(self.opener) and not line.strip().strip(self.opener[0])


def read_box(line: str) -> Box | None:
    if match := _ITEM.match(line):
        state = State.DONE if match[1].strip() else State.OPEN
    elif match := _OTHER_MARK.match(line) or _MISPLACED.match(line):
        state = State.UNKNOWN
    else:
        return None
    return Box(state, (match[1] or "").strip(), bool(match[2]), match[3].rstrip())


def parse(text: str) -> Parsed:
    offset = len(_BOM) if text.startswith(_BOM) else 0
    lines: list[str] = _LINE.findall(text, offset)
    starts = list(accumulate(map(len, lines), initial=offset))
    lines = [line.rstrip("\r\n") for line in lines]
    blocks, unclosed = _enclosing_blocks(lines)
    entries: list[Entry] = []
    skipped: list[Skipped] = []
    first = 0
    while first < len(lines):
        last, line = first, lines[first]
        box = read_box(line) if line else None
        if box is None or (blocks[first] and (blocks[first] is not unclosed or box.state is State.DONE)):
            pass
        elif blocks[first]:
            skipped.append(Skipped(first + 1, line.strip(), "in a code fence or comment that is never closed"))
        elif box.state is State.UNKNOWN:
            skipped.append(Skipped(first + 1, line.strip(), "unknown mark" if box.mark else "not a list item"))
        else:
            last, margin = _last_line(lines, blocks, first), _margin(line)
            whole = "\n".join([box.title, *(below.removeprefix(margin) for below in lines[first + 1 : last + 1])])
            entries.append(Entry(starts[first], starts[last + 1], box.state is State.OPEN, box.title, whole))
            if box.state is State.DONE:
                skipped += _unfinished(lines, blocks, range(first + 1, last + 1))
        first = last + 1
    conflict = _conflict_line(lines, blocks, unclosed) if "<<<<<<<" in text else None
    return Parsed(entries, skipped, conflict, unclosed is not None and not unclosed.ends_before_item_at(0))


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
    return (item[3] if (item := _ITEM.match(title)) else title).strip() + line_end + rest


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _depth(line: str) -> int:
    return len(_margin(line).expandtabs(4))


def _is_under(line: str, depth: int) -> bool:
    """One space before a checkbox is a slip, and renders as a sibling."""
    indent = _depth(line) - depth
    return indent > 1 or (indent == 1 and not _ITEM.match(line))


def _last_line(lines: list[str], blocks: list[_Block | None], first: int) -> int:
    last, depth = first, _depth(lines[first])
    for below in range(first + 1, len(lines)):
        if lines[below].strip():
            if not (blocks[below] or _is_under(lines[below], depth)):
                break
            last = below
    return last


def _unfinished(lines: list[str], blocks: list[_Block | None], below_ticked: range) -> Iterator[Skipped]:
    for n in below_ticked:
        if not blocks[n] and (box := read_box(lines[n])) and box.state is not State.DONE:
            yield Skipped(n + 1, lines[n].strip(), "under a ticked item")


def _conflict_line(lines: list[str], blocks: list[_Block | None], unclosed: _Block | None) -> int | None:
    """Markers can be an example only in a closed block at the margin. Within an item, an example is indented."""
    is_example = (block is not None and block is not unclosed and not block.depth for block in blocks)
    kept = (line.lstrip("<") if quoted else line for line, quoted in zip(lines, is_example, strict=True))
    return conflict_line("\n".join(kept))


def _enclosing_blocks(lines: list[str]) -> tuple[list[_Block | None], _Block | None]:
    """The block that each line continues, and the one that is still open at the end."""
    blocks: list[_Block | None] = []
    block = None
    for line in lines:
        if block and block.ends_before_item_at(_depth(line)) and _ITEM.match(line):
            block = None
        blocks.append(block)
        if block:
            block = None if block.is_closed_by(line) else block
        elif fence := _FENCE.match(line):
            block = _Block(fence[1], _depth(line))
        elif line.lstrip().startswith(_COMMENT) and "-->" not in line:
            block = _Block(_COMMENT, _depth(line))
    return blocks, block
