"""Our entry among a client's MCP servers, where an entry has `command`, `args` and `env`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from taskflow.clients.json_members import Json, drop_empty, member
from taskflow.clients.launch import SERVER_NAME, Launch, is_our_program, server_command
from taskflow.host.home import HOME_VARIABLE
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.shapes import parse_as
from taskflow.refine.notion import settings as notion
from taskflow.registry import VARIABLE as TOOLSETS_VARIABLE
from taskflow.store.discovery import WORKING_DIR

OUR_VARIABLES = (HOME_VARIABLE, WORKING_DIR, TOOLSETS_VARIABLE, *notion.KEYS)
KEPT_ENTRY = "it has a taskflow entry of its own; --force replaces that"
CHANGED_ENTRY = "you changed the taskflow entry; --force removes it"


def read(data: object, file: str, section: str = "mcpServers") -> Launch | None:
    """`data` is the parsed content of `file`."""
    try:
        servers = parse_as(data, dict[str, object]).get(section, {})
        entry = parse_as(servers, dict[str, object], section).get(SERVER_NAME)
        if not (isinstance(entry, dict) and "command" in entry):
            return None
        known = {key: value for key, value in cast(Json, entry).items() if key in ("command", "args", "env")}
        return replace(parse_as(known, Launch, f"{section}.{SERVER_NAME}"), file=file)
    except InvalidInput as error:
        raise BrokenFile(f"{file}: {error}") from None


def add(data: Json, defaults: Mapping[str, Any], *, force: bool, section: str = "mcpServers") -> str | None:
    """Put the entry into `data`, with those of `defaults` that it lacks. Returns a remark if it is the user's."""
    servers = member(data, section, dict)
    server = member(servers, SERVER_NAME, dict)
    if not server or (force and server.get("command") != server_command()):
        # The arguments of another program, such as uvx, mean nothing to ours.
        kept = server if _runs_us(server) else {"env": server["env"]} if "env" in server else {}
        servers[SERVER_NAME] = {"command": "", "args": [], **defaults, **kept} | {"command": server_command()}
    elif server.get("command") != server_command():
        return KEPT_ENTRY
    else:
        # Clients take an entry with a command for stdio, so a missing `type` is no reason to touch the file.
        server.update({key: value for key, value in defaults.items() if key not in (*server, "type")})
    if "env" in defaults:
        servers[SERVER_NAME]["env"] = defaults["env"] | member(servers[SERVER_NAME], "env", dict)
    return None


def remove(data: Json, defaults: Mapping[str, Any], *, force: bool, section: str = "mcpServers") -> str | None:
    """Take the entry out of `data`. Returns a remark instead if the user has changed it."""
    server = member(member(data, section, dict), SERVER_NAME, dict)
    has_additions = any(value and value != defaults.get(key) for key, value in server.items() if key != "command")
    if server and not force and (has_additions or not _runs_us(server)):
        return CHANGED_ENTRY
    del data[section][SERVER_NAME]
    drop_empty(data, section)
    return None


def _runs_us(server: Json) -> bool:
    return is_our_program(str(server.get("command")))
