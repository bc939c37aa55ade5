"""Reading the checkboxes of a Markdown file.

This goes by indentation, as people do. CommonMark would pull the prose after an item into it, and would not see a
numbered item that follows prose.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

_BULLET = r"(?:[-*+]|\d{1,9}[.)])"
# A star after the box means optional. The space after it may be missing, but `[x](url)` is a link and `[]int` a type.
_ITEM = re.compile(rf"\s*+{_BULLET}\s*+\[(\s{{0,3}}+[xX]?\s{{0,3}}+)](?:(\\?\*)?\s++|(?<!\[])(?![(\[]))(\S.*)")
_OTHER_MARK = re.compile(rf"\s*+{_BULLET}\s*+\[([^\[\]]{{1,12}})](\\?\*)?\s++(\S.*)")
# A box in a quote, a heading, a table or bold type, after pasted invisible characters, or with no bullet.
_MISPLACED = re.compile(r"(?:[\s\d>#|*_+.)•–—\u200b\ufeff\\-]|\x1b\[[\d;]*m)*+(?:\[([ /~-]?)\\?]|☐)[*_]*+()\s++(\S.*)")
_FENCE = re.compile(rf"\s*+(?:{_BULLET}\s+)?(`{{3,}}+(?=[^`]*$)|~{{3,}})")
_COMMENT = "<!--"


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


class Block(NamedTuple):
    """A code fence or an HTML comment."""

    opener: str
    depth: int

    def ends_before_item_at(self, depth: int) -> bool:
        """A block that an item left open ends with that item, and doesn't swallow the rest of the list."""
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


def without_box(line: str) -> str:
    """The text of an open or ticked item. Any other line stays as it is."""
    return item[3] if (item := _ITEM.match(line)) else line


def enclosing_blocks(lines: list[str]) -> tuple[list[Block | None], Block | None]:
    """The block that each line continues, and the one that is still open at the end."""
    blocks: list[Block | None] = []
    block = None
    for line in lines:
        if block and block.ends_before_item_at(_depth(line)) and _ITEM.match(line):
            block = None
        blocks.append(block)
        if block:
            block = None if block.is_closed_by(line) else block
        elif fence := _FENCE.match(line):
            block = Block(fence[1], _depth(line))
        elif line.lstrip().startswith(_COMMENT) and "-->" not in line:
            block = Block(_COMMENT, _depth(line))
    return blocks, block


def margin_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _depth(line: str) -> int:
    return len(margin_of(line).expandtabs(4))


def _is_under(line: str, depth: int) -> bool:
    """One space before a checkbox is a slip, and renders as a sibling."""
    indent = _depth(line) - depth
    return indent > 1 or (indent == 1 and not _ITEM.match(line))


def last_line(lines: list[str], blocks: list[Block | None], first: int) -> int:
    """The index of the last line that belongs to the item on line `first`."""
    last, depth = first, _depth(lines[first])
    for below in range(first + 1, len(lines)):
        if lines[below].strip():
            if not (blocks[below] or _is_under(lines[below], depth)):
                break
            last = below
    return last
