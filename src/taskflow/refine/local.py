"""The store's own tasks as a source."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from taskflow.model.documents import COMMENTS_FILE
from taskflow.model.shapes import View
from taskflow.model.status import Status
from taskflow.refine import tags as tag_rules
from taskflow.refine.source import IMAGE_BYTES, OLD_DESCRIPTION, Attachments, Listing, Revision, Ticket
from taskflow.store.workspace import Workspace
from taskflow.text import normalize_text
from taskflow.tracker import tasks
from taskflow.tracker.fields import Changes, parse_status
from taskflow.workflow.tasks import comments
from taskflow.workflow.tasks.catalog import Catalog, Filters
from taskflow.workflow.tasks.task import editing, load

_IMAGE = re.compile(r"!\[[^\]\n]{0,500}]\(\s*(?:<([^>\n]{1,2000})>|([^\s)]{1,2000}))")


class LocalSource:
    name = "local"

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def query(self, status: str | None, *, tagged: bool) -> Listing:
        found = Catalog(self._workspace).select(Filters(status=parse_status(status)))
        if tagged:
            found = [task for task in found if tag_rules.requests_work(list(task.tags))]
        return Listing([Ticket(t.id, t.details.title, t.status, t.priority, list(t.tags)) for t in found])

    def get(self, task_id: str) -> Ticket:
        task = load(self._workspace, task_id).require_existing()
        return Ticket(task.id, task.title, task.status, task.priority, task.require_record().get("tags", []))

    def list_fields(self, ticket: Ticket) -> dict[str, str]:
        return {"description": self.description(ticket)}

    def description(self, ticket: Ticket) -> str:
        return load(self._workspace, ticket.id).record.get("description", "")

    def comments(self, ticket: Ticket) -> str:
        return load(self._workspace, ticket.id).file_text(COMMENTS_FILE) or ""

    def attachments(self, ticket: Ticket) -> Attachments:
        """Those that the description shows, from the task's folder or the project's."""
        attachments, folder = Attachments(), Path(load(self._workspace, ticket.id).folder.path)
        for address in dict.fromkeys(match[1] or match[2] for match in _IMAGE.finditer(self.description(ticket))):
            attachments.add(address, None if attachments.is_full else self._image(folder, unquote(address)))
        return attachments

    def add_comment(self, ticket: Ticket, text: str) -> None:
        with editing(self._workspace, ticket.id) as task:
            comments.append(task, "agent", text)

    def revise(self, ticket: Ticket, revision: Revision) -> View:
        wanted, status = revision.fields, parse_status(revision.status)
        old = self.description(ticket).strip()
        # Changes and tags are in one file, so they are saved together or not at all.
        named = wanted.get("remove_tags", [])
        wanted = wanted | {"remove_tags": named + tag_rules.to_remove(ticket.tags, named)}
        view = tasks.update(self._workspace, ticket.id, wanted, revision.progress, status, revision.reason)
        # Only now, since the update may be refused. Until then the task's history has the old text.
        kept = self._keep_description(ticket, wanted, old)
        return view | ({"note": f"The old description is in {COMMENTS_FILE}."} if kept else {})

    def remove_tags(self, ticket: Ticket, tags: Sequence[str]) -> list[str]:
        with editing(self._workspace, ticket.id) as task:
            present = task.record.get("tags", [])
            removed = tag_rules.to_remove(present, tags)
            task.save_record(task.record | {"tags": [tag for tag in present if tag not in removed]})
            return task.record.get("tags", [])

    def is_done_status(self, ticket: Ticket, status: str) -> bool:
        return parse_status(status) is Status.DONE

    def _keep_description(self, ticket: Ticket, wanted: Changes, old: str) -> bool:
        """Only for a rewrite. For an ordinary edit, the task's history is enough."""
        is_rewrite = tag_rules.REWRITE.matching_tags([*ticket.tags, *wanted.get("remove_tags", [])])
        if "description" not in wanted or not is_rewrite:
            return False
        with editing(self._workspace, ticket.id) as task:
            if old in ("", task.record.get("description", "").strip()):
                return False
            if not normalize_text(task.file_text(COMMENTS_FILE) or "").rstrip().endswith(normalize_text(old)):
                comments.append(task, "agent", f"{OLD_DESCRIPTION}\n\n{old}")
            return True

    def _image(self, folder: Path, name: str) -> bytes | None:
        for start in (folder, self._workspace.root):
            with suppress(OSError, ValueError):
                path = Path(os.path.realpath(start / name))
                inside = path.is_relative_to(self._workspace.root) or path.is_relative_to(self._workspace.store)
                if inside and path.is_file() and path.stat().st_size <= IMAGE_BYTES:
                    return path.read_bytes()
        return None
