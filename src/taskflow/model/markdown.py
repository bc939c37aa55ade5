"""The structure of a Markdown document: its title, headings and sections."""

import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from taskflow.model.text import loose_key, normalize_text, one_line

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_TITLE = re.compile(r"\s*#[ \t]+(.+)")
_GENERIC_TITLE = re.compile(r"^investigation\s*($|[:–—]\s*|-+\s+)", re.IGNORECASE)
_CLOSING_HASHES = re.compile(r"(^|\s)#+\s*$")
_FENCE_OR_HEADING = re.compile(r"^(```|~~~)(?s:.*?)^\1|^(#{1,6})[ \t]+(.+)", re.MULTILINE)
_NUMBERING = re.compile(r"^\d+(\.\d+)*[.)]?\s+")
# No document is all headings for this long, so the rest needn't be parsed to know that it has text.
_ENOUGH_TO_JUDGE = 4_000
# The parser takes 20 s over a document of the largest size.
_MOST_TO_PARSE_FOR_OUTLINE = 50_000


class Section(NamedTuple):
    level: int
    heading: str
    has_text: bool


def title(text: str) -> str:
    """The heading that an investigation opens with, unless it only says "Investigation"."""
    heading = _TITLE.match(normalize_text(text[:1_000]))
    return one_line(_GENERIC_TITLE.sub("", _CLOSING_HASHES.sub("", heading[1]))) if heading else ""


def blocks(text: str) -> list["Token"]:
    return _block_parser().parse(normalize_text(text))


def sections(text: str) -> list[Section]:
    """The sections in order, after one of level 0 for the whole. Text in a subsection counts for its parents."""
    found = [Section(0, "", False)]
    enclosing = [0]
    tokens = iter(blocks(text))
    for token in tokens:
        if token.type == "heading_open":
            level = int(token.tag[1])
            enclosing = [*(n for n in enclosing if found[n].level < level), len(found)]
            found.append(Section(level, next(tokens).content, False))
        elif re.sub(r"<!--.*?(-->|$)", "", token.content, flags=re.DOTALL).strip():
            for n in enclosing:
                found[n] = found[n]._replace(has_text=True)
    return found


def outline(text: str) -> list[str]:
    """The headings, each with its `#` marks."""
    if len(text) <= _MOST_TO_PARSE_FOR_OUTLINE:
        return [f"{'#' * level} {one_line(heading)}" for level, heading, _ in sections(text) if level]
    return [
        f"{marks} {one_line(heading)}" for _, marks, heading in _FENCE_OR_HEADING.findall(normalize_text(text)) if marks
    ]


def has_text(text: str) -> bool:
    return len(text.strip()) > _ENOUGH_TO_JUDGE or sections(text)[0].has_text


def missing_sections(text: str, required: list[str]) -> list[str]:
    if not required:
        return []
    filled = {_heading_key(section.heading) for section in sections(text) if section.has_text}
    return [heading for heading in required if _heading_key(heading) not in filled]


def _heading_key(heading: str) -> str:
    return loose_key(_NUMBERING.sub("", heading.strip("#*_`: \t")).strip("*_`"))


@cache
def _block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable("inline")
