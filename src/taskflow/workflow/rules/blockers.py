"""May this work go on? The one answer: a list of blockers, earliest cause first, each with the step that clears it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import partial

from taskflow.model import checklist, ids
from taskflow.model.checklist import Item, ItemStatus
from taskflow.model.documents import Document
from taskflow.model.errors import BrokenFile, InvalidInput, Refused
from taskflow.model.phases import PHASES
from taskflow.model.status import Status
from taskflow.model.steps import Action, Notice, Step
from taskflow.text import markdown, one_line, quote_list
from taskflow.text.diffs import conflict_line, describe_conflict
from taskflow.workflow.rules import change_requests, templates
from taskflow.workflow.tasks.feature import features_of
from taskflow.workflow.tasks.task import Task, load

_FLAG_CHARACTERS = 300


class Work(Enum):
    ANY = auto()
    """What stands in the way whatever the phase. Replies warn of it."""
    WRITE_INVESTIGATION = auto()
    WRITE_PLAN = auto()
    WRITE_CHECKLIST = auto()
    CHANGE_ITEMS = auto()
    CLAIM_ITEM = auto()
    EDIT_SOURCE = auto()
    COMPLETE = auto()

    @staticmethod
    def writing(document: Document) -> "Work":
        return Work[f"WRITE_{document.name}"]


def find(task: Task, work: Work) -> list[Notice]:
    return list(_each(task, work))


def require_none(task: Task, work: Work, attempt: str) -> None:
    """Refuse with the first blocker. `attempt` completes "Cannot …"."""
    for text, step in _each(task, work):
        raise Refused(f"Cannot {attempt}. {text}", step=step)


def require_writable(task: Task, document: Document) -> None:
    """The order of the phases: a document needs the one before it."""
    if (upstream := document.upstream) and not task.has(upstream):
        first = next(earlier for earlier in Document if not task.has(earlier))
        fact, step = task.in_archive() or Notice("", Step(Action.WRITE_MISSING, task.id, first))
        raise Refused(f"Cannot write {document.file} without {upstream.file}. {fact}".strip(), step=step)
    if upstream:
        task.require_text(upstream)
    require_none(task, Work.writing(document), f"write {document.file}")


def require_merged(task: Task, document: Document, attempt: str) -> None:
    for text, step in _conflict(document, task):
        raise Refused(f"Cannot {attempt}. {text}", step=step)


def open_dependencies(task: Task) -> list[str]:
    """A dependency that was archived or removed holds nothing up."""
    waiting: list[str] = []
    for dependency in dict.fromkeys(task.record.get("dependencies", [])):
        with suppress(InvalidInput, BrokenFile):  # `taskflow check` reports an id that can't be one.
            other = load(task.workspace, dependency)
            if other.folder.exists and not (other.status.is_closed or ids.is_archived(other.id)):
                waiting.append(other.id)
    return waiting


def is_approval(blocker: Notice) -> bool:
    return blocker.step is not None and blocker.step.action in (Action.APPROVE, Action.REVISE_FOR_APPROVAL)


def lacks_required_notes(task: Task, item: Item) -> bool:
    done = item["status"] is ItemStatus.DONE
    return done and task.config.gates.require_notes and not (item.get("notes") or "").strip()


def out_of_order(task: Task, document: Document) -> Iterator[Notice]:
    """The document is missing although a later one exists, or it is stale."""
    if not task.has(document):
        later = list(Document)[list(Document).index(document) + 1 :]
        if orphan := next(filter(task.has, later), None):
            fact = f"{orphan.file} exists, but {document.file} is missing."
            yield Notice(fact, Step(Action.WRITE_MISSING, task.id, document))
    elif document.upstream and document in task.stale:
        fact = f"{document.file} is stale: {document.upstream.file} changed after it was written."
        if document is Document.CHECKLIST and (labels := task.stale_items):
            fact += f" Added under another plan: {quote_list(labels)}."
        yield Notice(fact, Step(Action.REVISE_OR_CONFIRM, task.id, document))


def _each(task: Task, work: Work) -> Iterator[Notice]:
    return (blocker for rule in _RULES[work] for blocker in rule(task))


def _documents(task: Task) -> Iterator[Notice]:
    yield from task.problems.values()
    for document in () if task.status.is_closed else Document:
        yield from out_of_order(task, document)
        if task.has(document):
            yield from _conflict(document, task)
            yield from _flag(document, task)
            yield from _missing_sections(document, task)
            if document is Document.PLAN:
                yield from _approval(task)


def _conflict(document: Document, task: Task) -> Iterator[Notice]:
    """A checklist with markers doesn't parse, and so is a broken file. A document may quote them in a code fence."""
    if document is not Document.CHECKLIST and (line := conflict_line(task.text(document) or "", may_be_quoted=True)):
        yield Notice(
            describe_conflict(task.folder.display_path(document.file), line), Step(Action.EDIT, task.id, document)
        )


def _flag(document: Document, task: Task) -> Iterator[Notice]:
    if reason := task.flags.get(document):
        fact = f"{document.file} is flagged as wrong: {one_line(reason, _FLAG_CHARACTERS)}"
        yield Notice(fact, Step(Action.REVISE_FLAGGED, task.id, document))


def _missing_sections(document: Document, task: Task) -> Iterator[Notice]:
    text, required = task.text(document) or "", task.config.gates.sections(document)
    if not required:
        return
    template = templates.template_of(task, document)
    if missing := task.memoized(
        f"lacks {required} {template}", text, lambda: markdown.missing_sections(text, required, template)
    ):
        fact = f"{document.file} needs text under these headings: {quote_list(missing, 20)}."
        fact += " The template's own words don't count." if template else ""
        yield Notice(fact, Step(Action.ADD_SECTIONS, task.id, document))


def _approval(task: Task) -> Iterator[Notice]:
    if not task.config.gates.approval or task.is_approved:
        return
    if not task.has(Document.PLAN):
        yield Notice("This project needs an approved plan. Write the investigation and the plan first.")
    elif request := task.open_request:
        yield Notice(change_requests.describe(request), Step(Action.REVISE_FOR_APPROVAL, task.id, Document.PLAN))
    else:
        changed = "approval" in task.record and "change_request" not in task.record
        fact = "The plan changed after its approval, which is now void." if changed else "The plan is not approved."
        yield Notice(fact, Step(Action.APPROVE, task.id))


def _halted(task: Task) -> Iterator[Notice]:
    if task.status.is_halted:
        yield Notice(f"The task is {task.status}.", Step(Action.REOPEN, task.id))


def _forced_shut(task: Task) -> Iterator[Notice]:
    if task.status is Status.DONE and task.done_count < len(task.items):
        yield Notice("The task is done.", Step(Action.REOPEN, task.id))


def _dependencies(task: Task) -> Iterator[Notice]:
    if waiting := open_dependencies(task):
        step = Step(Action.FINISH_DEPENDENCIES, task.id, detail=quote_list(waiting))
        yield Notice(f"The task depends on {quote_list(waiting)}, and should wait for that.", step)


def _no_checklist(task: Task) -> Iterator[Notice]:
    if not task.items and not task.problems:
        yield Notice("It has no checklist items.", PHASES[task.phase].next._replace(task_id=task.id))


def _unfinished_work(task: Task) -> Iterator[Notice]:
    if not (task.has_documents or any(feature.needs_checklist(task) for feature in features_of(task.workspace))):
        yield from _approval(task)  # Small work needs no documents, unless every plan must be approved.
        return
    yield from _no_checklist(task)
    if unfinished := checklist.unfinished(task.items):
        yield Notice(f"Not done: {quote_list(unfinished, 10)}.", Step(Action.UPDATE_ITEM, task.id))
    if bare := [item["label"] for item in task.items if lacks_required_notes(task, item)]:
        yield Notice(f"Done without notes: {quote_list(bare)}.", Step(Action.ADD_NOTES, task.id))


_RULES: dict[Work, tuple[Callable[[Task], Iterator[Notice]], ...]] = {
    Work.ANY: (_documents, _halted),
    Work.WRITE_INVESTIGATION: (),
    Work.WRITE_PLAN: (partial(_conflict, Document.INVESTIGATION), partial(_missing_sections, Document.INVESTIGATION)),
    Work.WRITE_CHECKLIST: (partial(_conflict, Document.PLAN), partial(_missing_sections, Document.PLAN), _approval),
    Work.CHANGE_ITEMS: (_approval,),
    Work.CLAIM_ITEM: (_halted, _forced_shut, _documents, _dependencies),
    Work.EDIT_SOURCE: (_documents, _no_checklist),
    Work.COMPLETE: (_documents, _unfinished_work),
}


def needs_approval(task: Task) -> bool:
    steps = (blocker.step for blocker in find(task, Work.ANY))
    return any(step and step.action is Action.APPROVE for step in steps)
