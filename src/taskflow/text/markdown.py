"""The structure of a Markdown document: its title, headings and sections."""

import re
import unicodedata
from collections.abc import Collection
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from taskflow.text import caseless_key, loose_key, normalize_text, one_line

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token


_TITLE = re.compile(r"\s*#[ \t]+(.+)")
_GENERIC_TITLE = re.compile(
    r"^(investigation( findings| notes| report)?|findings)\s*($|[:–—]\s*|-+\s+)"
    r"|^(summary|overview|analysis|background|context|problem|(root )?cause|notes)\W*$",
    re.IGNORECASE,
)
_CLOSING_HASHES = re.compile(r"(^|\s)#+\s*$")
_FENCE_OR_HEADING = re.compile(r"^(```|~~~)(?s:.*?)^\1|^(#{1,6})[ \t]+(.+)", re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?(-->|$)", re.DOTALL)
# HTML tags, a link's target, `{#anchor}`, `:emoji:`, and the parts of emoji that Unicode counts as letters or marks.
_DECORATION = re.compile(r"</?[a-z][^<>]*>|(?<=])\([^()]*\)|\{#[^{}]*}|(?<!\w):[a-z_\d+-]+:|[\u2139\ufe0e\ufe0f]")
_NUMBER = re.compile(r"^[\W_]*\d+(\.\d+)*(?=[\W_]+\w)")
_OTHER_NUMBERING = re.compile(
    r"^[\W_]*((step|phase|part|section)\s+(\d+(\.\d+)*|[ivx]+|[a-z])\b|([ivx]+|[a-z]|[一二三四五六七八九十]+)[.)、]|[①-⓿❶-➓])"
)
_REMARK = re.compile(r"[:：(（]|\s[-–—]+\s|—")
_PLACEHOLDERS = re.compile(r"(todo|tbd|tba|tbc|wip|fixme|xxx|placeholder|comingsoon|tobe(determined|done|written))+")
# A line that is a paragraph or a list item by itself, or the last of one, and so has no underline to make it a heading.
_PLAIN_SENTENCE = re.compile(r"^(?:[-*] |\d\. )?([A-Za-z].*)(?:\n\n|\n?\Z)", re.MULTILINE)
_LONGEST_HEADING = 300
_LONGEST_PLACEHOLDER = 200
# No document is all headings for this long, so the rest needn't be parsed to know that it has text.
_ENOUGH_TO_JUDGE = 4_000
# The parser takes 20 s over a document of the largest size.
_MOST_TO_PARSE_FOR_ADVICE = 50_000


class Section(NamedTuple):
    level: int
    heading: str
    has_text: bool


def title(text: str) -> str:
    """The heading that an investigation opens with, unless any task could have it, such as "Findings"."""
    heading = _TITLE.match(normalize_text(text[:1_000]))
    return one_line(_GENERIC_TITLE.sub("", _CLOSING_HASHES.sub("", heading[1]))) if heading else ""


def blocks(text: str) -> list["Token"]:
    return _block_parser().parse(normalize_text(text))


@lru_cache(maxsize=8)
def sections(text: str, template: str = "") -> tuple[Section, ...]:
    """The sections in order, after one of level 0 for the whole.

    Text in a subsection counts for its parents. What the `template` says does not count as text.
    """
    found = [Section(0, "", False)]
    enclosing = [0]
    tokens = iter(blocks(text))
    for token in tokens:
        if token.type == "heading_open":
            level = int(token.tag[1])
            enclosing = [*(n for n in enclosing if found[n].level < level), len(found)]
            found.append(Section(level, next(tokens).content, False))
        elif not found[enclosing[-1]].has_text and _is_text(_without_template(token.content, template)):
            for n in enclosing:
                found[n] = found[n]._replace(has_text=True)
    return tuple(found)


def outline(text: str) -> list[str]:
    """The headings, each with its `#` marks."""
    if len(text) <= _MOST_TO_PARSE_FOR_ADVICE:
        return [f"{'#' * level} {one_line(heading)}" for level, heading, _ in sections(text) if level]
    return [
        f"{marks} {one_line(heading)}" for _, marks, heading in _FENCE_OR_HEADING.findall(normalize_text(text)) if marks
    ]


def without_sections(text: str, headings: Collection[str]) -> tuple[str, list[str]]:
    """The text less the second-level sections that have exactly these headings, and the headings that it had."""
    lines, unwanted = normalize_text(text).split("\n"), {caseless_key(heading) for heading in headings}
    tokens = blocks(text) if headings and len(text) <= _MOST_TO_PARSE_FOR_ADVICE else []
    starts = [
        (token.map[0], token.tag, title.content)
        for token, title in pairwise(tokens)
        if token.type == "heading_open" and token.map and token.tag <= "h2" and not token.level
    ]
    left_out: list[str] = []
    end = len(lines)
    for start, tag, heading in reversed(starts):
        if tag == "h2" and caseless_key(heading) in unwanted:
            del lines[start:end]
            left_out.insert(0, heading)
        end = start
    return "\n".join(lines).strip(), left_out


def subheadings(text: str) -> list[str]:
    """The headings, apart from a title on top."""
    headings = [section.heading for section in sections(text) if section.level]
    return headings[1:] if _TITLE.match(text) else headings


def has_text(text: str, template: str = "") -> bool:
    if len(text.strip()) > _ENOUGH_TO_JUDGE + 2 * len(template):
        return True
    # Importing the parser would add a third to the hook that stores a plan.
    sentence = not template and "<!--" not in text and _PLAIN_SENTENCE.search(normalize_text(text))
    if sentence and _is_text(sentence[1]):
        return True
    return sections(text, template)[0].has_text


def untouched_sections(text: str, template: str) -> list[str]:
    """The headings below which stand the template's words and nothing else."""
    if len(text) > _MOST_TO_PARSE_FOR_ADVICE:
        return []
    pairs = zip(sections(text), sections(text, template), strict=True)
    return [plain.heading for plain, own in pairs if plain.level and plain.has_text and not own.has_text]


def missing_sections(text: str, required: list[str], template: str = "") -> list[str]:
    """The work on a text is remembered, so a call before taking a lock makes the call under it quick."""
    filled = _filled_keys(text, template)
    return [heading for heading in required if _key(_NUMBER.sub("", _undecorated(heading))) not in filled]


@lru_cache(maxsize=8)
def _filled_keys(text: str, template: str) -> frozenset[str]:
    """The keys of the headings that have text, with and without their numbering and a remark after them."""
    keys: set[str] = set()
    filled = (section for section in sections(text, template) if section.level and section.has_text)
    for heading in {_undecorated(section.heading) for section in filled}:
        for name in {heading, _NUMBER.sub("", heading), _OTHER_NUMBERING.sub("", heading)}:
            keys |= {_key(name), _key(_REMARK.split(name, maxsplit=1)[0])}
    return frozenset(keys)


def _without_template(block: str, template: str) -> str:
    """A paragraph that was only wrapped anew is still the template's, and so is what is left of one."""
    if not template:
        return block
    block, known = _COMMENT.sub("", block), _passages(template)
    if _key(caseless_key(block)) in known:
        return ""
    return "\n".join(line for line in block.splitlines() if _key(caseless_key(line)) not in known)


@lru_cache(maxsize=8)
def _passages(template: str) -> frozenset[str]:
    """The keys of its blocks, and of each of their lines."""
    contents = [caseless_key(_COMMENT.sub("", token.content)) for token in blocks(template)]
    return frozenset(_key(passage) for content in contents for passage in (content, *content.splitlines()))


def _undecorated(heading: str) -> str:
    return _DECORATION.sub("", caseless_key(heading[:_LONGEST_HEADING])).replace("&amp;", "&").replace("&", "and")


def _key(heading: str) -> str:
    return _letters_and_digits(heading) or loose_key(heading)


def _letters_and_digits(text: str) -> str:
    """With the marks that some scripts write their vowels in."""
    return "".join(c for c in text if c.isalnum() or unicodedata.category(c) in ("Mn", "Mc"))


def _is_text(content: str) -> bool:
    """Unlike a comment, "TODO" or "..."."""
    content = _COMMENT.sub("", content).strip()
    if len(content) > _LONGEST_PLACEHOLDER:
        return True
    if words := _letters_and_digits(caseless_key(content).replace("\ufe0f", "")):
        return not _PLACEHOLDERS.fullmatch(words)
    return any(unicodedata.category(character) == "So" for character in content)  # A tick or a drawing says something.


@cache
def _block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable("inline")
