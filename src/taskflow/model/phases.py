"""The phases, in order. A task's phase, its next step, focus mode and the board's columns all follow from here."""

from enum import StrEnum
from typing import NamedTuple

from taskflow.model.documents import Document
from taskflow.model.steps import Action, Step


class Phase(StrEnum):
    INVESTIGATE = "investigate"
    PLAN = "plan"
    CHECKLIST = "checklist"
    IMPLEMENT = "implement"
    REVIEW = "review"
    DONE = "done"


class PhaseRule(NamedTuple):
    next: Step
    """What moves a task on. If it writes a document, the phase lasts until that document is there."""
    also: tuple[Step, ...]
    """What else is useful meanwhile, the most useful first."""


def _write(document: Document) -> Step:
    return Step(Action.WRITE, document=document)


def _read(document: Document) -> Step:
    return Step(Action.READ, document=document)


_EDIT, _CONFIRM = Step(Action.EDIT), Step(Action.CONFIRM)
_UPDATE, _ADD, _CHECK = Step(Action.UPDATE_ITEM), Step(Action.ADD_ITEM), Step(Action.RUN_CHECKS)

PHASES = {
    Phase.INVESTIGATE: PhaseRule(
        _write(Document.INVESTIGATION), (_EDIT, _read(Document.INVESTIGATION), Step(Action.SEARCH))
    ),
    Phase.PLAN: PhaseRule(_write(Document.PLAN), (_EDIT, _CONFIRM, _CHECK, _read(Document.INVESTIGATION))),
    Phase.CHECKLIST: PhaseRule(_write(Document.CHECKLIST), (_EDIT, _CONFIRM, _read(Document.PLAN))),
    Phase.IMPLEMENT: PhaseRule(Step(Action.CLAIM_ITEM), (_UPDATE, _ADD, _CHECK, Step(Action.REMOVE_ITEM))),
    Phase.REVIEW: PhaseRule(
        Step(Action.COMPLETE), (_UPDATE, _ADD, _CHECK, _read(Document.PLAN), _read(Document.CHECKLIST))
    ),
    Phase.DONE: PhaseRule(Step(Action.NOTHING), tuple(map(_read, Document))),
}
PHASE_OF_DOCUMENT = {rule.next.document: phase for phase, rule in PHASES.items() if rule.next.document}

ROLE_OF_PHASE = {
    Phase.INVESTIGATE: "investigator",
    Phase.PLAN: "architect",
    Phase.CHECKLIST: "architect",
    Phase.IMPLEMENT: "implementer",
    Phase.REVIEW: "qa-specialist",
}
