"""How a person runs this installation's commands."""

import shlex
import sys
from pathlib import Path

from taskflow.store.home import HOME_VARIABLE, home_folder
from taskflow.store.workspace import Workspace


def program_path(name: str) -> Path:
    import sysconfig

    file = f"{name}.exe" if sys.platform == "win32" else name
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    places = [Path(sysconfig.get_path("scripts", scheme), file) for scheme in schemes]
    return next((place for place in places if place.exists()), places[0])


def program(name: str) -> str:
    """The bare name if any shell of this user would find our program by it, else its path."""
    import shutil

    ours, found = program_path(name), shutil.which(name)
    if found is None or not ours.exists() or not ours.samefile(found):
        return str(ours)
    # A virtual environment is on the PATH only where somebody activated it.
    return str(ours) if sys.prefix != sys.base_prefix and Path(found).parent.samefile(ours.parent) else name


def join(words: list[str]) -> str:
    if sys.platform == "win32":
        import subprocess

        return subprocess.list2cmdline(words)
    return shlex.join(words)


def user_command(workspace: Workspace, command: str, *operands: str) -> str:
    """A command line, in backticks, that works as printed from any folder."""
    project = ["-C", str(workspace.root)]
    dashed = any(operand.startswith("-") for operand in operands)
    line = join([program("taskflow"), command, *([*project, "--", *operands] if dashed else [*operands, *project])])
    # Clients start the server with few variables, so its home may differ from the one that the person's shell implies.
    if command == "trust" and sys.platform != "win32":
        line = f"{HOME_VARIABLE}={shlex.quote(str(home_folder()))} {line}"
    return f"`{line}`"
