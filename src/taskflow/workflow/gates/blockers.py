"""The phase guard: everything that stands between a task and its next step."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from taskflow.host.invocation import user_command
from taskflow.model import markdown
from taskflow.model.documents import Document
from taskflow.model.errors import BrokenFile, InvalidInput, Refused
from taskflow.model.record import ChangeRequest
from taskflow.model.status import Status
from taskflow.model.text import clip_bytes, one_line, quote_list
from taskflow.workflow.tasks.task import Task, load

_REQUEST_BYTES = 6_000


class Obstacle(NamedTuple):
    fact: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.fact} {self.remedy}"


def check_writable(task: Task, document: Document) -> None:
    """The order of the phases: a document needs the one before it."""
    upstream = document.upstream
    if upstream is None:
        return
    if not task.has(upstream):
        first = next(earlier for earlier in Document if not task.has(earlier))
        remedy = task.in_archive() or f"Call {first.writer} first."
        raise Refused(f"Cannot write {document.file} without {upstream.file}. {remedy}")
    task.require_text(upstream)
    refuse(f"write {document.file}", missing_sections(task, upstream))
    if document is Document.CHECKLIST:
        refuse(f"write {document.file}", missing_approval(task))


def obstacles(task: Task) -> list[Obstacle]:
    """Why the checklist can't be worked on or completed, earliest cause first."""
    found = [Obstacle(problem, task.remedy(file) or "Fix the file.") for file, problem in task.problems.items()]
    if not task.status.is_closed:
        for document in Document:
            found += filter(None, _obstacles_of(task, document))
    return found


def missing_approval(task: Task) -> Obstacle | None:
    if not task.config.gates.approval or task.is_approved:
        return None
    if not task.has(Document.PLAN):
        return Obstacle("This project needs an approved plan.", "Write the investigation and the plan first.")
    ask = f"the user to read the plan and run {user_command(task.workspace, 'approve', task.id)}."
    if request := task.open_request:
        return Obstacle(describe_request(request), f"Revise the plan, then ask {ask}")
    changed = "approval" in task.record and "change_request" not in task.record
    fact = "The plan changed after its approval, which is now void." if changed else "The plan is not approved."
    return Obstacle(fact, f"Ask {ask}")


def done_by_hand(task: Task) -> Obstacle | None:
    if task.status is not Status.DONE or "closed" in task.record:
        return None
    reopen = user_command(task.workspace, "reopen", task.id)
    return Obstacle("It is marked done, but never went through the completion gate.", f"Ask the user to run {reopen}.")


def open_dependencies(task: Task) -> list[str]:
    """A dependency that was archived or removed holds nothing up."""
    waiting: list[str] = []
    for dependency in task.record.get("dependencies", []):
        with suppress(InvalidInput, BrokenFile):  # `taskflow check` reports an id that can't be one.
            other = load(task.workspace, dependency)
            if other.folder.exists and not other.status.is_closed:
                waiting.append(other.id)
    return waiting


def describe_request(request: ChangeRequest) -> str:
    remarks = "".join(f'\n- On "{one_line(r["quote"], 300)}": {r["text"]}' for r in request.get("remarks", []))
    text = f"{request['by']} asked for changes to the plan: {request['reason']}{remarks}"
    clipped = clip_bytes(text, _REQUEST_BYTES)
    return f"{text}\n" if clipped == text else f"{clipped} (all of it is in TASK.json)\n"


def refuse(action: str, obstacle: Obstacle | None) -> None:
    if obstacle:
        raise Refused(f"Cannot {action}. {obstacle}")


def out_of_order(task: Task, document: Document) -> Obstacle | None:
    """The document is missing although a later one exists, or it is stale."""
    if not task.has(document):
        later = list(Document)[list(Document).index(document) + 1 :]
        if orphan := next(filter(task.has, later), None):
            return Obstacle(f"{orphan.file} exists, but {document.file} is missing.", f"Call {document.writer}.")
    elif document.upstream and document in task.stale:
        return Obstacle(
            f"{document.file} is stale: {document.upstream.file} changed after it was written.",
            f"Check the {document} against the {document.upstream}, then revise it with {document.writer}, "
            "or call confirm_document if it still holds.",
        )
    return None


def _obstacles_of(task: Task, document: Document) -> Iterator[Obstacle | None]:
    yield out_of_order(task, document)
    if task.has(document):
        yield missing_sections(task, document)
        if document is Document.PLAN:
            yield missing_approval(task)


def missing_sections(task: Task, document: Document) -> Obstacle | None:
    missing = markdown.missing_sections(task.text(document) or "", task.config.gates.sections(document))
    if not missing:
        return None
    fact = f"{document.file} needs text under these headings: {quote_list(missing, 20)}."
    return Obstacle(fact, f"Add it with edit_document or {document.writer}.")
