"""The `code` tag: a ticket goes through the workflow as a local task, and the outcome is reported back."""

from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property
from itertools import chain

from taskflow.model import ids
from taskflow.model.checklist import Item
from taskflow.model.documents import RECORD_FILE
from taskflow.model.errors import NotFound, Refused
from taskflow.model.ids import unique_slug
from taskflow.model.record import Evidence, Record
from taskflow.model.status import Status
from taskflow.refine import tags
from taskflow.refine.local import LocalSource
from taskflow.refine.record import ReportState, asks_for_code, linked_page, report_state, with_page, with_report
from taskflow.refine.source import TaskSource, Ticket
from taskflow.store import folders
from taskflow.store.workspace import Workspace
from taskflow.text import loose_key, one_line
from taskflow.workflow.archive import Archive
from taskflow.workflow.checklists import removals
from taskflow.workflow.proving import reporting
from taskflow.workflow.tasks.feature import features_of
from taskflow.workflow.tasks.task import Task, editing, load
from taskflow.workflow.tasks.transitions import change_status

_MOST_ITEMS = 100


class Stage(Enum):
    NOT_STARTED = auto()
    OPEN = auto()
    TO_REPORT = auto()
    REPORTED = auto()
    WITHDRAWN = auto()  # Reported, and the tag has gone since the ticket was listed.


class CodeTasks:
    """Links a source's tickets to the local tasks in which their code is written."""

    def __init__(self, workspace: Workspace, source: TaskSource) -> None:
        self._workspace, self._source = workspace, source
        self._is_local = isinstance(source, LocalSource)

    def task(self, ticket: Ticket) -> Task | None:
        return load(self._workspace, ticket.id) if self._is_local else self._tasks_by_page.get(ticket.id)

    def stage(self, ticket: Ticket) -> Stage:
        return _stage(self.task(ticket))

    def is_under_way(self, ticket: Ticket) -> bool:
        task = self.task(ticket)
        if tags.CODE.matching_tags(ticket.tags):
            return _stage(task) is not Stage.TO_REPORT
        return task is not None and _stage(task) is Stage.OPEN and asks_for_code(task.record)

    def with_unreported(self, tickets: list[Ticket]) -> list[Ticket]:
        """A page that is owed a report counts as tagged. Else its next code tag would be spent on that report."""
        if self._is_local:
            return tickets
        by_id = {ticket.id: ticket for ticket in tickets}
        for page, task in self._tasks_by_page.items():
            if _stage(task) is Stage.TO_REPORT and not ids.is_archived(task.id):
                with suppress(NotFound, Refused):  # Deleted, or of another database.
                    ticket = by_id.get(page) or self._source.get(page)
                    by_id[page] = replace(ticket, tags=[*ticket.tags, tags.CODE.tag])
        return list(by_id.values())

    def advance(self, ticket: Ticket, description: str) -> tuple[Stage, Task]:
        """Begin, reopen or report, whichever is due. Returns the stage that it found."""
        # A lock for each source, so that two servers don't both act, and a slow Notion holds up no local tool.
        with self._workspace.lock(f"code-{self._source.name}"):
            vars(self).pop("_tasks_by_page", None)  # Another server may have acted since we looked.
            task = self.task(ticket)
            stage = _stage(task)
            if task and stage is Stage.REPORTED and not tags.CODE.matching_tags(self._source.get(ticket.id).tags):
                return Stage.WITHDRAWN, task
            if task and ids.is_archived(task.id):
                task = load(self._workspace, Archive(self._workspace).bring_back(task.id))
            if task and stage is Stage.TO_REPORT:
                self._report(ticket, task)
                return stage, task
            return stage, self._begin(ticket, task.id if task else self._new_id(ticket), description, stage)

    def check_untagging(self, ticket: Ticket, removed: list[str]) -> None:
        if not (tags.CODE.matching_tags(ticket.tags) and tags.CODE.matching_tags(removed)):
            return
        if not self._is_local or self.stage(ticket) is Stage.OPEN:
            raise Refused(
                "An agent can't remove the code tag, and nothing was changed. Once the task is finished with "
                "complete_task, process_tasks reports the outcome and removes the tag."
            )

    def check_done(self, ticket: Ticket) -> None:
        if self._is_local:  # It has the completion gate.
            return
        task = self.task(ticket)
        if task and not task.status.is_closed:
            remedy = f"Finish '{task.id}' with complete_task first."
        elif self.is_under_way(ticket):
            remedy = "Call process_tasks to begin that."
        elif task and task.status is Status.DROPPED:
            remedy = f"'{task.id}' was dropped, so ask the user to set the status."
        else:
            return
        raise Refused(f"The page can't be set to done, since its code isn't. {remedy}")

    @cached_property
    def _tasks_by_page(self) -> dict[str, Task]:
        """The task of each page; a live one if there is also an archived one."""
        everywhere = chain(folders.scan(self._workspace, archived=True), folders.scan(self._workspace))
        tasks = (Task(folder) for folder in everywhere if RECORD_FILE in folder.present)
        return {page: task for task in tasks if (page := linked_page(task.record))}

    def _new_id(self, ticket: Ticket) -> str:
        """Made from the page, so that two clones choose the same one."""
        slug = unique_slug(ticket.title or "notion", lambda _: False)
        short = load(self._workspace, f"{slug}-{ticket.id[-6:]}")
        short.require_record()  # If that is broken, it may be this page's link.
        return f"{slug}-{ticket.id}" if short.folder.exists else short.id

    def _begin(self, ticket: Ticket, task_id: str, description: str, stage: Stage) -> Task:
        with editing(self._workspace, task_id, lambda _: None) as task:
            if not self._is_local:
                self._copy_page(task, ticket, description)
            if stage is Stage.REPORTED:
                change_status(task, Status.IN_PROGRESS)
            return task

    def _report(self, ticket: Ticket, task: Task) -> None:
        """Post the outcome, then untag. A step that failed is taken up again next time."""
        if report_state(task.record) is ReportState.DUE:
            outcome = outcome_of(task)
            if loose_key(outcome) not in loose_key(self._source.comments(ticket)):  # Another clone may have posted it.
                self._source.add_comment(ticket, outcome)
            self._save_report_state(task.id, ReportState.POSTED)
        self._source.remove_tags(ticket, [tags.CODE.tag])
        self._save_report_state(task.id, None)

    def _copy_page(self, task: Task, ticket: Ticket, description: str) -> None:
        is_new = not task.folder.exists
        if is_new:
            folders.check_new(task.folder)
        links = task.record.get("links", [])
        links = [*links, ticket.url] if ticket.url and ticket.url not in links else links
        page = Record(title=ticket.title, description=description, links=links)
        task.save_record(with_page(task.record | page, ticket.id))
        if is_new:
            for feature in features_of(self._workspace):
                feature.on_created([task])

    def _save_report_state(self, task_id: str, state: ReportState | None) -> None:
        with editing(self._workspace, task_id) as task:
            task.save_record(with_report(task.record, state))


def outcome_of(task: Task) -> str:
    """The checklist and the evidence, as text."""
    closure = task.record.get("closed", {})
    lines = [f"Task '{task.id}' is {task.status}" + (f" ({closure['at']})." if "at" in closure else ".")]
    if summary := closure.get("summary"):
        lines.append(summary)
    if closure.get("forced"):
        lines.append("A person forced it past the gate.")
    lines += map(_item_line, task.items[:_MOST_ITEMS])
    if len(task.items) > _MOST_ITEMS:
        lines.append(f"… and {len(task.items) - _MOST_ITEMS} more items")
    if task.proof:
        lines += reporting.verdict_lines(task.proof)[:1]
    latest = {run["check"]: run for run in task.record.get("evidence", [])}
    lines += [*map(_evidence_line, latest.values())] or ["No checks were run."]
    lines += (warning.text for warning in removals.warnings(task))
    return "\n".join(lines)


def _item_line(item: Item) -> str:
    notes = f": {one_line(text, 300)}" if (text := item.get("notes")) else ""
    return f"- [{item['status']}] {one_line(item['label'], 200)}{notes}"


def _evidence_line(run: Evidence) -> str:
    commit = f", at commit {run['commit'][:10]}" if "commit" in run else ""
    if "tree" in run and run.get("uncommitted_changes", True):
        commit = f", on git tree {run['tree'][:10]}"
    return f"Check '{run['check']}' ({run['run']}) exited with {run['exit_status']} on {run['at']}{commit}."


def _stage(task: Task | None) -> Stage:
    if task is None:
        return Stage.NOT_STARTED
    if not task.status.is_closed:
        return Stage.OPEN
    return Stage.TO_REPORT if report_state(task.record) else Stage.REPORTED
