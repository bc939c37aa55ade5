"""The task source over one Notion database."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from typing import NamedTuple

from taskflow.model import limits
from taskflow.model.errors import InvalidInput, NotFound, Refused
from taskflow.model.shapes import View
from taskflow.model.text import fingerprint
from taskflow.refine import tags as tag_rules
from taskflow.refine.notion import images, rich_text
from taskflow.refine.notion.addresses import notion_id
from taskflow.refine.notion.api import Api, Json
from taskflow.refine.notion.table import Table, tables_of
from taskflow.refine.source import OLD_DESCRIPTION, Attachments, Listing, Revision, Ticket, untag_saved
from taskflow.store.workspace import LOCAL, Workspace, display_path

_ITEMS_IN_A_COMMENT = 40  # Far below the size of a request, in any script.
_RECENT_COMMENTS = 4
_TELLING_LETTERS = 20  # A shorter text may end a description by chance.
_FIELDS = ("description", "append_description", "remove_tags")


class _Description(NamedTuple):
    place: str | None  # A property, or None for the page's body.
    text: str
    is_whole: bool = True


class NotionSource:
    name = "notion"

    def __init__(self, workspace: Workspace, api: Api) -> None:
        self._workspace, self._api = workspace, api
        self._pages: dict[str, tuple[Table, Json]] = {}

    def query(self, status: str | None, *, tagged: bool) -> Listing:
        tables = [table for table in self._tables if not status or table.statuses_like(status)]
        if status and not tables:
            raise self._tables[0].unknown_status(status)
        tickets: list[Ticket] = []
        warning = None
        for table in tables:
            for listing in self._api.pages(
                "POST", f"data_sources/{table.id}/query", table.question(status, tagged=tagged)
            ):
                tickets += (self._ticket(table, page) for page in listing["results"] if page["object"] == "page")
                if listing.get("request_status", {}).get("type") == "incomplete":
                    warning = "Notion stopped at its limit of 10,000 rows, so there may be more."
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
        page, described = self._pages[ticket.id][1], self._described_in_property(ticket)
        times = {key: page[key] for key in ("created_time", "last_edited_time")}
        return {"description": described.text if described else ""} | times

    def description(self, ticket: Ticket) -> str:
        return self._description(ticket).text

    def comments(self, ticket: Ticket) -> str:
        return "\n\n".join(self._comments(ticket) or [])

    def attachments(self, ticket: Ticket) -> Attachments:
        return images.attachments_of(self._api, self._pages[ticket.id][1])

    def add_comment(self, ticket: Ticket, text: str) -> None:
        items = rich_text.from_text(text)
        parts = [items[start : start + _ITEMS_IN_A_COMMENT] for start in range(0, len(items), _ITEMS_IN_A_COMMENT)]
        for number, part in enumerate(parts):
            self._post_comment(ticket, part, parts[: number + 1].count(part), _RECENT_COMMENTS + len(parts))

    def revise(self, ticket: Ticket, revision: Revision) -> View:
        _check_fields(revision)
        wanted, kept = revision.fields, None
        properties = self._pages[ticket.id][0].status_value(revision.status) if revision.status else {}
        with self._lock(ticket):
            if "description" in wanted:
                text = "\n\n".join(filter(None, [wanted["description"], wanted.get("append_description")]))
                kept = self._replace(self.get(ticket.id), text)
            elif addition := wanted.get("append_description"):
                self._append(self.get(ticket.id), addition)
            if properties:
                self._set(ticket, properties)
        return untag_saved(self, ticket, wanted.get("remove_tags", [])) | ({"note": kept} if kept else {})

    def remove_tags(self, ticket: Ticket, tags: Sequence[str]) -> list[str]:
        def without_them() -> Json:
            # Notion can only replace the whole list, so it is read again at the last moment, also after a wait.
            present = self.get(ticket.id).tags
            going = tag_rules.to_remove(present, tags)
            left = [{"name": tag} for tag in present if tag not in going]
            return {"properties": {table.tags: {"multi_select": left}} if going else {}}

        table = self._pages[ticket.id][0]
        with self._lock(ticket):
            return self._ticket(table, self._api.request("PATCH", f"pages/{ticket.id}", without_them)).tags

    def is_done_status(self, ticket: Ticket, status: str) -> bool:
        return self._pages[ticket.id][0].is_done_status(status)

    def check_comment_rights(self) -> None:
        """Integrations lack them at first. Only reading can be tried without leaving a trace."""
        rows = self._api.request("POST", f"data_sources/{self._tables[0].id}/query", {"page_size": 1})["results"]
        for row in rows:
            self._api.request("GET", "comments", query={"block_id": row["id"]})

    @cached_property
    def _tables(self) -> list[Table]:
        return tables_of(self._api)

    def _ticket(self, table: Table, page: Json) -> Ticket:
        self._pages[page["id"]] = (table, page)
        return table.ticket(page)

    def _lock(self, ticket: Ticket) -> AbstractContextManager[None]:
        """Not the lock of local tasks, which must never wait for Notion. Pages share 16 lock files."""
        return self._workspace.lock(f"notion-{fingerprint(ticket.id)[0]}")

    def _set(self, ticket: Ticket, properties: Json) -> None:
        self._api.request("PATCH", f"pages/{ticket.id}", {"properties": properties})

    def _description(self, ticket: Ticket) -> _Description:
        if described := self._described_in_property(ticket):
            return described
        body, properties = self._body(ticket), self._pages[ticket.id][0].descriptions
        return body if body.text.strip() or not body.is_whole or not properties else _Description(properties[0], "")

    def _described_in_property(self, ticket: Ticket) -> _Description | None:
        table, page = self._pages[ticket.id]
        for name in table.descriptions:
            if (text := rich_text.to_markdown(page["properties"][name]["rich_text"])).strip():
                return _Description(name, text)
        return None

    def _body(self, ticket: Ticket) -> _Description:
        body = self._api.request("GET", f"pages/{ticket.id}/markdown")
        return _Description(None, body["markdown"], not (body["truncated"] or body["unknown_block_ids"]))

    def _replace(self, ticket: Ticket, text: str) -> str | None:
        """Returns a word on where the old text is."""
        old = self._description(ticket)
        if not old.is_whole:
            raise Refused("Notion gave only part of this page, so replacing it would lose the rest. Use add_comment.")
        properties = _text_property(old.place, rich_text.from_text(text)) if old.place else None
        kept = self._keep(ticket, old.text) if old.text.strip() not in ("", text.strip()) else None
        if properties:
            self._set(ticket, properties)
        else:
            # Never with allow_deleting_content: Notion then refuses a change that would delete a child page.
            change = {"type": "replace_content", "replace_content": {"new_str": text}}
            self._api.request("PATCH", f"pages/{ticket.id}/markdown", change)
        return kept

    def _append(self, ticket: Ticket, text: str) -> None:
        def has_arrived() -> bool | None:
            body = self._body(ticket)
            if body.text != old.text and _letters(body.text).endswith(_letters(text)):
                return True
            return False if body == old and body.is_whole else None

        old = self._description(ticket)
        if len(_letters(text)) >= _TELLING_LETTERS and _letters(old.text).endswith(_letters(text)):
            return  # The agent is retrying a call that took effect.
        if old.place:
            items = rich_text.for_resending(self._pages[ticket.id][1]["properties"][old.place]["rich_text"])
            items += rich_text.from_text(f"\n\n{text}" if old.text else text)
            self._set(ticket, _text_property(old.place, items))
        else:
            change = {"type": "insert_content", "insert_content": {"content": text}}
            self._api.request_once("PATCH", f"pages/{ticket.id}/markdown", change, has_arrived)

    def _keep(self, ticket: Ticket, old: str) -> str:
        with suppress(Refused):  # No right to comment.
            self.add_comment(ticket, f"{OLD_DESCRIPTION}\n\n{old}")
            return "The old description is in a comment on the page."
        path = (LOCAL, "notion", f"{ticket.id}-{fingerprint(old)}.md")
        self._workspace.write(*path, text=old)
        return f"The old description is in {display_path(*path)}."

    def _post_comment(self, ticket: Ticket, items: list[Json], copies: int, among_last: int) -> None:
        """`copies` is more than one where a long comment has parts that are alike."""

        def has_arrived() -> bool | None:
            if (comments := self._comments(ticket)) is None:
                return None
            return [comment.split() for comment in comments[-among_last:]].count(words) >= copies

        words = "".join(str(item["text"]["content"]) for item in items).split()
        if not has_arrived():  # The agent may be retrying a call that took effect.
            comment = {"parent": {"page_id": ticket.id}, "rich_text": items}
            self._api.request_once("POST", "comments", comment, has_arrived)

    def _comments(self, ticket: Ticket) -> list[str] | None:
        """Oldest first. None without the right to read them."""
        with suppress(Refused):
            listings = self._api.pages("GET", "comments", {"block_id": ticket.id})
            return [rich_text.to_text(comment["rich_text"]) for listing in listings for comment in listing["results"]]
        return None


def _check_fields(revision: Revision) -> None:
    given = list(revision.fields)
    if revision.reason:
        given.append("reason")
    if others := [name for name in given if name not in _FIELDS]:
        raise InvalidInput(f"A Notion page takes only status, {', '.join(_FIELDS)}. Leave out: {', '.join(others)}.")
    for text in (revision.fields.get("description"), revision.fields.get("append_description")):
        limits.require_within(len(text or ""), limits.PROSE_CHARACTERS, "The description")


def _text_property(name: str, items: list[Json]) -> Json:
    limits.require_within(len(items), rich_text.MOST_ITEMS, "The description", "pieces of up to 2,000 characters")
    return {name: {"rich_text": items}}


def _letters(text: str) -> str:
    """What stays the same when Notion rewrites Markdown."""
    return "".join(filter(str.isalnum, text))
