"""What the server saw of a task's change, as TASK.json keeps it."""

from enum import StrEnum
from typing import NotRequired, TypedDict

from taskflow.model.text import without_surrogates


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


class Concern(TypedDict):
    kind: str
    """A ConcernKind, or one that a later version has added."""
    message: str


class ProvingTest(TypedDict):
    id: str
    file: str
    failure: str
    """How it failed before the change."""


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
    file_count: NotRequired[int]
    """Only if `files` doesn't list them all."""
    tree: NotRequired[str]
    """The git tree of the project's code as it was tested, without the store."""
    check: NotRequired[str]
    """The one that ran the first proving test."""
    tests: NotRequired[list[ProvingTest]]
    """The first few. The explanation says how many there are."""
    failure: NotRequired[SeenFailure]
    """In place of `tests`, in a verdict that rests on an exit status."""
    unproved_reason: NotRequired[str]


def concern(kind: ConcernKind, message: str) -> Concern:
    return Concern(kind=kind.value, message=without_surrogates(message))


def explanation(proof: Proof) -> str:
    is_unnamed = proof["verdict"] is Verdict.PROVED and not proof.get("tests")
    return f"{proof['explanation']} It is proved by exit status alone." if is_unnamed else proof["explanation"]


def proof_flags(proof: Proof) -> tuple[str, ...]:
    """The verdict, then the kinds of concern."""
    return proof["verdict"].value, *(concern["kind"] for concern in proof["concerns"])
