"""The files that a snapshot leaves out and tests may need: dependencies, data, generated code and submodules.

A copy of the project gets copies of them. Only installed packages are shared, from folders that are the copy's own, so
that whatever installs or caches there leaves the user's alone.
"""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from taskflow.proof.snapshots import is_tool_output
from taskflow.text import fingerprint

_MOST_FILES = 20_000
"""In one ignored folder. A larger one is left out."""
_MOST_BYTES = 500_000_000
"""In all."""
_MOST_WATCHED_FILES = 2_000
_LARGEST_SCRIPT_BYTES = 100_000
_SITE_PACKAGES = ("lib/*/site-packages", "Lib/site-packages")
_ALWAYS_CHANGING = re.compile(r"\.(log|pid|sock)$|(^|/)(logs?|tmp|\.idea|\.vscode|\.claude)(/|$)")

Relocate = Callable[[str], str]
"""Makes the project's full path, wherever a text has it, that of the copy."""


def provide(paths: Iterable[str], top: Path, copy: Path, relocate: Relocate) -> None:
    """A folder comes whole or not at all, the smallest first. A test that misses one is found to fail in the copy."""
    listed = (list(islice(_walk(top / path, top), _MOST_FILES + 1)) for path in paths)
    room = _MOST_BYTES
    for size, entries in sorted((sum(map(_size, each)), each) for each in listed if len(each) <= _MOST_FILES):
        if (room := room - size) < 0:
            break
        for source in entries:
            target = copy / source.relative_to(top)
            with suppress(OSError):
                if target.parent.resolve().is_relative_to(copy):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    _provide(source, target, top, relocate)


def state(paths: Iterable[str], top: Path, programs: Iterable[Path]) -> str:
    """A fingerprint that changes with these files, and with the packages of any of these programs' Pythons."""
    watched = [path for each in paths for path in islice(_walk(top / each, top), _MOST_WATCHED_FILES)]
    watched = [path for path in watched if not _ALWAYS_CHANGING.search(path.relative_to(top).as_posix())]
    facts: list[object] = []
    for path in (*watched, *(program.parent.parent for program in programs)):
        with suppress(OSError):
            if path.is_file():
                facts.append((path, (details := path.stat()).st_size, details.st_mtime_ns))
            elif path.name == "node_modules":
                facts += sorted((each.name, each.stat().st_mtime_ns) for each in path.glob("[!.]*"))
            else:
                facts += (sorted({*os.listdir(folder)} - {"__pycache__"}) for folder in _site_packages(path))
    return fingerprint(repr(facts))


def make_thin_venv(source: Path, target: Path, relocate: Relocate) -> None:
    """A virtual environment that sees the packages of `source`, and installs into itself."""
    for folder in _site_packages(source):
        (own := target / folder.relative_to(source)).mkdir(parents=True, exist_ok=True)
        (own / "shared.pth").write_text(f"import site; site.addsitedir({str(folder)!a})\n", encoding="ascii")
    for entry in (*source.iterdir(), *source.glob("bin/*"), *source.glob("Scripts/*")):
        (place := target / entry.relative_to(source)).parent.mkdir(exist_ok=True)
        if entry.is_symlink():
            place.symlink_to(relocate(os.readlink(entry)))
        elif entry.is_dir():
            if entry.name in ("share", "include", "etc"):
                _link(entry, place)
        elif entry.stat().st_size <= _LARGEST_SCRIPT_BYTES:
            _copy_text(entry, place, relocate)
        elif entry.name.startswith("python"):  # Through a link, it would find the other environment.
            shutil.copy(entry, place)
        else:
            _link(entry, place)


def _walk(path: Path, top: Path) -> Iterator[Path]:
    """A folder comes before its entries. Those of installed packages aren't listed."""
    waiting = [path]
    while waiting:
        path = waiting.pop()
        if path.name == ".git" or is_tool_output(path.name):
            continue
        with suppress(OSError, RuntimeError):
            is_plain_folder = path.is_dir() and not (_holds_packages(path) or _links_into(path, top))
            if is_plain_folder and _is_work_tree(path):
                continue
            yield path
            waiting += sorted(path.iterdir()) if is_plain_folder else ()


def _provide(source: Path, target: Path, top: Path, relocate: Relocate) -> None:
    if _links_into(source, top):
        _link(Path(relocate(str(source.resolve()))), target)
    elif (source / "pyvenv.cfg").exists():
        make_thin_venv(source, target, relocate)
    elif source.name == "node_modules":
        _link_packages(source, target, top, relocate)
    elif _holds_packages(source):
        _link(source, target)
    elif source.is_dir():
        target.mkdir(exist_ok=True)
    elif source.is_file() and source.name.startswith(".env"):  # It may name the project's database by its full path.
        _copy_text(source, target, relocate)
    elif source.is_file():
        shutil.copy2(source, target)  # With its old time, so that build tools take it for out of date.


def _link_packages(source: Path, target: Path, top: Path, relocate: Relocate) -> None:
    """One link for each package. A workspace's own packages are links already, and must lead into the copy."""
    target.mkdir()
    for entry in source.iterdir():
        place = target / entry.name
        with suppress(OSError, RuntimeError):
            if _links_into(entry, top):
                _link(Path(relocate(str(entry.resolve()))), place)
            elif entry.name.startswith("@") or entry.name in (".bin", ".pnpm"):
                _link_packages(entry, place, top, relocate)
            elif entry.is_file() and not entry.is_symlink():
                shutil.copy2(entry, place)
            elif not entry.name.startswith((".cache", ".vite", ".tmp")):
                _link(entry, place)


def _link(source: Path, target: Path) -> None:
    if sys.platform != "win32":
        target.symlink_to(source)
    elif source.is_dir():  # Links need a privilege there, and junctions don't.
        import _winapi

        _winapi.CreateJunction(str(source), str(target))
    else:
        shutil.copy2(source, target)


def _copy_text(source: Path, target: Path, relocate: Relocate) -> None:
    content = source.read_bytes()
    target.write_bytes(content if b"\0" in content else os.fsencode(relocate(os.fsdecode(content))))
    shutil.copymode(source, target)


def _holds_packages(folder: Path) -> bool:
    return folder.name == "node_modules" or any((folder / sign).exists() for sign in ("pyvenv.cfg", "conda-meta"))


def _is_work_tree(folder: Path) -> bool:
    """As clients make them for agents. A submodule has such a file too."""
    return (folder / ".git").is_file() and b"/worktrees/" in (folder / ".git").read_bytes().rpartition(b"/modules/")[2]


def _links_into(path: Path, top: Path) -> bool:
    return path.is_symlink() and path.resolve().is_relative_to(top)


def _site_packages(environment: Path) -> list[Path]:
    return [folder for pattern in _SITE_PACKAGES for folder in environment.glob(pattern)]


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size if path.is_file() else 0
    return 0
