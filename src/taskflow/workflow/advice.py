"""What a reply adds below its first line: warnings, and the next step."""

from collections.abc import Iterable

from taskflow.host.invocation import user_command
from taskflow.model import checklist, ids, markdown
from taskflow.model.documents import Document
from taskflow.model.status import Phase, Status
from taskflow.model.text import quote_list
from taskflow.workflow.gates import blockers
from taskflow.workflow.tasks.task import Task

ALL_HELD = "Every open item is in progress. If one is yours, finish it and set it done; else leave it to its holder."
_STEPS = {
    Phase.INVESTIGATE: "Investigate, and record the findings with write_investigation.",
    Phase.PLAN: "Choose a solution, and record it with write_solution_plan.",
    Phase.CHECKLIST: "Break the plan into steps with write_checklist.",
    Phase.IMPLEMENT: "Take an item with claim_checklist_item, do it, and set it done with notes.",
    Phase.REVIEW: "Check the work against the plan, then call complete_task.",
    Phase.DONE: "Nothing: the task is done.",
}


def reply(headline: str, task: Task, warnings: Iterable[str] = (), *, routine: bool = False) -> str:
    """A `routine` change, such as ticking an item, names the next step only if that is news."""
    obstacles = blockers.obstacles(task)
    lines = [headline, *(f"Warning: {text.rstrip()}" for text in (*warnings, *(o.fact for o in obstacles)))]
    if task.status.is_closed:
        lines.append(f"Warning: The task is closed as {task.status}. New work needs an id of its own.")
    elif obstacles or not routine or task.phase is Phase.REVIEW:
        lines.append(f"Next: {next_step(task, obstacles)}")
    return "\n".join(lines)


def next_step(task: Task, obstacles: list[blockers.Obstacle]) -> str:
    if ids.is_archived(task.id):
        unarchive = user_command(task.workspace, "unarchive", task.id)
        return f"It is archived, for reading only. To work on it, ask the user to run {unarchive}."
    if obstacles:
        return obstacles[0].remedy
    if task.status in (Status.DROPPED, Status.BLOCKED):
        return f"The task is {task.status}. {how_to_reopen(task)}"
    if task.open_request and not task.status.is_closed:
        return "Revise the plan as requested, with edit_document or write_solution_plan."
    if task.phase is Phase.IMPLEMENT and (waiting := blockers.open_dependencies(task)):
        return f"Finish what this task depends on: {quote_list(waiting)}."
    if task.phase is Phase.IMPLEMENT and all(task.is_held(label) for label in checklist.unfinished(task.items)):
        return ALL_HELD
    return _STEPS[task.phase]


def how_to_reopen(task: Task) -> str:
    return f"To go on with it, ask the user to run {user_command(task.workspace, 'reopen', task.id)}."


def empty_document_warnings(task: Task, document: Document) -> list[str]:
    text = task.text(document)
    if document is Document.CHECKLIST or text is None or markdown.has_text(text):
        return []
    return [f"{document.file} has no text below its headings."]
