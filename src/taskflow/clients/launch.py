"""How a client starts the server."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path, PureWindowsPath

from taskflow.host.invocation import program
from taskflow.store.discovery import WORKING_DIR, ProjectRoot, find_project

SERVER_NAME = "taskflow"
_PROGRAMS = ("taskflow-mcp", "taskflow-mcp.exe", "start-mcp.sh", "taskflow.cli.serve")
_FLAGS_WITH_VALUES = ("--toolsets", "--role", "--host", "--port", "--allow-host")


def server_command() -> str:
    """The bare name where that works, since teammates can share it. In a checkout, the script that keeps it built."""
    command, script = program("taskflow-mcp"), checkout_script()
    return str(script) if os.path.isabs(command) and script else command


def checkout_script() -> Path | None:
    script = Path(sys.prefix).parent / "start-mcp.sh"
    return script if script.is_file() and sys.platform != "win32" else None


def is_our_program(word: str) -> bool:
    """In any installation, also a teammate's on Windows."""
    return PureWindowsPath(word).name in _PROGRAMS


@dataclass(frozen=True)
class Launch:
    command: str
    args: list[str] = field(default_factory=list[str])
    env: dict[str, str] = field(default_factory=dict[str, str])
    file: str = field(default="", compare=False)
    """Where in its folder the entry was found."""

    def expanded(self, variables: Mapping[str, str]) -> "Launch":
        """With `${NAME}` and `${NAME:-default}` filled in, as Claude Code does."""

        def fill(text: str) -> str:
            pattern = r"\$\{(\w+)(?::-([^}]*))?}"
            return re.sub(pattern, lambda m: variables.get(m[1]) or (m[0] if m[2] is None else m[2]), text)

        return self.map_texts(fill)

    def map_texts(self, change: Callable[[str], str]) -> "Launch":
        """With `change` applied to the command, each argument and each variable's value."""
        env = {key: change(text) for key, text in self.env.items()}
        return replace(self, command=change(self.command), args=[*map(change, self.args)], env=env)

    def option(self, flag: str) -> str | None:
        words = [part for word in self.args for part in (word.split("=", 1) if word.startswith("--") else [word])]
        return next((value for name, value in pairwise(words) if name == flag), None)

    @property
    def names_project(self) -> bool:
        return bool(self._folder_argument() or self.env.get(WORKING_DIR))

    def project(self, environment: Mapping[str, str], launch_folder: Path) -> ProjectRoot:
        """The project that a server started in this way would serve."""
        return find_project(self._folder_argument(), {**environment, **self.env}, launch_folder)

    def _folder_argument(self) -> str | None:
        words = [self.command, *self.args]
        ours = max((n for n, word in enumerate(words) if is_our_program(word)), default=len(words))
        pairs = pairwise(words[ours:])
        return next((word for flag, word in pairs if flag not in _FLAGS_WITH_VALUES and word[:1] != "-"), None)
