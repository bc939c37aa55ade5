"""A proof for a reviewer, in plain text and in Markdown.

Agents' text goes through `inline`, `code` or `fenced`, so that it can open no block, tag, link or image.
"""

import re
from collections.abc import Iterator

from taskflow.model.proof import BlockState, Proof, Verdict, explanation, places
from taskflow.text import last_lines, one_line, printable
from taskflow.workflow.proving import reporting

_MOST_FAILURES = 3
_MOST_PLACES = 20
_MOST_CONCERNS = 12
_OUTPUT_BYTES = 1_000
_TO_READ = {
    BlockState.UNTESTED: "No test runs",
    BlockState.RUN: "Run by tests, but needed by none",
    BlockState.NOT_TRIED: "Not tried",
}

# A simple code span is harmless, and is kept.
_SPAN_OR_MARK = re.compile(r"(?<!`)(`[^`]+`)(?!`)|[\\`*\[\]<>&|~$#]|(?<![^\W_])_|_(?![^\W_])|(?<![^\W_])@(?=\w)")
# A word joiner, which is invisible, keeps `@property` from notifying the user of that name.
_ESCAPES = {"@": "@&#8288;"}
_BLOCK_START = re.compile(r"^(\d+(?=[.)])|(?=[-+=]))")


def headline(proof: Proof) -> str:
    return f"{'proved' if proof['verdict'] is Verdict.PROVED else 'not proved'}. {explanation(proof)}"


def lines(proof: Proof) -> Iterator[str]:
    """What follows the headline."""
    yield from reporting.test_lines(proof)
    yield from reporting.concern_lines(proof)
    yield from (f"{label}: {where}" for label, where in _to_read(proof) if label != _TO_READ[BlockState.UNTESTED])
    if reason := proof.get("unproved_reason"):
        yield f"Reason given: {one_line(reason, 300)}"


def markdown(proof: Proof, since: str = "") -> str:
    """`since` says what has become of the code, and is Markdown already."""
    verdict = f"**Verdict: {proof['verdict']}.** {inline(explanation(proof), 450)}"
    if reason := proof.get("unproved_reason"):
        verdict += f" Reason given: {inline(reason, 1_000)}"
    concerns = [f"- {code(each['kind'])}: {inline(each['message'], 900)}" for each in proof["concerns"]]
    to_read = [f"- {label}: {inline(where, 1_500)}" for label, where in _to_read(proof)]
    lists = {"Concerns": concerns[:_MOST_CONCERNS], "Lines to read": to_read}
    blocks = ("\n".join([f"**{label}:**", *entries]) for label, entries in lists.items() if entries)
    return "\n\n".join(filter(None, [verdict, since, *_failures(proof), *blocks]))


def inline(text: str, limit: int = 200) -> str:
    """As part of one line."""
    line = one_line(printable(text), limit)
    escaped = _SPAN_OR_MARK.sub(lambda found: found[1] or _ESCAPES.get(found[0], f"\\{found[0]}"), line)
    return _BLOCK_START.sub(r"\1\\", escaped)


def code(text: str) -> str:
    line = one_line(printable(text), 200)
    ticks = _longer_ticks(line, 1)
    return f"{ticks} {line} {ticks}" if "`" in line or not line else f"`{line}`"


def fenced(text: str) -> str:
    fence = _longer_ticks(text, 3)
    return f"{fence}text\n{printable(text)}\n{fence}"


def _failures(proof: Proof) -> Iterator[str]:
    if tests := proof.get("tests"):
        yield "**Failing without the change:**"
        yield from (f"{code(test['id'])}\n\n{fenced(test['failure'])}" for test in tests[:_MOST_FAILURES])
        if others := tests[_MOST_FAILURES:]:
            yield f"**Also:** {', '.join(code(test['id']) for test in others)}"
    elif failure := proof.get("failure"):
        yield f"**Before the change:** Check {code(failure['check'])} failed."
        yield failure["output"] and fenced(last_lines(failure["output"], _OUTPUT_BYTES))


def _to_read(proof: Proof) -> Iterator[tuple[str, str]]:
    for state, label in _TO_READ.items():
        if blocks := [block for block in proof.get("blocks", []) if block["state"] is state]:
            unlisted = proof.get("unlisted_blocks", {}).get(state, 0)
            yield label, places(blocks, _MOST_PLACES, unlisted)


def _longer_ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
