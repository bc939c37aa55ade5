"""Checking an investigation's `path:line` citations against the project."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from taskflow.model.text import count, quote_list

MOST_FILES = 200
_LARGEST_FILE_BYTES = 20_000_000

_SPAN = re.compile(r"`([^`\n]{1,300})`")
_WORD = re.compile(r"[^\s`'\"<>|,;*，。；、（）：「」“”‘’«»—→]+")
_CITATION = re.compile(r"(?:[^\W\d]{2,}:)??((?:[A-Za-z]:[\\/])?[^:]+):L?(\d{1,9})(?:[-–]L?(\d{1,9}))?(?![A-Za-z\d/])")
# What may be prose that touches a path: `file=`, `@`, italics, or a script without spaces.
_GLUED = re.compile(r".*[=@]|_|[^\x00-\x7f]+")
_SOURCE_ENDING = re.compile(
    r"[ch](pp)?|cc|[cm]?[jt]sx?|cfg|clj|conf|cs|s?css|dart|erl|exs?|go|gradle|hs|html|ini|java|json|kts?|lua|mdx?|mm?"
    r"|php|pl|proto|pyi?|r|rb|rs|rst|scala|sh|sql|svelte|swift|tf|toml|txt|vue|xml|ya?ml|zig"
)


class Findings(NamedTuple):
    fingerprints: dict[str, str]
    warnings: list[str]


class _Cited(NamedTuple):
    fingerprint: str
    lines: int


def check(root: Path, investigation: str) -> Findings:
    fingerprints: dict[str, str] = {}
    wrong: list[str] = []
    for name, lines in _citations(root, investigation).items():
        path = _inside(root, name)
        if path is None:
            wrong.append(f"{name}:{min(lines)} (outside the project)")
        elif not os.path.isfile(path):
            if _looks_like_a_file(name):
                wrong.append(f"{name}:{min(lines)} (no such file)")
        elif cited := _read(path):
            fingerprints[path.relative_to(root).as_posix()] = cited.fingerprint
            wrong += (
                f"{name}:{n} (it has {count(cited.lines, 'line')})" for n in sorted(lines) if not 1 <= n <= cited.lines
            )
    warning = f"These citations don't exist: {quote_list(wrong, 10)}. Cite path:line from the project's top folder."
    return Findings(dict(sorted(fingerprints.items())), [warning] if wrong else [])


def changed_files(root: Path, fingerprints: dict[str, str]) -> list[str]:
    def current(name: str) -> str | None:
        path = _inside(root, name)
        cited = _read(path) if path and os.path.isfile(path) else None
        return cited.fingerprint if cited else None

    return [name for name, then in list(fingerprints.items())[:MOST_FILES] if current(name) != then]


def _citations(root: Path, text: str) -> dict[str, set[int]]:
    """The lines cited of each path."""
    cited: dict[str, set[int]] = {}
    for word in dict.fromkeys(_candidates(root, text)):
        if "://" not in word and (match := _CITATION.match(word)) and re.search(r"[^\W\d]", match[1]):
            name = _without_glued_prose(root, _without_opening_brackets(match[1]).replace("\\", "/"))
            if name in cited or len(cited) < MOST_FILES:
                cited.setdefault(name, set()).update(int(line) for line in match.groups()[1:] if line)
    return cited


def _candidates(root: Path, text: str) -> Iterator[str]:
    for in_backticks, part in dict.fromkeys((n % 2, part) for n, part in enumerate(_SPAN.split(text))):
        # A path with spaces can be told from prose only in backticks, and only if it exists.
        if in_backticks and " " in part and ":" in part and _is_file(root, part.partition(":")[0]):
            yield part
        else:
            yield from (word for word in _WORD.findall(part.replace("](", " ")) if ":" in word and len(word) <= 300)


def _without_glued_prose(root: Path, name: str) -> str:
    rest = name[glued.end() :] if (glued := _GLUED.match(name)) else ""
    return rest if rest and not _is_file(root, name) and _is_file(root, rest) else name


def _without_opening_brackets(name: str) -> str:
    """Drop the prose up to a bracket that stays open. `app/[id]/page.tsx` keeps its own."""
    opened: list[int] = []
    for position, character in enumerate(name):
        if character in "([{":
            opened.append(position)
        elif character in ")]}" and opened:
            opened.pop()
    return name[opened[-1] + 1 :] if opened else name


def _looks_like_a_file(name: str) -> bool:
    """Unlike `localhost:3000`, `example.com:443` or `library/node:20`."""
    ending = re.search(r"\.([A-Za-z]\w{0,9})$", name)
    return ending is not None and ("/" in name or bool(_SOURCE_ENDING.fullmatch(ending[1].lower())))


def _is_file(root: Path, name: str) -> bool:
    path = _inside(root, name)
    return path is not None and os.path.isfile(path)


def _inside(root: Path, name: str) -> Path | None:
    try:
        path = Path(os.path.realpath(root / name))
    except (OSError, ValueError):
        return None
    return path if path.is_relative_to(root) else None


def _read(path: Path) -> _Cited | None:
    try:
        if path.stat().st_size > _LARGEST_FILE_BYTES:
            return None
        content = path.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    except OSError:
        return None
    return _Cited(hashlib.sha256(content).hexdigest()[:16], len(content.splitlines()))
