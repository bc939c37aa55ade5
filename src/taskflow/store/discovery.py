"""Which project a process works on."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from taskflow.model.errors import InvalidInput

STORE = ".tasks"
# These may be git repositories of their own, and are still no projects.
_DATA_FOLDERS = {STORE, ".mcp-tasks"}
WORKING_DIR = "TASKFLOW_WORKING_DIR"


class ProjectRoot(NamedTuple):
    root: Path
    reason: str


def find_project(named: str | None, environment: Mapping[str, str], launch_folder: Path) -> ProjectRoot:
    if named:
        return _named(named, "the folder argument", launch_folder)
    if from_environment := environment.get(WORKING_DIR):
        return _named(from_environment, WORKING_DIR, launch_folder)
    launch_folder = launch_folder.resolve()
    if project := _in_work_tree(launch_folder):
        return project
    if launch_folder == launch_folder.parent:
        raise InvalidInput(f"Started in {launch_folder}, which is no project. Set {WORKING_DIR} to the project folder.")
    return ProjectRoot(launch_folder, "the launch folder")


def _named(name: str, source: str, launch_folder: Path) -> ProjectRoot:
    folder = launch_folder / os.path.expanduser(name)
    if folder.is_dir():
        return ProjectRoot(folder.resolve(), source)
    cause = "holds a variable that the client didn't expand" if "$" in name else "is not an existing folder"
    raise InvalidInput(f"'{name}', from {source}, {cause}. Give the absolute path of the project.")


def _in_work_tree(start: Path) -> ProjectRoot | None:
    # A repository of dotfiles must not make every folder below the home folder share one store.
    home = Path(os.path.expanduser("~")).resolve()
    nearest_store: Path | None = None
    for folder in (start, *start.parents):
        if folder == home:
            break
        if nearest_store is None and (folder / STORE).is_dir():
            nearest_store = folder
        if (folder / ".git").exists() and not _DATA_FOLDERS & {folder.name, folder.parent.name}:
            if nearest_store:
                return ProjectRoot(nearest_store, f"the nearest folder with {STORE} in this git work tree")
            return ProjectRoot(folder, "the top of this git work tree")
    return None
