"""Everything that a reader with no memory needs of a task."""

from collections.abc import Iterator
from functools import partial

from taskflow.model import checklist, diffs, item_order, markdown
from taskflow.model.checklist import Item, ItemStatus
from taskflow.model.documents import COMMENTS_FILE, RECORD_FILE, Document
from taskflow.model.errors import TaskflowError, explain
from taskflow.model.status import Status
from taskflow.model.steps import Action, Notice, Step
from taskflow.model.text import byte_size, count, last_bytes, normalize_text, one_line, quote_list
from taskflow.store.workspace import Workspace
from taskflow.workflow import advice
from taskflow.workflow.changes import reporting
from taskflow.workflow.checklists import proposals, removals
from taskflow.workflow.documents import cited_changes, staleness
from taskflow.workflow.feature import Section, features_of
from taskflow.workflow.finding import inspection
from taskflow.workflow.finding.catalog import Catalog
from taskflow.workflow.gates import blockers, change_requests, runs
from taskflow.workflow.gates.blockers import Work
from taskflow.workflow.tasks import journal, recent
from taskflow.workflow.tasks.task import Task, load
from taskflow.workflow.templates import folder as templates

_MARKS = {ItemStatus.PENDING: "[ ]", ItemStatus.IN_PROGRESS: "[~]", ItemStatus.DONE: "[x]"}
_IN_RECORD = Notice(f"the rest is in {RECORD_FILE}")


def latest_open(workspace: Workspace, preferred: str = "") -> tuple[Task | None, list[str]]:
    """The open task that was last worked on here, or else changed last, and the ids of the other open ones."""
    unfinished = (task for task in Catalog(workspace).tasks if not task.status.is_closed)
    names = [
        task.id for task in sorted(unfinished, key=lambda task: (task.status is Status.NOT_STARTED, -task.changed_at))
    ]
    likely = [preferred, *(task.id for task in recent.open_tasks(workspace))]
    chosen = next((name for name in (*likely, *names[:1]) if name in names), None)
    return (load(workspace, chosen), [name for name in names if name != chosen]) if chosen else (None, [])


def warnings(task: Task) -> Iterator[Notice]:
    """A blocker comes without its step, which is the task's next one. A reviewer's request has its own section."""
    request = task.open_request and change_requests.describe(task.open_request)
    in_the_way = blockers.find(task, Work.ANY if task.status.is_closed else Work.CLAIM_ITEM)
    yield from (Notice(blocker.text) for blocker in in_the_way if blocker.text != request)
    yield from runs.cancellation(task)
    yield from removals.warnings(task)
    yield from inspection.done_by_hand(task)
    if task.status.is_closed:
        return
    for document in Document:
        yield from advice.empty_document_warnings(task, document)
    yield from _missing_variant(task)
    if clashes := checklist.clashing_labels(task.items):
        yield Notice(f"Items share a label: {quote_list(clashes)}.", Step(Action.RENAME_ITEMS, task.id))
    if task.items and (lost := item_order.unknown_labels(task.items, task.details)):
        cause = f"The order or detail in {RECORD_FILE} names {quote_list(lost)}, which the checklist lacks."
        yield Notice(f"{cause} If an item was renamed, its order and detail must be given again.")
    if changed := cited_changes.changed_files(task):
        step = Step(Action.CONFIRM, task.id, Document.INVESTIGATION)
        yield Notice(f"Cited files changed since the investigation: {quote_list(changed)}.", step)


def sections(task: Task) -> Iterator[Section]:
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
        if (upstream := document.upstream) and (old := staleness.earlier_text(task, upstream, task.baseline(document))):
            change = diffs.diff(old, task.text(upstream) or "")
            yield Section(f"How the {upstream} changed", change, Step(Action.READ, task.id, upstream))
    for document in (Document.INVESTIGATION, Document.PLAN):
        if text := normalize_text(task.text(document) or "").strip():
            yield Section(document.file, text, Step(Action.READ, task.id, document), partial(_outline, text))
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
    if tests := task.record.get("item_tests", {}).get(item["label"]):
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
