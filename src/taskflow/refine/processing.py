"""`process_tasks`: the steps that tags ask for, with all that is needed to do them."""

import json
from dataclasses import dataclass

from taskflow.model.errors import InvalidInput, TaskflowError
from taskflow.model.shapes import View
from taskflow.refine import instructions, tags
from taskflow.refine.coding import CodeTasks, Stage, outcome_of
from taskflow.refine.source import TaskSource, Ticket, Unavailable
from taskflow.refine.tags import Job
from taskflow.store.workspace import Workspace
from taskflow.text import byte_size, clip_bytes, last_bytes, one_line
from taskflow.wording import AgentWording, Wording

MOST_BYTES = 24_000
_RESERVE_BYTES = 1_500  # For the frame of the reply, and for what acting adds to the last entry.
_COMMENTS_BYTES = 1_500
_OUTCOME_BYTES = 3_000
_ERROR_CHARACTERS = 250
_TEXTS = ("description", "latest_comments", "checklist_and_evidence")


@dataclass(frozen=True)
class Request:
    limit: int
    dry_run: bool
    only: str | None


def process(workspace: Workspace, source: TaskSource, request: Request) -> View:
    if request.limit < 0:
        raise InvalidInput("limit can't be negative.")
    tags.check_filter(request.only)
    listing, code_tasks = source.query(None, tagged=True), CodeTasks(workspace, source)
    run = _Run(source, code_tasks, request, AgentWording(workspace))
    tickets = [ticket for ticket in code_tasks.with_unreported(listing.tickets) if run.jobs(ticket)]
    for ticket in sorted(tickets, key=run.rank)[: request.limit]:
        if run.must_stop:
            break
        run.add(ticket)
    remaining = len(tickets) - len(run.results)
    return {
        "source": source.name,
        "dry_run": request.dry_run,
        "results": run.results,
        "instructions": _instructions(run.results, request) if run.results else {},
        "remaining": remaining,
        "next": " ".join(filter(None, [run.advice(remaining), listing.warning])),
    }


class _Run:
    def __init__(self, source: TaskSource, code_tasks: CodeTasks, request: Request, wording: Wording) -> None:
        self._wording = wording
        self._source, self._code_tasks, self._request = source, code_tasks, request
        self._has_reported = False
        self.results: list[View] = []
        self.must_stop = False

    def jobs(self, ticket: Ticket) -> list[Job]:
        return tags.select_jobs(ticket.tags, self._request.only)

    def rank(self, ticket: Ticket) -> int:
        """Outcomes to report come first. Code under way comes last, since it stays on the list run after run."""
        jobs = self.jobs(ticket)
        if tags.CODE in jobs and self._code_tasks.stage(ticket) is Stage.TO_REPORT:
            return 0
        return 2 if {*jobs} <= {tags.CODE, tags.CONFIRM} and self._code_tasks.is_under_way(ticket) else 1

    def add(self, ticket: Ticket) -> None:
        """One task's failure doesn't stop the others."""
        entry: View = {"task_id": ticket.id, "title": one_line(ticket.title, 200)}
        if ticket.url:
            entry["url"] = ticket.url
        try:
            entry |= self._details(ticket)
        except TaskflowError as error:
            entry |= {"steps": [], "error": self._handle_error(error)}
        description = entry.get("description", "")
        if _bytes_left([entry], self._request) < 0:
            self._shorten(entry)
        if self.results and _bytes_left([*self.results, entry], self._request) < 0:
            self.must_stop = True
            return
        if (step := _step_for(tags.CODE, entry)) and not self._request.dry_run:
            self._act_on_code(step, ticket, description)
            _drop_unused_texts(entry)
        self.results.append(entry)

    def advice(self, remaining: int) -> str:
        if not remaining:
            return "No other task is waiting." if self.results else "No task has such a tag."
        if not self._request.dry_run and (self._has_reported or any(map(_open_steps, self.results))):
            return f"Call process_tasks again after these, for the other {remaining}."
        return f"{remaining} more are waiting. The same call would give these again: raise limit, or set specific_tag."

    def _details(self, ticket: Ticket) -> View:
        details: View = {"steps": [self._step(ticket, job) for job in self.jobs(ticket)]}
        if persona := tags.persona(ticket.tags):
            details["persona"] = persona
        if self._request.dry_run or not (needed := _open_steps(details)):
            return details
        details["description"] = self._source.description(ticket)
        if comments := last_bytes(self._source.comments(ticket).strip(), _COMMENTS_BYTES):
            details["latest_comments"] = comments
        if tags.CONFIRM.tag in needed and (task := self._code_tasks.task(ticket)):
            details["checklist_and_evidence"] = clip_bytes(outcome_of(task), _OUTCOME_BYTES)
        return details

    def _step(self, ticket: Ticket, job: Job) -> View:
        if job is tags.CODE and self._request.dry_run and self._code_tasks.stage(ticket) is Stage.TO_REPORT:
            return {"tag": job.tag, "skip": "Its task is closed, and a real run reports that."}
        if job is tags.CONFIRM and self._code_tasks.is_under_way(ticket):
            return {"tag": job.tag, "skip": "It waits until the code is done."}
        # The persona isn't named for removal: it goes by itself with whichever job is really the last.
        step = {"tag": job.tag, "prompt": job.prompt, "tool": job.tool, "argument": job.argument}
        return {key: value for key, value in step.items() if value} | ({"remove_tags": [job.tag]} if job.tool else {})

    def _act_on_code(self, step: View, ticket: Ticket, description: str) -> None:
        try:
            stage, task = self._code_tasks.advance(ticket, description)
        except TaskflowError as error:
            step["skip"] = f"It failed, so tell the user: {self._handle_error(error)}"
            return
        if stage in (Stage.TO_REPORT, Stage.WITHDRAWN):
            step["skip"] = "Its task is closed. The outcome was posted as a comment, and the tag removed."
            self._has_reported = True
            return
        step |= {"local_task_id": task.id, "phase": task.phase}
        if stage is Stage.REPORTED:
            step["reopened"] = True

    def _handle_error(self, error: TaskflowError) -> str:
        self.must_stop |= isinstance(error, Unavailable)
        return one_line(self._wording.describe(error), _ERROR_CHARACTERS)

    def _shorten(self, entry: View) -> None:
        """For a task that is too long even alone."""
        entry["description_is_cut"] = True
        if step := _step_for(tags.REWRITE, entry):
            step["skip"] = "A rewrite of part would lose the rest. Ask the user to run the prompt rewrite_task."
        _drop_unused_texts(entry)
        while (room := _bytes_left([entry], self._request)) < 0:
            size, key = max((byte_size(entry.get(key, "")), key) for key in _TEXTS)
            # JSON may spell a character with several bytes, so the room is approached in steps.
            entry[key] = clip_bytes(entry[key], max(size + room, size // 2) - 4)


def _step_for(job: Job, entry: View) -> View | None:
    return next((step for step in entry["steps"] if step["tag"] == job.tag), None)


def _open_steps(entry: View) -> list[str]:
    return [step["tag"] for step in entry["steps"] if "skip" not in step]


def _drop_unused_texts(entry: View) -> None:
    """A task with nothing to do may be back on every run, so it must leave room for the others."""
    if not _open_steps(entry):
        for key in _TEXTS:
            entry.pop(key, None)


def _bytes_left(results: list[View], request: Request) -> int:
    reply = json.dumps([results, _instructions(results, request)], ensure_ascii=False, separators=(",", ":"))
    return MOST_BYTES - _RESERVE_BYTES - byte_size(reply)


def _instructions(results: list[View], request: Request) -> dict[str, str]:
    """Each once, however many tasks need it."""
    if request.dry_run:
        return {"general": f"This is a preview: show the user the steps, and do none. {instructions.text_of('data')}"}
    needed = {tag for entry in results for tag in _open_steps(entry)}
    general = f"{instructions.text_of('processing')} {instructions.text_of('data')}"
    return {"general": general} | {job.tag: instructions.text_of(job.tag) for job in tags.JOBS if job.tag in needed}
