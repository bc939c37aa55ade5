"""Snapshots of a work tree, as git trees.

They are made with a copy of the index and an object folder of our own, so the user's repository is only read.
"""

import fnmatch
import json
import os
import re
import shutil
from collections.abc import Collection, Generator, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from taskflow.host.temporary import remove_abandoned, temporary_folder
from taskflow.model.errors import BrokenFile, TaskflowError
from taskflow.store.discovery import STORE
from taskflow.store.repository import SUBMODULE_MODE, GitFailed, Repository

LARGEST_UNTRACKED_BYTES = 5 * 1024 * 1024
_MOST_UNTRACKED_FILES = 20_000
_TIMEOUT_SECONDS = 300
_MOST_ARGUMENTS = 100
# In `git ls-files -v`: untracked, assume-unchanged or skip-worktree.
_UNWATCHED = re.compile(r"\0([?hsS]) ([^\0]+)")
# Left behind by tools, so no part of anyone's change even where the project doesn't ignore them.
CACHES = (
    *("__pycache__", "*.pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".cache", ".nyc_output"),
    *(".coverage", ".coverage.*", "coverage.xml", "htmlcov", "lcov.info", ".eslintcache", ".DS_Store", "*.swp"),
)
DEPENDENCIES = (".venv", "venv", "node_modules", ".tox", ".nox", "*.egg-info")
_OURS = (STORE, ".mcp-tasks", "settings.local.json")
_NO_ONES_WORK = re.compile("|".join(map(fnmatch.translate, (*CACHES, *_OURS))))
# Ignoring one of these must not hide it, since it can switch tests off.
_NEVER_IGNORED = ("conftest.py", "pytest.ini", ".pytest.ini")
_SETTINGS = ("core.splitIndex=false", "core.safecrlf=false", f"core.hooksPath={os.devnull}", "index.skipHash=true")


class Unobservable(TaskflowError):
    """The change can't be seen. The message says why."""


class Blob(NamedTuple):
    mode: str
    id: str

    @property
    def is_submodule(self) -> bool:
        return self.mode == SUBMODULE_MODE


class Difference(NamedTuple):
    """None stands for no file."""

    old: Blob | None
    new: Blob | None


Differences = dict[str, Difference]


class Snapshots:
    """A snapshot holds the whole repository, but only the project's folder is compared. Paths count from there."""

    def __init__(self, root: Path, objects: Path) -> None:
        """`objects` is an existing folder, for the git objects that the repository doesn't have."""
        if (repository := Repository.containing(root)) is None:
            raise Unobservable("The project is not in a git repository, so its change can't be seen.")
        self.root, self.repository, self.objects = root, repository, objects
        self.prefix = repository.prefix_of(root)
        self._index, theirs = repository.run("rev-parse", "--git-path", "index", "--git-path", "objects").splitlines()
        self.repository_objects = repository.top / theirs
        self._variables = {
            "GIT_OBJECT_DIRECTORY": str(objects),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": json.dumps(str(self.repository_objects), ensure_ascii=False),
        }
        self._contents: dict[Blob | None, bytes] = {}
        remove_abandoned()

    def git(self, *arguments: str, stdin: str = "", index: Path | None = None) -> str:
        variables = self._variables | ({"GIT_INDEX_FILE": str(index)} if index else {})
        settings = (word for setting in _SETTINGS for word in ("-c", setting))
        return self.repository.run(*settings, *arguments, stdin=stdin, variables=variables, timeout=_TIMEOUT_SECONDS)

    def take(self) -> str:
        """The files as they are now: all tracked ones, and the untracked ones that are neither ignored nor huge."""
        with temporary_folder() as folder, ThreadPoolExecutor(1) as pool:
            index = folder / "index"
            with suppress(FileNotFoundError):
                # With its time, which tells git whether it can believe the sizes and times that are noted inside.
                shutil.copy2(self.repository.top / self._index, index)
            unwatched = pool.submit(self._unwatched)
            deleted, modified = self._changed(index)
            untracked, overlooked = unwatched.result()
            if overlooked:
                for flag in ("--no-assume-unchanged", "--no-skip-worktree"):
                    self.git("update-index", flag, "-z", "--stdin", stdin=overlooked, index=index)
                deleted, modified = self._changed(index)
            if deleted:  # By force, since one may lie beyond what is now a link.
                self.git("update-index", "--force-remove", "-z", "--stdin", stdin=deleted, index=index)
            if paths := modified + untracked:
                self.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=paths, index=index)
            return self.git("write-tree", "--missing-ok", index=index).strip()

    def head_commit(self) -> str:
        """The commit, or "" if there is none yet."""
        return self.repository.attempt("rev-parse", "--verify", "--quiet", "HEAD").stdout.strip()

    def has(self, tree: str) -> bool:
        return self.repository.attempt("cat-file", "-e", self.valid_id(tree), variables=self._variables).returncode == 0

    def compare(self, old: str, new: str) -> Differences:
        """Each is a snapshot, a commit, or "" for no files at all."""
        if old == new:
            return {}
        fields = self.git("diff-tree", "-r", "-z", "--no-renames", self.valid_id(old), self.valid_id(new)).split("\0")
        found: Differences = {}
        for status, path in zip(fields[::2], fields[1::2], strict=False):
            old_mode, new_mode, old_id, new_id, _ = status.removeprefix(":").split()
            if path.startswith(self.prefix) and not is_tool_output(path := path.removeprefix(self.prefix)):
                found[path] = Difference(_blob(old_mode, old_id), _blob(new_mode, new_id))
        return found

    def with_files(self, tree: str, blobs: Mapping[str, Blob | None]) -> str:
        """A snapshot like `tree`, but with these files. None removes one."""
        if not blobs:
            return tree
        with self.index_of(tree) as index:
            absent = Blob("0", "0" * len(self.valid_id(tree)))
            lines = (f"{' '.join(blob or absent)}\t{self.prefix}{path}\0" for path, blob in blobs.items())
            self.git("update-index", "--add", "--replace", "-z", "--index-info", stdin="".join(lines), index=index)
            return self.git("write-tree", "--missing-ok", index=index).strip()

    def code_tree_id(self, tree: str) -> str:
        """The git tree of the project's folder without the store, which is the same in any clone."""
        inside = [f":(literal){self.prefix}"] if self.prefix else []
        listed = self.git("ls-tree", "-z", self.valid_id(tree), "--", *inside).replace(f"\t{self.prefix}", "\t")
        entries = (f"{entry}\0" for entry in listed.split("\0") if entry and not entry.endswith(f"\t{STORE}"))
        return self.git("mktree", "-z", "--missing", stdin="".join(entries)).strip()

    def without_store(self, tree: str) -> str:
        """The tree without the store, so that editing a task doesn't change its id."""

        def without(tree: str, name: str, *below: str) -> str:
            entries = {
                entry.partition("\t")[2]: entry for entry in self.git("ls-tree", "-z", tree).split("\0") if entry
            }
            if (entry := entries.pop(name, None)) is None:
                return self.git("rev-parse", f"{tree}^{{tree}}").strip()
            if below:
                entries[name] = f"040000 tree {without(entry.split()[2], *below)}\t{name}"
            return self.git("mktree", "-z", "--missing", stdin="".join(f"{e}\0" for e in entries.values())).strip()

        return without(self.valid_id(tree), *f"{self.prefix}{STORE}".split("/"))

    def files(self, tree: str, paths: Collection[str] = ()) -> dict[str, Blob]:
        """At least those of `paths`, or else all."""
        names = [f":(literal){self.prefix}{path}" for path in paths] if len(paths) < _MOST_ARGUMENTS else []
        entries = re.findall(
            r"(\d+) \w+ (\w+)\t([^\0]+)", self.git("ls-tree", "-r", "-z", self.valid_id(tree), "--", *names)
        )
        inside = (entry for entry in entries if entry[2].startswith(self.prefix))
        return {path.removeprefix(self.prefix): Blob(mode, blob_id) for mode, blob_id, path in inside}

    def blobs_at(self, tree: str, paths: Collection[str]) -> dict[str, Blob | None]:
        found = self.files(tree, paths) if paths else {}
        return {path: found.get(path) for path in paths}

    def files_with(self, tree: str, words: Collection[str]) -> list[str]:
        """The text files that have one of these as a whole word."""
        if not words:
            return []
        options = ("-z", "-l", "-I", "-w", "-F", "--no-color", "--no-recurse-submodules", "-f", "-")
        inside = [f":(literal){self.prefix}"] if self.prefix else []
        command = ("grep", *options, self.valid_id(tree), "--", *inside)
        # It exits with 1 if nothing matches.
        found = self.repository.attempt(*command, stdin="\n".join(words), variables=self._variables).stdout
        return [name.removeprefix(f"{tree}:{self.prefix}") for name in found.split("\0") if name]

    def contents(self, blobs: Iterable[Blob | None]) -> dict[Blob | None, bytes]:
        """A file that is missing, or a submodule, reads as empty."""
        asked = list(dict.fromkeys(blobs))
        if wanted := [blob for blob in asked if blob and not blob.is_submodule and blob not in self._contents]:
            output = self.git("cat-file", "--batch", stdin="".join(f"{blob.id}\n" for blob in wanted))
            content, position = output.encode(errors="surrogateescape"), 0
            for blob in wanted:
                start = content.index(b"\n", position) + 1
                if not (size := content[position:start].split()[-1]).isdigit():
                    raise Unobservable("Git no longer has the files as they were when the task began.")
                self._contents[blob] = content[start : start + int(size)]
                position = start + int(size) + 1
        return {blob: self._contents.get(blob, b"") for blob in asked}

    def texts(self, blobs: Iterable[Blob | None]) -> dict[Blob | None, str]:
        return {blob: content.decode(errors="replace") for blob, content in self.contents(blobs).items()}

    def store(self, contents: Mapping[str, bytes]) -> dict[str, str]:
        """The id of a new object for each."""
        with temporary_folder() as folder:
            paths = [folder / str(number) for number in range(len(contents))]
            for path, content in zip(paths, contents.values(), strict=True):
                path.write_bytes(content)
            listed = "".join(f"{path}\n" for path in paths)
            ids = self.git("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=listed).split() if paths else []
        return dict(zip(contents, ids, strict=True))

    def full_ids(self, short_ids: Iterable[str]) -> dict[str, str]:
        """For those blobs that git has."""
        asked = [each for each in short_ids if re.fullmatch(r"[0-9a-f]{12,64}", each)]
        listed = self.git("cat-file", "--batch-check", stdin="".join(f"{each}\n" for each in asked)).splitlines()
        return {each: line.split()[0] for each, line in zip(asked, listed, strict=True) if " blob " in line}

    def sizes(self, blobs: Iterable[Blob | None]) -> dict[Blob | None, int]:
        """In bytes, or 0 where there is no content."""
        found: dict[Blob | None, int] = dict.fromkeys(blobs, 0)
        wanted = [blob for blob in found if blob]
        lines = self.git("cat-file", "--batch-check=%(objectsize)", stdin="".join(f"{blob.id}\n" for blob in wanted))
        return found | {
            blob: int(size) for blob, size in zip(wanted, lines.splitlines(), strict=True) if size.isdigit()
        }

    @contextmanager
    def index_of(self, tree: str) -> Generator[Path]:
        with temporary_folder() as folder:
            self.git("read-tree", self.valid_id(tree), index=folder / "index")
            yield folder / "index"

    def valid_id(self, name: str) -> str:
        """An id from a file must not reach git as an option."""
        if not name:
            return self.git("mktree").strip()
        if not re.fullmatch(r"[0-9a-f]{40,64}", name):
            raise Unobservable("The record of how the task began is damaged.")
        return name

    def _changed(self, index: Path) -> tuple[str, str]:
        """The deleted tracked files, and the other changed ones. `git add --update` would write the index once more."""
        listed = self.git("diff-files", "-z", "--name-status", "--ignore-submodules=dirty", index=index).split("\0")
        statuses = dict(zip(listed[1::2], listed[::2], strict=False))
        deleted = _nul_terminated(path for path, status in statuses.items() if status == "D")
        return deleted, _nul_terminated(path for path, status in statuses.items() if status != "D")

    def _unwatched(self) -> tuple[str, str]:
        """The untracked files, and the tracked ones whose edits git has been told to overlook."""
        patterns = [*CACHES, *DEPENDENCIES, *_OURS, *(f"!{name}" for name in _NEVER_IGNORED)]
        options = ("-z", "-v", "--cached", "--others", "--exclude-standard", *(f"--exclude={p}" for p in patterns))
        listed = self.repository.run("ls-files", *options, "--", self.repository.pathspec(self.root))
        top, entries = self.repository.top, _UNWATCHED.findall(f"\0{listed}")
        untracked = [path for tag, path in entries if tag == "?" and not path.endswith("/")]
        if len(untracked) > _MOST_UNTRACKED_FILES:
            raise Unobservable(f"Over {_MOST_UNTRACKED_FILES:,} files are untracked. Commit or ignore them.")
        # One that a sparse checkout leaves out is not deleted.
        overlooked = (path for tag, path in entries if tag == "h" or (tag != "?" and os.path.lexists(top / path)))
        return _nul_terminated(path for path in untracked if _is_small_file(top / path)), _nul_terminated(overlooked)


@contextmanager
def observing() -> Generator[None]:
    """Whatever keeps git from answering, the task itself can go on."""
    try:
        yield
    except (GitFailed, OSError, BrokenFile) as error:
        raise Unobservable(f"The change can't be seen: {error}") from None


def _nul_terminated(paths: Iterable[str]) -> str:
    return "".join(f"{path}\0" for path in paths)


def _blob(mode: str, blob_id: str) -> Blob | None:
    return Blob(mode, blob_id) if mode.strip("0") else None


def short_id(blob: Blob | None) -> str:
    """As a recorded proof has it. Empty for a file that was deleted."""
    return blob.id[:12] if blob else ""


def is_tool_output(path: str) -> bool:
    return any(map(_NO_ONES_WORK.fullmatch, path.split("/")))


def _is_small_file(path: Path) -> bool:
    with suppress(OSError):
        return path.lstat().st_size <= LARGEST_UNTRACKED_BYTES and (path.is_symlink() or os.access(path, os.R_OK))
    return False
