"""The one rule for symbolic links, which a clone can bring and so are not trusted."""

import os
from functools import lru_cache
from pathlib import Path

from taskflow.model.errors import BrokenFile
from taskflow.store.repository import GitFailed, is_tracked

LOG_FILE = "tool_actions.log"


def resolve_top(root: Path, name: str) -> Path:
    """Where a folder such as `.tasks` really is. The user may have made it a link, to share it among work trees."""
    link = root / name
    target = Path(os.path.realpath(link))
    if target == link:
        return link
    if root.is_relative_to(target) or ".git" in target.parts:
        raise BrokenFile(f"{name} is a link to {target}, which is no place for tasks. Replace it with a real folder.")
    try:
        if not target.is_relative_to(root) and is_tracked(link):
            remedy = f"If the link is yours, untrack it with `git rm --cached {name}`."
            raise BrokenFile(f"{name} is a committed link that leads outside the project, so it isn't used. {remedy}")
    except GitFailed as error:
        raise BrokenFile(f"{name} is a link, and it is unknown whether it came with the clone: {error}") from None
    return target


def resolve_inside(top: Path, top_name: str, *parts: str) -> Path:
    """A path below `top`, which must be resolved.

    A link is followed only to a folder, or a file of the same kind, that people keep there. Otherwise writing a note or
    a plan could change the gates in config.toml, an approval in TASK.json, the log or the history.
    """
    path, crossed_link = str(top), False
    for part in parts:
        path = os.path.join(path, part)
        if os.path.islink(path) or os.path.splitdrive(part)[0]:
            path, crossed_link = os.path.realpath(path), True
            if not Path(path).is_relative_to(top):
                raise _refusal(top_name, parts, f"leads outside {top_name}, by a link")
    if crossed_link and not _is_like(parts, Path(path), top):
        raise _refusal(top_name, parts, "is a link to or among the store's own files, or to another kind of file")
    return Path(path) if crossed_link else _joined(top, parts)


@lru_cache(maxsize=1024)
def _joined(top: Path, parts: tuple[str, ...]) -> Path:
    """A call asks for the same few paths again and again, and making one takes longer than looking for links."""
    return top.joinpath(*parts)


def _is_like(parts: tuple[str, ...], target: Path, top: Path) -> bool:
    target_parts = target.relative_to(top).parts
    if not target_parts or any(first.lower().startswith((".", LOG_FILE)) for first in (parts[0], target_parts[0])):
        return False
    name = parts[-1].lower()
    return target.is_dir() or name == target.name.lower() or (name.endswith(".md") and target.suffix.lower() == ".md")


def _refusal(top_name: str, parts: tuple[str, ...], cause: str) -> BrokenFile:
    return BrokenFile(f"{'/'.join((top_name, *parts))} {cause}. Replace it with a copy.")
