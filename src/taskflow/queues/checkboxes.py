"""Finding and moving the items of a Markdown file without disturbing anything else."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from taskflow.text.checkboxes import Block, State, enclosing_blocks, last_line, margin_of, read_box, without_box
from taskflow.text.diffs import conflict_line

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BOM = "\ufeff"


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


def parse(text: str) -> Parsed:
    offset = len(_BOM) if text.startswith(_BOM) else 0
    lines: list[str] = _LINE.findall(text, offset)
    starts = list(accumulate(map(len, lines), initial=offset))
    lines = [line.rstrip("\r\n") for line in lines]
    blocks, unclosed = enclosing_blocks(lines)
    entries: list[Entry] = []
    skipped: list[Skipped] = []
    first = 0
    while first < len(lines):
        last, line = first, lines[first]
        box = read_box(line) if line else None
        if box and blocks[first]:
            if blocks[first] is unclosed and box.state is not State.DONE:
                skipped.append(Skipped(first + 1, line.strip(), "in a code fence or comment that is never closed"))
        elif box and box.state is State.UNKNOWN:
            skipped.append(Skipped(first + 1, line.strip(), "unknown mark" if box.mark else "not a list item"))
        elif box:
            last, margin = last_line(lines, blocks, first), margin_of(line)
            whole = "\n".join([box.title, *(below.removeprefix(margin) for below in lines[first + 1 : last + 1])])
            entries.append(Entry(starts[first], starts[last + 1], box.state is State.OPEN, box.title, whole))
            if box.state is State.DONE:
                skipped += _open_subitems(lines, blocks, range(first + 1, last + 1))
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


def strip_checkbox(text: str) -> str:
    """An item's text, also if it was given with its bullet and checkbox."""
    title, line_end, rest = text.strip().partition("\n")
    return without_box(title).strip() + line_end + rest


def _open_subitems(lines: list[str], blocks: list[Block | None], below_ticked: range) -> Iterator[Skipped]:
    for n in below_ticked:
        if not blocks[n] and (box := read_box(lines[n])) and box.state is not State.DONE:
            yield Skipped(n + 1, lines[n].strip(), "under a ticked item")


def _conflict_line(lines: list[str], blocks: list[Block | None], unclosed: Block | None) -> int | None:
    """Markers can be an example only in a closed block at the margin. Within an item, an example is indented."""
    is_example = (block is not None and block is not unclosed and not block.depth for block in blocks)
    kept = (line.lstrip("<") if quoted else line for line, quoted in zip(lines, is_example, strict=True))
    return conflict_line("\n".join(kept))
