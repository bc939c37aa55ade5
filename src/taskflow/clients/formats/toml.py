"""Changing the data in a TOML text, while its comments and the layout of all other values stay as they are."""

import re
import tomllib
from contextlib import suppress
from typing import Any, cast

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Comment, InlineTable, Table, Whitespace

from taskflow.clients.formats.settings import Json
from taskflow.model.errors import InvalidInput

_LIST_WIDTH = 100
_VALUES_PER_LINE = 4


def with_toml(text: str, wanted: Json) -> str:
    """`text` must be valid, with no byte order mark and with LF line ends."""
    # TOML can spell a table in several ways, so take the first text that means the right thing.
    for by_headers in (True, False):
        with suppress(TOMLKitError, tomllib.TOMLDecodeError):
            new = _Editor(by_headers).edit(text, wanted)
            if _without_empty_tables(tomllib.loads(new)) == _without_empty_tables(wanted):
                return new
    raise InvalidInput("it can't be changed safely. Write each table under a [header] of its own.")


class _Editor:
    """To tomlkit, the comments above a header end the table before it, and would go or stay with that.

    So `by_headers`, a new table is appended as text, and an old one loses its keys and its header line, and no more.
    """

    def __init__(self, by_headers: bool) -> None:
        self._by_headers = by_headers
        self._added: list[str] = []
        self._removed: list[str] = []

    def edit(self, text: str, wanted: Json) -> str:
        self._update(document := tomlkit.parse(text), tomllib.loads(text), wanted, ())
        text = document.as_string()
        for name in self._removed:
            text = re.sub(rf"(?m)^\[{re.escape(name)}][ \t]*(\n|(?=#))", "", text)
        return "\n\n".join([text.strip("\n"), *self._added]).lstrip("\n") + "\n"

    def _update(self, table: Any, old: Json, new: Json, path: tuple[str, ...]) -> None:
        for key in old.keys() - new.keys():
            if self._by_headers and isinstance(old[key], dict) and not isinstance(table[key], InlineTable):
                self._update(table[key], old[key], {}, (*path, key))
                self._removed.append(".".join([*path, key]))
            else:
                del table[key]
        for key, value in new.items():
            if isinstance(value, dict) and isinstance(old.get(key), dict):
                self._update(table[key], old[key], cast(Json, value), (*path, key))
            elif isinstance(value, dict) and key not in old and self._by_headers and len(path) < 2:
                self._added.append(_format_table((*path, key), cast(Json, value)))
            elif old.get(key) != value:
                _set(table, key, new[key])


def _set(table: Any, key: str, value: object) -> None:
    """A new key goes below the last one, above the comments that follow."""
    body = table.value.body if isinstance(table, Table) else list[Any]()
    closing: list[Any] = []
    while body and isinstance(body[-1][1], Comment | Whitespace):
        closing.append(body.pop())
    table[key] = _item(value)
    body += reversed(closing)


def _format_table(path: tuple[str, ...], table: Json) -> str:
    if len(path) == 1 and all(isinstance(value, dict) for value in table.values()):
        return "\n\n".join(_format_table((*path, key), value) for key, value in table.items())
    lines = (f"{tomlkit.key(key).as_string()} = {_item(value).as_string()}" for key, value in table.items())
    return "\n".join([f"[{tomlkit.key(path).as_string()}]", *lines])


def _without_empty_tables(data: Json) -> Json:
    return {key: value for key, value in data.items() if value != {}}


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
