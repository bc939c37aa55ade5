"""What the server saw of a task's change, as TASK.json keeps it."""

from enum import StrEnum
from typing import NotRequired, TypedDict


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


class Concern(TypedDict):
    kind: str
    """A ConcernKind, or one that a later version has added."""
    message: str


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
    tree: NotRequired[str]
    """The git tree of the project's code as it was tested, without the store."""
    failure: NotRequired[SeenFailure]
    unproved_reason: NotRequired[str]


def proof_flags(proof: Proof) -> tuple[str, ...]:
    """The verdict, then the kinds of concern."""
    return proof["verdict"].value, *(concern["kind"] for concern in proof["concerns"])
