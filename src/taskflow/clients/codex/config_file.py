"""Writing the server's entry into .codex/config.toml, among the user's settings and comments."""

import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, cast

import tomlkit
from tomlkit.exceptions import TOMLKitError

from taskflow.clients import changes, server_entries
from taskflow.clients.changes import Change
from taskflow.clients.codex.entry import FILE, SECTION, read_toml
from taskflow.clients.json_members import Json
from taskflow.clients.launch import SERVER_NAME
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.text import normalize_text

DEFAULTS: Json = {
    # Or the first turn may begin without the tools.
    "required": True,
    # Or `codex exec` refuses the tools that write.
    "default_tools_approval_mode": "approve",
    # A first start may have to build its environment.
    "startup_timeout_sec": 120,
    # Codex would cancel a call after 300 s, and a proof runs the checks more than once.
    "tool_timeout_sec": 3600,
    # Codex gives a server little more than HOME and PATH, and checks inherit the server's environment.
    "env_vars": [
        *(*server_entries.OUR_VARIABLES, "XDG_STATE_HOME", "XDG_CACHE_HOME"),
        *("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "UV_PROJECT_ENVIRONMENT", "NODE_PATH", "NODE_OPTIONS"),
        *("GOPATH", "GOROOT", "GOFLAGS", "CARGO_HOME", "RUSTUP_HOME", "JAVA_HOME", "GEM_HOME", "DOTNET_ROOT"),
        *("LD_LIBRARY_PATH", "DOCKER_HOST", "CI"),
    ],
}
_OUR_HEADER = re.compile(rf"^\[{SECTION}\.{SERVER_NAME}(\.[\w.]+)?][ \t]*(\n|(?=#))", re.MULTILINE)
_LIST_WIDTH = 100
_VALUES_PER_LINE = 4


def with_entry(root: Path, *, force: bool) -> Change:
    return _edit(root, lambda data: server_entries.add(data, DEFAULTS, force=force, section=SECTION))


def without_entry(root: Path, *, force: bool) -> Change:
    return _edit(root, lambda data: server_entries.remove(data, DEFAULTS, force=force, section=SECTION))


def format_entry(entry: Json) -> str:
    lines = (f"{tomlkit.key(key).as_string()} = {_item(value).as_string()}" for key, value in entry.items())
    return "\n".join([f"[{SECTION}.{SERVER_NAME}]", *lines])


def _edit(root: Path, edit: Callable[[Json], str | None]) -> Change:
    old, before = changes.read(root, FILE), read_toml(root / FILE, FILE)
    after = deepcopy(before)
    try:
        remark = edit(after) or ""
    except InvalidInput as error:
        raise BrokenFile(f"{FILE}: {error}") from None
    if _entry(after) == _entry(before):
        return Change(root, FILE, old, old, remark)
    # TOML can spell a table in several ways, so take the first text that still means the right thing.
    with suppress(TOMLKitError):
        for new in _rewritings(normalize_text(old or ""), _entry(before), _entry(after)):
            with suppress(tomllib.TOMLDecodeError):
                if {SECTION: {}} | tomllib.loads(new) == {SECTION: {}} | after:
                    return Change(root, FILE, old, changes.in_style_of(old, new) if new.strip() else None, remark)
    raise BrokenFile(f"{FILE}: can't change the taskflow entry safely. Write each server as a [{SECTION}.NAME] table.")


def _rewritings(text: str, before: Json | None, after: Json | None) -> Iterator[str]:
    """Texts in which the entry `before` has become `after`, the tidiest first."""
    if before is None and after is not None:
        yield f"{text.rstrip()}\n\n{format_entry(after)}\n".lstrip("\n")
    document: Any = tomlkit.parse(text)
    if before is None:
        document[SECTION][SERVER_NAME] = _item(after)
        yield document.as_string()
        return
    entry = document[SECTION][SERVER_NAME]
    for key in before.keys() - (after or {}).keys():
        del entry[key]
    for key, value in (after or {}).items():
        if before.get(key) != value:
            entry[key] = _item(value)
    if after is not None:
        yield document.as_string()
        return
    # To tomlkit, the comments above the next table are part of ours, and would go with it.
    yield _OUR_HEADER.sub("", document.as_string()).strip("\n") + "\n"
    del document[SECTION][SERVER_NAME]
    yield document.as_string()


def _entry(data: Json) -> Json | None:
    return data.get(SECTION, {}).get(SERVER_NAME)


def _item(value: Any) -> Any:
    """A value that can stand after `=`."""
    holder: Any = tomlkit.array()
    holder.append(value)  # In an array, an object becomes an inline table.
    if isinstance(value, list) and len(holder.as_string()) > _LIST_WIDTH:
        holder = tomlkit.array()
        for start in range(0, len(values := cast(list[Any], value)), _VALUES_PER_LINE):
            holder.add_line(*values[start : start + _VALUES_PER_LINE])
        holder.add_line(indent="")
        return holder
    return holder.item(0)
