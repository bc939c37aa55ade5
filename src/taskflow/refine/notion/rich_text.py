"""Notion's rich text, within its limits."""

from collections.abc import Sequence

from taskflow.refine.notion.api import Json

MOST_ITEMS = 100
_UTF16_UNITS = 2_000


def to_text(items: list[Json]) -> str:
    return "".join(item.get("plain_text", "") for item in items)


def to_markdown(items: list[Json]) -> str:
    """With the addresses of links, which a rewrite would otherwise lose."""
    pieces = ((item.get("plain_text", ""), _address(item)) for item in items)
    return "".join(f"[{text}]({address})" if address and address != text else text for text, address in pieces)


def from_text(text: str) -> list[Json]:
    pieces: list[str] = []
    start = units = 0
    for position, character in enumerate(text):
        width = 2 if ord(character) > 0xFFFF else 1
        if units + width > _UTF16_UNITS:
            pieces.append(text[start:position])
            start, units = position, 0
        units += width
    return [{"type": "text", "text": {"content": piece}} for piece in (*pieces, text[start:]) if piece]


def to_writable(items: Sequence[Json]) -> list[Json]:
    """What was read, in the form that can be written, so that appending keeps formatting and links."""
    resent: list[Json] = []
    for item in items:
        style = {"annotations": item["annotations"]} if "annotations" in item else {}
        if content := _content(item):
            resent.append({"type": item["type"], item["type"]: content, **style})
        else:
            link = {"link": {"url": address}} if (address := _address(item)) else {}
            resent += ({**piece, "text": piece["text"] | link, **style} for piece in from_text(item["plain_text"]))
    return resent


def _address(item: Json) -> str | None:
    """Notion gives a link to one of its pages as `/id`, but accepts only whole addresses."""
    address: str | None = item.get("href")
    return f"https://www.notion.so{address}" if address and address.startswith("/") else address


def _content(item: Json) -> Json | None:
    """Of an equation, or of a mention that can be written. Anything else becomes text."""
    match item:
        case {"type": "equation"}:
            return item["equation"]
        case {"type": "mention", "mention": {"type": "user" | "page" | "database" | "custom_emoji" as kind}}:
            return {kind: {"id": item["mention"][kind]["id"]}}
        case {"type": "mention", "mention": {"type": "date" | "template_mention" as kind}}:
            return {kind: item["mention"][kind]}
        case _:
            return None
