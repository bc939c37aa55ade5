"""Running checks on a snapshot, in a copy outside the project."""

import fnmatch
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from taskflow.host.temporary import temporary_folder
from taskflow.model import file_kinds
from taskflow.model.config import Check
from taskflow.store.repository import SUBMODULE_MODE
from taskflow.store.workspace import Workspace
from taskflow.workflow.gates import checks
from taskflow.workflow.gates.checks import Outcome
from taskflow.workflow.progress import Progress
from taskflow.workflow.proof import packages
from taskflow.workflow.proof.snapshots import DEPENDENCIES, Snapshots, is_no_ones_work

_MOST_COPIED_FILES = 1_000
_MOST_COPIED_BYTES = 20_000_000
# Or `uv run` would install the copy into the project's own environment, through the link.
_VARIABLES = {"UV_NO_SYNC": "1"}


def run(
    workspace: Workspace, snapshots: Snapshots, tree: str, current: str, wanted: dict[str, Check], progress: Progress
) -> list[Outcome]:
    """`current` is the latest snapshot. What that leaves out, such as ignored folders, is made available."""
    with temporary_folder() as folder:
        top = folder / snapshots.repository.top.name
        (root := top / snapshots.prefix).mkdir(parents=True)
        with snapshots.index_of(tree) as index:
            snapshots.git("checkout-index", "--all", "--force", f"--prefix={top.as_posix()}/", index=index)
        for path in _left_out(snapshots, current):
            with suppress(OSError):  # A check that needs it will fail, and be found not to run in a copy.
                _provide(snapshots.repository.top / path, top / path, path, top)
        # A command or a variable that names the project by its full path must reach the copy instead.
        here = re.compile(re.escape(str(snapshots.root)) + r"(?![\w.-])")
        moved = {name: replace(check, run=here.sub(lambda _: str(root), check.run)) for name, check in wanted.items()}
        # An editable install would import the real source.
        paths = [here.sub(lambda _: str(root), os.environ.get("PYTHONPATH", ""))]
        paths += (str(root / folder) for folder in packages.editable_folders(snapshots.root))
        variables = {"PYTHONPATH": os.pathsep.join(filter(None, paths))} if any(paths) else {}
        return checks.run_each(workspace, moved, root, progress, variables=_VARIABLES | variables)


def _left_out(snapshots: Snapshots, current: str) -> list[str]:
    with snapshots.index_of(current) as index:
        others = snapshots.git("ls-files", "-z", "--others", "--directory", "--no-empty-directory", index=index)
    paths = [path.removesuffix("/") for path in others.split("\0") if path]
    if (snapshots.repository.top / ".gitmodules").exists():
        listed = snapshots.git("ls-tree", "-r", "-z", snapshots.checked(current)).split("\0")
        paths += (entry.partition("\t")[2] for entry in listed if entry.startswith(SUBMODULE_MODE))
    return [path for path in paths if not is_no_ones_work(path)]


def _provide(source: Path, target: Path, name: str, top: Path) -> None:
    """Copy what is small, so that the check can't change it. Link the rest, except build output, which it would."""
    if not target.parent.resolve().is_relative_to(top):
        return
    with suppress(OSError):
        target.rmdir()  # A submodule's empty folder.
    if os.path.lexists(target):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    is_dependency = any(fnmatch.fnmatch(source.name, pattern) for pattern in DEPENDENCIES)
    if not (is_dependency or source.is_symlink()) and _is_small(source.rglob("*") if source.is_dir() else [source]):
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True)
        else:
            shutil.copy2(source, target)
    elif not file_kinds.is_build_output(name):
        target.symlink_to(source, target_is_directory=source.is_dir())


def _is_small(paths: Iterable[Path]) -> bool:
    sizes = [path.lstat().st_size for path in islice(paths, _MOST_COPIED_FILES + 1)]
    return len(sizes) <= _MOST_COPIED_FILES and sum(sizes) <= _MOST_COPIED_BYTES
