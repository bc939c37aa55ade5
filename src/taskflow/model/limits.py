"""The sizes past which input is refused."""

from taskflow.model.errors import TooLarge

FILE_BYTES = 2 * 1024 * 1024
CHECKLIST_ITEMS = 5_000
LABEL_CHARACTERS = 1_000
NOTES_CHARACTERS = 20_000
PROSE_CHARACTERS = 200_000
TEMPLATE_CHARACTERS = 50_000
TAG_CHARACTERS = 100
ID_BYTES = 200
ID_SEGMENTS = 8
LOCK_SECONDS = 30


def require_within(size: int, limit: int, subject: str, unit: str = "characters") -> None:
    if size > limit:
        raise TooLarge(f"{subject} has {size:,} {unit}; the limit is {limit:,}. Shorten or split it.")
