"""Checking an investigation's `path:line` citations against the project."""

import hashlib
import os
import re
from codecs import BOM_UTF8
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from taskflow.store.discovery import STORE
from taskflow.store.repository import SUBMODULE_MODE, Repository
from taskflow.text import count, normalize_name, printable, quote_list

MOST_FILES = 200
# More than files, since `localhost:3000` has to be looked up too.
_MOST_NAMES = 2_000
_LARGEST_FILE_BYTES = 32 * 1024 * 1024
_CHUNK_BYTES = 256 * 1024

_SPAN = re.compile(r"`([^`\n]{1,300})`")
_WORD = re.compile(r"[^\s`'\"<>|,;*，。；、（）：「」“”‘’«»—→]+")
_CITATION = re.compile(r"(?:[^\W\d]{2,}:)??((?:[A-Za-z]:[\\/])?[^:]+):L?(\d{1,9})(?:[-–]L?(\d{1,9}))?(?![A-Za-z\d/])")
# What may be prose that touches a path: `file=`, `@`, italics, or a script without spaces.
_GLUED = re.compile(r".*[=@]|_|[^\x00-\x7f]+")
# What stands for folders that were left out: `src/.../`, `/`, `./`, or `../../` in a link from the task's folder.
_OMITTED_FOLDERS = re.compile(r".*(?:\.{3}|…)/?|(?:\.\./){2,}|\.?/")
_MENTION = re.compile(r"[\w./-]+")
_SOURCE_ENDING = re.compile(
    r"[ch](pp)?|cc|[cm]?[jt]sx?|cfg|clj|conf|cs|s?css|dart|erl|exs?|go|gradle|hs|html|ini|java|json|kts?|lua|mdx?|mm?"
    r"|php|pl|proto|pyi?|r|rb|rs|rst|scala|sh|sql|svelte|swift|tf|toml|txt|vue|xml|ya?ml|zig"
)

# Without git, the root may be a whole home folder.
_MOST_ENTRIES_TO_WALK = 50_000
_NOT_SOURCE = frozenset(
    {STORE, ".git", ".hg", ".svn", ".venv", "venv", ".tox", "site-packages", "node_modules", "__pycache__"}
)


class Findings(NamedTuple):
    fingerprints: dict[str, str]
    warnings: list[str]


class _Cited(NamedTuple):
    fingerprint: str
    lines: int


def check(root: Path, investigation: str) -> Findings:
    finder, read = _Finder(root, investigation), cache(_read)
    fingerprints: dict[str, str] = {}
    wrong: list[str] = []
    ambiguous: list[str] = []
    unchecked: list[str] = []
    checked = 0
    for position, (written, lines) in enumerate(_citations(finder, investigation).items()):
        if checked >= MOST_FILES or position >= _MOST_NAMES:
            if _looks_like_a_file(written):
                unchecked.append(f"{written}:{min(lines)} (past the first {MOST_FILES} files)")
            continue
        name, paths = finder.find(written)
        citation = f"{name}:{min(lines)}"
        checked += bool(paths) or _looks_like_a_file(name)
        if len(paths) > 1:
            shown = ", ".join(path.relative_to(root).as_posix() for path in paths[:3])
            ambiguous.append(f"{citation} ({printable(shown)}{' and more' if paths[3:] else ''})")
        elif paths and (cited := read(paths[0])):
            fingerprints[paths[0].relative_to(root).as_posix()] = cited.fingerprint
            wrong += (
                f"{name}:{n} (it has {count(cited.lines, 'line')})" for n in sorted(lines) if not 1 <= n <= cited.lines
            )
        elif paths:
            unchecked.append(f"{citation} (too large, or unreadable)")
        elif _inside(root, name) is None:
            wrong.append(f"{citation} (outside the project)")
        elif _looks_like_a_file(name):
            if finder.files.is_complete:
                wrong.append(f"{citation} (no such file)")
            else:
                unchecked.append(f"{citation} (too many files to search)")
    advice = "Cite path:line from the project's top folder."
    warnings: list[str] = []
    if wrong:
        warnings.append(f"These citations don't exist: {quote_list(wrong, 10)}. {advice}")
    if ambiguous:
        warnings.append(f"These citations match several files: {quote_list(ambiguous, 5, 400)}. {advice}")
    if unchecked:
        warnings.append(f"These citations were not checked: {quote_list(unchecked)}.")
    return Findings(dict(sorted(fingerprints.items())), warnings)


def changed_files(root: Path, fingerprints: dict[str, str]) -> list[str]:
    return [name for name, then in list(fingerprints.items())[:MOST_FILES] if fingerprint_of(root, name) != then]


def fingerprint_of(root: Path, name: str) -> str:
    """Empty for a file that is missing."""
    path = _inside(root, name)
    cited = _read(path) if path and os.path.isfile(path) else None
    return cited.fingerprint if cited else ""


class _Finder:
    """Tells which files a document means by a name."""

    def __init__(self, root: Path, text: str) -> None:
        self._root = root
        self._text = text
        self.files = _ProjectFiles(root)

    def find(self, written: str) -> tuple[str, list[Path]]:
        """The name without any prose that touches it, and the files that it may mean."""
        name = written.replace("\\", "/")
        glued = _GLUED.match(name)
        spellings = dict.fromkeys([name, written.replace("\\_", "_"), name[glued.end() :] if glued else name])
        for lookup in (self._from_root, self._by_ending):
            for spelling in spellings:
                if paths := lookup(spelling):
                    return spelling, paths
        return name, []

    def _from_root(self, name: str) -> list[Path]:
        path = _inside(self._root, name)
        return [path] if path and os.path.isfile(path) else []

    def _by_ending(self, name: str) -> list[Path]:
        # `redis:6379` doesn't cite `scripts/redis`.
        if "." not in name and "/" not in name and not name.endswith("file"):
            return []
        ending = name[omitted.end() :] if (omitted := _OMITTED_FOLDERS.match(name)) else name
        if "..." not in name and "…" not in name and (paths := self._from_root(ending)):
            return paths
        matches = self.files.ending_with(ending) or [ending.removeprefix(f"{self._root.name}/")]
        if len(matches) > 1:
            # People give a path in full once, and only its end from then on.
            matches = [match for match in matches if self._is_mentioned(match, ending)] or matches
        existing = (path for match in matches for path in self._from_root(match))
        return list(dict.fromkeys(islice(existing, 10)))

    def _is_mentioned(self, path: str, ending: str) -> bool:
        """Whether the document spells out more of this path than `ending`."""
        parts = path.split("/")
        return any("/".join(parts[n:]) in self._mentions for n in range(len(parts) - ending.count("/") - 1))

    @cached_property
    def _mentions(self) -> set[str]:
        words = _MENTION.findall(self._text.replace("\\", "/").replace(f"{self._root.as_posix()}/", ""))
        return {word.rstrip(".").removeprefix("./").lstrip("/") for word in words if "/" in word}


class _ProjectFiles:
    """The files are listed once, when first needed. Those that git ignores are left out."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.is_complete = True
        """False once a listing has stopped early."""

    def ending_with(self, ending: str) -> list[str]:
        """Paths from the root whose last parts are these. Git also lists files that have been deleted."""
        ending = f"/{normalize_name(ending)}"
        named = self._by_name.get(ending.rpartition("/")[2], ())
        return sorted(path for path in named if normalize_name(f"/{path}").endswith(ending))

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        paths, folders = self._ask_git()
        by_name = defaultdict[str, set[str]](set)
        for path in (*paths, *self._walk(folders)):
            by_name[normalize_name(path.rpartition("/")[2])].add(path)
        return by_name

    def _ask_git(self) -> tuple[list[str], list[str]]:
        """The files that git lists, and the folders that it doesn't look into, each ready to take a name."""
        if (repository := Repository.containing(self.root)) is None:
            return [], [""]
        options = ("-z", "-t", "--stage", "--others", "--exclude-standard")
        listing = repository.attempt("ls-files", *options, "--", repository.pathspec(self.root), timeout=10)
        prefix = repository.prefix_of(self.root)
        paths: list[str] = []
        folders: list[str] = []
        for row in listing.stdout.split("\0")[:-1]:
            tag, _, entry = row.partition(" ")
            path = (entry if tag == "?" else entry.partition("\t")[2]).removeprefix(prefix)
            if tag != "?" and entry.startswith(SUBMODULE_MODE):
                folders.append(f"{path}/")
            elif not path.startswith(f"{STORE}/"):
                (folders if path.endswith("/") else paths).append(path)
        # Git lists nothing if it fails, or if a repository further up ignores the whole project.
        return (paths, folders) if paths else ([], [""])

    def _walk(self, folders: list[str]) -> Iterator[str]:
        """The upper levels first. No link to a folder is followed."""
        waiting = deque(
            folder for folder in folders if Path(os.path.realpath(self.root / folder)) == self.root / folder
        )
        seen = 0
        while waiting:
            folder = waiting.popleft()
            with suppress(OSError), os.scandir(self.root / folder) as entries:
                for entry in entries:
                    if (seen := seen + 1) > _MOST_ENTRIES_TO_WALK:
                        self.is_complete = False
                        return
                    if not entry.is_dir(follow_symlinks=False):
                        yield folder + entry.name
                    elif entry.name not in _NOT_SOURCE:
                        waiting.append(f"{folder}{entry.name}/")


def _citations(finder: _Finder, text: str) -> dict[str, set[int]]:
    """The lines cited of each path."""
    cited: dict[str, set[int]] = {}
    for word in dict.fromkeys(_candidates(finder, text)):
        if "://" not in word and (match := _CITATION.match(word)) and re.search(r"[^\W\d]", match[1]):
            lines = cited.setdefault(_without_opening_brackets(match[1]), set())
            lines.update(int(line) for line in match.groups()[1:] if line)
    return cited


def _candidates(finder: _Finder, text: str) -> Iterator[str]:
    exists: dict[str, bool] = {}
    for in_backticks, part in dict.fromkeys((n % 2, part) for n, part in enumerate(_SPAN.split(text))):
        name = match[1] if in_backticks and " " in part and (match := _CITATION.match(part)) else ""
        # A path with spaces can be told from prose only in backticks, and only if it exists.
        if " " in name and name not in exists and len(exists) < _MOST_NAMES:
            exists[name] = bool(finder.find(name)[1])
        if exists.get(name):
            yield part
        else:
            yield from (word for word in _WORD.findall(part.replace("](", " ")) if ":" in word and len(word) <= 300)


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
    """Unlike `localhost:3000`, `example.com:443` or `library/node:20`, or the `.py:1` that is left of `*.py:1`."""
    ending = re.search(r"(?<=.)\.([A-Za-z]\w{0,9})$", name)
    return ending is not None and ("/" in name or bool(_SOURCE_ENDING.fullmatch(ending[1].lower())))


def _inside(root: Path, name: str) -> Path | None:
    try:
        path = Path(os.path.realpath(root / name))
    except (OSError, ValueError):
        return None
    return path if path.is_relative_to(root) else None


def _read(path: Path) -> _Cited | None:
    digest, lines, last = hashlib.sha256(), 0, b"\n"
    try:
        if path.stat().st_size > _LARGEST_FILE_BYTES:
            return None
        for chunk in _chunks(path):
            digest.update(chunk)
            lines += chunk.count(b"\n") + chunk.count(b"\r") - chunk.count(b"\r\n")
            last = chunk[-1:]
    except OSError:
        return None
    return _Cited(digest.hexdigest()[:16], lines + (last not in b"\r\n"))


def _chunks(path: Path) -> Iterator[bytes]:
    """The content without a BOM and with LF for CRLF, so that a Windows checkout is no change."""
    with path.open("rb") as file:
        if file.read(len(BOM_UTF8)) != BOM_UTF8:
            file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            if chunk.endswith(b"\r") and file.peek(1).startswith(b"\n"):
                chunk += file.read(1)
            yield chunk.replace(b"\r\n", b"\n")
