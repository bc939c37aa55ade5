"""What a result says besides its headline: warnings, and the next step."""

from collections.abc import Iterable

from taskflow.model import checklist, ids
from taskflow.model.documents import Document
from taskflow.model.phases import PHASES, Phase
from taskflow.model.steps import Action, Notice, Result, Step
from taskflow.text import markdown
from taskflow.workflow.rules import blockers, templates
from taskflow.workflow.rules.blockers import Work
from taskflow.workflow.tasks.task import Task


def result(headline: str, task: Task, warnings: Iterable[Notice] = (), *, routine: bool = False) -> Result:
    """A `routine` change, such as ticking an item, names the next step only if that is news."""
    in_the_way = blockers.find(task, Work.ANY)
    notices = list(dict.fromkeys([*warnings, *task.warnings, *(Notice(blocker.text) for blocker in in_the_way)]))
    if task.status.is_closed:
        notices.append(Notice(f"The task is closed as {task.status}. New work needs an id of its own."))
        return Result(headline, warnings=notices)
    is_news = in_the_way or not routine or task.phase is Phase.REVIEW
    return Result(headline, warnings=notices, next=next_step(task) if is_news else None)


def next_step(task: Task) -> Step:
    if ids.is_archived(task.id):
        return Step(Action.UNARCHIVE, task.id)
    if document := templates.waiting_document(task):
        return Step(Action.WRITE, task.id, document)
    if step := _first_step(task, Work.ANY):
        has_no_steps = step.action is Action.APPROVE and not (task.items or task.proposal)
        return step._replace(action=Action.PROPOSE) if has_no_steps else step
    if task.open_request and not task.status.is_closed:
        return Step(Action.REVISE_PLAN, task.id, Document.PLAN)
    if task.phase is Phase.IMPLEMENT:
        if step := _first_step(task, Work.CLAIM_ITEM):
            return step
        waiting = task.waiting_items
        if task.leases and all(task.is_held(label) or label in waiting for label in checklist.unfinished(task.items)):
            return Step(Action.WAIT_FOR_ITEMS if waiting else Action.WAIT_FOR_HOLDERS, task.id)
    return PHASES[task.phase].next._replace(task_id=task.id)


def empty_document_warnings(task: Task, document: Document) -> list[Notice]:
    text = task.text(document)
    if templates.is_untouched(task, document):
        return [Notice(f"{document.file} has nothing but the template's words yet.")]
    if document is Document.CHECKLIST or text is None or markdown.has_text(text):
        return []
    return [Notice(f"{document.file} has no text below its headings.")]


def _first_step(task: Task, work: Work) -> Step | None:
    return next((blocker.step for blocker in blockers.find(task, work) if blocker.step), None)
