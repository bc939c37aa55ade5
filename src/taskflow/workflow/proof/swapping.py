"""Putting older versions of files into the work tree for a while. The user's index is never written."""

import json
import os
import shutil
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


class _Note(TypedDict):
    """On disk for as long as files are swapped, so that what a kill has left can be undone."""

    process_id: int
    base: str
    head: str
    paths: list[str]
    modes: dict[str, int]
    """Git keeps only whether a file is executable."""


@contextmanager
def reverted(
    workspace: Workspace, snapshots: Snapshots, base: str, paths: frozenset[str], progress: Progress
) -> Generator[None]:
    """Within the block, these files of a clean work tree are as at `base`. Afterwards every tracked file is back."""
    head = snapshots.head()
    swapped = {
        path: difference
        for path, difference in snapshots.compare(base, head).items()
        if path in paths and not any(blob and blob.is_submodule for blob in difference)
        # A file that the branch has stopped tracking may still be there, and git couldn't bring it back.
        if difference.new or not os.path.lexists(snapshots.root / path)
    }
    older, back = {path: d.old for path, d in swapped.items()}, {path: d.new for path, d in swapped.items()}
    places = {path: snapshots.root / path for path in swapped}
    modes = {path: stat.S_IMODE(place.stat().st_mode) for path, place in places.items() if _is_plain_file(place)}
    note = _Note(process_id=os.getpid(), base=base, head=head, paths=list(swapped), modes=modes)
    files.write(_note_path(workspace), json.dumps(note).encode())
    try:
        _write(workspace, snapshots, older, {})
        try:
            yield
        finally:
            with suppress(GitFailed):
                back = _set_aside_edits(workspace, snapshots, snapshots.replaced(head, older), back, progress) | back
    finally:
        try:
            _write(workspace, snapshots, back, modes)
        except GitFailed:  # Ctrl-C reaches git too.
            _write(workspace, snapshots, back, modes)
        _forget(workspace)


def recover(workspace: Workspace, snapshots: Snapshots, progress: Progress, just_killed: int | None = None) -> None:
    """Put back the files that a killed run left swapped.

    One that was edited since stays, unless the run was that of the process `just_killed`: then the checks have done it.
    """
    if note := files.read_optional_json(_note_path(workspace), _Note):
        head, noted = snapshots.head(), set(note["paths"])
        swapped = {path: d for path, d in snapshots.compare(note["base"], head).items() if path in noted}
        as_at_base = _holding(snapshots, {path: old for path, (old, _) in swapped.items() if old})
        back = {
            path: new
            for path, (_, new) in swapped.items()
            if path in as_at_base or not os.path.lexists(snapshots.root / path)
        }
        if (note["process_id"], note["head"]) == (just_killed, head):
            expected = snapshots.replaced(head, {path: swapped[path].old for path in back})
            everything = {path: new for path, (_, new) in swapped.items()}
            back = _set_aside_edits(workspace, snapshots, expected, everything, progress) | everything
        _write(workspace, snapshots, back, note["modes"])
        if back:
            progress.report(f"A run of verify was killed. Put back {quote_list(list(back))}.")
    _forget(workspace)


def _holding(snapshots: Snapshots, blobs: Mapping[str, Blob]) -> set[str]:
    """The paths that have this content in the work tree."""
    with snapshots.index_of(snapshots.replaced("", blobs)) as index:
        snapshots.git("update-index", "-q", "--refresh", index=index)
        differing = set(snapshots.git("diff-files", "--name-only", "-z", index=index).split("\0"))
    return {path for path in blobs if snapshots.prefix + path not in differing}


def _set_aside_edits(
    workspace: Workspace, snapshots: Snapshots, expected: str, back: Mapping[str, Blob | None], progress: Progress
) -> dict[str, Blob | None]:
    """The tracked files that changed meanwhile, as they were. A person may have done it, so a patch keeps that."""
    now = snapshots.take()
    changed = snapshots.compare(expected, now).items()
    edited = {path: old for path, (old, _) in changed if old and not old.is_submodule and back.get(path, old)}
    if edited:
        patch = snapshots.git("diff-tree", "-p", "--binary", snapshots.replaced(now, edited), now)
        with workspace.path(LOCAL, _PATCH_FILE).open("ab") as file:
            file.write(patch.encode(errors="surrogateescape"))
        kept = display_path(LOCAL, _PATCH_FILE)
        progress.report(f"{quote_list(list(edited))} changed while the checks ran. That is undone, and kept in {kept}.")
    return {**edited}


def _write(
    workspace: Workspace, snapshots: Snapshots, blobs: Mapping[str, Blob | None], modes: Mapping[str, int]
) -> None:
    """None removes a file. Git only writes drafts, since a kill could cut it off within a file, or leave it running."""
    written = {path: blob for path, blob in blobs.items() if blob}
    drafts = workspace.path(LOCAL, _drafts_folder(workspace).name, str(os.getpid()))
    if written:
        with snapshots.index_of(snapshots.replaced("", written)) as index:
            snapshots.git("checkout-index", "--all", "--force", f"--prefix={drafts.as_posix()}/", index=index)
    for path in blobs.keys() - written.keys():
        _remove(snapshots.root, path)
    for path in written:
        draft, place = drafts / snapshots.prefix / path, snapshots.root / path
        if _is_plain_file(draft):
            if path in modes:
                draft.chmod(modes[path])
            # Python's bytecode and many build tools take a file of the same size and second for unchanged.
            if _modified_second(draft) <= (second := _modified_second(place)):
                os.utime(draft, (time.time(), second + 1))
        _clear_the_way(snapshots.root, path)
        shutil.move(draft, place)


def _clear_the_way(root: Path, path: str) -> None:
    """As git does: a file or a link gives way to a folder, and a folder to a file. No link is followed."""
    for folder in (root / name for name in reversed(Path(path).parents[:-1])):
        if folder.is_symlink() or folder.is_file():
            folder.unlink()
        folder.mkdir(exist_ok=True)
    if (place := root / path).is_symlink():
        place.unlink()
    elif place.is_dir():
        shutil.rmtree(place)


def _remove(root: Path, path: str) -> None:
    place = root / path
    if place.parent.resolve() == place.parent:
        if place.is_symlink() or place.is_file():
            place.unlink()
        with suppress(OSError):
            for folder in Path(path).parents[:-1]:
                (root / folder).rmdir()


def _modified_second(place: Path) -> int:
    with suppress(OSError):
        return int(place.lstat().st_mtime)
    return 0


def _is_plain_file(place: Path) -> bool:
    return place.is_file() and not place.is_symlink()


def _forget(workspace: Workspace) -> None:
    files.remove(_note_path(workspace))
    shutil.rmtree(_drafts_folder(workspace), ignore_errors=True)


def _note_path(workspace: Workspace) -> Path:
    return workspace.path(LOCAL, f"{_drafts_folder(workspace).name}.json")


def _drafts_folder(workspace: Workspace) -> Path:
    """Work trees may share a store."""
    return workspace.path(LOCAL, f"verify-{fingerprint(str(workspace.root))}")
