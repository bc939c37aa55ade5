"""The store's own tasks as a source."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from taskflow.model.documents import COMMENTS_FILE
from taskflow.model.shapes import choose
from taskflow.model.status import Status
from taskflow.refine import tags as tag_rules
from taskflow.refine.source import IMAGE_BYTES, Listing, Pictures, Revision, Ticket, status_key
from taskflow.store.workspace import Workspace
from taskflow.tracker import tasks
from taskflow.tracker.fields import Fields
from taskflow.workflow import comments
from taskflow.workflow.catalog import Catalog, Filters
from taskflow.workflow.checks import Progress
from taskflow.workflow.task import editing, load

_IMAGE = re.compile(r"!\[[^\]\n]{0,500}]\(\s*(?:<([^>\n]{1,2000})>|([^\s)]{1,2000}))")


class LocalSource:
    name = "local"

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def query(self, status: str | None, *, tagged: bool) -> Listing:
        found = Catalog(self._workspace).select(Filters(status=local_status(status)))
        return Listing(
            [Ticket(t.id, t.title, t.status, t.priority, list(t.tags)) for t in found if t.tags or not tagged]
        )

    def get(self, task_id: str) -> Ticket:
        task = load(self._workspace, task_id).require_existing()
        return Ticket(task.id, task.title, task.status, task.priority, task.require_record().get("tags", []))

    def description(self, ticket: Ticket) -> str:
        return load(self._workspace, ticket.id).record.get("description", "")

    def comments(self, ticket: Ticket) -> str:
        return load(self._workspace, ticket.id).file_text(COMMENTS_FILE) or ""

    def pictures(self, ticket: Ticket) -> Pictures:
        """Those that the description shows, from the task's folder or the project's."""
        pictures, folder = Pictures(), Path(load(self._workspace, ticket.id).folder.path)
        for address in dict.fromkeys(match[1] or match[2] for match in _IMAGE.finditer(self.description(ticket))):
            pictures.add(address, None if pictures.is_full else self._image(folder, unquote(address)))
        return pictures

    def add_comment(self, ticket: Ticket, text: str) -> None:
        with editing(self._workspace, ticket.id) as task:
            comments.append(task, "agent", text)

    def revise(self, ticket: Ticket, revision: Revision) -> str | None:
        kept = self.keep_description(ticket, revision.description)
        wanted = Fields(description=revision.description, append_description=revision.append_description)
        tasks.update(self._workspace, ticket.id, wanted, Progress(), local_status(revision.status))
        return kept

    def keep_description(self, ticket: Ticket, replacement: str | None) -> str | None:
        old = self.description(ticket)
        if replacement in (None, old) or not old.strip():
            return None
        if not self.comments(ticket).rstrip().endswith(old.strip()):
            self.add_comment(ticket, f"The description before it was replaced:\n\n{old}")
        return f"The old description is in {COMMENTS_FILE}."

    def remove_tags(self, ticket: Ticket, tags: Sequence[str]) -> list[str]:
        with editing(self._workspace, ticket.id) as task:
            present = task.record.get("tags", [])
            going = tag_rules.to_remove(present, tags)
            task.save_record(task.record | {"tags": [tag for tag in present if tag not in going]})
            return task.record.get("tags", [])

    def means_done(self, ticket: Ticket, status: str) -> bool:
        return local_status(status) is Status.DONE

    def _image(self, folder: Path, name: str) -> bytes | None:
        for start in (folder, self._workspace.root):
            with suppress(OSError, ValueError):
                path = Path(os.path.realpath(start / name))
                inside = path.is_relative_to(self._workspace.root) or path.is_relative_to(self._workspace.store)
                if inside and path.is_file() and path.stat().st_size <= IMAGE_BYTES:
                    return path.read_bytes()
        return None


def local_status(name: str | None) -> Status | None:
    return choose(Status, status_key(name), "status") if name else None
