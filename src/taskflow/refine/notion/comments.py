"""A page's comments. Each is posted once, however often its request or the agent's call is repeated."""

from contextlib import suppress

from taskflow.model.errors import Refused
from taskflow.refine.notion import rich_text
from taskflow.refine.notion.api import Api, Json

_ITEMS_IN_A_COMMENT = 40  # Far below the size of a request, in any script.
_RECENT_COMMENTS = 4


def read(api: Api, page_id: str) -> list[str] | None:
    """Oldest first. None without the right to read them."""
    with suppress(Refused):
        listings = api.paginate("GET", "comments", {"block_id": page_id})
        return [rich_text.to_text(comment["rich_text"]) for listing in listings for comment in listing["results"]]
    return None


def post(api: Api, page_id: str, text: str) -> None:
    items = rich_text.from_text(text)
    parts = [items[start : start + _ITEMS_IN_A_COMMENT] for start in range(0, len(items), _ITEMS_IN_A_COMMENT)]
    for number, part in enumerate(parts):
        _post_part(api, page_id, part, parts[: number + 1].count(part), _RECENT_COMMENTS + len(parts))


def _post_part(api: Api, page_id: str, items: list[Json], copies: int, among_last: int) -> None:
    """`copies` is more than one where a long comment has parts that are alike."""

    def has_arrived() -> bool | None:
        if (comments := read(api, page_id)) is None:
            return None
        return [comment.split() for comment in comments[-among_last:]].count(words) >= copies

    words = "".join(str(item["text"]["content"]) for item in items).split()
    if not has_arrived():  # The agent may be retrying a call that took effect.
        api.request_once("POST", "comments", {"parent": {"page_id": page_id}, "rich_text": items}, has_arrived)
