"""Registering the merge driver. The attributes are committed; the command is set in each clone."""

import shlex
from pathlib import Path

from taskflow.clients import changes
from taskflow.clients.changes import Change
from taskflow.host.invocation import program_path
from taskflow.host.processes import git
from taskflow.model.documents import COMMENTS_FILE, RECORD_FILE, Document
from taskflow.model.errors import TaskflowError
from taskflow.model.text import normalize_text
from taskflow.store.workspace import display_path

ATTRIBUTES_FILE = display_path(".gitattributes")
_ATTRIBUTES = [f"{file} merge=taskflow" for file in (Document.CHECKLIST.file, RECORD_FILE, COMMENTS_FILE)]
_SECTION = "merge.taskflow"


def attributes(root: Path, *, wanted: bool) -> Change:
    old = changes.read(root, ATTRIBUTES_FILE)
    present = normalize_text(old or "").splitlines()
    missing = [line for line in _ATTRIBUTES if line not in present]
    lines = present + missing if wanted else [line for line in present if line not in _ATTRIBUTES]
    new = changes.in_style_of(old, "".join(f"{line}\n" for line in lines)) or None
    return Change(root, ATTRIBUTES_FILE, old, old if lines == present else new)


def require_repository(root: Path) -> None:
    if git(root, "rev-parse", "--git-dir").returncode:
        raise TaskflowError(f"{root} is not in a git repository. Run `git init` first.")


def registered_driver(root: Path) -> str:
    return git(root, "config", "--get", f"{_SECTION}.driver").stdout.strip()


def register(root: Path) -> None:
    # A full path: this setting is never shared, and an editor's git may have another PATH.
    command = f"{shlex.quote(program_path('taskflow').as_posix())} merge-driver %O %A %B %P"
    # Once the program has moved, git would otherwise report a conflict, but show our side alone and no markers.
    command += " || { test $? -ge 126 && git merge-file -L ours -L base -L theirs %A %O %B; }"
    for key, value in (("name", "taskflow task files"), ("driver", command)):
        if (done := git(root, "config", "--local", f"{_SECTION}.{key}", value)).returncode:
            raise TaskflowError(f"git config failed: {done.stderr.strip()}")


def unregister(root: Path) -> None:
    git(root, "config", "--local", "--remove-section", _SECTION)
