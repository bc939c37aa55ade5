"""A copy of the project outside it, in which one tree after another is checked out."""

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from taskflow.model.config import Check
from taskflow.proof import ignored
from taskflow.proof.snapshots import Snapshots
from taskflow.store.repository import SUBMODULE_MODE

_LINK_MODE = "120000"
_CHECKOUT_SETTINGS = ("core.sparseCheckout=false", "index.sparse=false", "core.fsmonitor=false", "checkout.workers=0")


class Copy:
    def __init__(self, snapshots: Snapshots, head: str, folder: Path) -> None:
        """`folder` is empty. What `head` leaves out is taken from the work tree."""
        self._snapshots, self._folder, original = snapshots, folder, snapshots.repository.top
        self._top = folder / "copy" / original.name
        self.root = self._top / snapshots.prefix
        self._places = {str(original): str(self._top)}
        self._unwanted = self._not_to_check_out(head)
        self.root.mkdir(parents=True)
        (folder / "tmp").mkdir()
        self._make_repository()
        self.check_out(head)
        active = Path(os.environ.get("VIRTUAL_ENV") or original)
        if not active.is_relative_to(original) and (active / "pyvenv.cfg").exists():
            self._places[str(active)] = str(folder / "venv")
            ignored.make_thin_venv(active, folder / "venv", self.relocate)
        ignored.provide([*left_out(snapshots, head), *self._unwanted], original, self._top, self.relocate)

    def check_out(self, tree: str) -> None:
        """Only the files that differ are written, so a build tool redoes no more than it must."""
        if self._unwanted:
            with self._snapshots.index_of(tree) as index:
                paths = "".join(f"{path}\0" for path in self._unwanted)
                self._snapshots.git("update-index", "--force-remove", "-z", "--stdin", stdin=paths, index=index)
                tree = self._snapshots.git("write-tree", "--missing-ok", index=index).strip()
        settings = (word for setting in _CHECKOUT_SETTINGS for word in ("-c", setting))
        command = ("read-tree", "-u", "--reset", "--no-recurse-submodules", self._snapshots.valid_id(tree))
        self._snapshots.git(f"--work-tree={self._top}", *settings, *command, index=self._top / ".git/index")

    def relocate(self, text: str) -> str:
        """A command or a variable that names the project by its full path must reach the copy instead."""
        places = "|".join(map(re.escape, self._places))
        return re.sub(rf"(?:{places})(?![\w.-])", lambda found: self._places[found[0]], text)

    def restore(self, text: str) -> str:
        """The reverse, for what outlives this copy."""
        for original, place in self._places.items():
            text = text.replace(place, original)
        return text

    def environment(self, check: Check, variables: dict[str, str]) -> dict[str, str]:
        found = {name: self.relocate(value) for name, value in (os.environ | variables).items()}
        found |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self._folder / "tmp"))
        # With a shared folder, cargo would take the copy's programs for the user's.
        found |= dict.fromkeys(("CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"), str(self.root / check.cwd / "target"))
        environments = (folder / ".venv" for folder in (self.root / check.cwd, self.root, self._top))
        if "UV_PROJECT_ENVIRONMENT" in found or any(map(Path.exists, environments)):
            found["UV_NO_SYNC"] = "1"
        return found

    def _not_to_check_out(self, head: str) -> list[str]:
        """Links that could lead to the user's data, and the files that a sparse checkout leaves out."""
        top, git = self._snapshots.repository.top, self._snapshots.git
        links = _with_mode(self._snapshots, head, _LINK_MODE)
        absolute = [path for path in links if (top / path).is_symlink() and (top / path).readlink().is_absolute()]
        skipped = re.findall(r"\0S ([^\0]+)", "\0" + git("ls-files", "-z", "-t"))
        return absolute + [path for path in skipped if not os.path.lexists(top / path)]

    def _make_repository(self) -> None:
        """For tests that ask git. It borrows the user's objects, and has refs of its own."""
        snapshots, folder = self._snapshots, self._top / ".git"
        ask = snapshots.repository.attempt
        hash_name, shallow = ask("rev-parse", "--show-object-format", "--git-path", "shallow").stdout.splitlines()
        texts = {
            "HEAD": f"ref: {branch}"
            if (branch := ask("symbolic-ref", "-q", "HEAD").stdout)
            else snapshots.head_commit(),
            "config": f"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {hash_name}\n",
            "packed-refs": ask("for-each-ref", "--format=%(objectname) %(refname)").stdout,
            "objects/info/alternates": f"{snapshots.repository_objects}\n{snapshots.objects}\n",
        }
        for name in ("refs", "objects/info"):
            (folder / name).mkdir(parents=True)
        for name, text in texts.items():
            (folder / name).write_bytes(os.fsencode(text))
        with suppress(FileNotFoundError):
            shutil.copy(snapshots.repository.top / shallow, folder)


def left_out(snapshots: Snapshots, tree: str) -> list[str]:
    """The files and folders of the work tree that the snapshot lacks, from the repository's top."""
    with snapshots.index_of(tree) as index:
        others = snapshots.git("ls-files", "-z", "--others", "--directory", index=index).split("\0")
    has_submodules = (snapshots.repository.top / ".gitmodules").exists()
    submodules = _with_mode(snapshots, tree, SUBMODULE_MODE) if has_submodules else ()
    return [path.removesuffix("/") for path in (*others, *submodules) if path]


def _with_mode(snapshots: Snapshots, tree: str, mode: str) -> Iterable[str]:
    return re.findall(rf"\x00{mode} [^\t]+\t([^\0]+)", "\0" + snapshots.git("ls-tree", "-r", "-z", tree))
