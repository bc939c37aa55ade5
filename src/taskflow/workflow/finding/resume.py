"""Everything that an agent with no memory needs of a task, within a fixed size."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from taskflow.model import checklist, markdown
from taskflow.model.checklist import Item, ItemStatus
from taskflow.model.documents import COMMENTS_FILE, RECORD_FILE, Document
from taskflow.model.errors import InvalidInput
from taskflow.model.status import Priority
from taskflow.model.text import byte_size, clip_bytes, count, normalize_text, one_line, quote_list
from taskflow.store.state import messages
from taskflow.store.state.database import DatabaseUnavailable, reading
from taskflow.store.workspace import Workspace
from taskflow.workflow import advice
from taskflow.workflow.checklists import removals
from taskflow.workflow.documents import citations, staleness
from taskflow.workflow.finding.catalog import Catalog, Summary
from taskflow.workflow.gates import blockers
from taskflow.workflow.tasks.task import Task, load

MOST_BYTES = 12_000
_HEAD_BYTES = 5_000
_MARKS = {ItemStatus.PENDING: "[ ]", ItemStatus.IN_PROGRESS: "[~]", ItemStatus.DONE: "[x]"}


@dataclass(frozen=True)
class _Part:
    heading: str
    text: str
    rest: str
    shrink: Callable[[int], str] | None = None

    def render(self, budget: int) -> str:
        whole = f"\n\n=== {self.heading} ===\n{self.text}"
        if byte_size(whole) <= budget:
            return whole
        heading = f"\n\n=== {self.heading} (shortened; {self.rest}) ===\n"
        room = budget - byte_size(heading)
        return heading + clip_bytes(self.shrink(room) if self.shrink else self.text, room)


def resume(workspace: Workspace, task_id: str | None = None) -> str:
    if task_id:
        return describe(load(workspace, task_id).require_existing())
    names = [task.id for task in open_tasks(workspace)]
    for name in names:
        with suppress(InvalidInput):  # A folder made by hand may have a name that no id can reach.
            task, others = load(workspace, name), [other for other in names if other != name]
            return describe(task, f"Other open tasks: {quote_list(others)}." if others else "")
    return "No open task. Start one with write_investigation, or look for earlier work with search_tasks."


def open_tasks(workspace: Workspace) -> list[Summary]:
    """Most recently changed first."""
    unfinished = (task for task in Catalog(workspace).tasks if not task.status.is_closed)
    return sorted(unfinished, key=lambda task: -task.changed_at)


def describe(task: Task, aside: str = "", *, whole: bool = False) -> str:
    obstacles = blockers.obstacles(task)
    lines = "\n".join(f"Warning: {one_line(warning, 600)}" for warning in warnings(task, obstacles))
    head = [headline(task), clip_bytes(lines, _HEAD_BYTES // 2), f"Next: {advice.next_step(task, obstacles)}", aside]
    text = clip_bytes("\n".join(filter(None, head)), _HEAD_BYTES)
    return text + _share(list(_parts(task)), sys.maxsize if whole else MOST_BYTES - byte_size(text))


def headline(task: Task) -> str:
    facts = [f"Phase: {task.phase}", f"Status: {task.status}"]
    if task.items:
        facts.append(f"Done: {task.done_count}/{len(task.items)}")
    if task.priority is not Priority.MEDIUM:
        facts.append(f"Priority: {task.priority}")
    if task.is_approved:
        facts.append("Plan approved")
    title = f": {one_line(task.title)}" if task.title else ""
    return f"Task '{task.id}'{title}\n{' | '.join(facts)}"


def _share(parts: list[_Part], budget: int) -> str:
    """Small parts stay whole, and the large ones share the room that is left."""
    rendered: dict[_Part, str] = {}
    for taken, part in enumerate(sorted(parts, key=lambda part: byte_size(part.text))):
        rendered[part] = part.render(budget // (len(parts) - taken))
        budget -= byte_size(rendered[part])
    return "".join(rendered[part] for part in parts)


def warnings(task: Task, obstacles: list[blockers.Obstacle]) -> Iterator[str]:
    request = task.open_request and blockers.describe_request(task.open_request)
    yield from (obstacle.fact for obstacle in obstacles if obstacle.fact != request)
    if removed := removals.labels(task):
        yield f"Removed before they were done: {quote_list(removed)}."
    if ungated := blockers.done_by_hand(task):
        yield str(ungated)
    if task.status.is_closed:
        return
    for document in Document:
        yield from advice.empty_document_warnings(task, document)
    if clashes := checklist.clashing_labels(task.items):
        yield f"Items share a label: {quote_list(clashes)}. Rename them with write_checklist."
    if waiting := blockers.open_dependencies(task):
        yield f"No item can be claimed until these tasks are closed: {quote_list(waiting)}."
    not_begun = all(item["status"] is ItemStatus.PENDING for item in task.items)
    if not_begun and (changed := citations.changed_files(task.workspace.root, task.record.get("cited_files", {}))):
        yield f"Cited files changed since the investigation: {quote_list(changed)}. Revise or confirm it."


def _parts(task: Task) -> Iterator[_Part]:
    in_record = f"the rest is in {RECORD_FILE}"
    if (request := task.record.get("change_request")) and not task.status.is_closed:
        if task.open_request:
            yield _Part("Open request from the reviewer", blockers.describe_request(request).strip(), in_record)
        elif task.config.gates.approval or task.stale or not task.items:  # The revision may still be under way.
            yield _Part("Request on the previous plan", blockers.describe_request(request).strip(), in_record)
    if closure := task.record.get("closed"):
        forced = ["Forced.", *closure.get("overridden", [])] if closure.get("forced") else []
        yield _Part("Closed", " ".join([f"{closure['at']}.", closure.get("summary", ""), *forced]), in_record)
    if description := task.record.get("description"):
        yield _Part("Description", description, in_record)
    for document in task.stale:
        if (upstream := document.upstream) and (old := staleness.earlier_text(task, upstream, task.baseline(document))):
            change = staleness.diff(old, task.text(upstream) or "")
            yield _Part(f"How the {upstream} changed", change, f"call {upstream.reader}")
    for document in (Document.INVESTIGATION, Document.PLAN):
        if text := normalize_text(task.text(document) or "").strip():
            yield _Part(document.file, text, f"call {document.reader} for all of it", partial(_outline, text))
    if task.items:
        lines = "\n".join(_item_line(task, item) for item in task.items)
        yield _Part("Checklist", lines, "call read_checklist for all of it", partial(_open_items, task))
    if questions := _questions(task):
        yield _Part("Questions to the user", questions, "earlier ones are left out", partial(_ending, questions))
    if comments := normalize_text(task.file_text(COMMENTS_FILE) or "").strip():
        yield _Part("Comments", comments, f"earlier ones are in {COMMENTS_FILE}", partial(_ending, comments))


def _questions(task: Task) -> str:
    try:
        with reading(task.workspace) as database:
            asked = messages.about(database, task.id)
    except DatabaseUnavailable as error:
        return str(error)
    return "\n".join(f"Q{m['id']}: {m['question']}\nA: {m['response'] or '(' + m['status'] + ')'}" for m in asked)


def _item_line(task: Task, item: Item, most: int | None = None) -> str:
    label, notes = item["label"], item.get("notes")
    if most:
        label, notes = one_line(label, most), notes and one_line(notes, most)
    line = f"{_MARKS[item['status']]} {label}"
    if item["status"] is ItemStatus.IN_PROGRESS:
        line += f" (in-progress, {task.leases.get(item['label']) or 'unclaimed'})"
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


def _ending(text: str, room: int) -> str:
    return text.encode()[-max(room, 1) :].decode(errors="ignore")


def _first_lines(lines: list[str], room: int) -> str:
    room -= len("… and 9999999 more".encode())
    for fitting, line in enumerate(lines):
        if (room := room - byte_size(line) - 1) < 0:
            return "\n".join([*lines[:fitting], f"… and {len(lines) - fitting} more"])
    return "\n".join(lines)
