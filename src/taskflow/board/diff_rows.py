"""A unified diff as rows to show, with the changed words of a changed passage marked."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

_MOST_ROWS = 20_000
_LINE_CHARACTERS = 5_000
_WORD_PAIRS = 4_000_000  # Aligning is quadratic at worst, so one diff may compare only so many.
_LEAST_SIMILARITY = 0.4
_WORD = re.compile(r"\w+|[^\w\s]")

Part = tuple[str, bool]
"""A piece of a line, and whether it is marked."""


class Row(NamedTuple):
    kind: str
    """"added", "removed", "same" or "note"."""
    parts: Sequence[Part]
    number: int = 0
    """In the new text. 0 for a row that isn't in it."""


def rows(hunks: str) -> Iterator[Row]:
    number = 1
    for row in _rows(hunks):
        is_in_new_text = row.kind in ("added", "same")
        yield row._replace(number=number if is_in_new_text else 0)
        number = row.number or number + is_in_new_text


def _rows(hunks: str) -> Iterator[Row]:
    lines, pairs_left = hunks.split("\n"), _WORD_PAIRS
    shown = (line if len(line) <= _LINE_CHARACTERS else _cut(line) for line in lines[:_MOST_ROWS])
    for is_change, group in groupby(shown, key=lambda line: line.startswith(("+", "-"))):
        block = list(group)
        if not is_change:
            yield from map(_unchanged, block)
            continue
        old, new = ([line[1:] for line in block if line[0] == sign] for sign in "-+")
        old_words, new_words = ([list(_WORD.finditer(line)) for line in side] for side in (old, new))
        pairs = sum(map(len, old_words)) * sum(map(len, new_words))
        marked = _changed_words(old_words, new_words) if 0 < pairs <= pairs_left else (set[int](), set[int]())
        pairs_left -= pairs if pairs <= pairs_left else 0
        yield from _marked_rows("removed", old, old_words, marked[0])
        yield from _marked_rows("added", new, new_words, marked[1])
    if len(lines) > _MOST_ROWS:
        yield Row("note", [(f"{len(lines) - _MOST_ROWS:,} more lines are not shown.", False)])


def _cut(line: str) -> str:
    return f"{line[:_LINE_CHARACTERS]} [{len(line) - _LINE_CHARACTERS:,} more characters are not shown]"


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
    if matcher.ratio() < _LEAST_SIMILARITY:
        return set(), set()
    edits = [opcode for opcode in matcher.get_opcodes() if opcode[0] != "equal"]
    return {n for edit in edits for n in range(*edit[1:3])}, {n for edit in edits for n in range(*edit[3:5])}


def _marked_rows(kind: str, lines: list[str], words: list[list[re.Match[str]]], marked: set[int]) -> Iterator[Row]:
    first = 0
    for line, own in zip(lines, words, strict=True):
        parts: list[Part] = []
        end = 0
        for is_marked, run in groupby(enumerate(own, first), key=lambda numbered: numbered[0] in marked):
            if is_marked:
                found = [word for _, word in run]
                parts += [(line[end : found[0].start()], False), (line[found[0].start() : found[-1].end()], True)]
                end = found[-1].end()
        yield Row(kind, [*parts, (line[end:], False)])
        first += len(own)
