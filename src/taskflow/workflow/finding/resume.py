"""A task as text: all that a reader with no memory needs within the size of a reply, or its state in a few lines."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial

from taskflow.model import checklist, item_details
from taskflow.model.checklist import Item, ItemStatus
from taskflow.model.documents import COMMENTS_FILE, RECORD_FILE, Document
from taskflow.model.errors import TaskflowError, explain
from taskflow.model.phases import Phase
from taskflow.model.proof import proof_flags
from taskflow.model.status import Priority
from taskflow.model.steps import Action, Notice, Step
from taskflow.text import (
    byte_size,
    clip_bytes,
    count,
    diffs,
    last_bytes,
    markdown,
    normalize_text,
    one_line,
    printable,
    quote_list,
)
from taskflow.wording import Wording, role_for, tool_for
from taskflow.workflow.changes import cited_files, drift
from taskflow.workflow.checklists import proposals, removals
from taskflow.workflow.finding import inspection
from taskflow.workflow.proving import reporting, run_state
from taskflow.workflow.rules import advice, blockers, change_requests, staleness, templates
from taskflow.workflow.rules.blockers import Work
from taskflow.workflow.tasks import follow_ups, journal
from taskflow.workflow.tasks.feature import Section, features_of
from taskflow.workflow.tasks.task import Task

MOST_BYTES = 12_000
_HEAD_BYTES = 5_000
_LEAST_SECTION_BYTES = 250  # Enough for a heading that says where the rest is.


_MARKS = {ItemStatus.PENDING: "[ ]", ItemStatus.IN_PROGRESS: "[~]", ItemStatus.DONE: "[x]"}
_IN_RECORD = Notice(f"the rest is in {RECORD_FILE}")


def describe(
    task: Task, wording: Wording, aside: str = "", *, first: Sequence[Section] = (), whole: bool = False
) -> str:
    """The sections in `first` go before the task's own, and share the room with them."""
    # Hooks need only `brief`.

    warned = "\n".join(f"Warning: {one_line(wording.notice(warning), 600)}" for warning in warnings(task))
    head = [
        _headline(task),
        clip_bytes(warned, _HEAD_BYTES // 2),
        *_free_items(task),
        *follow_ups.lines(task),
        *_attachments(task),
        *wording.next_line(advice.next_step(task)),
        aside,
    ]
    text = clip_bytes("\n".join(filter(None, head)), _HEAD_BYTES)
    return with_sections(text, [*first, *_sections(task, wording)], wording, sys.maxsize if whole else MOST_BYTES)


def with_sections(text: str, sections: list[Section], wording: Wording, most_bytes: int = MOST_BYTES) -> str:
    return text + _share(sections, max(most_bytes - byte_size(text), _LEAST_SECTION_BYTES * len(sections)), wording)


def state(task: Task, wording: Wording) -> str:
    """For a coordinator: where the task stands and whose turn it is, without its documents."""

    step = advice.next_step(task)
    warned = [f"Warning: {one_line(warning.text, 160)}" for warning in warnings(task)]
    if task.open_request:
        warned.insert(0, "Warning: The reviewer asked for changes to the plan.")
    if step.action in (Action.WAIT_FOR_HOLDERS, Action.WAIT_FOR_ITEMS):
        held = quote_list(list(filter(task.is_held, task.leases)), 4, 70)
        turn = f"Wait for the work on {held}. If every implementer has returned, start one to finish that."
    else:
        turn = f"Start the {role}." if (role := role_for(step)) else wording.step(step)
    proof = [f"Verdict: {', '.join(proof_flags(task.proof))}", drift.describe(task)] if task.proof else []
    return "\n".join(
        [
            _headline(task),
            *warned[:5],
            *filter(None, proof),
            *_free_items(task),
            *follow_ups.lines(task),
            f"Next: {turn}",
        ]
    )


def warnings(task: Task) -> Iterator[Notice]:
    """A blocker comes without its step, which is the task's next one. A reviewer's request has its own section."""
    request = task.open_request and change_requests.describe(task.open_request)
    in_the_way = blockers.find(task, Work.ANY if task.status.is_closed else Work.CLAIM_ITEM)
    yield from (Notice(blocker.text) for blocker in in_the_way if blocker.text != request)
    yield from run_state.cancellation_notices(task)
    yield from removals.warnings(task)
    yield from inspection.done_by_hand(task)
    if task.status.is_closed:
        return
    for document in Document:
        yield from advice.empty_document_warnings(task, document)
    yield from _missing_variant(task)
    if clashes := checklist.clashing_labels(task.items):
        yield Notice(f"Items share a label: {quote_list(clashes)}.", Step(Action.RENAME_ITEMS, task.id))
    if task.items and (lost := item_details.unknown_labels(task.items, task.details)):
        cause = f"The order or detail in {RECORD_FILE} names {quote_list(lost)}, which the checklist lacks."
        yield Notice(f"{cause} If an item was renamed, its order and detail must be given again.")
    if changed := cited_files.changed_files(task):
        step = Step(Action.CONFIRM, task.id, Document.INVESTIGATION)
        yield Notice(f"Cited files changed since the investigation: {quote_list(changed)}.", step)


def _sections(task: Task, wording: Wording) -> Iterator[Section]:
    if (request := task.record.get("change_request")) and not task.status.is_closed:
        if task.open_request:
            yield Section("Open request from the reviewer", change_requests.describe(request).strip(), _IN_RECORD)
        elif task.config.gates.approval or task.stale or not task.items:  # The revision may still be under way.
            yield Section("Request on the previous plan", change_requests.describe(request).strip(), _IN_RECORD)
    for document, reason in task.flags.items():
        if len(reason) > 250:  # The warning has a shorter one whole.
            yield Section(f"Why the {document} is flagged", reason, _IN_RECORD)
    if closure := task.record.get("closed"):
        forced = ["Forced.", *closure.get("overridden", [])] if closure.get("forced") else []
        yield Section("Closed", " ".join([f"{closure['at']}.", closure.get("summary", ""), *forced]), _IN_RECORD)
    yield from reporting.sections(task)
    if earlier := journal.of_kind(task, journal.Kind.CLOSED):
        text = "\n".join(f"{entry['at']}. {entry['text']}" for entry in earlier)
        yield Section("Closed before", text, _IN_RECORD, partial(last_bytes, text))
    if description := task.record.get("description"):
        yield Section("Description", description, _IN_RECORD)
    for document in task.stale:
        if (upstream := document.upstream) and (
            old := staleness.earlier_text(task, upstream, task.written_against(document))
        ):
            change = diffs.diff(old, task.text(upstream) or "")
            yield Section(f"How the {upstream} changed", change, Step(Action.READ, task.id, upstream))
    is_decided = task.has(Document.PLAN) and not (task.stale or task.flags)
    unneeded = wording.role.unneeded_sections if wording.role and is_decided else ()
    for document in (Document.INVESTIGATION, Document.PLAN):
        if text := normalize_text(task.text(document) or "").strip():
            rest = Step(Action.READ, task.id, document)
            text, left_out = markdown.without_sections(text, unneeded)
            note = f" (without {', '.join(left_out)}; see {tool_for(rest)})" if left_out else ""
            yield Section(document.file + note, text, rest, partial(_outline, text))
    if task.proposal:
        yield Section("Proposed steps", proposals.describe(task.proposal), _IN_RECORD)
    if task.items:
        lines = "\n".join(_item_line(task, item) for item in task.items)
        yield Section("Checklist", lines, Step(Action.READ, task.id, Document.CHECKLIST), partial(_open_items, task))
    for feature in features_of(task.workspace):
        yield from feature.sections(task)
    if comments := normalize_text(task.file_text(COMMENTS_FILE) or "").strip():
        rest = Notice(f"earlier ones are in {COMMENTS_FILE}")
        yield Section("Comments", comments, rest, partial(last_bytes, comments))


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


def _missing_variant(task: Task) -> Iterator[Notice]:
    try:
        if variant := task.record.get("template"):
            templates.require_variant(task.workspace, variant)
    except (TaskflowError, OSError) as error:
        yield Notice(f"The task's own templates and rules can't be used. {explain(error)}")


def _item_line(task: Task, item: Item, most: int | None = None) -> str:
    label, notes = item["label"], item.get("notes")
    if most:
        label, notes = one_line(label, most), notes and one_line(notes, most)
    line = f"{_MARKS[item['status']]} {label}"
    if item["status"] is ItemStatus.IN_PROGRESS:
        line += f" (in-progress, {task.leases.get(item['label']) or 'unclaimed'})"
    if item["status"] is not ItemStatus.DONE:
        details = task.details.get(item["label"], {})
        line += f" (after {quote_list(after)})" if (after := details.get("after")) else ""
        if detail := details.get("detail"):
            line += f" — {one_line(detail, most) if most else detail}"
    if tests := task.item_tests.get(item["label"]):
        line += f" (tests: {quote_list(tests)})"
    return f"{line}: {notes}" if notes else line


def _open_items(task: Task, room: int) -> str:
    started, pending = (
        [i for i in task.items if i["status"] is s] for s in (ItemStatus.IN_PROGRESS, ItemStatus.PENDING)
    )
    lines = [f"[x] {count(task.done_count, 'item')} done", *(_item_line(task, i, 300) for i in started + pending)]
    return _first_lines(lines, room)


def _outline(text: str, room: int) -> str:
    """The headings, then as much of the opening as fits."""
    headings = markdown.outline(text)
    outline = f"Outline:\n{_first_lines(headings, room * 2 // 3)}\n" if headings else ""
    return f"{outline}It begins:\n{text[:room]}"


def _first_lines(lines: list[str], room: int) -> str:
    room -= len("… and 9999999 more".encode())
    for fitting, line in enumerate(lines):
        if (room := room - byte_size(line) - 1) < 0:
            return "\n".join([*lines[:fitting], f"… and {len(lines) - fitting} more"])
    return "\n".join(lines)
