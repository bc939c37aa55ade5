"""The server's entry in opencode.json or opencode.jsonc."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from taskflow.clients import server_entries
from taskflow.clients.json_files import read_json
from taskflow.clients.json_members import Json, drop_empty, member
from taskflow.clients.launch import SERVER_NAME, Launch
from taskflow.clients.payloads import object_in
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.shapes import parse_as

FILE = "opencode.json"
# OpenCode merges them, and the first wins.
_FILES = (".opencode/opencode.jsonc", f".opencode/{FILE}", "opencode.jsonc", FILE)
_SECTION = "mcp"
# The usual time limit would cut off a call that waits without reporting progress.
DEFAULTS = {"type": "local", "timeout": 3_600_000}
# OpenCode writes this into a file that lacks it.
_SCHEMA = {"$schema": "https://opencode.ai/config.json"}


def file_in(folder: Path) -> str:
    """The file that has our entry, or else the one that should get it."""
    present = [name for name in _FILES if (folder / name).exists()]
    with_entry = (
        name for name in present if SERVER_NAME in object_in(read_json(folder, name, comments=True), _SECTION)
    )
    return next(with_entry, present[0] if present else FILE)


def written_in(folder: Path, environment: Mapping[str, str]) -> Launch | None:
    name = file_in(folder)
    try:
        launch = server_entries.read(_in_usual_shape(read_json(folder, name, comments=True)), name, _SECTION)
    except InvalidInput as error:
        raise BrokenFile(f"{name}: {error}") from None
    return launch and launch.map_texts(lambda text: re.sub(r"\{env:(\w+)}", lambda m: environment.get(m[1], ""), text))


def add(settings: Json, *, force: bool) -> str | None:
    if not settings:
        settings.update(_SCHEMA)
    return _edit(settings, lambda usual: server_entries.add(usual, DEFAULTS, force=force, section=_SECTION))


def remove(settings: Json, *, force: bool) -> str | None:
    if SERVER_NAME not in object_in(settings, _SECTION):
        return None
    remark = _edit(settings, lambda usual: server_entries.remove(usual, DEFAULTS, force=force, section=_SECTION))
    if settings == _SCHEMA:
        settings.clear()
    return remark


def _edit(settings: Json, edit: Callable[[Json], str | None]) -> str | None:
    """Apply an edit that is written for the entry's usual shape."""
    usual = _in_usual_shape(settings)
    remark = edit(usual)
    servers = member(settings, _SECTION, dict)
    if _SECTION not in usual:
        del servers[SERVER_NAME]
        drop_empty(settings, _SECTION)
    elif usual != _in_usual_shape(settings):
        server = usual[_SECTION][SERVER_NAME]
        server["command"] = [server["command"], *server.pop("args")]
        if "env" in server:
            server["environment"] = server.pop("env")
        servers[SERVER_NAME] = {"type": DEFAULTS["type"], **server}
    return remark


def _in_usual_shape(settings: Json) -> Json:
    """A copy of our entry alone, with `command`, `args` and `env` as other clients have them."""
    servers = parse_as(settings.get(_SECTION, {}), dict[str, object], _SECTION)
    server = dict(parse_as(servers.get(SERVER_NAME, {}), dict[str, object], f"{_SECTION}.{SERVER_NAME}"))
    if words := parse_as(server.pop("command", []), list[str], f"{_SECTION}.{SERVER_NAME}.command"):
        server |= {"command": words[0], "args": words[1:]}
    if "environment" in server:
        server["env"] = server.pop("environment")
    return {_SECTION: {SERVER_NAME: server}}
