"""Putting older versions of files into the work tree for a while. The user's index is never written."""

import json
import os
import stat
import time
from collections.abc import Generator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypedDict

from taskflow.model.text import fingerprint, quote_list
from taskflow.store import files
from taskflow.store.repository import GitFailed
from taskflow.store.workspace import LOCAL, Workspace, display_path
from taskflow.workflow.progress import Progress
from taskflow.workflow.proof.snapshots import Blob, Snapshots

_PATCH_FILE = "verify.patch"
_SUBMODULE = "160000"


class _Note(TypedDict):
    """On disk for as long as files are swapped, so that the next run can undo what a kill has left."""

    base: str
    paths: list[str]


@contextmanager
def reverted(
    workspace: Workspace, snapshots: Snapshots, base: str, paths: frozenset[str], progress: Progress
) -> Generator[None]:
    """Within the block, these files of a clean work tree are as at `base`. Afterwards every tracked file is back."""
    head = snapshots.head()
    swapped = {
        path: difference
        for path, difference in snapshots.compare(base, head).items()
        if path in paths and not any(blob and blob.mode == _SUBMODULE for blob in difference)
        # A file that the branch has stopped tracking may still be there, and git couldn't bring it back.
        if difference.new or not os.path.lexists(snapshots.root / path)
    }
    older, back = {path: d.old for path, d in swapped.items()}, {path: d.new for path, d in swapped.items()}
    places = (snapshots.root / path for path in swapped)
    modes = {place: place.stat().st_mode for place in places if place.is_file() and not place.is_symlink()}
    files.write(_note_path(workspace), json.dumps(_Note(base=base, paths=list(swapped))).encode())
    try:
        _write(snapshots, older)
        try:
            yield
        finally:
            with suppress(GitFailed):
                back = _set_aside_edits(workspace, snapshots, snapshots.replaced(head, older), back, progress) | back
    finally:
        try:
            _write(snapshots, back)
        except GitFailed:  # Ctrl-C reaches git too.
            _write(snapshots, back)
        for place, mode in modes.items():
            place.chmod(stat.S_IMODE(mode))
        files.remove(_note_path(workspace))


def recover(workspace: Workspace, snapshots: Snapshots) -> list[str]:
    """Put back the files that a killed run left swapped, and return them. One that was edited since stays."""
    if (note := files.read_optional_json(_note_path(workspace), _Note)) is None:
        return []
    noted = set(note["paths"])
    swapped = {path: d for path, d in snapshots.compare(note["base"], snapshots.head()).items() if path in noted}
    with snapshots.index_of(snapshots.replaced("", {path: d.old for path, d in swapped.items()})) as index:
        snapshots.git("update-index", "-q", "--refresh", index=index)
        not_as_at_base = set(snapshots.git("diff-files", "--name-only", "-z", index=index).split("\0"))
    back = {
        path: new
        for path, (old, new) in swapped.items()
        if (old and snapshots.prefix + path not in not_as_at_base)
        or (new and not os.path.lexists(snapshots.root / path))
    }
    _write(snapshots, back)
    files.remove(_note_path(workspace))
    return list(back)


def _set_aside_edits(
    workspace: Workspace, snapshots: Snapshots, expected: str, back: Mapping[str, Blob | None], progress: Progress
) -> dict[str, Blob | None]:
    """The tracked files that changed meanwhile, as they were. A person may have done it, so a patch keeps that."""
    now = snapshots.take()
    changed = snapshots.compare(expected, now).items()
    edited = {path: old for path, (old, _) in changed if old and old.mode != _SUBMODULE and back.get(path, old)}
    if edited:
        patch = snapshots.git("diff-tree", "-p", "--binary", snapshots.replaced(now, edited), now)
        with workspace.path(LOCAL, _PATCH_FILE).open("ab") as file:
            file.write(patch.encode(errors="surrogateescape"))
        kept = display_path(LOCAL, _PATCH_FILE)
        progress.report(f"{quote_list(list(edited))} changed while the checks ran. That is undone, and kept in {kept}.")
    return {**edited}


def _write(snapshots: Snapshots, blobs: Mapping[str, Blob | None]) -> None:
    """None removes a file."""
    written = {path: blob for path, blob in blobs.items() if blob}
    for path in blobs.keys() - written.keys():
        _remove(snapshots.root, path)
    if not written:
        return
    seconds = {path: _modified_second(snapshots.root / path) for path in written}
    with snapshots.index_of(snapshots.replaced("", written)) as index:
        snapshots.git("checkout-index", "--all", "--force", index=index)
    # Python's bytecode and many build tools take a file of the same size and second for unchanged.
    for path, second in seconds.items():
        if not (place := snapshots.root / path).is_symlink() and _modified_second(place) <= second:
            os.utime(place, (time.time(), second + 1))


def _remove(root: Path, path: str) -> None:
    place = root / path
    if place.parent.resolve() == place.parent and (place.is_symlink() or place.is_file()):
        place.unlink()
        with suppress(OSError):
            for folder in Path(path).parents[:-1]:
                (root / folder).rmdir()


def _modified_second(place: Path) -> int:
    with suppress(OSError):
        return int(place.lstat().st_mtime)
    return 0


def _note_path(workspace: Workspace) -> Path:
    """Work trees may share a store."""
    return workspace.path(LOCAL, f"verify-{fingerprint(str(workspace.root))}.json")
