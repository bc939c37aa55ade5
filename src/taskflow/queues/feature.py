"""How queues plug into the core, and which items a conversation has claimed."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from taskflow.model.errors import BrokenFile
from taskflow.queues.folder import (
    FOLDER,
    MCP_TASKS,
    Queue,
    QueueFile,
    QueueSettings,
    all_queues,
    has_queues,
    split_lease_key,
)
from taskflow.store import leases
from taskflow.workflow.tasks import conversations
from taskflow.workflow.tasks.conversations import Conversation
from taskflow.workflow.tasks.feature import Feature, Searchable

_CONVERSATION_KEY = "queue"


class QueuesFeature(Feature):
    data_folders = tuple(f"{FOLDER}/{file}" for file in QueueFile)
    folder = FOLDER
    config_table = ("queues", QueueSettings)

    def default_toolsets(self, environment: Mapping[str, str]) -> list[str]:
        return ["queues"] if has_queues(self.workspace) else []

    def open_paths(self) -> list[str]:
        return [f"/{MCP_TASKS}/**/*.md"]

    def has_work_for(self, conversation: Conversation) -> bool:
        return bool(_claimed_items(conversation))

    def searchable(self) -> Iterator[Searchable]:
        from taskflow.queues.contents import ItemFile

        for queue in all_queues(self.workspace):
            for file, kind in ((QueueFile.TASKS, "queue item"), (QueueFile.COMPLETE, "completed queue item")):
                with suppress(BrokenFile, OSError):
                    for entry in ItemFile(queue, file).entries:
                        yield Searchable(queue.display_path(file), kind, entry.title, entry.text)

    def problems(self) -> list[str]:
        from taskflow.queues.overview import broken_files

        return list(broken_files(self.workspace))


def remember_claim(conversation: Conversation, category: str, title: str) -> None:
    """Sub-agents share the conversation, so it may hold several items."""
    with conversation.workspace.lock(conversations.LOCK):
        conversation.remember(_CONVERSATION_KEY, [*_claimed_items(conversation), [category, title]])


def _claimed_items(conversation: Conversation) -> list[list[str]]:
    """The category and title of each item that it took and that is not yet completed."""
    taken = (item for item in conversation.recall(_CONVERSATION_KEY, list[list[str]]) or [] if len(item) == 2)
    return [
        [category, title] for category, title in taken if _has_lease(Queue(conversation.workspace, category), title)
    ]


def _has_lease(queue: Queue, title: str) -> bool:
    """Slow work outlasts its lease, so an expired one counts."""
    return any(split_lease_key(key)[1] == title for key in leases.load(queue.lease_file))
