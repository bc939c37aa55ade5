"""The tools of the built-in contexts: five at most, for each stage of the work."""

from taskflow.model.documents import Document
from taskflow.model.errors import BrokenFile
from taskflow.model.status import Phase
from taskflow.workflow.gates import blockers
from taskflow.workflow.tasks.task import Task

Tools = tuple[str, ...]

NOTES: Tools = ("notes_create", "notes_list", "notes_search", "notes_open_tagging")
TAGGING: Tools = ("notes_add_tag", "notes_remove_tag", "notes_open_tagging")
WAYS_OUT: Tools = ("complete_task", "cancel_task")
CHOOSING: Tools = ("write_investigation", "resume_task", "list_tasks", "search_tasks")
REVISING_PLAN: Tools = ("write_solution_plan", "edit_document", "confirm_document", "read_solution_plan", "resume_task")
BY_PHASE: dict[Phase, Tools] = {
    Phase.INVESTIGATE: ("write_investigation", "edit_document", "read_investigation", "search_tasks", "resume_task"),
    Phase.PLAN: ("write_solution_plan", "edit_document", "confirm_document", "read_investigation", "resume_task"),
    Phase.CHECKLIST: ("write_checklist", "edit_document", "confirm_document", "read_solution_plan", "resume_task"),
    Phase.IMPLEMENT: (
        *("claim_checklist_item", "set_checklist_item_status", "add_checklist_item", "remove_checklist_item"),
        "resume_task",
    ),
    Phase.REVIEW: (
        "set_checklist_item_status",
        "add_checklist_item",
        "read_checklist",
        "read_solution_plan",
        "resume_task",
    ),
    Phase.DONE: ("read_investigation", "read_solution_plan", "read_checklist", "resume_task"),
}
_FOR_REPAIR = {
    Document.INVESTIGATION: BY_PHASE[Phase.INVESTIGATE],
    Document.PLAN: REVISING_PLAN,
    Document.CHECKLIST: BY_PHASE[Phase.CHECKLIST],
}


def tools_for(task: Task) -> Tools:
    """Those of the earliest document that needs work, or else of the phase."""
    try:
        troubled = [] if task.status.is_closed else [document for document in Document if _needs_work(task, document)]
    except BrokenFile:  # The config; every tool will say so.
        troubled = []
    return _FOR_REPAIR[troubled[0]] if troubled else BY_PHASE[task.phase]


def _needs_work(task: Task, document: Document) -> bool:
    requested = document is Document.PLAN and task.open_request is not None
    # Approval comes from outside, so waiting for it must not hide the tool that is needed next.
    in_the_way = blockers.out_of_order(task, document) or (
        task.has(document) and blockers.missing_sections(task, document)
    )
    return requested or document.file in task.problems or bool(in_the_way)
