"""Changing the data in a TOML text, while its comments and the layout of all other values stay as they are."""

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Comment, Table, Whitespace

from taskflow.clients.formats.settings import Json
from taskflow.model.errors import InvalidInput

_LIST_WIDTH = 100
_VALUES_PER_LINE = 4


def with_toml(text: str, wanted: Json) -> str:
    """`text` must be valid, with no byte order mark and with LF line ends."""
    # TOML can spell a table in several ways, so take the first text that means the right thing.
    for is_tidy in (True, False):
        with suppress(TOMLKitError, tomllib.TOMLDecodeError):
            document = tomlkit.parse(text)
            appended = list(_update(document, tomllib.loads(text), wanted, (), is_tidy=is_tidy))
            new = "\n\n".join([document.as_string().strip("\n"), *appended]).lstrip("\n") + "\n"
            if _without_empty_tables(tomllib.loads(new)) == _without_empty_tables(wanted):
                return new
    raise InvalidInput("it can't be changed safely. Write each table under a [header] of its own.")


def _update(table: Any, old: Json, new: Json, path: tuple[str, ...], *, is_tidy: bool) -> Iterator[str]:
    """Yields the new tables, if they are to go at the end of the file."""
    for key in old.keys() - new.keys():
        _remove(table, key)
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            yield from _update(table[key], old[key], cast(Json, value), (*path, key), is_tidy=is_tidy)
        elif isinstance(value, dict) and key not in old and is_tidy and len(path) < 2:
            yield _format_table((*path, key), cast(Json, value))
        elif old.get(key) != value:
            # tomlkit would put a new key below the comments that introduce the next table.
            comments = _take_closing_comments(table)
            table[key] = _item(value)
            for comment in comments:
                table.value.body.append((None, comment))


def _remove(parent: Any, key: str) -> None:
    """The comments that end a table stay, since they belong to what follows it."""
    comments = _take_closing_comments(parent[key], of_last_child=True)
    if isinstance(parent, Table | tomlkit.TOMLDocument) and any(isinstance(each, Comment) for each in comments):
        # A table with neither keys nor a header shows as its comments alone.
        parent[key] = tomlkit.table(is_super_table=True)
        parent[key].value.body.extend((None, comment) for comment in comments)
    else:
        del parent[key]


def _take_closing_comments(table: object, *, of_last_child: bool = False) -> list[Comment | Whitespace]:
    taken: list[Comment | Whitespace] = []
    body = table.value.body if isinstance(table, Table) else []
    while body and isinstance(last := body[-1][1], Comment | Whitespace):
        taken.insert(0, last)
        body.pop()
    return _take_closing_comments(body[-1][1], of_last_child=True) + taken if body and of_last_child else taken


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
