"""Keeping the log and `.local` out of git, without ever getting in git's way."""

import os
from contextlib import suppress
from pathlib import Path

from taskflow.store import files
from taskflow.store.repository import GitFailed, Repository, is_tracked

LOCAL = ".local"
# An empty folder that isn't ignored. `git status` doesn't show it, and it keeps `git clean -X` from taking a new store
# for an ignored folder, and removing it together with the first task.
_ANCHOR = "anchor"
# The first ignores itself: git overwrites an ignored file, but refuses a checkout that would overwrite any other.
# The second holds where the user has their own in place of the first.
_FILES = {
    ".gitignore": f"/.gitignore\n/{LOCAL}/*\n!/{LOCAL}/{_ANCHOR}/\n/tool_actions.log*\n.*.tmp\n".encode(),
    f"{LOCAL}/.gitignore": f"*\n!/{_ANCHOR}/\n".encode(),
}
_EARLIER_TEXT = b"/.local/\n/tool_actions.log*\n.*.tmp\n"


def is_set_up(store: Path) -> bool:
    return all(os.path.lexists(f"{store}/{name}") for name in (*_FILES, f"{LOCAL}/{_ANCHOR}"))


def set_up(store: Path) -> None:
    if not os.path.lexists(store / LOCAL / _ANCHOR):
        files.make_folder(store / LOCAL / _ANCHOR)
        _upgrade(store / ".gitignore")
    for name, patterns in _FILES.items():
        if not os.path.lexists(store / name):
            files.write(store / name, patterns)


def _upgrade(path: Path) -> None:
    """Version 1.0 wrote one that doesn't ignore itself. If that has been committed, it does no harm."""
    with suppress(OSError, GitFailed):
        may_be_ours = path.lstat().st_size == len(_EARLIER_TEXT) and not path.is_symlink()
        if may_be_ours and path.read_bytes() == _EARLIER_TEXT and Repository.holding(path) and not is_tracked(path):
            files.write(path, _FILES[".gitignore"])
