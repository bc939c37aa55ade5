"""The settings of config.toml, with their defaults."""

import posixpath
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import PureWindowsPath
from typing import Any

from taskflow.model.documents import Document
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.shapes import parse_as, parse_fields
from taskflow.model.steps import Action, Step
from taskflow.text import normalize_text, printable

_YEAR_IN_MINUTES = 525_600
# tomllib needs time and memory by the square of a dotted key's length.
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_ENDLESS_KEY = re.compile(rf"(?:^|[{{,])[ \t\[]*+(?:{_KEY_PART}[ \t]*+\.[ \t]*+){{100}}", re.MULTILINE)


class EditGate(StrEnum):
    OFF = "off"
    TASK = "task"
    ALWAYS = "always"


class ProofGate(StrEnum):
    OFF = "off"
    EXPLAIN = "explain"
    REQUIRE = "require"


_SCRIPTS = ("[jt]s", "[jt]sx", "[cm][jt]s")
TEST_FILES = (
    *("test/", "tests/", "spec/", "testdata/", "_test/", "__tests__/", "__mocks__/", "__snapshots__/", "__fixtures__/"),
    *("test_*.py", "*_test.py", "tests.py", "conftest.py"),
    *(f"{name}.{ending}" for name in ("*.test", "*.spec", "*[-_]test", "test-*", "test") for ending in _SCRIPTS),
    *("*_test.go", "*Test.java", "*Tests.java", "*_spec.rb", "*_test.rb", "test_*.rb", "tests.rs", "*_tests.rs"),
)


@dataclass(frozen=True)
class Gates:
    approval: bool = False
    require_notes: bool = False
    edits: EditGate = EditGate.OFF
    edits_allow: list[str] | None = None
    """Unset, it follows `test_files`."""
    proof: ProofGate = ProofGate.OFF
    proof_seconds: float = 30
    remind: bool = True
    test_files: list[str] = field(default_factory=lambda: list(TEST_FILES))
    investigation_sections: list[str] = field(default_factory=list[str])
    plan_sections: list[str] = field(default_factory=list[str])

    def sections(self, document: Document) -> list[str]:
        required = {Document.INVESTIGATION: self.investigation_sections, Document.PLAN: self.plan_sections}
        return required.get(document, [])


@dataclass(frozen=True)
class Check:
    run: str
    timeout_seconds: float = 600
    cwd: str = ""
    paths: list[str] = field(default_factory=list[str])
    junit: str = ""
    """Where the command writes JUnit XML, counted from `cwd`: a file, a folder or a glob."""
    allow_known_failures: bool = False

    @property
    def identity(self) -> str:
        """What a person trusts. For a check with no folder and no paths, that is the command."""
        return "\0".join([self.run, self.cwd, *self.paths]) if self.cwd or self.paths else self.run


@dataclass(frozen=True)
class Claims:
    minutes: float = 30


@dataclass(frozen=True)
class Config:
    toolsets: list[str] = field(default_factory=list[str])
    gates: Gates = Gates()
    checks: dict[str, Check] = field(default_factory=dict[str, Check])
    claims: Claims = Claims()
    tables: dict[str, Any] = field(default_factory=dict[str, Any], init=False)
    """The tables that belong to optional features, by name."""


def parse(text: str, name: str, feature_tables: Mapping[str, type[Any]]) -> Config:
    try:
        if _ENDLESS_KEY.search(text := normalize_text(text)):
            raise InvalidInput("a key has too many parts")
        data = tomllib.loads(text)
        config = parse_fields(data, Config, also_valid=feature_tables)
        config.tables.update({key: parse_as(data.get(key, {}), shape, key) for key, shape in feature_tables.items()})
        _check_values(config)
    except RecursionError:
        raise invalid(name, "a value is nested too deeply") from None
    except (ValueError, OverflowError, InvalidInput) as error:
        raise invalid(name, str(error)[:1_000]) from None
    return config


def invalid(name: str, cause: str) -> BrokenFile:
    return BrokenFile(printable(f"{name}: {cause.removesuffix('.')}."), step=Step(Action.FIX_CONFIG))


def _check_values(config: Config) -> None:
    if not 0 < config.claims.minutes <= _YEAR_IN_MINUTES:
        raise InvalidInput("claims.minutes must be above 0 and at most a year")
    if config.gates.proof_seconds < 0:
        raise InvalidInput("gates.proof_seconds must be 0 or more")
    for name, check in config.checks.items():
        if not check.run.strip():
            raise InvalidInput(f"checks.{name}.run is empty")
        if "\0" in check.run:
            raise InvalidInput(f"checks.{name}.run holds a NUL character")
        if not _is_inside(check.cwd):
            raise InvalidInput(f"checks.{name}.cwd must be a folder inside the project, counted from its top")
        if not _is_inside(posixpath.normpath(posixpath.join(check.cwd, check.junit))):
            raise InvalidInput(f"checks.{name}.junit must be a path inside the project, counted from the check's cwd")
        if not float(check.timeout_seconds) > 0:
            raise InvalidInput(f"checks.{name}.timeout_seconds must be above 0")


def _is_inside(path: str) -> bool:
    return not (PureWindowsPath(path).anchor or ".." in PureWindowsPath(path).parts or "\0" in path)
