"""Versions of the tracked JSON files. An older file is upgraded as it is read, and saved anew with its next change."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from taskflow.model.errors import BrokenFile, InvalidInput, NewerFormat
from taskflow.model.shapes import load_json, parse_as

T = TypeVar("T")
Migration = Callable[[dict[str, Any]], dict[str, Any]]


def latest(migrations: Sequence[Migration]) -> int:
    """The first migration leads from format 1 to format 2, and so on."""
    return len(migrations) + 1


def load(text: str, name: str, shape: type[T], migrations: Sequence[Migration]) -> T:
    try:
        data = parse_as(load_json(text, name), dict[str, object])
        version = data.get("format")
        version = version if isinstance(version, int) and version > 0 else 1
        if version > latest(migrations):
            raise NewerFormat(
                f"{name} has format {version}, and this version knows {latest(migrations)}. Upgrade taskflow-mcp."
            )
        for reached, migrate in enumerate(migrations[version - 1 :], version + 1):
            data = migrate(data) | {"format": reached}
        return parse_as(data, shape)
    except InvalidInput as error:
        raise BrokenFile(f"{name}: {error}") from None
