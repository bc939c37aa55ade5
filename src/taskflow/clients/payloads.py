"""Reading a hook event whose shape we can't rely on. What is missing, or of another type, counts as empty."""

from typing import cast

from taskflow.clients.adapter import Payload


def text_in(payload: Payload, key: str) -> str:
    return value if isinstance(value := payload.get(key), str) else ""


def object_in(payload: Payload, key: str) -> Payload:
    return as_object(payload.get(key))


def list_in(payload: Payload, key: str) -> list[object]:
    return cast(list[object], value) if isinstance(value := payload.get(key), list) else []


def objects_in(payload: Payload, key: str) -> list[Payload]:
    return [*map(as_object, list_in(payload, key))]


def reply_in(payload: Payload, key: str) -> str:
    """A tool's reply, given as text or as MCP's list of blocks."""
    return text_in(payload, key) or "".join(text_in(block, "text") for block in objects_in(payload, key))


def as_object(value: object) -> Payload:
    return cast(Payload, value) if isinstance(value, dict) else {}
