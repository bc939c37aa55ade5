"""The `code` tag: a ticket goes through the workflow as a local task, and the outcome is reported back."""

from enum import Enum, auto
from functools import cached_property
from itertools import chain

from taskflow.model import ids
from taskflow.model.documents import RECORD_FILE
from taskflow.model.errors import Refused
from taskflow.model.record import Record, ReportState
from taskflow.model.slugs import unique_slug
from taskflow.model.status import Status
from taskflow.model.text import listing, one_line
from taskflow.refine import tags
from taskflow.refine.local import LocalSource
from taskflow.refine.source import TaskSource, Ticket
from taskflow.store import folders
from taskflow.store.workspace import Workspace
from taskflow.workflow import archive, events, items
from taskflow.workflow.task import Task, editing, load
from taskflow.workflow.transitions import change_status


class Stage(Enum):
    NOT_BEGUN = auto()
    OPEN = auto()
    TO_REPORT = auto()
    REPORTED = auto()


class Coding:
    def __init__(self, workspace: Workspace, source: TaskSource) -> None:
        self._workspace, self._source = workspace, source
        self._is_local = isinstance(source, LocalSource)

    def task(self, ticket: Ticket) -> Task | None:
        task_id = ticket.id if self._is_local else self._links.get(ticket.id)
        return load(self._workspace, task_id) if task_id else None

    def stage(self, ticket: Ticket) -> Stage:
        task = self.task(ticket)
        if task is None:
            return Stage.NOT_BEGUN
        if not task.status.is_closed:
            return Stage.OPEN
        return Stage.TO_REPORT if "report" in task.record.get("closed", {}) else Stage.REPORTED

    def is_under_way(self, ticket: Ticket) -> bool:
        stage = self.stage(ticket)
        if tags.CODE.spellings_in(ticket.tags):
            return stage is not Stage.TO_REPORT
        return stage is Stage.OPEN and not self._is_local

    def begin(self, ticket: Ticket, description: str) -> Task:
        """The ticket's one task, open, and with the page's current text."""
        with self._workspace.lock():
            vars(self).pop("_links", None)  # Another server may have made the link since we looked.
            with editing(self._workspace, self._live_id(ticket) or self._new_id(ticket)) as task:
                if not self._is_local:
                    self._copy_page(task, ticket, description)
                if task.status.is_closed:
                    change_status(task, Status.IN_PROGRESS)
                return task

    def report(self, ticket: Ticket) -> list[str]:
        """Post the outcome, then untag; a step that failed is taken up again next time. Returns the tags left."""
        # Its own lock, so that two servers don't both post, and a slow Notion holds up no local tool.
        with self._workspace.lock("reports"):
            task = load(self._workspace, self._live_id(ticket) or ticket.id)
            if task.record.get("closed", {}).get("report") is ReportState.DUE:
                self._source.add_comment(ticket, outcome_of(task))
                self._note_report(task.id, ReportState.POSTED)
            left = self._source.remove_tags(ticket, [tags.CODE.tag])
            self._note_report(task.id, None)
            return left

    def check_untagging(self, ticket: Ticket, removed: list[str]) -> None:
        may_go = self._is_local and self.stage(ticket) is not Stage.OPEN
        if tags.CODE.spellings_in(tags.to_remove(ticket.tags, removed)) and not may_go:
            raise Refused(
                "An agent can't remove the code tag, and nothing was changed. Finish the task with complete_task; "
                "process_tasks then reports the outcome and removes the tag."
            )

    def check_done(self, ticket: Ticket) -> None:
        """For a page. A local task has the completion gate."""
        task = self.task(ticket)
        if self.is_under_way(ticket) or (task and task.status is not Status.DONE):
            remedy = f"Finish '{task.id}' with complete_task first." if task else "Call process_tasks to begin that."
            raise Refused(f"The page can't be set to done, since its code isn't. {remedy}")

    @cached_property
    def _links(self) -> dict[str, str]:
        """The task of each page; a live one if there is also an archived one."""
        everywhere = chain(folders.sweep(self._workspace, archived=True), folders.sweep(self._workspace))
        tasks = (Task(folder) for folder in everywhere if RECORD_FILE in folder.present)
        return {page: task.id for task in tasks if (page := task.record.get("notion_page"))}

    def _live_id(self, ticket: Ticket) -> str | None:
        task = self.task(ticket)
        if task and ids.is_archived(task.id):
            self._links[ticket.id] = archive.unarchive(self._workspace, task.id)
            return self._links[ticket.id]
        return task and task.id

    def _new_id(self, ticket: Ticket) -> str:
        # Made from the page, so that two clones choose the same one.
        return f"{unique_slug(ticket.title or 'notion', lambda _: False)}-{ticket.id[-6:]}"

    def _copy_page(self, task: Task, ticket: Ticket, description: str) -> None:
        is_new = not task.folder.exists
        if is_new:
            folders.check_new(task.folder)
        links = task.record.get("links", [])
        links = [*links, ticket.url] if ticket.url and ticket.url not in links else links
        page = Record(title=ticket.title, description=description, links=links, notion_page=ticket.id)
        task.save_record(task.record | page)
        self._links[ticket.id] = task.id
        if is_new:
            events.created(self._workspace, [task.id])

    def _note_report(self, task_id: str, state: ReportState | None) -> None:
        with editing(self._workspace, task_id) as task:
            if closure := task.record.get("closed"):
                changed = closure.copy()
                changed.pop("report", None)
                task.save_record(task.record | {"closed": {**changed, "report": state} if state else changed})


def outcome_of(task: Task) -> str:
    """The checklist and the evidence, as text."""
    closure = task.record.get("closed")
    lines = [f"Task '{task.id}' is {task.status}" + (f" ({closure['at']})." if closure else ".")]
    if closure:
        lines += filter(None, [closure.get("summary"), "A person forced it past the gate." * ("forced" in closure)])
    for item in task.items[:100]:
        notes = f": {one_line(notes, 300)}" if (notes := item.get("notes")) else ""
        lines.append(f"- [{item['status']}] {one_line(item['label'], 200)}{notes}")
    if len(task.items) > 100:
        lines.append(f"… and {len(task.items) - 100} more items")
    for proof in {proof["check"]: proof for proof in task.record.get("evidence", [])}.values():
        commit = f", at commit {proof['commit'][:10]}" if "commit" in proof else ""
        lines.append(
            f"Check '{proof['check']}' ({proof['run']}) exited with {proof['exit_status']} on {proof['at']}{commit}."
        )
    if "evidence" not in task.record:
        lines.append("No checks were run.")
    if removed := items.removed_unfinished(task):
        lines.append(f"Removed before they were done: {listing(removed, 20)}.")
    return "\n".join(lines)
