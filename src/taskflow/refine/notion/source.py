"""The task source over one Notion database."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property

from taskflow.model import limits
from taskflow.model.errors import InvalidInput, NotFound, Refused
from taskflow.model.shapes import View
from taskflow.refine import tags as tag_rules
from taskflow.refine.notion import comments, images
from taskflow.refine.notion.api import Api, Json
from taskflow.refine.notion.description import Description
from taskflow.refine.notion.settings import notion_id
from taskflow.refine.notion.table import Table, tables_of
from taskflow.refine.source import Attachments, Listing, Revision, Ticket, untag_saved
from taskflow.store.workspace import Workspace
from taskflow.text import fingerprint

_EDITABLE_FIELDS = ("description", "append_description", "remove_tags")


class NotionSource:
    name = "notion"

    def __init__(self, workspace: Workspace, api: Api) -> None:
        self._workspace, self._api = workspace, api
        # By page id, as last read.
        self._pages: dict[str, Json] = {}
        self._table_of: dict[str, Table] = {}

    def query(self, status: str | None, *, tagged: bool) -> Listing:
        tables = [table for table in self._tables if not status or table.statuses_like(status)]
        if status and not tables:
            raise self._tables[0].unknown_status(status)
        tickets: list[Ticket] = []
        warning = None
        for table in tables:
            body = table.query_body(status, tagged=tagged)
            for listing in self._api.paginate("POST", f"data_sources/{table.id}/query", body):
                tickets += (self._ticket(table, page) for page in listing["results"] if page["object"] == "page")
                if listing.get("request_status", {}).get("type") == "incomplete":
                    warning = "Notion stopped at its limit of 10,000 rows, so there may be more."
        if tagged:  # Notion's filter lets any tag through.
            tickets = [ticket for ticket in tickets if tag_rules.requests_work(ticket.tags)]
        return Listing(tickets, warning)

    def get(self, task_id: str) -> Ticket:
        tables = self._tables  # First, so that an unshared database isn't reported as a missing page.
        if (page_id := notion_id(task_id)) is None:
            raise NotFound("Page not found in Notion: that is no page id. Take one from query_tasks.")
        page = self._api.request("GET", f"pages/{page_id}")
        table = next((table for table in tables if table.id == page["parent"].get("data_source_id")), None)
        if table is None:
            raise Refused("That page is not a task of the configured Notion database. Take an id from query_tasks.")
        if page.get("in_trash"):
            raise NotFound("Page not found in Notion: it is in the trash. Ask the user to restore it.")
        return self._ticket(table, page)

    def list_fields(self, ticket: Ticket) -> dict[str, str]:
        times = {key: self._pages[ticket.id][key] for key in ("created_time", "last_edited_time")}
        return {"description": self._description(ticket).preview()} | times

    def description(self, ticket: Ticket) -> str:
        return self._description(ticket).read()

    def comments(self, ticket: Ticket) -> str:
        return "\n\n".join(comments.read(self._api, ticket.id) or [])

    def attachments(self, ticket: Ticket) -> Attachments:
        return images.attachments_of(self._api, self._pages[ticket.id])

    def add_comment(self, ticket: Ticket, text: str) -> None:
        comments.post(self._api, ticket.id, text)

    def revise(self, ticket: Ticket, revision: Revision) -> View:
        _check_fields(revision)
        wanted, note = revision.fields, None
        properties = self._table_of[ticket.id].status_value(revision.status) if revision.status else {}
        with self._lock(ticket):
            if "description" in wanted:
                text = "\n\n".join(filter(None, [wanted["description"], wanted.get("append_description")]))
                note = self._description(self.get(ticket.id)).replace(text)
            elif addition := wanted.get("append_description"):
                note = self._description(self.get(ticket.id)).append(addition)
            if properties:
                self._api.request("PATCH", f"pages/{ticket.id}", {"properties": properties})
        return untag_saved(self, ticket, wanted.get("remove_tags", [])) | ({"note": note} if note else {})

    def remove_tags(self, ticket: Ticket, tags: Sequence[str]) -> list[str]:
        def build_body() -> Json:
            # Notion can only replace the whole list, so it is read again at the last moment, also after a wait.
            present = self.get(ticket.id).tags
            removed = tag_rules.to_remove(present, tags)
            left = [{"name": tag} for tag in present if tag not in removed]
            return {"properties": {table.tags_property: {"multi_select": left}} if removed else {}}

        table = self._table_of[ticket.id]
        with self._lock(ticket):
            return self._ticket(table, self._api.request("PATCH", f"pages/{ticket.id}", build_body)).tags

    def is_done_status(self, ticket: Ticket, status: str) -> bool:
        return self._table_of[ticket.id].is_done_status(status)

    def check_comment_rights(self) -> None:
        """Integrations lack them at first. Only reading can be tried without leaving a trace."""
        rows = self._api.request("POST", f"data_sources/{self._tables[0].id}/query", {"page_size": 1})["results"]
        for row in rows:
            self._api.request("GET", "comments", query={"block_id": row["id"]})

    @cached_property
    def _tables(self) -> list[Table]:
        return tables_of(self._api)

    def _ticket(self, table: Table, page: Json) -> Ticket:
        self._pages[page["id"]] = page
        self._table_of[page["id"]] = table
        return table.ticket(page)

    def _lock(self, ticket: Ticket) -> AbstractContextManager[None]:
        """Not the lock of local tasks, which must never wait for Notion. Pages share 16 lock files."""
        return self._workspace.lock(f"notion-{fingerprint(ticket.id)[0]}")

    def _description(self, ticket: Ticket) -> Description:
        return Description(self._workspace, self._api, self._table_of[ticket.id], self._pages[ticket.id])


def _check_fields(revision: Revision) -> None:
    given = list(revision.fields)
    if revision.reason:
        given.append("reason")
    if others := [name for name in given if name not in _EDITABLE_FIELDS]:
        raise InvalidInput(
            f"A Notion page takes only status, {', '.join(_EDITABLE_FIELDS)}. Leave out: {', '.join(others)}."
        )
    for text in (revision.fields.get("description"), revision.fields.get("append_description")):
        limits.require_within(len(text or ""), limits.PROSE_CHARACTERS, "The description")
