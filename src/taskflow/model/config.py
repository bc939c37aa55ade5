"""The settings of config.toml, with their defaults."""

import tomllib
from dataclasses import dataclass, field
from enum import StrEnum

from taskflow.model.documents import Document
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.shapes import parse_as
from taskflow.model.text import normalize_text

_YEAR_IN_MINUTES = 525_600


class EditGate(StrEnum):
    OFF = "off"
    TASK = "task"
    ALWAYS = "always"


@dataclass(frozen=True)
class Gates:
    approval: bool = False
    require_notes: bool = False
    edits: EditGate = EditGate.OFF
    edits_allow: list[str] = field(default_factory=lambda: ["test/**", "tests/**"])
    investigation_sections: list[str] = field(default_factory=list[str])
    plan_sections: list[str] = field(default_factory=list[str])

    def sections(self, document: Document) -> list[str]:
        required = {Document.INVESTIGATION: self.investigation_sections, Document.PLAN: self.plan_sections}
        return required.get(document, [])


@dataclass(frozen=True)
class Check:
    run: str
    timeout_seconds: float = 600


@dataclass(frozen=True)
class Claims:
    minutes: float = 30


@dataclass(frozen=True)
class Queues:
    commit: bool = False


@dataclass(frozen=True)
class Inbox:
    tmux: bool = False


@dataclass(frozen=True)
class Config:
    toolsets: list[str] = field(default_factory=list[str])
    gates: Gates = Gates()
    checks: dict[str, Check] = field(default_factory=dict[str, Check])
    claims: Claims = Claims()
    queues: Queues = Queues()
    inbox: Inbox = Inbox()


def parse(text: str, name: str) -> Config:
    try:
        config = parse_as(tomllib.loads(normalize_text(text)), Config)
        _check_values(config)
    except (tomllib.TOMLDecodeError, InvalidInput) as error:
        raise BrokenFile(f"{name}: {str(error).removesuffix('.')}. Only the user may fix this file.") from None
    return config


def _check_values(config: Config) -> None:
    if not 0 < config.claims.minutes <= _YEAR_IN_MINUTES:
        raise InvalidInput("claims.minutes must be above 0 and at most a year")
    for name, check in config.checks.items():
        if not check.run.strip():
            raise InvalidInput(f"checks.{name}.run is empty")
        if "\0" in check.run:
            raise InvalidInput(f"checks.{name}.run holds a NUL character")
        if not check.timeout_seconds > 0:
            raise InvalidInput(f"checks.{name}.timeout_seconds must be above 0")
