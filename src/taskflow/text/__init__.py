"""People's text, with no knowledge of tasks: names, sizes, quoting, times. The modules here read Markdown and diffs."""

import hashlib
import re
import time
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def normalize_text(text: str) -> str:
    """The text without the marks that an editor or a Windows checkout adds."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def fingerprint(text: str) -> str:
    return hashlib.sha256(normalize_text(text).encode(errors="surrogatepass")).hexdigest()[:16]


def normalize_name(name: str) -> str:
    """The composed Unicode form. macOS and some keyboards give `é` as two characters."""
    return unicodedata.normalize("NFC", name)


def caseless_key(text: str) -> str:
    """A key that ignores letter case and Unicode form."""
    return normalize_name(text).casefold()


def loose_key(word: str) -> str:
    """A key that also ignores spacing, hyphens and underscores, so `In Progress` meets `in-progress`."""
    return re.sub(r"[\s_-]+", "", caseless_key(word))


def printable(text: str) -> str:
    """The text with nothing in it that a terminal would obey."""
    return _CONTROL.sub("\ufffd", normalize_text(text))


def without_surrogates(text: str) -> str:
    """A file name that isn't UTF-8 reaches us with lone surrogates, which can be neither saved nor sent."""
    return text.encode(errors="replace").decode()


def one_line(text: str, limit: int = 120) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1] + "…"


def byte_size(text: str) -> int:
    return len(text.encode(errors="replace"))


def clip_bytes(text: str, limit: int) -> str:
    if byte_size(text) <= limit:
        return text
    return text.encode(errors="replace")[: max(limit - 3, 0)].decode(errors="ignore") + "…"


def last_bytes(text: str, limit: int) -> str:
    return text.encode()[-max(limit, 1) :].decode(errors="ignore")


def last_lines(text: str, limit: int) -> str:
    """The whole lines among the last `limit` bytes. If there is none, the end of the last line."""
    ending = last_bytes(text, limit + 1)
    return text if ending == text else ending.partition("\n")[2] or last_bytes(text, limit)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{seconds:.0f} s" if seconds < 60 else f"{hours} h {minutes:02} min" if hours else f"{minutes} min"


def quote_list(names: Sequence[str], most: int = 5, width: int = 120) -> str:
    """`'a', 'b' and 3 more`"""
    quoted = ", ".join(f"'{one_line(name, width)}'" for name in names[:most])
    return quoted if len(names) <= most else f"{quoted} and {len(names) - most} more"


def closest_matches(wanted: str, candidates: Iterable[str]) -> list[str]:
    """The few candidates that someone who typed `wanted` may have meant."""
    import difflib

    # Matching is quadratic in length, and the start of a name tells enough.
    by_key = {caseless_key(candidate)[:80]: candidate for candidate in candidates}
    key = caseless_key(wanted).strip()[:80]
    containing = [other for other in by_key if key and key in other]
    # Shared runs of letters make a short list at a fraction of the cost. Callers may be holding the lock.
    runs = {key[start : start + size] for size in (2, 4) for start in range(len(key) - size + 1)}
    likely = sorted(by_key, key=lambda other: -sum(map(other.__contains__, runs)) / (len(key) + len(other) + 1))
    similar = difflib.get_close_matches(key, likely[:50], cutoff=0.5)
    return [by_key[other] for other in dict.fromkeys(similar + containing)][:3]


def timestamp(seconds: float | None = None) -> str:
    """A moment, by default now, in ISO 8601 with the local offset."""
    moment = datetime.fromtimestamp(time.time() if seconds is None else seconds, UTC)
    return moment.astimezone().isoformat(timespec="seconds")


def seconds_of(stored: str) -> float:
    """For comparing: timestamps from different zones don't sort as text. 0 for one that can't be read."""
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(stored).timestamp()
    return 0
