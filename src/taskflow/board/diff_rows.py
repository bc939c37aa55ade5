"""A unified diff as rows to show, with the changed words of a changed passage marked."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

_MAX_ROWS = 20_000
_MAX_LINE_LENGTH = 5_000
_MAX_WORD_PAIRS = 4_000_000  # Aligning is quadratic at worst, so one diff may compare only so many.
_MIN_SIMILARITY = 0.4
_WORD = re.compile(r"\w+|[^\w\s]")

Part = tuple[str, bool]
"""A piece of a line, and whether it is marked."""


class Row(NamedTuple):
    kind: str
    """"added", "removed", "same" or "note"."""
    parts: Sequence[Part]
    number: int = 0
    """The line number in the new text, or 0 for a row that isn't in it."""


def rows(hunks: str) -> Iterator[Row]:
    number = 1
    for row in _unnumbered_rows(hunks):
        if row.kind in ("added", "same"):
            yield row._replace(number=number)
            number += 1
        else:
            yield row._replace(number=0)
            number = row.number or number  # A hunk's header says where it starts.


def _unnumbered_rows(hunks: str) -> Iterator[Row]:
    lines, pairs_left = hunks.split("\n"), _MAX_WORD_PAIRS
    shown = map(_truncate, lines[:_MAX_ROWS])
    for is_change, group in groupby(shown, key=lambda line: line.startswith(("+", "-"))):
        block = list(group)
        if not is_change:
            yield from map(_unchanged, block)
            continue
        old, new = ([line[1:] for line in block if line[0] == sign] for sign in "-+")
        old_words, new_words = ([list(_WORD.finditer(line)) for line in side] for side in (old, new))
        pairs = sum(map(len, old_words)) * sum(map(len, new_words))
        removed, added = set[int](), set[int]()
        if 0 < pairs <= pairs_left:
            removed, added = _changed_words(old_words, new_words)
            pairs_left -= pairs
        yield from _marked_rows("removed", old, old_words, removed)
        yield from _marked_rows("added", new, new_words, added)
    if len(lines) > _MAX_ROWS:
        yield Row("note", [(f"{len(lines) - _MAX_ROWS:,} more lines are not shown.", False)])


def _truncate(line: str) -> str:
    if len(line) <= _MAX_LINE_LENGTH:
        return line
    return f"{line[:_MAX_LINE_LENGTH]} [{len(line) - _MAX_LINE_LENGTH:,} more characters are not shown]"


def _unchanged(line: str) -> Row:
    if start := re.match(r"@@ -\S+ \+(\d+)", line):
        return Row("note", [(f"Line {max(int(start[1]), 1)}", False)], int(start[1]))
    if line.startswith(("@@", "\\")):
        return Row("note", [(line.strip("@\\ "), False)])
    return Row("same", [(line[1:], False)])


def _changed_words(*sides: list[list[re.Match[str]]]) -> tuple[set[int], set[int]]:
    """Their positions, counted through all lines, so that wrapping a paragraph anew marks nothing."""
    old, new = ([word[0] for line in side for word in line] for side in sides)
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > 1_000)
    if matcher.ratio() < _MIN_SIMILARITY:
        return set(), set()
    edits = [opcode for opcode in matcher.get_opcodes() if opcode[0] != "equal"]
    return {n for edit in edits for n in range(*edit[1:3])}, {n for edit in edits for n in range(*edit[3:5])}


def _marked_rows(kind: str, lines: list[str], words: list[list[re.Match[str]]], marked: set[int]) -> Iterator[Row]:
    first = 0
    for line, line_words in zip(lines, words, strict=True):
        parts: list[Part] = []
        end = 0
        for is_marked, run in groupby(enumerate(line_words, first), key=lambda numbered: numbered[0] in marked):
            if is_marked:
                found = [word for _, word in run]
                parts += [(line[end : found[0].start()], False), (line[found[0].start() : found[-1].end()], True)]
                end = found[-1].end()
        yield Row(kind, [*parts, (line[end:], False)])
        first += len(line_words)
