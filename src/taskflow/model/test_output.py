"""What the output of a test runner says besides its exit status."""

import re
from typing import TypedDict

# The closing line of pytest, Jest and Vitest, as in "1 failed, 450 passed, 2 skipped".
_OUTCOME = re.compile(r"\b(\d{1,9}) (passed|failed|skipped|xfailed|todo)\b")
_NODE = re.compile(r"^[#ℹ] (pass|fail|skipped|todo) (\d{1,9})$", re.MULTILINE)
_UNITTEST = re.compile(r"^Ran (\d{1,9}) tests? in .*\n\n(?:OK|FAILED)(?: \(.*?skipped=(\d{1,9}))?", re.MULTILINE)
_NOT_LOADED = re.compile(
    r"errors? during collection|^ImportError while loading conftest|^ImportError: Failed to import test module"
    r"|Cannot find (module|package) ",
    re.MULTILINE,
)


class Tally(TypedDict):
    total: int
    skipped: int


def tally(output: str) -> Tally | None:
    """None unless the output ends as that of pytest, unittest, Jest, Vitest or `node --test` does."""
    if unittest := _UNITTEST.findall(output):
        total, skipped = unittest[-1]
        return Tally(total=int(total), skipped=int(skipped or 0))
    counts = {word: int(number) for word, number in _NODE.findall(output)}
    for line in () if counts else output.splitlines():
        counts = {word: int(number) for number, word in _OUTCOME.findall(line)} or counts
    skipped = sum(counts.get(word, 0) for word in ("skipped", "xfailed", "todo"))
    return Tally(total=sum(counts.values()), skipped=skipped) if counts else None


def newly_skipped(before: Tally | None, after: Tally | None) -> int:
    """Only runs with the same number of tests are compared. Otherwise new tests may be the skipped ones."""
    if before and after and before["total"] == after["total"]:
        return max(after["skipped"] - before["skipped"], 0)
    return 0


def failed_to_load(output: str) -> bool:
    """Whether a test file could not be imported."""
    return bool(_NOT_LOADED.search(output))
