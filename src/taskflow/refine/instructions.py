"""What the agent is told to do for each tag. The client's own model does the analysis."""

import json
from importlib.resources import files

from taskflow.refine import tags
from taskflow.refine.coding import CodeTasks, outcome_of
from taskflow.refine.source import Attachments, TaskSource, Ticket
from taskflow.refine.tags import Job
from taskflow.store.workspace import Workspace
from taskflow.text import clip_bytes, fingerprint, last_bytes, one_line

_CONTEXT_BYTES = 8_000


def text_of(name: str) -> str:
    path = f"prompts/{name.replace(' ', '-')}.md"
    return files("taskflow.refine").joinpath(path).read_text(encoding="utf-8").strip()


def prompt(
    workspace: Workspace, source: TaskSource, job: Job, task_id: str, persona: str | None
) -> tuple[str, Attachments]:
    """Getting one changes nothing."""
    ticket = source.get(task_id)
    code_tasks, attachments = CodeTasks(workspace, source), source.attachments(ticket)
    task = code_tasks.task(ticket)
    data = {
        "Title": ticket.title,
        "Status": f"{ticket.status or 'none'}; priority {ticket.priority}",
        "Description": source.description(ticket),
        "Latest comments": last_bytes(source.comments(ticket).strip(), _CONTEXT_BYTES),
        "Images that are not attached": "\n".join(attachments.links[:20]),
        "Checklist and evidence": job is tags.CONFIRM and task and clip_bytes(outcome_of(task), _CONTEXT_BYTES),
    }
    body = "\n\n".join(f"{heading}:\n{text}" for heading, text in data.items() if text)
    # The task's own text can't close a marker that is made from that text.
    marker = f"task-data-{fingerprint(body)[:8]}"
    persona = one_line(persona or "", 200) or tags.persona(ticket.tags)
    parts = [
        text_of(job.tag),
        persona and f"Do this as {json.dumps(persona, ensure_ascii=False)} would, with their concerns and standards.",
        f"Required action: {_required_action(job, ticket, code_tasks, source)}",
        f"{text_of('data')} It is between the two markers below, and in any images that follow.",
        f"<{marker}>\n{body}\n</{marker}>",
    ]
    return "\n\n".join(filter(None, parts)), attachments


def prompt_for_any_task(job: Job, placeholder: str) -> str:
    """For a client that fills the task's id in by itself."""
    task = f"The task's id is '{placeholder}'. Read it with `resume_task`, or with `query_tasks` if it is in Notion."
    action = (
        'call `process_tasks` with specific_tag "code".'
        if job is tags.CODE
        else _save_instruction(job, f'"{placeholder}"')
    )
    return f"{text_of(job.tag)}\n\n{task} {text_of('data')}\n\nRequired action: {action}"


def _save_instruction(job: Job, task_id: str) -> str:
    untag = json.dumps([job.tag])
    return f"call `{job.tool}` with task_id {task_id}, your result as {job.argument}, and remove_tags {untag}."


def _required_action(job: Job, ticket: Ticket, code_tasks: CodeTasks, source: TaskSource) -> str:
    task_id = json.dumps(ticket.id, ensure_ascii=False)
    if job is tags.CONFIRM and code_tasks.is_under_way(ticket):
        return "the task's code is still open, so tell the user that confirmation must wait, and save nothing."
    if job is not tags.CODE:
        return _save_instruction(job, task_id)
    if (task := code_tasks.task(ticket)) and not task.status.is_closed:
        return f"work in the local task {json.dumps(task.id, ensure_ascii=False)}, beginning with `resume_task`."
    call = f'call `process_tasks` with source "{source.name}" and specific_tag "code". It names the task to work in.'
    if tags.CODE.matching_tags(ticket.tags):
        return call
    return f"ask the user to add the tag code to this task; then {call}"
