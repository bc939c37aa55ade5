"""The one way to run git.

Git looks upward for a repository from the folder that it runs in, and a clone can hold a folder that looks like one,
with a config that runs commands. But no clone can hold an entry named `.git`, so git runs only beside such an entry.
"""

import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from taskflow.model.errors import TaskflowError
from taskflow.text import clip_bytes, printable

# Git sets these for its hooks, and they would point our commands at another repository or index.
REDIRECTING_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in ("DIR", "WORK_TREE", "COMMON_DIR", "INDEX_FILE", "OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES")
)
SUBMODULE_MODE = "160000"


class GitFailed(TaskflowError):
    pass


class Repository(NamedTuple):
    top: Path
    """The top of the work tree."""

    @classmethod
    def containing(cls, folder: Path) -> "Repository | None":
        """The nearest one at or above a resolved path."""
        return next((cls(top) for top in (folder, *folder.parents) if os.path.lexists(f"{top}/.git")), None)

    def attempt(
        self, *arguments: str, stdin: str = "", variables: Mapping[str, str] | None = None, timeout: float = 60
    ) -> subprocess.CompletedProcess[str]:
        """A missing or hanging git comes back as a failure like any other. Paths count from `top`."""
        command = [_program(), "--no-optional-locks", "-c", "safe.bareRepository=explicit", *arguments]
        inherited = {name: value for name, value in os.environ.items() if name not in REDIRECTING_VARIABLES}
        try:
            done = subprocess.run(
                command,
                cwd=self.top,
                env=inherited | {"GIT_CEILING_DIRECTORIES": str(self.top.parent), **(variables or {})},
                input=stdin.encode(errors="surrogateescape"),
                capture_output=True,
                timeout=timeout,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return subprocess.CompletedProcess(command, 128, "", str(error))
        # Not text mode, which would turn a CR in a file name or a diff into a line break.
        out, errors = (stream.decode(errors="surrogateescape") for stream in (done.stdout, done.stderr))
        return subprocess.CompletedProcess(command, done.returncode, out, errors)

    def run(
        self, *arguments: str, stdin: str = "", variables: Mapping[str, str] | None = None, timeout: float = 60
    ) -> str:
        """The output of a command that must succeed."""
        done = self.attempt(*arguments, stdin=stdin, variables=variables, timeout=timeout)
        if done.returncode:
            raise GitFailed(f"git failed: {clip_bytes(printable(done.stderr or done.stdout).strip(), 1_000)}")
        return done.stdout

    def branch(self) -> str:
        """What HEAD points to, or "". Every write asks, so git is started only if the file doesn't tell."""
        with suppress(OSError, ValueError):
            folder = self.top / ".git"
            if folder.is_file():
                folder = self.top / folder.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
            head = (folder / "HEAD").read_text(encoding="utf-8").strip()
            if not head.endswith("/.invalid"):  # The placeholder in a repository with reftable.
                return head if head.startswith("ref:") else ""
        name = self.attempt("symbolic-ref", "--quiet", "HEAD").stdout.strip()
        return name and f"ref: {name}"

    def work_trees(self) -> list[Path]:
        """The top of every work tree that shares this repository, this one included."""
        if (self.top / ".git").is_dir() and not (self.top / ".git/worktrees").exists():
            return [self.top]
        lines = self.attempt("worktree", "list", "--porcelain").stdout.split("\n")
        tops = (Path(line.removeprefix("worktree ")).resolve() for line in lines if line.startswith("worktree "))
        return list(dict.fromkeys([self.top, *(top for top in tops if (top / ".git").exists())]))

    def prefix_of(self, folder: Path) -> str:
        """What git puts before the names of the files in that folder."""
        return "".join(f"{part}/" for part in folder.relative_to(self.top).parts)

    def pathspec(self, path: Path) -> str:
        """Not --literal-pathspecs, which the user's hooks would inherit."""
        return f":(literal){path.relative_to(self.top).as_posix()}"


@cache
def _program() -> str:
    """Windows looks for a bare name in the current folder first, where a clone may have put a git.exe."""
    if sys.platform != "win32":
        return "git"
    places = (Path(folder, "git.exe") for folder in os.get_exec_path() if os.path.isabs(folder))
    return str(next((place for place in places if place.is_file()), os.devnull))


def roots_in_work_trees(root: Path) -> list[Path]:
    """A project's folder, and the same folder in the other work trees of its repository."""
    if (repository := Repository.containing(root)) is None:
        return [root]
    return [copy for top in repository.work_trees() if (copy := top / root.relative_to(repository.top)).is_dir()]


def is_tracked(path: Path) -> bool:
    """Whether the file, or any below it, may have come with a clone. The path's folder must be resolved."""
    repository = Repository.containing(path.parent)  # Some disks ignore letter case, so this does too.
    return repository is not None and bool(
        repository.run("ls-files", "--", repository.pathspec(path).replace("(", "(icase,", 1))
    )
