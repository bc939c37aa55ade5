"""How to reach a tool that is hidden."""

from collections.abc import Mapping

from taskflow.model.documents import Document
from taskflow.model.phases import Phase
from taskflow.server.focus.stages import BY_PHASE, CHOOSING, NOTES, REVISING_PLAN, TAGGING, WAYS_OUT, Tools
from taskflow.store.workspace import display_path
from taskflow.workflow.tasks.task import Task


def way_to(tool: str, here: str | None, task: Task | None, contexts: Mapping[str, Tools]) -> str:
    """`here` is the open context, and `task` the one that it follows."""
    enter = "Call cancel_task, then" if here else "Call"
    if tool == "start_task":
        return "Leave this context first, with complete_task or cancel_task."
    if tool in WAYS_OUT:
        return "No context is open. Call start_task."
    if here == "notes" and tool in (*NOTES, *TAGGING):
        return f"Call notes_open_tagging {'with' if tool in TAGGING else 'without'} a note_id."
    if tool in TAGGING and tool not in NOTES:
        return f'{enter} start_task("notes") and notes_open_tagging with a note_id.'
    if tool in REVISING_PLAN and task and task.has(Document.PLAN):
        return 'To revise the plan, call cancel_task, then start_task("plan", task_id).'
    if phases := [phase for phase in Phase if tool in BY_PHASE[phase]]:
        when = f"It appears when a task is in phase {' or '.join(phases)}."
        if task:
            return f"{when} The task's files are in {display_path(task.id)}/." if tool.startswith("read_") else when
        return (
            f"{when} Choose one with resume_task." if here == "task" else f'{when} {enter} start_task("task", task_id).'
        )
    if tool in CHOOSING:
        return f'{enter} start_task("task") without task_id.'
    if context := next((name for name, tools in contexts.items() if tool in tools), None):
        return f'{enter} start_task("{context}").'
    return "It is in no context; serve without --focus to use it."
