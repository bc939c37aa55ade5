"""Our entry among a client's MCP servers: how it starts the server, and reading, adding and removing it."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from typing import Any

from taskflow.clients.formats.settings import Json, drop_empty, errors_as_broken_file, get_or_create, read_settings
from taskflow.host.home import HOME_VARIABLE
from taskflow.host.invocation import program
from taskflow.model.shapes import parse_as
from taskflow.refine.notion import settings as notion
from taskflow.registry import VARIABLE as TOOLSETS_VARIABLE
from taskflow.store.discovery import WORKING_DIR, ProjectRoot, find_project

SERVER_NAME = "taskflow"
_PROGRAMS = ("taskflow-mcp", "taskflow-mcp.exe", "start-mcp.sh", "taskflow.cli.serve")
_FLAGS_WITH_VALUES = ("--toolsets", "--role", "--host", "--port", "--allow-host")

OUR_VARIABLES = (HOME_VARIABLE, WORKING_DIR, TOOLSETS_VARIABLE, *notion.KEYS)


class Parents(Enum):
    """In which parent folders a client looks for its settings too."""

    NONE = auto()
    WORK_TREE = auto()
    ALL = auto()


@dataclass(frozen=True)
class EntryFormat:
    """Where a client keeps the entry, and how it spells it."""

    file: str
    defaults: Mapping[str, Any] = field(default_factory=dict[str, Any])
    """What an entry gets besides its command."""
    section: str = "mcpServers"
    preferred_files: tuple[str, ...] = ()
    """If the project has one of these, the first takes the place of `file`."""
    new_file: Mapping[str, Any] = field(default_factory=dict[str, Any])
    """What the client itself would add to a file that we create."""
    allows_comments: bool = False
    parents: Parents = Parents.ALL
    variable: str = ""
    """A pattern for a variable that the client fills in, with the groups `name` and `default`."""
    env_key: str = "env"
    has_args: bool = True
    """If not, `command` is a list of the program and its arguments."""

    def file_in(self, folder: Path) -> str:
        """The file that has our entry, or else the one that should get it."""
        present = [name for name in (*self.preferred_files, self.file) if (folder / name).exists()]
        with_entry = (name for name in present if len(present) > 1 and self._stored(folder, name))
        return next(with_entry, present[0] if present else self.file)

    def find(self, folder: Path, environment: Mapping[str, str], *, inherited: bool = True) -> "Launch | None":
        """How the client, launched in `folder`, starts the server. An inherited entry is one in a parent folder."""
        for place in (folder, *folder.parents) if inherited and self.parents is not Parents.NONE else (folder,):
            if "command" in (stored := self._stored(place, name := self.file_in(place))):
                known = {key: value for key, value in stored.items() if key in ("command", "args", "env")}
                with errors_as_broken_file(name):
                    launch = parse_as(known, Launch, f"{self.section}.{SERVER_NAME}")
                fill = partial(self._filled, environment)
                env = {key: fill(text) for key, text in launch.env.items()}
                return Launch(fill(launch.command), [*map(fill, launch.args)], env, name)
            if self.parents is Parents.WORK_TREE and (place / ".git").exists():
                break
        return None

    def for_project(self, project: str, command: str) -> Json:
        """A whole settings file, for a person to paste from."""
        env = {**self.defaults.get("env", {}), WORKING_DIR: project}
        return {self.section: {SERVER_NAME: self._spelt({"command": command, "args": [], **self.defaults, "env": env})}}

    def add(self, data: Json, *, force: bool) -> str | None:
        """Put the entry into `data`, with the defaults that it lacks. Returns a remark if it is the user's."""
        data.update({} if data else self.new_file)
        old, ours = self._in(data), server_command()
        if not old or (force and old.get("command") != ours):
            # The arguments of another program, such as uvx, mean nothing to ours.
            kept: Json = old if is_our_program(str(old.get("command"))) else {"env": old["env"]} if "env" in old else {}
            new: Json = {"command": ours, "args": [], **self.defaults, **kept}
            new["command"] = ours
        elif old.get("command") != ours:
            return "it has a taskflow entry of its own; --force replaces that"
        else:
            # Clients take an entry with a command for stdio, so a missing `type` is no reason to touch the file.
            new = old | {key: value for key, value in self.defaults.items() if key not in (*old, "type")}
        if "env" in self.defaults:
            new["env"] = self.defaults["env"] | get_or_create(new, "env", dict)
        if new != old:
            get_or_create(data, self.section, dict)[SERVER_NAME] = self._spelt(new)
        return None

    def remove(self, data: Json, *, force: bool) -> str | None:
        """Take the entry out of `data`. Returns a remark instead if the user has changed it."""
        if not (old := self._in(data)):
            return None
        has_additions = any(value and value != self.defaults.get(key) for key, value in old.items() if key != "command")
        if not force and (has_additions or not is_our_program(str(old.get("command")))):
            return "you changed the taskflow entry; --force removes it"
        del data[self.section][SERVER_NAME]
        drop_empty(data, self.section)
        if data == self.new_file:
            data.clear()
        return None

    def _stored(self, folder: Path, name: str) -> Json:
        with errors_as_broken_file(name):
            return self._in(read_settings(folder, name, comments=self.allows_comments))

    def _in(self, data: Json) -> Json:
        """A copy of our entry, with `command`, `args` and `env` as most clients have them."""
        servers, where = parse_as(data.get(self.section, {}), dict[str, object], self.section), self.section
        entry = dict(parse_as(servers.get(SERVER_NAME, {}), dict[str, object], f"{where}.{SERVER_NAME}"))
        if not self.has_args and (words := parse_as(entry.pop("command", []), list[str], f"{SERVER_NAME}.command")):
            entry |= {"command": words[0], "args": words[1:]}
        return {"env" if key == self.env_key else key: value for key, value in entry.items()}

    def _spelt(self, entry: Json) -> Json:
        if not self.has_args:
            entry["command"] = [entry["command"], *entry.pop("args")]
        return {self.env_key if key == "env" else key: value for key, value in entry.items()}

    def _filled(self, environment: Mapping[str, str], text: str) -> str:
        def value(found: re.Match[str]) -> str:
            return environment.get(found["name"]) or (found[0] if found["default"] is None else found["default"])

        return re.sub(self.variable, value, text) if self.variable else text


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
