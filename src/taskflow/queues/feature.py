"""How queues plug into the core."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from taskflow.model.errors import BrokenFile
from taskflow.queues import holders
from taskflow.queues.folder import FOLDER, MCP_TASKS, QueueFile, QueueSettings, all_queues, has_queues
from taskflow.workflow.tasks.conversations import Conversation
from taskflow.workflow.tasks.feature import Feature, Searchable


class QueuesFeature(Feature):
    data_folders = tuple(f"{FOLDER}/{file}" for file in QueueFile)
    folder = FOLDER
    config_table = ("queues", QueueSettings)

    def default_toolsets(self, environment: Mapping[str, str]) -> list[str]:
        return ["queues"] if has_queues(self.workspace) else []

    def open_paths(self) -> list[str]:
        return [f"/{MCP_TASKS}/**/*.md"]

    def has_work_for(self, conversation: Conversation) -> bool:
        return bool(holders.items_of(conversation))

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
