"""The task source over one Notion database."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from taskflow.model import limits
from taskflow.model.errors import NotFound, Refused
from taskflow.model.text import fingerprint
from taskflow.refine import tags as tag_rules
from taskflow.refine.notion import images, rich_text
from taskflow.refine.notion.addresses import notion_id
from taskflow.refine.notion.api import Api, Json
from taskflow.refine.notion.table import Table, tables_of
from taskflow.refine.source import Listing, Pictures, Revision, Ticket
from taskflow.store.workspace import LOCAL, Workspace, shown

_ITEMS_IN_A_COMMENT = 40  # Far below the size of a request, in any script.
_RECENT_COMMENTS = 5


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
            conditions: list[Json] = [{"property": table.tags, "multi_select": {"is_not_empty": True}}] * tagged
            conditions += [{"or": [*map(table.status_filter, table.statuses_like(status))]}] if status else []
            order = {"sorts": [{"timestamp": "created_time", "direction": "ascending"}]}
            question = order | ({"filter": {"and": conditions}} if conditions else {})
            for listing in self._api.pages("POST", f"data_sources/{table.id}/query", question):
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

    def description(self, ticket: Ticket) -> str:
        return self._description(ticket)[1]

    def comments(self, ticket: Ticket) -> str:
        return "\n\n".join(self._comments(ticket) or [])

    def pictures(self, ticket: Ticket) -> Pictures:
        return images.pictures_of(self._api, self._pages[ticket.id][1])

    def add_comment(self, ticket: Ticket, text: str) -> None:
        items = rich_text.from_text(text)
        for start in range(0, len(items), _ITEMS_IN_A_COMMENT):
            self._post_comment(ticket, items[start : start + _ITEMS_IN_A_COMMENT])

    def revise(self, ticket: Ticket, revision: Revision) -> str | None:
        table, page = self._pages[ticket.id]
        properties = table.status_value(revision.status) if revision.status else {}
        kept = None
        if revision.description is not None or revision.append_description:
            place, old, is_whole = self._description(ticket)
            addition = revision.append_description
            if revision.description is not None:
                new = "\n\n".join(filter(None, [revision.description, addition]))
                items = _within_limit(rich_text.from_text(new)) if place else []
                kept = self._keep(ticket, old, is_whole=is_whole) if old.strip() and old != new else None
                if not place:
                    self._patch_body(ticket, {"type": "replace_content", "replace_content": {"new_str": new}})
                properties |= {place: {"rich_text": items}} if place else {}
            elif addition and not place:
                self._append_to_body(ticket, addition)
            elif addition and place and not _ends_with(old, addition):
                items = rich_text.for_resending(page["properties"][place]["rich_text"])
                properties[place] = {
                    "rich_text": _within_limit(items + rich_text.from_text("\n\n" * bool(old) + addition))
                }
        if properties:
            self._ticket(table, self._api.request("PATCH", f"pages/{ticket.id}", {"properties": properties}))
        return kept

    def remove_tags(self, ticket: Ticket, tags: Sequence[str]) -> list[str]:
        # Notion can only replace the whole list, so it is read again at the last moment.
        with self._workspace.lock(f"notion-{fingerprint(ticket.id)[0]}"):
            present = self.get(ticket.id).tags
            going = tag_rules.to_remove(present, tags)
            left = [tag for tag in present if tag not in going]
            if going:
                value = {self._pages[ticket.id][0].tags: {"multi_select": [{"name": tag} for tag in left]}}
                self._api.request("PATCH", f"pages/{ticket.id}", {"properties": value})
            return left

    def means_done(self, ticket: Ticket, status: str) -> bool:
        return self._pages[ticket.id][0].means_done(status)

    @cached_property
    def _tables(self) -> list[Table]:
        return tables_of(self._api)

    def _ticket(self, table: Table, page: Json) -> Ticket:
        self._pages[page["id"]] = (table, page)
        return table.ticket(page)

    def _description(self, ticket: Ticket) -> tuple[str | None, str, bool]:
        """Its property, or None for the page's body; its text; and whether that is all of it."""
        table, page = self._pages[ticket.id]
        for name in table.descriptions:
            if (text := rich_text.to_text(page["properties"][name]["rich_text"])).strip():
                return name, text, True
        body = self._body(ticket)
        is_whole = not (body["truncated"] or body["unknown_block_ids"])
        if body["markdown"].strip() or not is_whole or not table.descriptions:
            return None, body["markdown"], is_whole
        return table.descriptions[0], "", True

    def _body(self, ticket: Ticket) -> Json:
        return self._api.request("GET", f"pages/{ticket.id}/markdown")

    def _patch_body(self, ticket: Ticket, change: Json) -> None:
        # Never with allow_deleting_content: Notion then refuses a change that would delete a child page.
        self._api.request("PATCH", f"pages/{ticket.id}/markdown", change)

    def _append_to_body(self, ticket: Ticket, text: str) -> None:
        def has_arrived() -> bool | None:
            body = self._body(ticket)
            return None if body["truncated"] else _ends_with(body["markdown"], text)

        change = {"type": "insert_content", "insert_content": {"content": text}}
        self._api.request_once("PATCH", f"pages/{ticket.id}/markdown", change, has_arrived)

    def _keep(self, ticket: Ticket, old: str, *, is_whole: bool) -> str:
        if not is_whole:
            raise Refused("Notion gave only part of this page, so replacing it would lose the rest. Use add_comment.")
        with suppress(Refused):  # No right to comment.
            self.add_comment(ticket, f"The description before it was replaced:\n\n{old}")
            return "The old description is in a comment on the page."
        path = (LOCAL, "notion", f"{ticket.id}-{fingerprint(old)}.md")
        with self._workspace.lock("notion"):
            self._workspace.write(*path, text=old)
        return f"The old description is in {shown(*path)}."

    def _post_comment(self, ticket: Ticket, items: list[Json]) -> None:
        def has_arrived() -> bool | None:
            comments, words = self._comments(ticket), "".join(item["text"]["content"] for item in items).split()
            return None if comments is None else any(each.split() == words for each in comments[-_RECENT_COMMENTS:])

        self._api.request_once("POST", "comments", {"parent": {"page_id": ticket.id}, "rich_text": items}, has_arrived)

    def _comments(self, ticket: Ticket) -> list[str] | None:
        """Oldest first. None without the right to read them."""
        with suppress(Refused):
            listings = self._api.pages("GET", "comments", {"block_id": ticket.id})
            return [rich_text.to_text(comment["rich_text"]) for listing in listings for comment in listing["results"]]
        return None


def _within_limit(items: list[Json]) -> list[Json]:
    limits.require_within(len(items), rich_text.MOST_ITEMS, "The description", "pieces of up to 2,000 characters")
    return items


def _ends_with(text: str, ending: str) -> bool:
    """By letters and digits, since Notion rewrites Markdown. This tells a retry from a new addition."""
    text, ending = ("".join(filter(str.isalnum, each)) for each in (text, ending))
    return len(ending) >= 20 and text.endswith(ending)
