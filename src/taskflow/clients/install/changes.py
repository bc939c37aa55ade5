"""Changes to a project's files, all worked out before any is made.

What a file held before `init` is kept, so that `init --remove` can give back the same bytes. The copies are in the
person's home, where a clone can't forge them and git can't publish them.
"""

import json
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from taskflow.clients.formats.jsonc import with_json
from taskflow.clients.formats.settings import Json, errors_as_broken_file, parse_settings
from taskflow.clients.formats.toml import with_toml
from taskflow.host import home
from taskflow.model.errors import BrokenFile
from taskflow.model.shapes import dump_json
from taskflow.store import files
from taskflow.store.repository import is_tracked
from taskflow.text import fingerprint, normalize_text

_NOTICE = "From taskflow init ({}), which leaves this file alone once you edit it."
_COMMENTS = {".md": "<!-- {} -->", ".js": "// {}"}
_CHECKSUM = re.compile(rf"\n(?:<!--|//|#) {re.escape(_NOTICE)}(?: -->)?\n*\Z".replace(r"\{\}", r"(\w+)"))


@dataclass(frozen=True)
class FileChange:
    """`None` stands for no file."""

    root: Path
    name: str
    old: str | None
    new: str | None
    remark: str = ""

    def describe(self, *, dry_run: bool) -> str:
        verb = "create" if self.old is None else "remove" if self.new is None else "update"
        action = "Kept" if self.old == self.new else f"Would {verb}" if dry_run else f"{verb.capitalize()}d"
        return f"{action} {self.name}" + (f" ({self.remark})" if self.remark else "")

    def require_safe_path(self) -> None:
        """A link that the user made may lead anywhere. One that a clone brought must stay among the project's files."""
        path = self.root / self.name
        target = Path(os.path.realpath(path))
        if target.is_relative_to(self.root) and ".git" not in map(str.lower, target.relative_to(self.root).parts):
            return
        for name in (Path(self.name), *Path(self.name).parents[:-1]):
            link = Path(os.path.realpath((self.root / name).parent), name.name)
            if link.is_symlink() and is_tracked(link):
                raise BrokenFile(
                    f"{name.as_posix()} is a committed link, and {self.name} would be written to {target}. "
                    f"Replace the link with a copy. If it is yours, run `git rm --cached {name.as_posix()}`."
                )

    def apply(self) -> None:
        path = self.root / self.name
        if self.new is not None and self.new != self.old:
            files.write(path.resolve(), self.new.encode())
        elif self.new is None and self.old is not None:
            files.remove(path)
            for folder in Path(self.name).parents[:-1]:
                with suppress(OSError):
                    (self.root / folder).rmdir()


def read(root: Path, name: str) -> str | None:
    return files.read_text(root / name, name)


def edit_settings(root: Path, name: str, edit: Callable[[Json], str | None], *, comments: bool = False) -> FileChange:
    """`edit` changes the data in place, and may return a remark. Indentation, line ends and comments stay."""
    old = read(root, name)
    before, data = (parse_settings(old or "", name, comments=comments) for _ in range(2))
    text = normalize_text(old or "")
    indent = found[1] if (found := re.search(r'^([ \t]+)"', text, re.MULTILINE)) else "  "
    with errors_as_broken_file(name):
        remark = edit(data) or ""
        if data == before:
            return FileChange(root, name, old, old, remark)
        if name.endswith(".toml"):
            new = with_toml(text, data)
        elif comments and text.strip():
            new = with_json(text, data, indent)
        else:
            new = json.dumps(data, indent=indent, ensure_ascii=False) + "\n"
    is_empty = "".join(new.split()) in ("", "{}")
    return FileChange(root, name, old, None if is_empty else in_style_of(old, new), remark)


def in_style_of(old: str | None, new: str) -> str:
    return new.replace("\n", "\r\n") if old and "\r\n" in old else new


def any_generated(planned: Iterable[FileChange]) -> bool:
    """Whether one of these files is from an earlier `init`."""
    return any(_CHECKSUM.search(normalize_text(change.old or "")) for change in planned)


def generated_file(root: Path, name: str, text: str | None, *, force: bool) -> FileChange:
    """Put, refresh or remove a file of ours. A checksum tells whether somebody has edited it since."""
    old = read(root, name)
    if old is not None and not force:
        checksum = _CHECKSUM.search(normalize_text(old))
        if not checksum or checksum[1] != fingerprint(normalize_text(old)[: checksum.start()]):
            return FileChange(root, name, old, old, "it is yours or you edited it; --force overrides")
    if text is None:
        return FileChange(root, name, old, None)
    comment = _COMMENTS.get(Path(name).suffix, "# {}")
    new = f"{text}\n{comment.format(_NOTICE.format(fingerprint(text)))}\n"
    return FileChange(root, name, old, old if old and normalize_text(old) == new else new)


class _Original(NamedTuple):
    before: str | None
    after: str | None


def keep_original(change: FileChange, *, is_first: bool) -> None:
    """Unless this is the first `init`, the old text already holds our additions, and is no original."""
    with suppress(OSError):  # Without a copy, our additions are still taken out one by one.
        known = _original(change)
        if known and known.after == change.old:
            copy = _Original(known.before, change.new)
        elif is_first:
            copy = _Original(change.old, change.new)
        else:
            return
        texts = {key: text for key, text in copy._asdict().items() if text is not None}
        home.update(_original_file(change), lambda _: dump_json(texts))


def restoring_original(removal: FileChange, *, force: bool) -> FileChange:
    """The change that brings back the original if the file is as `init` left it, and otherwise `removal`."""
    known = _original(removal)
    if known is None or known.after != removal.old:
        return removal
    if known.before != known.after:
        return replace(removal, new=known.before, remark="")
    if force or removal.old == removal.new:
        return removal
    return replace(removal, new=removal.old, remark="it was like this before init")


def forget_original(change: FileChange) -> None:
    with suppress(OSError):
        files.remove(home.home_folder() / _original_file(change))


def _original(change: FileChange) -> _Original | None:
    with suppress(OSError):
        if texts := files.read_optional_json(home.home_folder() / _original_file(change), dict[str, str]):
            return _Original(texts.get("before"), texts.get("after"))
    return None


def _original_file(change: FileChange) -> str:
    return f"originals/{fingerprint(str(change.root / change.name))}.json"
