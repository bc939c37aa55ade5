"""A task as text: in full, within the size of a reply, or as a reminder of a few lines."""

import sys
from collections.abc import Sequence

from taskflow.model import checklist
from taskflow.model.errors import BrokenFile
from taskflow.model.phases import Phase
from taskflow.model.proof import proof_flags
from taskflow.model.status import Priority
from taskflow.model.steps import Action, Step
from taskflow.model.text import byte_size, clip_bytes, one_line, printable, quote_list
from taskflow.wording import Wording
from taskflow.wording.agent import role_for
from taskflow.workflow import advice
from taskflow.workflow.feature import Section
from taskflow.workflow.gates import blockers
from taskflow.workflow.gates.blockers import Work
from taskflow.workflow.tasks import follow_ups
from taskflow.workflow.tasks.task import Task

MOST_BYTES = 12_000
_HEAD_BYTES = 5_000
_BRIEF_BYTES = 990
_LEAST_SECTION_BYTES = 250  # Enough for a heading that says where the rest is.


def describe(
    task: Task, wording: Wording, aside: str = "", *, first: Sequence[Section] = (), whole: bool = False
) -> str:
    """The sections in `first` go before the task's own, and share the room with them."""
    from taskflow.workflow.finding import resume  # Hooks need only `brief`.

    warnings = "\n".join(f"Warning: {one_line(wording.notice(warning), 600)}" for warning in resume.warnings(task))
    head = [
        _headline(task),
        clip_bytes(warnings, _HEAD_BYTES // 2),
        *_free_items(task),
        *follow_ups.lines(task),
        *_attachments(task),
        *wording.next_line(advice.next_step(task)),
        aside,
    ]
    text = clip_bytes("\n".join(filter(None, head)), _HEAD_BYTES)
    return with_sections(text, [*first, *resume.sections(task)], wording, sys.maxsize if whole else MOST_BYTES)


def with_sections(text: str, sections: list[Section], wording: Wording, most_bytes: int = MOST_BYTES) -> str:
    return text + _share(sections, max(most_bytes - byte_size(text), _LEAST_SECTION_BYTES * len(sections)), wording)


def state(task: Task, wording: Wording) -> str:
    """For a coordinator: where the task stands and whose turn it is, without its documents."""
    from taskflow.workflow.changes import drift
    from taskflow.workflow.finding import resume

    step = advice.next_step(task)
    warnings = [f"Warning: {one_line(warning.text, 160)}" for warning in resume.warnings(task)]
    if task.open_request:
        warnings.insert(0, "Warning: The reviewer asked for changes to the plan.")
    if step.action in (Action.WAIT_FOR_HOLDERS, Action.WAIT_FOR_ITEMS):
        held = quote_list(list(filter(task.is_held, task.leases)), 4, 70)
        turn = f"Wait for the work on {held}. If every implementer has returned, start one to finish that."
    else:
        turn = f"Start the {role}." if (role := role_for(step)) else wording.step(step)
    proof = [f"Verdict: {', '.join(proof_flags(task.proof))}", drift.describe(task)] if task.proof else []
    return "\n".join(
        [
            _headline(task),
            *warnings[:5],
            *filter(None, proof),
            *_free_items(task),
            *follow_ups.lines(task),
            f"Next: {turn}",
        ]
    )


def brief(task: Task, wording: Wording) -> str:
    """For an agent that has just started, or lost its context."""
    progress = f", {task.done_count}/{len(task.items)} items done" if task.items else ""
    title = clip_bytes(one_line(task.title), 150)
    head = (
        f"taskflow: task '{task.id}' is open (phase {task.phase}{progress}). {title}\n"
        "If the user's request is about it, call resume_task for its findings, plan and checklist first.\n"
    )
    try:
        lines = [f"Warning: {one_line(blocker.text, 200)}" for blocker in blockers.find(task, Work.ANY)[:1]]
        lines += wording.next_line(advice.next_step(task))
    except BrokenFile as error:
        lines = [f"Warning: {wording.describe(error)}"]
    lines += (f"- open: {one_line(label, 80)}" for label in checklist.unfinished(task.items)[:3])
    return head + clip_bytes("\n".join(lines), _BRIEF_BYTES - byte_size(head))


def _free_items(task: Task) -> list[str]:
    free = task.free_items if task.phase is Phase.IMPLEMENT else []
    if not (len(free) > 1 or (free and task.waiting_items)) or blockers.find(task, Work.CLAIM_ITEM):
        return []
    return [f"Can start now{', in parallel' if len(free) > 1 else ''}: {quote_list(free, 4, 70)}."]


def _attachments(task: Task) -> list[str]:
    names = [printable(name) for name in task.folder.attachments]
    return [f"Also in {task.folder.display_path('')}: {quote_list(names, 10, 80)}."] if names else []


def _headline(task: Task) -> str:
    facts = [f"Phase: {task.phase}", f"Status: {task.status}"]
    if task.items:
        facts.append(f"Done: {task.done_count}/{len(task.items)}")
    if task.priority is not Priority.MEDIUM:
        facts.append(f"Priority: {task.priority}")
    if task.is_approved:
        facts.append("Plan approved")
    title = f": {one_line(task.title)}" if task.title else ""
    return f"Task '{task.id}'{title}\n{' | '.join(facts)}"


def _share(sections: list[Section], budget: int, wording: Wording) -> str:
    """Small sections stay whole, and the large ones share the room that is left."""
    rendered: dict[Section, str] = {}
    for taken, section in enumerate(sorted(sections, key=lambda section: byte_size(section.text))):
        rendered[section] = _render(section, budget // (len(sections) - taken), wording)
        budget -= byte_size(rendered[section])
    return "".join(rendered[section] for section in sections)


def _render(section: Section, budget: int, wording: Wording) -> str:
    whole = f"\n\n=== {section.heading} ===\n{section.text}"
    if byte_size(whole) <= budget:
        return whole
    rest = wording.step(section.rest) if isinstance(section.rest, Step) else section.rest.text
    heading = f"\n\n=== {section.heading} (shortened; {rest[:1].lower()}{rest[1:].removesuffix('.')}) ===\n"
    room = budget - byte_size(heading)
    return heading + clip_bytes(section.shorten(room) if section.shorten else section.text, room)
