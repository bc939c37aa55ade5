"""Which steps wait for which, as far as the plan says so."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum, auto
from graphlib import CycleError, TopologicalSorter
from itertools import groupby, pairwise, product

from taskflow.importing.steps import NUMBER, PlanStep
from taskflow.model.checklist import ItemStatus

# Each link repeats a label in TASK.json, and two parallel groups would need one for every pair of their steps.
_MOST_LINKS_BETWEEN_GROUPS = 100
_REFERENCE = re.compile(rf"({NUMBER})(?:\s*(?:[-–—~]|\.\.+|to|through)\s*({NUMBER}))?(?!\w|\.\d)", re.IGNORECASE)
_DEPENDS = re.compile(
    rf"""
    (?<![^\W_])  # The start of a word, which may be in italics.
    (?:
        (?:depends(?:\s+on)?|dependenc(?:y|ies)|deps?|blocked\s+by)[\s:*_]+
        (?!\d+\s+(?!and\b|to\b|through\b)[a-z])  # "depends on 2 services" names no step.
    |
        (?:after|requires)[\s:*_]+
        (?=T-?\d|(?:task|step)s?\s)  # Nor does "after 3 attempts".
    )
    ((?:
        (?:(?:task|step)s?\s+)?[\#`]?(?:{NUMBER})(?![^\W_])`?  # A step's number,
        (?:[\s,&+/~–—-]|\.\.+|and\b|to\b|through\b)*  # and what joins it to the next.
    )+)
    """,
    re.IGNORECASE | re.VERBOSE,
)
# In a section on dependencies: "T003 depends on T001, T002", "T001 blocks T003" or "T001 → T002 → T003".
_RELATION = re.compile(r"(→|->|\b(?:blocks?|before|depends? on|blocked by|requires?|after)\b)", re.IGNORECASE)
_FORWARD = ("→", "->", "block", "blocks", "before")
_NEGATION = re.compile(r"\b(?:no|not|none|never)\b|n't", re.IGNORECASE)


class _LinkReason(IntEnum):
    """Why a step waits for another. Where these contradict each other, the lowest gives way."""

    POSITION = auto()
    DEPENDS_ON = auto()
    NESTING = auto()


class Order:
    """Numbered steps follow each other, and so do phases. Neighbours that have `[P]` or no number run side by side."""

    def __init__(self, steps: list[PlanStep], other_text: Iterable[str]) -> None:
        self.warnings: list[str] = []
        self._steps = steps
        self._links: dict[PlanStep, dict[PlanStep, _LinkReason]] = {step: {} for step in steps}
        self._followers = defaultdict[tuple[PlanStep, ...], list[PlanStep]](list)
        self._numbered = defaultdict[str, list[PlanStep]](list)
        for step in steps:
            self._numbered[_number_key(step.number or step.bullet_number)].append(step)
        self._place([step for step in steps if step.parent is None], ())
        for earlier, followers in self._followers.items():
            self._link_groups(followers, earlier)
        for step in steps:
            for other in self._dependencies(step):
                self._links[step][other] = max(
                    _LinkReason.DEPENDS_ON, self._links[step].get(other, _LinkReason.POSITION)
                )
        for line in other_text:
            for other, step in self._relations(line):
                # Free prose is easily misread, so it can only hold a step back behind an earlier one.
                if other.line < step.line and step.status is not ItemStatus.DONE:
                    self._links[step].setdefault(other, _LinkReason.POSITION)
        self._break_cycles()

    def before(self, step: PlanStep) -> list[PlanStep]:
        return sorted(self._links[step], key=lambda other: other.line)

    def _place(self, siblings: list[PlanStep], earlier: tuple[PlanStep, ...]) -> tuple[PlanStep, ...]:
        """Put the steps after `earlier`. Returns what the next step must wait for, if that is no longer `earlier`.

        A done or optional step holds nothing up, so the steps after it wait for the last open ones before it.
        """
        latest: tuple[PlanStep, ...] = ()
        for _, group in groupby(siblings, _group_key):
            start = latest or earlier
            latest = tuple(last for step in group for last in self._place_one(step, start)) or latest
        return latest

    def _place_one(self, step: PlanStep, earlier: tuple[PlanStep, ...]) -> tuple[PlanStep, ...]:
        """Like `_place`, for one step and its children."""
        last_children = self._place(step.children, earlier)
        is_done = step.status is ItemStatus.DONE
        if last_children and not is_done:
            self._links[step] |= dict.fromkeys(last_children, _LinkReason.NESTING)
        elif not is_done:
            self._followers[earlier].append(step)
        # Within an optional step, its parts still follow each other.
        if step.is_optional and not (step.parent and step.parent.is_optional):
            return ()
        return last_children if is_done else (step,)

    def _link_groups(self, followers: list[PlanStep], earlier: tuple[PlanStep, ...]) -> None:
        """Make the followers wait for `earlier`: each directly, or through one of them if that takes too many links."""
        if min(len(followers), len(earlier)) > 1 and len(followers) * len(earlier) > _MOST_LINKS_BETWEEN_GROUPS:
            first = min(followers, key=lambda step: step.is_optional)
            self._link_groups([step for step in followers if step is not first], (first,))
            self.warnings.append(
                f"{len(followers)} steps come after the same {len(earlier)}. "
                f"To keep that short, {first.name} waits for those, and the others wait for {first.name}."
            )
            followers = [first]
        for step in followers:
            self._links[step] |= dict.fromkeys(earlier, _LinkReason.POSITION)

    def _dependencies(self, step: PlanStep) -> Iterator[PlanStep]:
        for references in _DEPENDS.findall(f"{step.title}\n{step.detail}"):
            yield from self._referenced_steps(step, _REFERENCE.findall(references))

    def _relations(self, line: str) -> Iterator[tuple[PlanStep, PlanStep]]:
        """Each is a step, and one that waits for it."""
        for clause in re.split(r"[.;]\s", line):
            parts = _RELATION.split(clause)
            if len(parts) > 1 and self._steps and not _NEGATION.search(clause):
                numbers = ([*filter(self._are_task_numbers, _REFERENCE.findall(part))] for part in parts[::2])
                named = [list(self._referenced_steps(self._steps[0], each)) for each in numbers]
                for word, (left, right) in zip(parts[1::2], pairwise(named), strict=True):
                    yield from product(left, right) if word.lower() in _FORWARD else product(right, left)

    def _are_task_numbers(self, reference: tuple[str, str]) -> bool:
        """In prose, a bare number is more likely a phase's or a story's."""
        return all(number[0] == "T" and _number_key(number) in self._numbered for number in reference if number)

    def _referenced_steps(self, step: PlanStep, references: list[tuple[str, str]]) -> Iterator[PlanStep]:
        """Each reference is a number, or the two ends of a range."""
        for numbers in references:
            known = [end for number in numbers if number and (end := self._resolve(step, number))]
            if len(known) == 2:
                yield from (other for other in self._steps if known[0].line < other.line < known[1].line)
            yield from known

    def _resolve(self, step: PlanStep, number: str) -> PlanStep | None:
        """Numbers may start again in each section, so the nearest step counts."""
        candidates = self._numbered.get(_number_key(number), [])
        if not candidates:
            self.warnings.append(f"{step.name} depends on {number}, but no step has that number.")
        return min(
            candidates,
            key=lambda other: (other.phase_line != step.phase_line, abs(other.line - step.line)),
            default=None,
        )

    def _break_cycles(self) -> None:
        while cycle := self._find_cycle():
            other, step = min(pairwise(cycle), key=lambda link: (self._links[link[1]][link[0]], link[1].line))
            del self._links[step][other]
            self.warnings.append(f"The stated order has a cycle, so {step.name} doesn't wait for {other.name}.")

    def _find_cycle(self) -> list[PlanStep]:
        try:
            TopologicalSorter(self._links).prepare()
        except CycleError as error:
            return error.args[1]
        return []


def _group_key(step: PlanStep) -> object:
    """Neighbours with the same key run side by side."""
    if step.is_parallel:
        return step.heading_line
    return step if step.number else step.phase_line


def _number_key(number: str) -> str:
    """T7 means T007."""
    return re.sub(r"(?<!\d)0+(?=\d)|-", "", number.upper())
