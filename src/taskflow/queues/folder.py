"""The files of one category."""

from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from taskflow.model import ids
from taskflow.model.errors import InvalidInput, NotFound
from taskflow.store import files
from taskflow.store.workspace import LOCAL, Workspace, display_path
from taskflow.text import caseless_key, fingerprint, normalize_name, quote_list

FOLDER = "_queues"
MCP_TASKS = ".mcp-tasks"
EDNL_FILE = "tasks.ednl"


class QueueFile(StrEnum):
    """The three files of a category, by the folder that each is in."""

    TASKS = "tasks"
    COMPLETE = "complete"
    PROMPTS = "prompts"


@dataclass(frozen=True)
class Queue:
    workspace: Workspace
    category: str

    def path(self, file: QueueFile) -> Path:
        name = _files(self.workspace, file).get(caseless_key(self.category), f"{self.category}.md")
        return _queue_path(self.workspace, file, name)

    def display_path(self, file: QueueFile) -> str:
        return f"{location(self.workspace)}/{file}/{self.path(file).name}"

    def read(self, file: QueueFile) -> str:
        return files.read_text(self.path(file), self.display_path(file)) or ""

    def write(self, file: QueueFile, text: str) -> None:
        # Our .gitignore doesn't reach into .mcp-tasks.
        draft = self.workspace.path(LOCAL, ".queue.tmp")
        files.write_via(draft, self.path(file), files.encode(text, self.display_path(file)))

    @property
    def lease_file(self) -> Path:
        return self.workspace.path(LOCAL, "queues", fingerprint(caseless_key(self.category)), "leases.json")

    @property
    def journal(self) -> Path:
        return self.lease_file.with_name("completing.json")


def lease_key(title: str, copy: int) -> str:
    """By title, not position, so that a lease survives edits. `copy` numbers the open items of that title from 1."""
    return f"{copy} {title}"


def split_lease_key(key: str) -> tuple[str, str]:
    copy, _, title = key.partition(" ")
    return copy, title


def location(workspace: Workspace) -> str:
    """From the project's top. A project that comes from mcp-tasks keeps its folder."""
    return MCP_TASKS if (workspace.root / MCP_TASKS).is_dir() else display_path(FOLDER)


def has_queues(workspace: Workspace) -> bool:
    return (workspace.root / location(workspace)).is_dir()


def ednl_warning(workspace: Workspace) -> str | None:
    """Says so if mcp-tasks keeps tasks here in its newer format."""
    with suppress(OSError):
        if (workspace.root / MCP_TASKS / EDNL_FILE).lstat().st_size:
            return (
                f"{MCP_TASKS}/{EDNL_FILE} is not read: taskflow reads only Markdown queues. "
                f"To queue its tasks, write each as '- [ ] text' in {MCP_TASKS}/tasks/<category>.md."
            )
    return None


def all_queues(workspace: Workspace) -> list[Queue]:
    names = {key: name for file in reversed(QueueFile) for key, name in _files(workspace, file).items()}
    return [Queue(workspace, normalize_name(names[key][:-3])) for key in sorted(names)]


def find(workspace: Workspace, category: str, *, may_be_new: bool = False) -> Queue:
    category, known = category.strip().removesuffix(".md"), all_queues(workspace)
    if queue := next((queue for queue in known if caseless_key(queue.category) == caseless_key(category)), None):
        return queue
    if not may_be_new:
        advice = f"There are: {quote_list([q.category for q in known], 20)}." if known else "Adding an item starts one."
        missing = f"Category {quote_list([category])} not found."
        raise NotFound(" ".join(filter(None, [missing, advice, ednl_warning(workspace)])))
    if not category or category.startswith(".") or len(category) > 50 or not ids.is_portable(f"{category}.md"):
        raise InvalidInput(f"Invalid category {quote_list([category])}. Use a short name, such as simple or bugfix.")
    return Queue(workspace, normalize_name(category))


@dataclass(frozen=True)
class QueueSettings:
    commit: bool = False
    checks: bool = False


def settings(workspace: Workspace) -> QueueSettings:
    return workspace.config().tables["queues"]


def _files(workspace: Workspace, file: QueueFile) -> dict[str, str]:
    return files.named_files(_queue_path(workspace, file), ".md")


def _queue_path(workspace: Workspace, *parts: str) -> Path:
    top, *below = location(workspace).split("/")
    return workspace.path(*below, *parts, top=top)
