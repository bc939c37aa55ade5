"""Finding a place for our settings in a client's JSON, and tidying up after them."""

from typing import Any

from taskflow.model.shapes import parse_as

Json = dict[str, Any]


def member(parent: Json, key: str, kind: type) -> Any:
    """The list or object under `key`, added if it is missing."""
    parse_as(parent.setdefault(key, kind()), list[object] if kind is list else dict[str, object], key)
    return parent[key]


def drop_empty(parent: Json, *keys: str) -> None:
    for key in keys:
        if not parent[key]:
            del parent[key]
