"""What the core tells a face, as data. Each face words a step for its own reader: see `wording.py`."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from taskflow.model.documents import Document


class Action(Enum):
    """Something that an agent or a person could do next."""

    START_TASK = auto()
    TAKE_WORK = auto()
    LIST_TASKS = auto()
    LIST_ARCHIVE = auto()
    SEARCH = auto()
    USE_TOOLS = auto()

    WRITE = auto()
    WRITE_MISSING = auto()
    READ = auto()
    EDIT = auto()
    CONFIRM = auto()
    REVISE_OR_CONFIRM = auto()
    ADD_SECTIONS = auto()
    REVISE_PLAN = auto()
    REVISE_FOR_APPROVAL = auto()

    CLAIM_ITEM = auto()
    CLAIM_FREE_ITEM = auto()
    WORK_ON_ITEM = auto()
    UPDATE_ITEM = auto()
    ADD_ITEM = auto()
    REMOVE_ITEM = auto()
    ADD_NOTES = auto()
    RENAME_ITEMS = auto()
    WAIT_FOR_HOLDERS = auto()
    FINISH_DEPENDENCIES = auto()

    REPAIR_FILE = auto()
    REPAIR_RECORD = auto()
    REPAIR_CHECKLIST = auto()

    COMPLETE = auto()
    DROP = auto()
    TELL_USER = auto()
    RUN_CHECKS = auto()
    ADD_TEST = auto()
    NAME_TESTS = auto()
    RESTORE_TESTS = auto()
    EXPLAIN_UNPROVED = auto()
    COMPLETE_UNPROVED = auto()
    NAME_WORK_TREE = auto()
    LIFT_HOLD = auto()
    PROVE_LATER = auto()
    REVISE_FLAGGED = auto()
    PROPOSE = auto()
    WAIT_FOR_ITEMS = auto()
    END_CLAIM = auto()
    CUT_SHORT = auto()
    NOTHING = auto()

    # Only a person may take these.
    APPROVE = auto()
    TRUST = auto()
    REOPEN = auto()
    UNARCHIVE = auto()
    RESTORE = auto()
    FIX_CONFIG = auto()
    SET_JUNIT = auto()

    # `detail` says what to do: a phrase for the person ("move that file away"), or a sentence for the agent alone.
    FOR_PERSON = auto()
    FOR_AGENT = auto()


class Step(NamedTuple):
    action: Action
    task_id: str = ""
    document: Document | None = None
    detail: str = ""


class Notice(NamedTuple):
    """A fact that reads the same for everyone, and what to do about it."""

    text: str
    step: Step | None = None


class Subject(NamedTuple):
    """What a call turned out to be about, where its arguments needn't say."""

    task_id: str
    claimed_label: str = ""


@dataclass(frozen=True)
class Result:
    """What an operation did."""

    headline: str
    details: Sequence[str] = ()
    warnings: Sequence[Notice] = ()
    next: Step | None = None
    subject: Subject | None = None


def for_person(phrase: str) -> Step:
    return Step(Action.FOR_PERSON, detail=phrase)


def for_agent(sentence: str) -> Step:
    return Step(Action.FOR_AGENT, detail=sentence)
