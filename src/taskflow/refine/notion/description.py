"""A page's description, which is a text property or the page's body: reading, replacing and appending."""

import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, unquote

from taskflow.model import limits
from taskflow.model.errors import InvalidInput, NotFound, Refused, TaskflowError, TooLarge
from taskflow.model.steps import for_agent
from taskflow.refine.notion import comments, rich_text
from taskflow.refine.notion.api import Api, Json
from taskflow.refine.notion.images import is_upload
from taskflow.refine.notion.table import Table
from taskflow.refine.source import OLD_DESCRIPTION
from taskflow.store.workspace import LOCAL, Workspace, display_path
from taskflow.text import fingerprint, quote_list

_MIN_LETTERS_FOR_RETRY = 20  # A shorter text may end a description by chance.
_LARGE_WRITE = 5_000  # Characters. A larger write may take longer than a request can wait.
_MENTIONS_IN_A_PAGE = 25  # A page comes with no more than these of each property.

_CODE = re.compile(r"^[ \t]*(`{3,})[^`\n]*\n.*?^[ \t]*\1[ \t]*$|(?<!\\)`[^`\n]+`", re.MULTILINE | re.DOTALL)
# The address in such a tag is the block's own, not that of the bookmark's or embed's target.
_UNKNOWN_BLOCK = re.compile(r'(?<!\\)<unknown(\s+\w+="[^>\n]*|\s*/)>')
_BLOCK_TAG = re.compile(r"^[ \t]*<([a-z][\w-]*)(?:\s[^<>\n]*)?/?>", re.MULTILINE)
# Any other block, such as meeting notes, a synced block or one that Notion adds later, may hold more than it shows.
_PLAIN_TAG = re.compile(
    r"callout|details|summary|columns?|table|colgroup|col|t[rdh]|table_of_contents|empty-block|span|br|mention-.+"
    r"|audio|video|file|pdf|page|database|unknown"
)
_BLOCK_TYPE = re.compile(r'alt="([\w -]{1,40})"')
_FILE = re.compile(r'!\[(?:\\.|[^\]\\\n]|\](?!\())*\]\(([^)\s]+)|<\w+ [^<>\n]*?src="([^"]+)"')


class _Content(NamedTuple):
    property_name: str | None  # None for the page's body.
    text: str
    items: tuple[Json, ...] = ()  # A property's rich text.
    is_complete: bool = True


class Description:
    """A write replaces what others wrote since the read, so the page is read again after each wait for Notion."""

    def __init__(self, workspace: Workspace, api: Api, table: Table, page: Json) -> None:
        self._workspace, self._api, self._table, self._page = workspace, api, table, page
        self._id: str = page["id"]

    def preview(self) -> str:
        """What is known without a request."""
        name = self._property_with_text()
        return rich_text.to_markdown(self._page["properties"][name]["rich_text"]) if name else ""

    def read(self) -> str:
        return self._content().text

    def replace(self, text: str) -> str | None:
        """Returns a note on where the old text is.

        That goes to a file before the write, and to a comment only after it, so that the comment is never untrue.
        """

        def build_body() -> Json:
            nonlocal old
            present = self._read_again(old.property_name)
            _require_replaceable(present)
            if _letters(present.text) != _letters(text):  # Else an earlier try may have arrived.
                old = present
            if needs_backup():
                self._workspace.write(*self._backup_path(old), text=old.text)
            return request

        def needs_backup() -> bool:
            return old.text.strip() not in ("", text.strip())

        def has_arrived() -> bool | None:
            body = self._body()
            if body.text == old.text != text:
                return False
            return _letters(body.text) == _letters(text) or None

        old = self._content()
        try:
            if old.property_name:
                request = _property_change(old.property_name, rich_text.from_text(text))
                self._api.request("PATCH", f"pages/{self._id}", build_body)
            else:
                # Never with allow_deleting_content: Notion then refuses a change that would delete a child page.
                request = _body_change("replace_content", {"new_str": text}, len(old.text) + len(text))
                self._api.request_once("PATCH", f"pages/{self._id}/markdown", build_body, has_arrived)
        except TaskflowError as error:
            if self._workspace.path(*self._backup_path(old)).exists():
                error.add_note(f"A copy of the description as it was is in {display_path(*self._backup_path(old))}.")
            raise
        return self._move_backup_to_comment(old) if needs_backup() else None

    def append(self, text: str) -> str | None:
        """Returns a note on where the text is, if that is not with the rest."""
        old = self._content()
        if old.property_name is None:
            self._append_to_body(old, text)
        elif not (_is_retry(old, text) or self._append_to_property(old.property_name, old, text)):
            self._append_to_body(self._body(), text)
            return (
                f"Notion can't take the property {old.property_name} back whole, so the addition is in the page's body."
            )
        return None

    def _append_to_property(self, name: str, old: _Content, text: str) -> bool:
        """Notion can only replace a property. Returns False, with nothing changed, if it won't take what is there."""

        def build_body() -> Json:
            present = self._read_again(name)
            if present.text != old.text and present.text.endswith(text):  # An earlier try has arrived.
                return {"properties": {}}
            addition = rich_text.from_text(f"\n\n{text}" if present.text else text)
            return _property_change(name, rich_text.to_writable(present.items) + addition)

        try:
            self._api.request("PATCH", f"pages/{self._id}", build_body)
        except TooLarge:
            return False
        except (InvalidInput, NotFound):
            # A link may be one that Notion no longer accepts, and a mentioned page may not be shared.
            if any(item["type"] == "mention" or item.get("href") for item in old.items):
                return False
            raise
        return True

    def _append_to_body(self, old: _Content, text: str) -> None:
        def has_arrived() -> bool | None:
            body = self._body()
            if body.text != old.text and _letters(body.text).endswith(_letters(text)):
                return True
            return False if body == old and body.is_complete else None

        if not _is_retry(old, text):
            change = _body_change("insert_content", {"content": text}, len(old.text) + len(text))
            self._api.request_once("PATCH", f"pages/{self._id}/markdown", change, has_arrived)

    def _backup_path(self, old: _Content) -> tuple[str, ...]:
        return LOCAL, "notion", f"{self._id}-{fingerprint(old.text)}.md"

    def _move_backup_to_comment(self, old: _Content) -> str:
        backup = self._backup_path(old)
        try:
            comments.post(self._api, self._id, f"{OLD_DESCRIPTION}\n\n{old.text}")
        except TaskflowError as error:
            return f"Posting the old description as a comment failed. {error} It is in {display_path(*backup)}."
        with suppress(OSError):
            self._workspace.path(*backup).unlink()
        return "The old description is in a comment on the page."

    def _content(self) -> _Content:
        if name := self._property_with_text():
            return self._property(name, self._page)
        body, names = self._body(), self._table.description_properties
        return body if body.text.strip() or not body.is_complete or not names else _Content(names[0], "")

    def _read_again(self, name: str | None) -> _Content:
        return self._property(name, self._api.request("GET", f"pages/{self._id}")) if name else self._body()

    def _property_with_text(self) -> str | None:
        values, names = self._page["properties"], self._table.description_properties
        return next((name for name in names if rich_text.to_markdown(values[name]["rich_text"]).strip()), None)

    def _property(self, name: str, page: Json) -> _Content:
        value = page["properties"][name]
        items: list[Json] = value["rich_text"]
        if sum(item["type"] == "mention" for item in items) >= _MENTIONS_IN_A_PAGE:
            property_id = quote(unquote(value["id"]), safe="")  # Notion gives it escaped already.
            listings = self._api.paginate("GET", f"pages/{self._id}/properties/{property_id}")
            items = [entry["rich_text"] for listing in listings for entry in listing["results"]]
        return _Content(name, rich_text.to_markdown(items), tuple(items))

    def _body(self) -> _Content:
        body = self._api.request("GET", f"pages/{self._id}/markdown")
        return _Content(None, body["markdown"], is_complete=not (body["truncated"] or body["unknown_block_ids"]))


def _require_replaceable(content: _Content) -> None:
    instead = for_agent("Save your text with add_comment, or as append_description.")
    if not content.is_complete:
        raise Refused("Notion gave only part of this page, so replacing it would lose the rest.", step=instead)
    if content.property_name is None and (kinds := _irreplaceable_blocks(content.text)):
        message = f"Replacing this page would destroy what text can't carry: {quote_list(kinds)}. Nothing was changed."
        raise Refused(message, step=instead)


def _irreplaceable_blocks(markdown: str) -> list[str]:
    """The kinds of block, such as "bookmark", that the Markdown only points to, so that no copy could restore them.

    Notion itself protects child pages and databases.
    """
    text = _CODE.sub("", markdown)
    types = (_BLOCK_TYPE.search(attributes) for attributes in _UNKNOWN_BLOCK.findall(text))
    kinds = [match[1].replace("_", " ") if match else "unknown block" for match in types]
    kinds += (re.sub("[-_]", " ", tag) for tag in _BLOCK_TAG.findall(text) if not _PLAIN_TAG.fullmatch(tag))
    if any(is_upload(image or other) for image, other in _FILE.findall(text)):
        kinds.append("uploaded file")
    return list(dict.fromkeys(kinds))


def _is_retry(old: _Content, addition: str) -> bool:
    """Whether the agent is retrying a call that took effect."""
    return len(_letters(addition)) >= _MIN_LETTERS_FOR_RETRY and _letters(old.text).endswith(_letters(addition))


def _body_change(kind: str, content: Json, size: int) -> Json:
    return {"type": kind, kind: content} | ({"allow_async": True} if size > _LARGE_WRITE else {})


def _property_change(name: str, items: list[Json]) -> Json:
    limits.require_within(len(items), rich_text.MOST_ITEMS, "The description", "pieces of up to 2,000 characters")
    return {"properties": {name: {"rich_text": items}}}


def _letters(text: str) -> str:
    """What stays the same when Notion rewrites Markdown."""
    return "".join(filter(str.isalnum, text))
