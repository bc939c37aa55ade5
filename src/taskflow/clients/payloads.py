"""Reading a hook event whose shape we can't rely on. What is missing, or of another type, counts as empty."""

from typing import cast

from taskflow.clients.adapter import Payload


def text_in(payload: Payload, key: str) -> str:
    return value if isinstance(value := payload.get(key), str) else ""


def object_in(payload: Payload, key: str) -> Payload:
    return as_object(payload.get(key))


def reply_text(content: object) -> str:
    """A tool's reply, given as text or as MCP's list of blocks."""
    if isinstance(content, list):
        return "".join(text_in(as_object(block), "text") for block in cast(list[object], content))
    return content if isinstance(content, str) else ""


def as_object(value: object) -> Payload:
    return cast(Payload, value) if isinstance(value, dict) else {}
