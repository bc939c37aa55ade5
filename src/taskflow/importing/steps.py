"""Reading a plan's steps. Every line of text ends up in a step, or among what is left out."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from taskflow.model.checklist import ItemStatus
from taskflow.text import checkboxes, markdown
from taskflow.text.checkboxes import Box, State

NUMBER = r"T-?\d+(?:\.\d+)*[a-z]?|\d+(?:\.\d+)*[a-z]?"
"""How tools number their steps: T014, T014a, 2 or 2.1."""

ODD_MARK = "its mark may be no checkbox"

_STARTED_MARKS = ("-", "~", "/")
_ANY_BOX = re.compile(r"(?<![\w\]])\[[ xX~/-]\\?](?![(\[])|[☐☑☒]")
# spec-kit's lists explain their tags in lines such as "- [P] tasks = different files".
_TAG = re.compile(r"P\??|Story\??|US\d+")
_PARALLEL = re.compile(r"(?:^|\s)(?:\[P]|\(P\))(?=\s|\[|$)")
_LEADING_BOLD = re.compile(r"^\*\*([^*]+)\*\*")
# A bare number needs its dot or colon, or "3 retries at most" would be step 3.
_NUMBERED_TITLE = re.compile(rf"\[?(?:(?:step|task)\s+|(?=T|\d+[a-z]?[.:)]))({NUMBER})(?![\w-]|\.\d)", re.IGNORECASE)
_OPTIONAL_MARKER = re.compile(r"^(?:\S+\s+)?\(optional\)|\(optional\)\W*$", re.IGNORECASE)
_STEP_WITHOUT_BOX = re.compile(r"\s*(?:[-*+]|#+|\d+[.)])\s+[*\[]*(T-?\d{3}[a-z]?)\b")
# "T5 encoder" is a name, and "Step 1" or "1." usually heads a group of steps.
_TASK_TITLE = re.compile(r"\[?(?:T-?\d\d|T-?\d+[.:]|task\s+\d)", re.IGNORECASE)
_OWN_NUMBER = re.compile(r"T|\d+\.\d")
_HEADING_BOX = re.compile(r"\[([ xX~/-])](?![(\[])|(✅)")
_RULE = re.compile(r"\s*([-*_=])(?:\s*\1){2,}\s*")
_NUMBERED_BULLET = re.compile(r"\s*(\d+)[.)]")
_PHASE = re.compile(
    r"[\W_]*(?:\d|T-?\d|(?:phase|stage|step|task|part|group|layer|milestone|wave|sprint)\s+(?:\d|[a-z]\b|[ivx]+\b))",
    re.IGNORECASE,
)


@dataclass(eq=False)
class PlanStep:
    line: int
    title: str
    number: str
    """In upper case. Empty if it has none."""
    bullet_number: str
    """Other steps may refer to it, but a numbered bullet states no order: it is often just an editor's style."""
    status: ItemStatus
    unknown_mark: str
    is_optional: bool
    is_parallel: bool
    phase: str
    """The nearest numbered heading above it."""
    phase_line: int
    heading_line: int
    parent: "PlanStep | None" = None
    children: list["PlanStep"] = field(default_factory=list["PlanStep"])
    detail: str = ""
    is_heading: bool = False

    @property
    def name(self) -> str:
        return self.number or f"line {self.line}"


class LeftOut(NamedTuple):
    line: int
    text: str
    reason: str


class ParsedPlan(NamedTuple):
    steps: list[PlanStep]
    left_out: list[LeftOut]
    boxes_in_detail: list[int]
    """The lines of the checkboxes that belong to a heading's step."""
    other_text: dict[int, str]
    """By line, what is outside every step, apart from headings."""


class _Heading(NamedTuple):
    line: int
    level: int
    text: str


def has_steps(text: str) -> bool:
    lines = text.split("\n")
    blocks, _ = checkboxes.enclosing_blocks(lines)
    visible = (line for line, block in zip(lines, blocks, strict=True) if not block)
    return any(_step_box(line) or (line.startswith("#") and _STEP_WITHOUT_BOX.match(line)) for line in visible)


def count_checkboxes(text: str) -> int:
    return sum(bool(_step_box(line) or _ANY_BOX.search(line)) for line in text.split("\n"))


def read(text: str) -> ParsedPlan:
    """For a text with LF line ends."""
    lines = text.split("\n")
    blocks, _ = checkboxes.enclosing_blocks(lines)
    above = list(_headings_above(text, len(lines)))
    top_headings = {headings[0] for headings in above if headings and headings[0].level == 1}
    title = top_headings.pop() if len(top_headings) == 1 else None  # "# Task 3" heads the whole plan.
    found = ParsedPlan([], [], [], {})
    last_lines: dict[PlanStep, int] = {}
    sections: dict[_Heading, PlanStep] = {}
    ticks: dict[PlanStep, list[bool]] = {}
    for number, (line, block, headings) in enumerate(zip(lines, blocks, above, strict=True), start=1):
        is_heading = bool(headings) and headings[-1].line == number
        if is_heading and (step := _heading_step(headings, title)):
            found.steps.append(step)
            sections[headings[-1]] = step
        enclosing = [sections[heading] for heading in headings if heading in sections]
        last_lines |= dict.fromkeys(enclosing, number)
        if (section := enclosing[-1] if enclosing else None) and section.line == number:
            continue
        box = _step_box(line)
        if box and not block:
            step = _step(number, line, box, headings)
            for outer in enclosing:
                ticks.setdefault(outer, []).append(box.state is State.DONE)
            if section and not (_OWN_NUMBER.match(step.number) and step.number != section.number):
                found.boxes_in_detail.append(number)
            else:
                found.steps.append(step)
                last_lines[step] = checkboxes.last_line(lines, blocks, number - 1) + 1
        elif section:
            found.boxes_in_detail.extend([number] if box or _ANY_BOX.search(line) else [])
        elif box or _ANY_BOX.search(line):
            reason = "in a code fence or comment" if block else "not a list item with a text"
            found.left_out.append(LeftOut(number, line.strip(), reason))
        elif not block and (other := checkboxes.read_box(line)) and not _TAG.fullmatch(other.mark):
            found.left_out.append(LeftOut(number, line.strip(), ODD_MARK))
        elif line.strip() and not (is_heading or _RULE.fullmatch(line)):
            found.other_text[number] = line
    _nest(found.steps, last_lines)
    _fill_details(found, lines, last_lines)
    for step in found.steps:
        if step.status is ItemStatus.PENDING and any(ticks.get(step, ())):
            step.status = ItemStatus.DONE if all(ticks[step]) else ItemStatus.IN_PROGRESS
    _merge_described_steps(found)
    return found


def numbers_without_checkbox(found: ParsedPlan) -> list[str]:
    """Some spec-kit lists give a step as a plain bullet, such as "- T004 Run the tests"."""
    numbers = (match[1].upper() for line in found.other_text.values() if (match := _STEP_WITHOUT_BOX.match(line)))
    imported = {step.number for step in found.steps}
    return [number for number in dict.fromkeys(numbers) if number not in imported]


def _heading_step(headings: list[_Heading], title: _Heading | None) -> PlanStep | None:
    """The step that the innermost heading stands for, if it has a task's number or a checkbox."""
    *outer, heading = headings
    mark = _HEADING_BOX.search(heading.text)
    ticked = bool(mark) and (mark[1] or "x") in "xX"
    box = Box(
        State.DONE if ticked else State.OPEN,
        (mark[1] or "").strip() if mark else "",
        is_optional=False,
        title=_HEADING_BOX.sub("", heading.text).strip(),
    )
    step = _step(heading.line, "", box, outer)
    step.is_heading = True
    is_step = _TASK_TITLE.match(step.title) or (mark and mark[1])
    return step if is_step and box.title and heading != title else None


def _fill_details(found: ParsedPlan, lines: list[str], last_lines: dict[PlanStep, int]) -> None:
    """Give each step the lines below it that belong to none of its children."""
    for step in found.steps:
        nested = {n for child in step.children for n in range(child.line, last_lines[child] + 1)}
        own = [n for n in range(step.line + 1, last_lines[step] + 1) if n not in nested]
        detail = textwrap.dedent("\n".join(lines[n - 1].expandtabs(4).rstrip() for n in own)).strip("\n")
        step.detail = detail.removesuffix("\n---").rstrip()
        for n in own:
            found.other_text.pop(n, None)


def _merge_described_steps(found: ParsedPlan) -> None:
    """A plan may list its steps first, and then describe each under a heading with the same number."""
    listed = {step.number: step for step in found.steps if step.number.startswith("T") and not step.is_heading}
    for step in [step for step in found.steps if step.is_heading and not (step.parent or step.children)]:
        if listed_step := listed.get(step.number):
            listed_step.detail = "\n".join(filter(None, [listed_step.detail, step.title, step.detail]))
            found.steps.remove(step)


def _step_box(line: str) -> Box | None:
    box = checkboxes.read_box(line)
    if box is None or box.state is not State.UNKNOWN:
        return box
    # A word in brackets may be a tag or a reference, unless a step's number follows.
    is_symbol = not any(map(str.isalnum, box.mark))
    return box if box.mark and (is_symbol or _NUMBERED_TITLE.match(box.title)) else None


def _step(line_number: int, line: str, box: Box, headings: list[_Heading]) -> PlanStep:
    title, parallel_tags = _PARALLEL.subn("", _LEADING_BOLD.sub(r"\1", box.title))
    title = _LEADING_BOLD.sub(r"\1", " ".join(title.split())) or box.title
    number, bullet_number = _NUMBERED_TITLE.match(title), _NUMBERED_BULLET.match(line)
    is_started = box.mark in _STARTED_MARKS
    open_status = ItemStatus.IN_PROGRESS if is_started else ItemStatus.PENDING
    phase = next((heading for heading in reversed(headings) if _PHASE.match(heading.text)), None)
    return PlanStep(
        line=line_number,
        title=title,
        number=number[1].upper() if number else "",
        bullet_number=bullet_number[1] if bullet_number else "",
        status=ItemStatus.DONE if box.state is State.DONE else open_status,
        unknown_mark=box.mark if box.state is State.UNKNOWN and not is_started else "",
        is_optional=box.is_optional or bool(_OPTIONAL_MARKER.search(title)),
        is_parallel=bool(parallel_tags) or box.mark == "P",
        phase=phase.text if phase else "",
        phase_line=phase.line if phase else 0,
        heading_line=headings[-1].line if headings else 0,
    )


def _nest(steps: list[PlanStep], last_lines: dict[PlanStep, int]) -> None:
    """By indentation, or by number: Kiro often writes 2.1 at the same margin as 2."""

    def holds(outer: PlanStep, step: PlanStep) -> bool:
        is_numbered_below = bool(outer.number) and step.number.startswith(f"{outer.number}.")
        return step.line <= last_lines[outer] or is_numbered_below

    enclosing: list[PlanStep] = []
    for step in steps:
        while enclosing and not holds(enclosing[-1], step):
            enclosing.pop()
        if enclosing:
            step.parent = enclosing[-1]
            step.parent.children.append(step)
            step.is_optional |= step.parent.is_optional
        enclosing.append(step)


def _headings_above(text: str, line_count: int) -> Iterator[list[_Heading]]:
    """For each line, the headings of the sections that it is in, outermost first."""
    tokens = markdown.blocks(text)
    starts = {
        token.map[0]: _Heading(token.map[0] + 1, int(token.tag[1]), tokens[position + 1].content)
        for position, token in enumerate(tokens)
        if token.type == "heading_open" and token.map and not token.level
    }
    headings: list[_Heading] = []
    for index in range(line_count):
        if heading := starts.get(index):
            headings = [*(outer for outer in headings if outer.level < heading.level), heading]
        yield headings
