"""What a task may be called, and readable names made from titles."""

import re
import secrets
import unicodedata
from collections.abc import Callable, Collection

from taskflow.model import limits
from taskflow.model.documents import TASK_FILES
from taskflow.model.errors import InvalidInput
from taskflow.text import byte_size, caseless_key, normalize_name, one_line, printable

ARCHIVE = "_archive"
TEMPLATES = "_templates"
_STORE_NAMES = re.compile(r"_archive|_templates|config\.toml|tool_actions\.log(\.\d+)?")
_EXAMPLE = "Use a name such as 'login-timeout' or 'auth/login'."

_SLUG_CHARACTERS = 40  # At four bytes each, still within the limit for an id.


def parse_id(task_id: str) -> list[str]:
    """The folder names that an id stands for, none of which can lead out of the store."""
    task_id = normalize_name(task_id)
    segments = task_id.split("/")
    own = segments[1:] if is_archived(task_id) else segments
    limits.require_within(byte_size("/".join(own)), limits.ID_BYTES, "The task id", "bytes")
    limits.require_within(len(own), limits.ID_SEGMENTS, "The task id", "segments")
    if any(not segment.strip() or segment.startswith(".") for segment in segments):
        raise _invalid(task_id, "a part of it is empty or starts with a dot")
    if re.search(r"[\\\x00-\x1f]", task_id):
        raise _invalid(task_id, "it holds a backslash or a control character")
    if re.search(r"[\ud800-\udfff]", task_id):
        raise _invalid(task_id, "it is not valid Unicode")
    return segments


def check_new_id(task_id: str, reserved: Collection[str]) -> None:
    """The stricter rules for a task that doesn't exist yet. Older stores may hold names that break them."""
    segments = parse_id(task_id)
    keys = [caseless_key(segment) for segment in segments]
    if keys[0] in reserved or _STORE_NAMES.fullmatch(keys[0]) or set(keys) & set(map(caseless_key, TASK_FILES)):
        raise _invalid(task_id, "the store uses that name itself")
    if any(segment != segment.strip() for segment in segments):
        raise _invalid(task_id, "a part of it starts or ends with a space")
    if not all(map(is_portable, segments)):
        raise _invalid(task_id, "Windows could not check out a folder of that name")


def is_portable(file_name: str) -> bool:
    from pathvalidate import is_valid_filename

    # `git~1` is Windows' short name for `.git`, and git on every system refuses to add it.
    if printable(file_name) != file_name or caseless_key(file_name) == "git~1":
        return False
    return is_valid_filename(file_name, platform="universal")


def is_archived(task_id: str) -> bool:
    return task_id.startswith(f"{ARCHIVE}/")


def plain_name(task_id: str) -> str:
    """Without the archive's folder, and without the number that tells namesakes apart."""
    return re.sub(r"~\d+$", "", task_id.removeprefix(f"{ARCHIVE}/"))


def unique_slug(title: str, is_taken: Callable[[str], bool]) -> str:
    """A name that is taken gets a random ending. A counter would give two branches the same one."""
    text = normalize_name(title[:1_000].lower()).replace("'", "").replace("’", "")
    # Marks are kept: without its vowel signs, a word in Hindi or Thai is no word.
    kept = (c if unicodedata.category(c)[0] in "LMN" and not "\ufe00" <= c <= "\ufe0f" else " " for c in text)
    slug = "-".join("".join(kept).split())
    if len(slug) > _SLUG_CHARACTERS:
        slug = slug[: _SLUG_CHARACTERS + 1].rpartition("-")[0] or slug[:_SLUG_CHARACTERS]
    name = slug
    while not name or not is_portable(name) or is_taken(name):
        name = f"{slug or 'untitled'}-{secrets.token_hex(2)}"
    return name


def _invalid(task_id: str, reason: str) -> InvalidInput:
    return InvalidInput(f"Invalid task id '{printable(one_line(task_id))}': {reason}. {_EXAMPLE}")
