"""One data source of the database: which of its properties mean what."""

from collections.abc import Mapping

from taskflow.model.errors import InvalidInput, Refused
from taskflow.model.status import Status
from taskflow.model.steps import for_person
from taskflow.refine.notion import rich_text
from taskflow.refine.notion.api import Api, Json
from taskflow.refine.source import Ticket
from taskflow.text import loose_key, quote_list
from taskflow.tracker.fields import status_key


class Table:
    def __init__(self, schema: Json) -> None:
        self.id: str = schema["id"]
        self._properties: Mapping[str, Json] = schema["properties"]
        self.tags_property = self._find_property("mcp", "multi_select") or ""
        self._status = self._find_property("status", "status", "select")
        self._priority = self._find_property("priority", "select")
        self.description_properties = [
            name for key in ("description", "content") if (name := self._find_property(key, "rich_text"))
        ]

    def ticket(self, page: Json) -> Ticket:
        values: Mapping[str, Json] = page["properties"]

        def chosen(name: str | None) -> str | None:
            option = values[name][values[name]["type"]] if name and name in values else None
            return option and option["name"]

        title = next((rich_text.to_text(value["title"]) for value in values.values() if value["type"] == "title"), "")
        tags = [option["name"] for option in values[self.tags_property]["multi_select"]]
        return Ticket(
            page["id"], title, chosen(self._status), chosen(self._priority) or "Medium", tags, page.get("url")
        )

    def statuses_like(self, name: str) -> list[str]:
        """The same name first, then its synonyms."""
        matching = [option for option in self._status_names() if status_key(option) == status_key(name)]
        return [option for option in matching if loose_key(option) == loose_key(name)] or matching

    def query_body(self, status: str | None, *, tagged: bool) -> Json:
        """Oldest page first."""
        conditions: list[Json] = []
        if tagged:
            conditions.append({"property": self.tags_property, "multi_select": {"is_not_empty": True}})
        if status:
            kind, names = self._status_kind(), self.statuses_like(status)
            conditions.append({"or": [{"property": self._status, kind: {"equals": name}} for name in names]})
        order = {"sorts": [{"timestamp": "created_time", "direction": "ascending"}]}
        return order | ({"filter": {"and": conditions}} if conditions else {})

    def status_value(self, name: str) -> Json:
        if not (options := self.statuses_like(name)):
            raise self.unknown_status(name)
        return {self._status or "": {self._status_kind(): {"name": options[0]}}}

    def unknown_status(self, name: str) -> InvalidInput:
        if not self._status:
            return InvalidInput(
                "The Notion database has no Status property. Leave out status, or ask the user to add it."
            )
        return InvalidInput(
            f"Invalid status {quote_list([name])}; the database has {quote_list(self._status_names(), 30)}."
        )

    def is_done_status(self, name: str) -> bool:
        """By its name, or by standing in the status group Complete."""
        groups: list[Json] = self._status_settings().get("groups", [])
        complete = {id for group in groups if status_key(group["name"]) == Status.DONE for id in group["option_ids"]}
        done = {option["name"] for option in self._status_settings().get("options", []) if option["id"] in complete}
        return status_key(name) == Status.DONE or bool(done & set(self.statuses_like(name)))

    def _status_kind(self) -> str:
        return self._properties[self._status or ""]["type"]

    def _status_settings(self) -> Json:
        return self._properties[self._status][self._status_kind()] if self._status else {}

    def _status_names(self) -> list[str]:
        return [option["name"] for option in self._status_settings().get("options", [])]

    def _find_property(self, key: str, *kinds: str) -> str | None:
        return next(
            (name for name, spec in self._properties.items() if loose_key(name) == key and spec["type"] in kinds), None
        )


def tables_of(api: Api) -> list[Table]:
    """The data sources that have the tags' property."""
    parts = api.request("GET", f"databases/{api.database_id}").get("data_sources", [])
    tables = [Table(api.request("GET", f"data_sources/{part['id']}")) for part in parts]
    if usable := [table for table in tables if table.tags_property]:
        return usable
    raise Refused(
        "The Notion database has no property MCP of type multi-select.", step=for_person("add one, for the tags")
    )
