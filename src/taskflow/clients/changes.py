"""Changes to a project's files, all worked out before any is made."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files as package_files
from pathlib import Path

from taskflow.clients.json_files import read_json
from taskflow.clients.json_members import Json
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.text import fingerprint, normalize_text
from taskflow.store import files
from taskflow.store.repository import is_tracked

_NOTICE = "From taskflow init ({}), which leaves this file alone once you edit it."
_COMMENTS = {".md": "<!-- {} -->", ".js": "// {}"}
_CHECKSUM = re.compile(rf"\n(?:<!--|//|#) {re.escape(_NOTICE)}(?: -->)?\n*\Z".replace(r"\{\}", r"(\w+)"))


@dataclass(frozen=True)
class Change:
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


def template(name: str) -> str:
    return package_files("taskflow.clients").joinpath(f"templates/{name}").read_text(encoding="utf-8")


def read(root: Path, name: str) -> str | None:
    return files.read_text(root / name, name)


def edit_json(root: Path, name: str, edit: Callable[[Json], str | None], *, comments: bool = False) -> Change:
    """`edit` changes the data in place, and may return a remark. Indentation, line ends and comments stay."""
    old, data = read(root, name), read_json(root, name, comments=comments)
    before = json.dumps(data)
    try:
        remark = edit(data) or ""
    except InvalidInput as error:
        raise BrokenFile(f"{name}: {error}") from None
    if json.dumps(data) == before:
        return Change(root, name, old, old, remark)
    text = normalize_text(old or "")
    indent = found[1] if (found := re.search(r'^([ \t]+)"', text, re.MULTILINE)) else "  "
    if comments and text.strip():
        from taskflow.clients.jsonc_editing import with_data

        new = with_data(text, data, indent)
    else:
        new = json.dumps(data, indent=indent, ensure_ascii=False) + "\n"
    is_empty = "".join(new.split()) == "{}"
    return Change(root, name, old, None if is_empty else in_style_of(old, new), remark)


def in_style_of(old: str | None, new: str) -> str:
    return new.replace("\n", "\r\n") if old and "\r\n" in old else new


def is_generated(text: str | None) -> bool:
    return bool(_CHECKSUM.search(normalize_text(text or "")))


def generated(root: Path, name: str, text: str | None, *, force: bool) -> Change:
    """Put, refresh or remove a file of ours. A checksum tells whether somebody has edited it since."""
    old = read(root, name)
    if old is not None and not force:
        checksum = _CHECKSUM.search(normalize_text(old))
        if not checksum or checksum[1] != fingerprint(normalize_text(old)[: checksum.start()]):
            return Change(root, name, old, old, "it is yours or you edited it; --force overrides")
    if text is None:
        return Change(root, name, old, None)
    comment = _COMMENTS.get(Path(name).suffix, "# {}")
    new = f"{text}\n{comment.format(_NOTICE.format(fingerprint(text)))}\n"
    return Change(root, name, old, old if old and normalize_text(old) == new else new)
