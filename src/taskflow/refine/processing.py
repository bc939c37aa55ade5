"""`process_tasks`: the steps that tags ask for, with all that is needed to do them."""

import json
from dataclasses import dataclass

from taskflow.model.errors import InvalidInput, TaskflowError
from taskflow.model.text import byte_size, clip_bytes, one_line
from taskflow.refine import instructions, tags
from taskflow.refine.coding import Coding, Stage, outcome_of
from taskflow.refine.source import TaskSource, Ticket
from taskflow.refine.tags import Job
from taskflow.store.workspace import Workspace
from taskflow.workflow.views import View

MOST_BYTES = 24_000
_RESERVE_BYTES = 1_500  # For the frame of the reply, and for what acting adds to the last entry.
_COMMENTS_BYTES = 1_500
_OUTCOME_BYTES = 3_000


@dataclass(frozen=True)
class Request:
    limit: int
    dry_run: bool
    only: str | None


def process(workspace: Workspace, source: TaskSource, request: Request) -> View:
    if request.limit < 1:
        raise InvalidInput("limit must be at least 1.")
    tags.selected([], request.only)
    listing, run = source.query(None, tagged=True), _Run(source, Coding(workspace, source), request)
    tickets = sorted((ticket for ticket in listing.tickets if tags.selected(ticket.tags, request.only)), key=run.rank)
    for ticket in tickets[: request.limit]:
        if not run.add(ticket):
            break
    remaining = len(tickets) - len(run.results)
    again = (
        f"Call process_tasks again after these, for the other {remaining}."
        if remaining
        else "No other task is waiting."
    )
    return {
        "source": source.name,
        "dry_run": request.dry_run,
        "results": run.results,
        "instructions": _instructions(run.results, request) if run.results else {},
        "remaining": remaining,
        "next": " ".join(filter(None, [again if tickets else "No task has such a tag.", listing.warning])),
    }


class _Run:
    def __init__(self, source: TaskSource, coding: Coding, request: Request) -> None:
        self._source, self._coding, self._request = source, coding, request
        self.results: list[View] = []

    def rank(self, ticket: Ticket) -> int:
        """Outcomes to report come first. Code under way comes last, since it stays on the list run after run."""
        jobs = tags.selected(ticket.tags, self._request.only)
        if tags.CODE in jobs and self._coding.stage(ticket) is Stage.TO_REPORT:
            return 0
        return 2 if {*jobs} <= {tags.CODE, tags.CONFIRM} and self._coding.is_under_way(ticket) else 1

    def add(self, ticket: Ticket) -> bool:
        """False if the reply is full. One task's failure doesn't stop the others."""
        entry: View = {"task_id": ticket.id, "title": one_line(ticket.title, 200)} | (
            {"url": ticket.url} if ticket.url else {}
        )
        try:
            jobs, description = tags.selected(ticket.tags, self._request.only), self._source.description(ticket)
            entry |= self._context(ticket, jobs) | {"description": description, "steps": self._steps(ticket, jobs)}
            if self._room(entry) < 0:
                if self.results:
                    return False
                self._shorten(entry)
            if tags.CODE in jobs and not self._request.dry_run:
                self._act_on_code(entry, ticket, description)
        except TaskflowError as error:
            entry = {key: entry[key] for key in ("task_id", "title")} | {
                "steps": [],
                "error": clip_bytes(str(error), 800),
            }
            if self._room(entry) < 0:
                return False
        self.results.append(entry)
        return True

    def _context(self, ticket: Ticket, jobs: list[Job]) -> View:
        task = self._coding.task(ticket) if tags.CONFIRM in jobs and not self._coding.is_under_way(ticket) else None
        context = {
            "persona": tags.persona(ticket.tags),
            "latest_comments": instructions.ending(self._source.comments(ticket), _COMMENTS_BYTES),
            "checklist_and_evidence": task and clip_bytes(outcome_of(task), _OUTCOME_BYTES),
        }
        return {key: value for key, value in context.items() if value}

    def _steps(self, ticket: Ticket, jobs: list[Job]) -> list[View]:
        steps: list[View] = []
        for job in jobs:
            step: View = {"tag": job.tag}
            if job is tags.CODE and self._coding.stage(ticket) is Stage.TO_REPORT:
                step["skip"] = "Its task is closed, and a real run reports that."
            elif job is tags.CONFIRM and self._coding.is_under_way(ticket):
                step["skip"] = "It waits until the code is done."
            elif job is not tags.CODE:
                last = job is tags.jobs_in(ticket.tags)[-1]
                untag = job.spellings_in(ticket.tags)[:3] + (tags.persona_tags(ticket.tags)[:3] if last else [])
                step |= {"tool": job.tool, "argument": job.argument, "remove_tags": untag}
            steps.append(step | ({"prompt": job.prompt} if job.prompt and "skip" not in step else {}))
        return steps

    def _act_on_code(self, entry: View, ticket: Ticket, description: str) -> None:
        step = next(step for step in entry["steps"] if step["tag"] == tags.CODE.tag)
        stage = self._coding.stage(ticket)
        if stage is Stage.TO_REPORT:
            self._coding.report(ticket)
            step["skip"] = "Its task is closed. The outcome was posted as a comment, and the tag removed."
            return
        task = self._coding.begin(ticket, description)
        step |= {"local_task_id": task.id, "phase": task.phase} | (
            {"reopened": True} if stage is Stage.REPORTED else {}
        )

    def _shorten(self, entry: View) -> None:
        """For a task that is too long even alone."""
        entry["description_is_cut"] = True
        for step in entry["steps"]:
            if step["tag"] == tags.REWRITE.tag:
                step["skip"] = "A rewrite of part would lose the rest. Ask the user to run the prompt rewrite_task."
        while (room := self._room(entry)) < 0 and (size := byte_size(entry["description"])) > 10:
            # JSON may spell a character with several bytes, so the room is approached in steps.
            entry["description"] = clip_bytes(entry["description"], max(size + room, size // 2) - 4)

    def _room(self, entry: View) -> int:
        results = [*self.results, entry]
        reply = json.dumps([results, _instructions(results, self._request)], ensure_ascii=False, separators=(",", ":"))
        return MOST_BYTES - _RESERVE_BYTES - byte_size(reply)


def _instructions(results: list[View], request: Request) -> dict[str, str]:
    """Each once, however many tasks need it."""
    if request.dry_run:
        return {"general": f"This is a preview: show the user the steps, and do none. {instructions.text_of('data')}"}
    needed = {step["tag"] for entry in results for step in entry["steps"] if "skip" not in step}
    general = f"{instructions.text_of('processing')} {instructions.text_of('data')}"
    return {"general": general} | {job.tag: instructions.text_of(job.tag) for job in tags.JOBS if job.tag in needed}
