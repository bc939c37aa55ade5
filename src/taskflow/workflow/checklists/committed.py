"""The items that a task's checklist has had in git."""

from contextlib import suppress
from pathlib import Path

from taskflow.model import checklist
from taskflow.model.checklist import Item
from taskflow.model.documents import Document
from taskflow.model.errors import BrokenFile
from taskflow.store.repository import Repository
from taskflow.workflow.tasks.task import Task

_FILE = Document.CHECKLIST.file
_NO_DOWNLOAD = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}  # In a partial clone.


def items(task: Task, *, on_any_branch: bool = False) -> dict[str, Item]:
    """By label, each as it was last committed."""
    if not (repository := Repository.holding(task.workspace.store)):
        return {}

    def git(*arguments: str, stdin: str = "") -> str:
        return repository.attempt(*arguments, stdin=stdin, variables=_NO_DOWNLOAD).stdout

    path = repository.pathspec(Path(task.folder.path, _FILE))
    if not (on_any_branch or git("ls-tree", "HEAD", "--", path)):
        return {}
    # --remove-empty stops where the file began, and so before a deleted task of the same id.
    options = (
        "--remove-empty",
        "--topo-order",
        "--root",
        "--raw",
        "--no-abbrev",
        "--no-renames",
        "--no-show-signature",
    )
    log = git("log", *options, "--format=", *(("--all", "--reflog") if on_any_branch else ("HEAD",)), "--", path)
    blobs = [line.split()[3] for line in log.split("\n") if line.startswith(":")]
    found: dict[str, Item] = {}
    for text in git("cat-file", "--batch=\x01", stdin="".join(f"{blob}\n" for blob in blobs)).split("\x01\n"):
        with suppress(BrokenFile):
            found = {item["label"]: item for item in checklist.parse(text, _FILE)} | found
    return found
