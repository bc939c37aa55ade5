"""What a test runner reports, in one form for all runners."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TypedDict

Selection = Mapping[str, Collection[str]]
"""The tests to run: each file with the names of its tests, or with none for all of them."""


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    """Also a test that is expected to fail."""
    NOT_LOADED = "not_loaded"
    """A file or a package that could not be imported or built. It stands for all the tests in it."""


@dataclass(frozen=True)
class TestResult:
    id: str
    """As the runner's users write it. It is unique in a run, and the same in any copy of the project."""
    file: str
    """From the project's top, with forward slashes. Empty if the runner doesn't tell."""
    name: str
    """The function or the title that defines the test, which the rows of a table share. Empty for a doctest."""
    status: Status
    failure: str = ""
    """A few lines: the assertion or the exception, and the values that differ."""


@dataclass(frozen=True)
class Invocation:
    """How a check started a test runner, so that the runner can be started again without what surrounds it."""

    arguments: list[str]
    folder: str
    """From the project's top."""
    variables: dict[str, str]
    """The variables that the check had set or changed on the way."""


class FailingTest(TypedDict):
    id: str
    file: str
    name: str


class FailedRun(TypedDict):
    """A run of a check during the work, in which tests failed."""

    check: str
    base: str
    tree: str
    failing: list[FailingTest]


class Revision(TypedDict):
    """The reason for the tests as they were in this tree."""

    tree: str
    reason: str


def selection_of(tests: Iterable[TestResult]) -> Selection | None:
    """None, which stands for all tests, if one of them can't be selected."""
    names: dict[str, set[str]] = {}
    for test in tests:
        names.setdefault(test.file, set()).add("" if test.status is Status.NOT_LOADED else test.name)
    return None if "" in names else {file: () if "" in each else each for file, each in names.items()}
