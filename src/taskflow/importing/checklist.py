"""From a plan's steps to checklist items, with an account of all that had to change on the way."""

from collections import defaultdict
from itertools import chain, count
from typing import NamedTuple

from taskflow.importing import steps as plan_steps
from taskflow.importing.order import Order
from taskflow.importing.steps import LeftOut, PlanStep
from taskflow.model import limits
from taskflow.model.checklist import Item, ItemStatus
from taskflow.model.item_details import Details, ItemDetails
from taskflow.text import caseless_key, one_line, printable

# Far below the limit, since agents send a label back with every change, and `after` repeats it.
_LABEL_CHARACTERS = 200
_OPTIONAL = "Optional, so no step waits for them, but each must be done or removed before completion"
_STARTED = "Started, so in progress and free to be claimed"
_UNDER_TICKED = "Still open, under a ticked step"
_UNKNOWN_MARK = "Pending, since their mark is unknown"
_REPEATED = "Numbered, since their text is repeated"
_REPEATED_NUMBER = "Carried over, although an earlier step has the same number"
_IN_DETAIL = "Kept in the detail of their heading's item"
_LONG_LABEL = "Shortened, with the whole text in the detail"
_LONG_DETAIL = f"Detail cut at {limits.NOTES_CHARACTERS:,} characters"


class ImportedChecklist(NamedTuple):
    items: list[Item]
    details: Details
    left_out: list[LeftOut]
    remarks: dict[str, list[int]]
    """What is special about some of the items, with the lines of their steps."""
    warnings: list[str]
    checkboxes: int
    other_text: list[int]
    """The lines of text that belong to no step."""


def convert_steps(text: str, *, skip_optional: bool) -> ImportedChecklist:
    found = plan_steps.read(text)
    steps, left_out = found.steps, found.left_out
    checkboxes = plan_steps.count_checkboxes(text) + sum(each.reason == plan_steps.ODD_MARK for each in left_out)
    limits.require_within(len(steps), limits.CHECKLIST_ITEMS, "The plan", "steps")
    order = Order(steps, found.other_text.values())
    skipped = [step for step in steps if skip_optional and _is_pending_and_optional(step)]
    left_out += (LeftOut(step.line, step.title, "optional") for step in skipped)
    remarks = defaultdict[str, list[int]](list)
    labels = _labels([step for step in steps if step not in skipped], remarks)
    details: Details = {}
    for step, label in labels.items():
        after = [labels[other] for other in order.before(step) if other in labels]
        details[label] = ItemDetails(after=after, detail=_detail(step, remarks))
        for remark in _remarks_on_state(step):
            remarks[remark].append(step.line)
    items = [Item(label=label, status=step.status, notes=None) for step, label in labels.items()]
    warnings = list(order.warnings)
    if unboxed := plan_steps.numbers_without_checkbox(found):
        warnings.append(f"These have no checkbox, so they were not imported: {', '.join(unboxed)}.")
    if lines := _repeated_numbers(steps):
        remarks[_REPEATED_NUMBER] = lines
    if found.boxes_in_detail:
        remarks[_IN_DETAIL] = found.boxes_in_detail
    return ImportedChecklist(items, details, sorted(left_out), remarks, warnings, checkboxes, list(found.other_text))


def _repeated_numbers(steps: list[PlanStep]) -> list[int]:
    """spec-kit's numbers are unique, so a second T003 is likely an example that quotes the first."""
    first = {step.number: step for step in reversed(steps)}
    return [step.line for step in steps if step.number.startswith("T") and first[step.number] is not step]


def _is_pending_and_optional(step: PlanStep) -> bool:
    return step.is_optional and step.status is ItemStatus.PENDING


def _labels(steps: list[PlanStep], remarks: dict[str, list[int]]) -> dict[PlanStep, str]:
    labels: dict[PlanStep, str] = {}
    taken: set[str] = set()  # Tools find an item whatever its letter case.
    for step in steps:
        plain = one_line(printable(step.title), _LABEL_CHARACTERS)
        if step.is_optional and "(optional)" not in plain.lower():
            plain += " (optional)"
        candidates = chain([plain], (f"{plain} ({number})" for number in count(2)))
        labels[step] = next(label for label in candidates if caseless_key(label) not in taken)
        taken.add(caseless_key(labels[step]))
        if labels[step] != plain:
            remarks[_REPEATED].append(step.line)
    return labels


def _detail(step: PlanStep, remarks: dict[str, list[int]]) -> str:
    is_shortened = len(step.title) > _LABEL_CHARACTERS
    phase = f"Part of: {one_line(step.phase)}" if step.phase else ""
    detail = "\n".join(filter(None, [step.title if is_shortened else "", step.detail, phase]))
    if len(detail) > limits.NOTES_CHARACTERS:
        remarks[_LONG_DETAIL].append(step.line)
    elif is_shortened:
        remarks[_LONG_LABEL].append(step.line)
    return detail[: limits.NOTES_CHARACTERS]


def _remarks_on_state(step: PlanStep) -> list[str]:
    is_under_ticked = step.parent is not None and step.parent.status is ItemStatus.DONE
    applies = {
        _OPTIONAL: _is_pending_and_optional(step),
        _STARTED: step.status is ItemStatus.IN_PROGRESS,
        _UNKNOWN_MARK: bool(step.unknown_mark),
        _UNDER_TICKED: is_under_ticked and step.status is not ItemStatus.DONE and not step.is_optional,
    }
    return [remark for remark, is_true in applies.items() if is_true]
