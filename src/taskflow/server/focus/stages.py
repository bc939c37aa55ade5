"""The tools of the built-in contexts, five at most for each stage of the work, and how to reach a hidden one."""

from collections.abc import Mapping

from taskflow.model.documents import Document
from taskflow.model.errors import BrokenFile
from taskflow.model.phases import PHASE_OF_DOCUMENT, PHASES, Phase
from taskflow.server.toolset import CONTEXT_TOOLS
from taskflow.store.workspace import display_path
from taskflow.wording import tool_for
from taskflow.workflow.rules import blockers, templates
from taskflow.workflow.rules.blockers import Work
from taskflow.workflow.tasks.task import Task

Tools = tuple[str, ...]

NOTES: Tools = ("notes_create", "notes_list", "notes_search", "notes_open_tagging")
TAGGING: Tools = ("notes_add_tag", "notes_remove_tag", "notes_open_tagging")
WAYS_OUT: Tools = ("complete_task", "cancel_task")
CHOOSING: Tools = ("write_investigation", "resume_task", "list_tasks", "search_tasks")
REVISING_PLAN: Tools = ("write_solution_plan", "edit_document", "confirm_document", "read_solution_plan", "resume_task")
BY_PHASE: dict[Phase, Tools] = {
    phase: ("resume_task", *filter(None, map(tool_for, (rule.next, *rule.also)))) for phase, rule in PHASES.items()
}
# These don't fit among a phase's five tools. They can be called all the same, and have a context that lists them.
ALWAYS_CALLABLE: Tools = ("flag_document", "add_follow_up")
MORE: Tools = (*ALWAYS_CALLABLE, *dict.fromkeys(tool for tools in BY_PHASE.values() for tool in tools[CONTEXT_TOOLS:]))


def tools_for(task: Task) -> Tools:
    """The tools for the earliest document that needs work, or else for the phase. Only the first five are listed."""
    try:
        document = None if task.status.is_closed else _first_to_repair(task)
    except BrokenFile:  # The config; every tool will say so.
        document = None
    if document is Document.PLAN:
        return REVISING_PLAN
    return BY_PHASE[PHASE_OF_DOCUMENT[document] if document else task.phase]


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


def _first_to_repair(task: Task) -> Document | None:
    """Waiting for approval names no document, so it doesn't hide the tool that is needed next."""
    named = {blocker.step.document for blocker in blockers.find(task, Work.ANY) if blocker.step}
    named.add(templates.waiting_document(task))
    if task.open_request:
        named.add(Document.PLAN)
    return next((document for document in Document if document in named), None)
