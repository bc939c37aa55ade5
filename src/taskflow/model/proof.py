"""What the server saw of a task's change, as TASK.json keeps it."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import NotRequired, TypedDict

from taskflow.text import count, without_surrogates


class Verdict(StrEnum):
    PROVED = "proved"
    CHECKED = "checked"
    UNCHECKED = "unchecked"


class ConcernKind(StrEnum):
    NO_SOURCE_CHANGE = "no_source_change"
    TESTS_WEAKENED = "tests_weakened"
    EXISTING_TESTS_CHANGED = "existing_tests_changed"
    EDITED_EARLY = "edited_early"
    UNPLANNED_FILES = "unplanned_files"
    ITEMS_REMOVED = "items_removed"
    SHARED_WORK_TREE = "shared_work_tree"
    KNOWN_FAILURES = "known_failures"
    FLAKY_TESTS = "flaky_tests"
    TESTS_REVISED = "tests_revised"
    UNTESTED_CHANGE = "untested_change"
    SPECIAL_CASED = "special_cased"


class BlockState(StrEnum):
    PROVED = "proved"
    RUN = "run"
    UNTESTED = "untested"
    NOT_TRIED = "not_tried"


class Block(TypedDict):
    """Changed lines that a reader would judge as one."""

    path: str
    start: int
    end: int
    state: BlockState
    tests: list[str]
    """A few of those that fail without it."""


class ChangedTest(TypedDict):
    id: str
    file: str
    failure: str
    """How its earlier version fails."""
    removed: str
    added: str


class Concern(TypedDict):
    kind: str
    """A ConcernKind, or one that a later version has added."""
    message: str
    tests: NotRequired[list[ChangedTest]]
    """The first few, for a concern about tests that were changed."""


class ProvingTest(TypedDict):
    id: str
    file: str
    failure: str
    """How it failed before the change."""


class ItemTest(TypedDict):
    id: str
    failed_before: bool


class SeenFailure(TypedDict):
    check: str
    at: str
    output: str


class Proof(TypedDict):
    verdict: Verdict
    explanation: str
    concerns: list[Concern]
    files: dict[str, str]
    """Each changed file with the start of its git blob id, or "" if it was deleted."""
    base_files: NotRequired[dict[str, str]]
    """The same for the files as they were before, where they existed."""
    file_count: NotRequired[int]
    """Only if `files` doesn't list them all."""
    tree: NotRequired[str]
    """The git tree of the project's code as it was tested, without the store."""
    check: NotRequired[str]
    """The one that ran the first proving test."""
    tests: NotRequired[list[ProvingTest]]
    """The first few. The explanation says how many there are."""
    items: NotRequired[dict[str, list[ItemTest]]]
    """By label, the tests that were named for each item. All of them passed."""
    blocks: NotRequired[list[Block]]
    unlisted_blocks: NotRequired[dict[str, int]]
    """By state, how many more there are."""
    failure: NotRequired[SeenFailure]
    """In place of `tests`, in a verdict that rests on an exit status."""
    unproved_reason: NotRequired[str]


def concern(kind: ConcernKind, message: str) -> Concern:
    return Concern(kind=kind.value, message=without_surrogates(message))


def explanation(proof: Proof) -> str:
    is_unnamed = proof["verdict"] is Verdict.PROVED and not proof.get("tests")
    return f"{proof['explanation']} It is proved by exit status alone." if is_unnamed else proof["explanation"]


def extent(proof: Proof) -> str:
    """How much of the change the tests hold, in a few words. Empty if that isn't known."""
    states = Counter[str](block["state"] for block in proof.get("blocks", []))
    states.update(proof.get("unlisted_blocks", {}))
    if not (total := states.total()):
        return ""
    if untested := states[BlockState.UNTESTED]:
        return f"{untested} of {count(total, 'block')} {'has' if untested == 1 else 'have'} no test"
    return f"{states[BlockState.PROVED]} of {count(total, 'block')} proved"


def standing(proof: Proof, is_out_of_date: bool) -> str:
    """In the few words that a card has room for."""
    if any(each["kind"] == ConcernKind.TESTS_WEAKENED for each in proof["concerns"]):
        return "tests weakened"
    return "out of date" if is_out_of_date else "proved" if proof["verdict"] is Verdict.PROVED else "not proved"


def places(blocks: Sequence[Block], most: int, unlisted: int = 0) -> str:
    lines = [f"{b['path']}:{b['start']}" + (f"-{b['end']}" if b["end"] > b["start"] else "") for b in blocks[:most]]
    return ", ".join(lines) + (f" and {more} more" if (more := len(blocks) - len(lines) + unlisted) else "")


def proof_flags(proof: Proof) -> tuple[str, ...]:
    """The verdict, how much a proof holds, and the kinds of concern."""
    amount = extent(proof) if proof["verdict"] is Verdict.PROVED else ""
    return proof["verdict"].value, *filter(None, [amount]), *(concern["kind"] for concern in proof["concerns"])
