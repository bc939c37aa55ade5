"""What an agent has left unfinished as it stops. Only work of the same turn counts, and it is reminded once."""

from contextlib import suppress

from taskflow.host import trust
from taskflow.model.errors import TaskflowError
from taskflow.model.status import Status
from taskflow.model.steps import Action, Notice, Step
from taskflow.text import quote_list
from taskflow.workflow.proving import run_state
from taskflow.workflow.rules import advice
from taskflow.workflow.rules.blockers import needs_approval
from taskflow.workflow.tasks.conversations import LOCK, Conversation
from taskflow.workflow.tasks.feature import features_of
from taskflow.workflow.tasks.task import Task, load

_WORKED_ON = "worked-on"
_CLAIMS = "claims"


def note_work(conversation: Conversation, task: Task) -> None:
    conversation.remember(_WORKED_ON, task.id)


def note_claim(conversation: Conversation, agent_id: str, task: Task, label: str) -> None:
    with conversation.workspace.lock(LOCK):
        others = [claim for claim in _claims(conversation) if claim[1:] != [task.id, label]]
        conversation.remember(_CLAIMS, [*others, [agent_id, task.id, label]])


def start_turn(conversation: Conversation) -> None:
    """A turn that the person interrupted ends without a stop. Sub-agents may outlast a turn."""
    _take_work(conversation)
    _take_claims(conversation, "")


def on_stop(conversation: Conversation, agent_id: str) -> Notice | None:
    """Forgets what it reports, so that it isn't reported again."""
    workspace, claims = conversation.workspace, _take_claims(conversation, agent_id)
    worked_on = None if agent_id else _take_work(conversation)
    with suppress(TaskflowError):  # A broken file is for the person, and every tool call reports it.
        if not workspace.config().gates.remind:
            return None
        for task_id, labels in claims.items():
            task = load(workspace, task_id)
            if (held := list(filter(task.is_held, labels))) and _is_agents_move(task):
                return Notice(f"You still hold {quote_list(held)} of '{task.id}'.", Step(Action.END_CLAIM, task.id))
        if worked_on and _is_agents_move(task := load(workspace, worked_on)):
            step = advice.next_step(task)
            if step.action is Action.COMPLETE and not _needs_trust(task):
                return Notice(f"Task '{task.id}' is not done yet: its items are, but it is still open.", step)
    return None


def _is_agents_move(task: Task) -> bool:
    return task.folder.exists and not task.status.is_closed and not _waits_for_person(task)


def _take_work(conversation: Conversation) -> str | None:
    if task_id := conversation.recall(_WORKED_ON, str):
        conversation.remember(_WORKED_ON, "")
    return task_id


def _take_claims(conversation: Conversation, agent_id: str) -> dict[str, list[str]]:
    """The labels that this agent has claimed, by task."""
    labels: dict[str, list[str]] = {}
    if any(claim[0] == agent_id for claim in _claims(conversation)):
        with conversation.workspace.lock(LOCK):
            claims = _claims(conversation)
            conversation.remember(_CLAIMS, [claim for claim in claims if claim[0] != agent_id])
        for _, task_id, label in (claim for claim in claims if claim[0] == agent_id):
            labels.setdefault(task_id, []).append(label)
    return labels


def _claims(conversation: Conversation) -> list[list[str]]:
    """Each is an agent's id, a task and a label."""
    return [claim for claim in conversation.recall(_CLAIMS, list[list[str]]) or [] if len(claim) == 3]


def _waits_for_person(task: Task) -> bool:
    return bool(
        task.status in (Status.BLOCKED, Status.PAUSED)
        or needs_approval(task)
        or run_state.pending_sign_off(task)
        or run_state.cancellation_notices(task)
        or any(feature.awaits_answer(task) for feature in features_of(task.workspace))
    )


def _needs_trust(task: Task) -> bool:
    return bool(task.config.checks and trust.untrusted(task.workspace, task.config.checks))
