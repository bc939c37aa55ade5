"""The tools of the built-in contexts: five at most, for each stage of the work."""

from taskflow.model.documents import Document
from taskflow.model.errors import BrokenFile
from taskflow.model.phases import PHASE_OF_DOCUMENT, PHASES, Phase
from taskflow.server.toolset import CONTEXT_TOOLS
from taskflow.wording.agent import tool_for
from taskflow.workflow.gates import blockers
from taskflow.workflow.gates.blockers import Work
from taskflow.workflow.tasks.task import Task
from taskflow.workflow.templates import filling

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
    """Those of the earliest document that needs work, or else of the phase. Only the first five are listed."""
    try:
        document = None if task.status.is_closed else _first_to_repair(task)
    except BrokenFile:  # The config; every tool will say so.
        document = None
    if document is Document.PLAN:
        return REVISING_PLAN
    return BY_PHASE[PHASE_OF_DOCUMENT[document] if document else task.phase]


def _first_to_repair(task: Task) -> Document | None:
    """Waiting for approval names no document, so it doesn't hide the tool that is needed next."""
    named = {blocker.step.document for blocker in blockers.find(task, Work.ANY) if blocker.step}
    named.add(filling.waiting_document(task))
    if task.open_request:
        named.add(Document.PLAN)
    return next((document for document in Document if document in named), None)
