"""Who has taken which queue item."""

from taskflow.queues.folder import Queue
from taskflow.store import leases
from taskflow.workflow.tasks import conversations
from taskflow.workflow.tasks.conversations import Conversation

_SUBJECT = "queue"


def lease_key(title: str, copy: int) -> str:
    """A lease goes by title, not position, so it survives edits to the rest of the queue."""
    return f"{copy} {title}"


def bind(conversation: Conversation, category: str, title: str) -> None:
    """Note that the conversation took an item. Sub-agents share the conversation, so it may have several."""
    with conversation.workspace.lock(conversations.LOCK):
        conversation.remember(_SUBJECT, [*items_of(conversation), [category, title]])


def items_of(conversation: Conversation) -> list[list[str]]:
    """The category and title of each item that it took and that is not yet completed."""
    taken = (item for item in conversation.recall(_SUBJECT, list[list[str]]) or [] if len(item) == 2)
    return [[category, title] for category, title in taken if _is_taken(Queue(conversation.workspace, category), title)]


def _is_taken(queue: Queue, title: str) -> bool:
    """Slow work outlasts its lease, so one that has run out counts."""
    return any(key.partition(" ")[2] == title for key in leases.load(queue.lease_file))
