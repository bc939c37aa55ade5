"""Each task in about one screen of Markdown, for a pull request. Every stored text goes through `quoting`."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from taskflow.model.checklist import Item, ItemStatus
from taskflow.model.documents import Document
from taskflow.model.proof import extent, standing
from taskflow.model.record import JournalEntry
from taskflow.model.status import Status
from taskflow.proof.snapshots import Unobservable
from taskflow.review import evidence
from taskflow.review.evidence import code, inline
from taskflow.text import markdown
from taskflow.workflow.changes import drift
from taskflow.workflow.checklists import removals
from taskflow.workflow.tasks import follow_ups, journal
from taskflow.workflow.tasks.journal import Kind
from taskflow.workflow.tasks.task import Task

_PARAGRAPH = 450
_CAVEAT = 1_000  # What went wrong tends to come last, so such text is cut late.
_MOST_WITH_NOTES = 30
_RISKS = r"risk|caveat|limitation|trade-?off|drawback|open question|known (?:issue|problem)|not (?:tested|covered)"
_MOST_PARSED = 20_000
_MOST_LISTED = 8
_MOST_FILES = 15


def render(tasks: Sequence[Task]) -> str:
    """Several tasks are listed first, so that none's verdict is out of sight."""
    verdicts = [f"- {inline(task.title or task.id, 120)}: {_standing(task)}" for task in tasks]
    blocks = (section(task) for task in tasks for section in SECTIONS)
    return "\n\n".join(filter(None, ["\n".join(verdicts) if len(tasks) > 1 else "", *blocks]))


def _standing(task: Task) -> str:
    if not task.proof:
        return f"{task.status.replace('_', ' ')}, with no verdict"
    return "; ".join(filter(None, [f"**{standing(task.proof, bool(drift.out_of_date(task)))}**", extent(task.proof)]))


def _title(task: Task) -> str:
    return f"## {inline(task.title or task.id, 120)}"


def _outcome(task: Task) -> str:
    return inline(task.record.get("closed", {}).get("summary", ""), 2 * _CAVEAT) if task.status.is_closed else ""


def _problem(task: Task) -> str:
    found = _excerpt(task.text(Document.INVESTIGATION), "problem|summary|symptom|cause")
    return _paragraph("Problem", inline(found or task.record.get("description", ""), _PARAGRAPH))


def _approach(task: Task) -> str:
    found = _excerpt(task.text(Document.PLAN), "approach|summary|solution")
    return _paragraph("Approach", inline(found, _PARAGRAPH))


def _risks(task: Task) -> str:
    found: list[str] = []
    for text in (task.text(document) or "" for document in (Document.PLAN, Document.INVESTIGATION)):
        if heading := re.search(rf"^(?:#{{2,6}} |\*\*)[^*\n]{{0,80}}(?:{_RISKS})", text, re.IGNORECASE | re.MULTILINE):
            # A bold lead-in stands for a heading.
            section = re.sub(r"\A\*\*([^*\n]+)\*\*:?", r"###### \1\n", text[heading.start() :])
            found.append(inline(_excerpt(section, _RISKS, or_first=False), _CAVEAT))
    return _paragraph("Risks", " ".join(each for each in found if each.lower().strip(". ") not in ("", "none")))


def _steps(task: Task) -> str:
    earlier = journal.earlier_notes(task)
    notes = [_notes(item, earlier.get(item["label"], [])) for item in task.items]
    tests = [_tests(task, item) for item in task.items]
    shown = {*range(_MOST_LISTED), *[n for n, text in enumerate(notes) if text or tests[n]][:_MOST_WITH_NOTES]}
    lines = [
        f"- [{'x' if item['status'] is ItemStatus.DONE else ' '}] {inline(item['label'])}{notes[n]}{tests[n]}"
        for n, item in enumerate(task.items)
        if n in shown
    ]
    if rest := [n for n in range(len(notes)) if n not in shown]:
        counts = {
            "not done": sum(task.items[n]["status"] is not ItemStatus.DONE for n in rest),
            "with notes": sum(bool(notes[n]) for n in rest),
        }
        lines.append(", ".join([f"- and {len(rest)} more", *(f"{n} {what}" for what, n in counts.items() if n)]))
    return "\n".join(["**Steps:**", *lines]) if lines else ""


def _tests(task: Task, item: Item) -> str:
    if not (task.proof and (by_item := task.proof.get("items"))):
        return ""
    tests = by_item.get(item["label"], [])
    results = [f"{code(each['id'])} ({'failed' if each['failed_before'] else 'did not fail'} before)" for each in tests]
    return f" — {', '.join(results) or 'no test named'}"


def _notes(item: Item, earlier: list[JournalEntry]) -> str:
    if notes := inline(item.get("notes") or "", _CAVEAT):
        return f": {notes}"
    return f" (no notes; earlier: {inline(earlier[-1]['text'], _CAVEAT)})" if earlier else ""


def _doubts(task: Task) -> str:
    lines = [
        f"The {each} has not been checked against the current {each.upstream}."
        for each in Document
        if task.is_outdated(each)
    ]
    lines += (f"The {each} is flagged as wrong: {inline(reason, _CAVEAT)}" for each, reason in task.flags.items())
    if task.status in (Status.BLOCKED, Status.PAUSED):
        lines.append(f"The task is {task.status}.")
    if not task.proof:  # A proof has them among its concerns.
        lines += (inline(warning.text, _CAVEAT) for warning in removals.warnings(task))
    return _list("Warnings", lines)


def _files(task: Task) -> str:
    files = task.proof["files"] if task.proof else {}
    names = [code(path) + ("" if files[path] else " (deleted)") for path in files]
    return _paragraph("Changed files", _some(names, task.proof.get("file_count", 0) if task.proof else 0))


def _verdict(task: Task) -> str:
    if task.proof:
        return evidence.markdown(task.proof, _changes_since(task))
    if task.status is Status.DONE:
        return "**No verdict.** The task is done, but no proof was recorded."
    if task.status is Status.DROPPED:
        return "**No verdict.** The task was dropped."
    return f"**No verdict yet.** The task is open, in the {task.phase} phase."


def _changes_since(task: Task) -> str:
    if not (task.proof and "tree" in task.proof):
        return ""
    if paths := drift.out_of_date(task):
        return f"**The verdict is out of date:** {_some(list(map(code, paths)))} changed after it."
    try:
        if drift.is_same_tree(task, task.proof):
            return "The code is the same as at this verdict."
    except Unobservable:
        return "Git can't tell here whether the code has changed since this verdict."
    return "Other work has changed the code since this verdict."


def _overridden(task: Task) -> str:
    closure = task.record.get("closed") if task.status is Status.DONE else None
    return _list("Forced past", list(map(inline, closure.get("overridden", []) if closure else [])))


def _reviews(task: Task) -> str:
    entries = journal.of_kind(task, Kind.APPROVED, Kind.REJECTED)
    kinds = {entry["kind"] for entry in entries}
    # Records from before the journal hold only the latest of each.
    if Kind.REJECTED not in kinds and (request := task.record.get("change_request")):
        entries.insert(0, journal.entry(Kind.REJECTED, request["reason"], by=request["by"], at=request["at"]))
    if (approval := task.record.get("approval")) and Kind.APPROVED not in kinds:
        entries.insert(0, journal.entry(Kind.APPROVED, "", by=approval["by"], at=approval["at"]))
    lines = [_event(entry, entry["kind"].capitalize()) for entry in entries]
    if approval and not task.is_current_plan(approval["plan"]):
        lines.append("The plan has changed since it was approved.")
    return _list("Plan reviews", lines, keep_last=True)


def _earlier_closings(task: Task) -> str:
    return _list("Earlier", [_event(entry, "Closed") for entry in journal.of_kind(task, Kind.CLOSED)], keep_last=True)


def _follow_ups(task: Task) -> str:
    found = follow_ups.of(task)
    return _list("Follow-ups", [f"{code(each.id)}: {inline(each.title or each.id)} ({each.status})" for each in found])


def _damage(task: Task) -> str:
    return _paragraph("Left out, as they can't be read", _some(list(map(code, task.problems))))


SECTIONS: list[Callable[[Task], str]] = [
    _title,
    _verdict,
    _doubts,
    _outcome,
    _problem,
    _approach,
    _risks,
    _steps,
    _files,
    _overridden,
    _reviews,
    _earlier_closings,
    _follow_ups,
    _damage,
]
"""Each gives a block of Markdown, or "" if it has nothing to say."""


def _excerpt(document: str | None, headings: str, *, or_first: bool = True) -> str:
    """The prose under the headings that match, or else the document's first prose."""
    everything: list[str] = []
    chosen: list[str] = []
    wanted_level = ""
    for opening, token in pairwise(markdown.blocks((document or "")[:_MOST_PARSED])):
        if opening.type == "heading_open":
            if not wanted_level or opening.tag <= wanted_level:  # A subsection belongs to its section.
                is_wanted = opening.tag != "h1" and re.search(headings, token.content, re.IGNORECASE)
                wanted_level = opening.tag if is_wanted else ""
        elif opening.type == "paragraph_open":
            prose = re.sub(r"\*\*(\w[^*`]*)\*\*", r"\1", token.content)
            prose += ";" if opening.level and prose[-1:].isalnum() else ""  # List items run together on one line.
            everything.append(prose)
            if wanted_level:
                chosen.append(prose)
    return " ".join(everything if or_first and not chosen else chosen).removesuffix(";")


def _event(entry: JournalEntry, verb: str) -> str:
    by = f" by {inline(entry['by'], 60)}" if "by" in entry else ""
    return f"{verb}{by} on {inline(entry['at'][:10])}" + (f": {inline(entry['text'])}" if entry["text"] else "")


def _paragraph(label: str, text: str) -> str:
    return f"**{label}:** {text}" if text else ""


def _some(names: list[str], total: int = 0) -> str:
    more = (total or len(names)) - _MOST_FILES
    return ", ".join(names[:_MOST_FILES]) + (f" and {more} more" if more > 0 else "")


def _list(label: str, lines: list[str], *, keep_last: bool = False) -> str:
    if (more := len(lines) - _MOST_LISTED) > 0:
        lines = [f"{more} earlier", *lines[more:]] if keep_last else [*lines[:_MOST_LISTED], f"and {more} more"]
    return "\n".join([f"**{label}:**", *(f"- {line}" for line in lines)]) if lines else ""
