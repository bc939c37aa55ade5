"""Reading a plan's steps. Every line with a checkbox ends up as a step, or with the reason why it is none."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from taskflow.model import checkboxes, markdown
from taskflow.model.checkboxes import Box, State
from taskflow.model.checklist import ItemStatus

NUMBER = r"T-?\d+(?:\.\d+)*[a-z]?|\d+(?:\.\d+)*[a-z]?"
"""How tools number their steps: T014, T014a, 2 or 2.1."""

_STARTED_MARKS = ("-", "~", "/")
_ANY_BOX = re.compile(r"(?<![\w\]])\[[ xX~/-]\\?](?![(\[])|[☐☑☒]")
# spec-kit's lists explain their tags in lines such as "- [P] tasks = different files".
_TAG = re.compile(r"P\??|Story\??|US\d+")
_PARALLEL = re.compile(r"(?:^|\s)(?:\[P]|\(P\))(?=\s|\[|$)")
_LEADING_BOLD = re.compile(r"^\*\*([^*]+)\*\*")
# A bare number needs its dot or colon, or "3 retries at most" would be step 3.
_NUMBERED_TITLE = re.compile(rf"\[?(?:(?:step|task)\s+|(?=T|\d+[a-z]?[.:)]))({NUMBER})(?![\w-]|\.\d)", re.IGNORECASE)
_SAID_TO_BE_OPTIONAL = re.compile(r"^(?:\S+\s+)?\(optional\)|\(optional\)\W*$", re.IGNORECASE)
_STEP_WITHOUT_BOX = re.compile(r"\s*(?:[-*+]|#+|\d+[.)])\s+[*\[]*(T-?\d{3}[a-z]?)\b")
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

    @property
    def name(self) -> str:
        return self.number or f"line {self.line}"


class LeftOut(NamedTuple):
    line: int
    text: str
    reason: str


class _Heading(NamedTuple):
    line: int
    level: int
    text: str


def has_steps(text: str) -> bool:
    lines = text.split("\n")
    blocks, _ = checkboxes.enclosing_blocks(lines)
    return any(_step_box(line) for line, block in zip(lines, blocks, strict=True) if not block)


def count_checkboxes(text: str) -> int:
    return sum(bool(_step_box(line) or _ANY_BOX.search(line)) for line in text.split("\n"))


def read(text: str) -> tuple[list[PlanStep], list[LeftOut]]:
    """For a text with LF line ends."""
    lines = text.split("\n")
    blocks, _ = checkboxes.enclosing_blocks(lines)
    steps: list[PlanStep] = []
    left_out: list[LeftOut] = []
    last_lines: dict[PlanStep, int] = {}
    for index, (line, headings) in enumerate(zip(lines, _headings_above(text, len(lines)), strict=True)):
        box = _step_box(line)
        if box and not blocks[index]:
            steps.append(step := _step(index + 1, line, box, headings))
            last_lines[step] = checkboxes.last_line(lines, blocks, index) + 1
        elif box or _ANY_BOX.search(line):
            reason = "in a code fence or comment" if blocks[index] else "not a list item with a text"
            left_out.append(LeftOut(index + 1, line.strip(), reason))
        elif not blocks[index] and (other := checkboxes.read_box(line)) and not _TAG.fullmatch(other.mark):
            left_out.append(LeftOut(index + 1, line.strip(), "its mark may be no checkbox"))
    _nest(steps, last_lines)
    for step in steps:
        nested = {n for child in step.children for n in range(child.line, last_lines[child] + 1)}
        own = (
            lines[n - 1].expandtabs(4).rstrip() for n in range(step.line + 1, last_lines[step] + 1) if n not in nested
        )
        step.detail = textwrap.dedent("\n".join(own)).strip("\n")
    return steps, left_out


def numbers_without_checkbox(text: str, steps: list[PlanStep]) -> list[str]:
    """Some spec-kit lists give a step as a plain bullet or a heading, such as "- T004 Run the tests".

    A heading with checkboxes below it is not among them, since those are its steps.
    """
    lines = enumerate(text.split("\n"), start=1)
    numbers = {line: match[1].upper() for line, content in lines if (match := _STEP_WITHOUT_BOX.match(content))}
    imported = {step.number for step in steps} | {numbers.get(step.phase_line) for step in steps}
    return [number for number in dict.fromkeys(numbers.values()) if number not in imported]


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
        is_optional=box.is_optional or bool(_SAID_TO_BE_OPTIONAL.search(title)),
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
