"""Make results short, unique, and the same from one run or copy to the next."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from taskflow.proof.results import Status, TestResult

_MAX_LINES = 6
_MAX_LINE_BYTES = 200
_MAX_BYTES = 500

_COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_ADDRESS = re.compile(
    r"(?<= at )0x[0-9a-fA-F]{6,}|(?<=\)\()0x[0-9a-f]{8,}|\b0x(?:c0|7f)[0-9a-f]{8,10}\b|(?<= id=')\d{9,}"
)
_NOISE = re.compile(r"\s*(?:at .*(?::\d+\)?|<anonymous>\)?|Native Method\))|\.\.\. \d+ more|Use -v+ to get .*|[\^~ ]*)")
_WORST_FIRST = [Status.FAILED, Status.NOT_LOADED, Status.PASSED, Status.SKIPPED]


def tidy(test: TestResult, tops: Iterable[str]) -> TestResult:
    """`tops` are the project's folders, from which paths are to count."""
    pattern = "|".join(re.escape(top) for top in sorted(tops, key=len, reverse=True))
    project_path = rf"(?:file://|(?<![\w.-]))(?:{pattern})(?:([/\\])|(?![\w.-]))"

    def portable(text: str) -> str:
        text = _COLOUR.sub("", text.encode(errors="replace").decode())
        text = re.sub(project_path, lambda found: "" if found[1] else ".", text)
        return _ADDRESS.sub("0x…", text)

    failure = portable(test.failure[:20_000])
    lines = [_cut(line.rstrip(), _MAX_LINE_BYTES) for line in failure.splitlines() if not _NOISE.fullmatch(line)]
    return replace(test, id=portable(test.id), failure=_cut("\n".join(lines[:_MAX_LINES]).strip(), _MAX_BYTES))


def merge(runs: Iterable[list[TestResult]]) -> list[TestResult]:
    """Namesakes in one run are numbered. A test that several runs share, as under tox, keeps its worst result."""
    merged: dict[str, TestResult] = {}
    for run in runs:
        seen = Counter[tuple[str, str]]()
        for test in run:
            seen[test.id, test.file] += 1
            count = seen[test.id, test.file]
            key = test.id if count == 1 else f"{test.id} #{count}"
            if key in merged and merged[key].file != test.file:
                key = f"{test.file}::{key}"
            if key not in merged or _WORST_FIRST.index(test.status) < _WORST_FIRST.index(merged[key].status):
                merged[key] = replace(test, id=key)
    return list(merged.values())


def _cut(text: str, limit: int) -> str:
    data = text.encode()
    return text if len(data) <= limit else data[: limit - len("…".encode())].decode(errors="ignore") + "…"
