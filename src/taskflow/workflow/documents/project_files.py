"""Finding a project's files by the end of their path."""

import os
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from taskflow.model.text import normalize_name
from taskflow.store.discovery import STORE
from taskflow.store.repository import SUBMODULE_MODE, Repository

# Without git, the root may be a whole home folder.
_MOST_ENTRIES_TO_WALK = 50_000
_NOT_SOURCE = frozenset(
    {STORE, ".git", ".hg", ".svn", ".venv", "venv", ".tox", "site-packages", "node_modules", "__pycache__"}
)


class ProjectFiles:
    """The files are listed once, when first needed. Those that git ignores are left out."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.is_complete = True
        """False once a listing has stopped early."""

    def ending_with(self, ending: str) -> list[str]:
        """Paths from the root whose last parts are these. Git also lists files that have been deleted."""
        ending = f"/{normalize_name(ending)}"
        named = self._by_name.get(ending.rpartition("/")[2], ())
        return sorted(path for path in named if normalize_name(f"/{path}").endswith(ending))

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        paths, folders = self._ask_git()
        by_name = defaultdict[str, set[str]](set)
        for path in (*paths, *self._walk(folders)):
            by_name[normalize_name(path.rpartition("/")[2])].add(path)
        return by_name

    def _ask_git(self) -> tuple[list[str], list[str]]:
        """The files that git lists, and the folders that it doesn't look into, each ready to take a name."""
        if (repository := Repository.holding(self.root)) is None:
            return [], [""]
        options = ("-z", "-t", "--stage", "--others", "--exclude-standard")
        listing = repository.attempt("ls-files", *options, "--", repository.pathspec(self.root), timeout=10)
        prefix = repository.prefix_of(self.root)
        paths: list[str] = []
        folders: list[str] = []
        for row in listing.stdout.split("\0")[:-1]:
            tag, _, entry = row.partition(" ")
            path = (entry if tag == "?" else entry.partition("\t")[2]).removeprefix(prefix)
            if tag != "?" and entry.startswith(SUBMODULE_MODE):
                folders.append(f"{path}/")
            elif not path.startswith(f"{STORE}/"):
                (folders if path.endswith("/") else paths).append(path)
        # Git lists nothing if it fails, or if a repository further up ignores the whole project.
        return (paths, folders) if paths else ([], [""])

    def _walk(self, folders: list[str]) -> Iterator[str]:
        """The upper levels first. No link to a folder is followed."""
        waiting = deque(
            folder for folder in folders if Path(os.path.realpath(self.root / folder)) == self.root / folder
        )
        seen = 0
        while waiting:
            folder = waiting.popleft()
            with suppress(OSError), os.scandir(self.root / folder) as entries:
                for entry in entries:
                    if (seen := seen + 1) > _MOST_ENTRIES_TO_WALK:
                        self.is_complete = False
                        return
                    if not entry.is_dir(follow_symlinks=False):
                        yield folder + entry.name
                    elif entry.name not in _NOT_SOURCE:
                        waiting.append(f"{folder}{entry.name}/")
