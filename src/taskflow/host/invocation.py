"""How a person runs this installation's commands."""

import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from taskflow.host.home import HOME_VARIABLE, home_folder
from taskflow.store.workspace import Workspace


def program_path(name: str) -> Path:
    import sysconfig

    file = f"{name}.exe" if sys.platform == "win32" else name
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    places = [Path(sysconfig.get_path("scripts", scheme), file) for scheme in schemes]
    return next((place for place in places if place.exists()), places[0])


def program(name: str, *, in_users_shell: bool = True) -> str:
    """The bare name if the user's shells would find our program by it, else its path."""
    import shutil

    ours, found = program_path(name), shutil.which(name)
    if found is None or not ours.exists() or not ours.samefile(found):
        return str(ours)
    # A virtual environment may be on this PATH alone: activated, as by `uv run`, or added by the server's client.
    from_environment = sys.prefix != sys.base_prefix and Path(found).parent.samefile(ours.parent)
    return str(ours) if from_environment and (not in_users_shell or "VIRTUAL_ENV" in os.environ) else name


def join(words: list[str]) -> str:
    if sys.platform == "win32":
        import subprocess

        return subprocess.list2cmdline(words)
    return shlex.join(words)


def user_command(workspace: Workspace, command: str, *operands: str, flags: Sequence[str] = ()) -> str:
    """A command line, in backticks, that works as printed from any folder."""
    project = [*flags, "-C", str(workspace.root)]
    dashed = any(operand.startswith("-") for operand in operands)
    words = [*project, "--", *operands] if dashed else [*operands, *project]
    line = join([program("taskflow", in_users_shell=False), command, *words])
    # Clients start the server with few variables, so its home may differ from the one that the person's shell implies.
    if command == "trust" and sys.platform != "win32":
        line = f"{HOME_VARIABLE}={shlex.quote(str(home_folder()))} {line}"
    return f"`{line}`"
