"""A plan that the person accepts in their client's plan mode becomes the task's plan, with their approval."""

from functools import partial

from taskflow.clients.adapters.events import AddContext, PlanAccepted, PlanOffered
from taskflow.model.documents import Document
from taskflow.model.errors import EXPECTED, Refused
from taskflow.model.steps import Result
from taskflow.wording import AgentWording
from taskflow.workflow.tasks.conversations import Conversation
from taskflow.workflow.tasks.task import Task, load

_SHOWN = "plan-shown"
_CLEARED = "cleared"


def note_offer(conversation: Conversation, offer: PlanOffered) -> None:
    if conversation.task():
        conversation.remember(_SHOWN, offer.is_shown)


def accept(conversation: Conversation, plan: PlanAccepted) -> AddContext | None:
    """The conversation that planned is an earlier one if the person cleared the context on accepting."""
    planner = Conversation(conversation.workspace, plan.conversation_id)
    if not ((task := planner.task()) and plan.text.strip()):
        return None
    was_shown, wording = bool(planner.recall(_SHOWN, bool)), AgentWording(task.workspace)
    planner.remember(_SHOWN, False)
    conversation.bind(task)
    try:
        result = _store(task, plan.text, was_shown=was_shown)
    except EXPECTED as error:
        return AddContext(f"taskflow could not keep this as the plan of '{task.id}'. {wording.describe(error)}")
    return AddContext(
        f"taskflow keeps this as the plan of '{task.id}', so don't write it again.\n{wording.describe(result)}"
    )


def note_clearing(conversation: Conversation, is_cleared: bool) -> None:
    """Until the person types something, a cleared conversation may turn out to have begun with a plan."""
    if is_cleared or was_cleared(conversation):
        conversation.remember(_CLEARED, is_cleared)


def was_cleared(conversation: Conversation) -> bool:
    return bool(conversation.recall(_CLEARED, bool))


def _store(task: Task, text: str, *, was_shown: bool) -> Result:
    # Hooks can't afford these imports on every event.
    from taskflow.store.audit import run_audited
    from taskflow.workflow.documents import writing
    from taskflow.workflow.gates import approval

    workspace, via = task.workspace, approval.Via.PLAN_MODE
    logged = partial(run_audited, workspace, via, AgentWording(workspace).describe)

    def write() -> Result:
        return writing.write(workspace, task.id, Document.PLAN, text)

    def approve() -> Result:
        if (written := load(workspace, task.id)).text(Document.PLAN) != text:
            raise Refused("Somebody changed the plan just after it was accepted.")
        return approval.approve(workspace, task.id, via, reviewed_fingerprint=approval.review_fingerprint(written))

    result = logged("write_solution_plan", {"task_id": task.id, "content": text}, write)
    return logged("approve", {"task_id": task.id}, approve) if was_shown else result
