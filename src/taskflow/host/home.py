"""What belongs to the person and not to a repository."""

import os
from collections.abc import Callable
from pathlib import Path

from taskflow.store import files
from taskflow.store.locks import Lock

HOME_VARIABLE = "TASKFLOW_HOME"


def home_folder() -> Path:
    if named := os.environ.get(HOME_VARIABLE):
        return Path(named).expanduser().absolute()
    from platformdirs import user_state_path

    return user_state_path("taskflow", appauthor=False)


def read(name: str) -> str | None:
    path = home_folder() / name
    return files.read_text(path, str(path))


def update(name: str, change: Callable[[str | None], str]) -> str:
    """Rewrite a file that only this user may read, and return its new text."""
    folder = home_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with Lock(lambda: folder / "home.lock", str(folder / "home.lock")).held():
        text = change(read(name))
        files.write(folder / name, text.encode(), mode=0o600)
    return text
