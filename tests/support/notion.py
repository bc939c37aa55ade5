"""A stand-in for Notion's API on loopback: strict about the documented limits, and as unreliable as a test asks."""

import json
import re
import threading
import uuid
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlsplit

TOKEN = "ntn_dummy0123456789"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)

_NOW = "2026-03-11T09:00:00.000Z"
_USER = {"object": "user", "id": str(uuid.UUID(int=1))}
_STAMPS = {"created_time": _NOW, "last_edited_time": _NOW, "created_by": _USER, "last_edited_by": _USER}
_PLAIN = dict.fromkeys(["bold", "italic", "strikethrough", "underline", "code"], False) | {"color": "default"}
_GROUPS = {"To-do": ["Ready"], "In progress": ["In Progress"], "Complete": ["Done", "Shipped"]}
_CODES = {
    400: "validation_error",
    401: "unauthorized",
    403: "restricted_resource",
    404: "object_not_found",
    409: "conflict_error",
    429: "rate_limited",
    500: "internal_server_error",
    503: "service_unavailable",
    504: "gateway_timeout",
    529: "service_overload",
}


class Refusal(Exception):
    def __init__(self, status, message="Something went wrong."):
        self.status, self.message = status, message


def require(condition, message, status=400):
    if not condition:
        raise Refusal(status, message)


def new_id():
    return str(uuid.uuid4())


def rich(content, link=None, **style):
    text = {"content": content, "link": link and {"url": link}}
    return {"type": "text", "text": text, "plain_text": content, "href": link, "annotations": _PLAIN | style}


def mention(kind, content):
    """Of a page, a user, a date or the like."""
    href = f"https://www.notion.so/{content['id'].replace('-', '')}" if kind == "page" else content.get("url")
    text = {"plain_text": f"@{content.get('id', kind)}", "href": href, "annotations": _PLAIN}
    return {"type": "mention", "mention": {"type": kind, kind: content}, **text}


def unknown_block(kind):
    """How the Markdown route shows a bookmark, an embed or a link preview."""
    return f'<unknown url="https://www.notion.so/page#{uuid.uuid4().hex}" alt="{kind}"/>'


def pieces(text):
    return [rich(text[start : start + 2_000]) for start in range(0, len(text), 2_000)]


def plain(items):
    return "".join(item["plain_text"] for item in items)


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: dict | None
    status: int | None = None
    reply: object = None

    def matches(self, pattern):
        return re.match(pattern, f"{self.method} {self.path.removeprefix('/v1/')}")


@dataclass
class Fault:
    """`how` is a status, "drop" (the connection) or "hang". With `applied`, the change is made first."""

    pattern: str
    how: int | str | None = None
    times: int = 1
    applied: bool = False
    retry_after: str = "0"
    message: str = "Something went wrong."
    meanwhile: Callable = lambda: None


@dataclass
class Table:
    """A data source: the type of each property, by name."""

    properties: dict
    id: str = field(default_factory=new_id)


@dataclass
class Page:
    table: Table
    values: dict
    body: str = ""
    comments: list = field(default_factory=list)
    in_trash: bool = False
    truncated: bool = False
    unknown_block_ids: list = field(default_factory=list)
    id: str = field(default_factory=new_id)

    @property
    def tags(self):
        return self.values["MCP"]

    @property
    def url(self):
        return f"https://www.notion.so/A-page-{self.id.replace('-', '')}"


class Notion:
    def __init__(self, url):
        self.url, self.database_id = url, new_id()
        properties = {"MCP": "multi_select", "Status": "status", "Priority": "select", "Description": "rich_text"}
        self.tables = [Table({"Name": "title", **properties})]
        self.pages, self.children, self.files = {}, {}, {}
        self.requests, self.faults, self.background = [], [], {}
        self.rights = {"read comments", "insert comments"}
        self.is_shared, self.page_size, self.most_rows = True, 100, 10_000
        self.hanging, self.released = threading.Event(), threading.Event()
        self._lock = threading.RLock()

    @property
    def environment(self):
        return {"NOTION_BASE_URL": self.url, "NOTION_TOKEN": TOKEN, "NOTION_DATABASE_ID": self.database_id}

    def add_page(self, title="Dark mode", tags=(), *, body="", table=None, **values):
        values = {"Name": [rich(title)], "MCP": list(tags), "Status": "Ready"} | values
        page = Page(table or self.tables[0], values, body)
        self.pages[page.id] = page
        return page

    def host(self, content):
        """The address of a new file."""
        self.files[path := f"/files/{new_id()}"] = content
        return self.url + path

    def add_image(self, parent_id, address, kind="file"):
        place = {"url": address} | ({"expiry_time": _NOW} if kind == "file" else {})
        return self.add_block(parent_id, "image", {"type": kind, kind: place, "caption": []})

    def add_block(self, parent_id, kind, content):
        parent = "page_id" if parent_id in self.pages else "block_id"
        block = {"object": "block", "id": new_id(), "type": kind, kind: content, "in_trash": False, **_STAMPS}
        self.children.setdefault(parent_id, []).append(block | {"parent": {"type": parent, parent: parent_id}})
        return block["id"]

    def fail(self, pattern, how=None, **options):
        self.faults.append(Fault(pattern, how, **options))

    def seen(self, pattern):
        return [request for request in self.requests if request.matches(pattern)]

    @property
    def writes(self):
        return self.seen("PATCH|POST comments")

    def respond(self, request, size):
        """Fills in the request's reply, or leaves it empty to give none. Returns the headers."""
        with self._lock:
            self.requests.append(request)
            fault = next((f for f in self.faults if f.times and request.matches(f.pattern)), Fault(""))
            fault.times -= 1
            try:
                reply = self._route(request, size) if fault.applied or not fault.how else None
                fault.meanwhile()
                require(not isinstance(fault.how, int), fault.message, fault.how)
                if not fault.how:
                    request.status, request.reply = 200, reply
            except Refusal as refusal:
                request.status, code = refusal.status, _CODES.get(refusal.status)
                error = {"object": "error", "status": refusal.status, "code": code, "message": refusal.message}
                request.reply = error if code else b"<html>Bad gateway</html>"
        if fault.how == "hang":
            self.hanging.set()
            self.released.wait()
        return {"Retry-After": fault.retry_after} if request.status in (429, 529) else {}

    def _route(self, request, size):
        if request.path.startswith("/files/"):
            require(request.path in self.files, "Expired.", 403)
            return self.files[request.path]
        require(request.headers.get("authorization") == f"Bearer {TOKEN}", "API token is invalid.", 401)
        require(request.headers.get("notion-version") == "2026-03-11", "Another version has other shapes.")
        require(size <= 500_000, "Request body too large.")
        require(self.is_shared, "Could not find the object.", 404)
        routes = {
            "GET databases/ID": self._database,
            "GET data_sources/ID": self._data_source,
            "POST data_sources/ID/query": self._query,
            "GET pages/ID": lambda _, page_id: self._page_object(self._page(page_id)),
            "PATCH pages/ID": self._update_page,
            "GET pages/ID/markdown": self._markdown,
            "PATCH pages/ID/markdown": self._update_markdown,
            "GET async_tasks/ID": self._async_task,
            "GET blocks/ID/children": self._blocks,
            "GET comments": self._comments,
            "POST comments": self._add_comment,
        }
        if match := request.matches("GET pages/([^/]+)/properties/([^/]+)$"):
            return self._property(request.query, *match.groups())
        for pattern, handle in routes.items():
            if match := request.matches(pattern.replace("ID", "([0-9a-f-]{32,36})") + "$"):
                return handle(request.body or request.query, *(str(uuid.UUID(each)) for each in match.groups()))
        raise Refusal(400, "Invalid request URL.")

    def _page(self, page_id):
        require(page_id in self.pages, f"Could not find page with ID: {page_id}.", 404)
        return self.pages[page_id]

    def _table(self, table_id):
        found = [table for table in self.tables if table.id == table_id]
        require(found, "Could not find data source.", 404)
        return found[0]

    def _frame(self, kind, object_id):
        flags = {"in_trash": False, "is_locked": False, "icon": None, "cover": None, "public_url": None}
        return {"object": kind, "id": object_id, "url": self.url, **flags, **_STAMPS}

    def _database(self, _, database_id):
        require(database_id == self.database_id, "Could not find database.", 404)
        parts = [{"id": table.id, "name": "Tasks"} for table in self.tables]
        about = {"title": [rich("Tasks")], "description": [], "is_inline": False, "data_sources": parts}
        return self._frame("database", database_id) | about | {"parent": {"type": "workspace", "workspace": True}}

    def _data_source(self, _, table_id):
        properties = {
            name: {
                "id": _property_id(name),
                "name": name,
                "description": None,
                "type": kind,
                kind: _settings(name, kind),
            }
            for name, kind in self._table(table_id).properties.items()
        }
        return self._frame("data_source", table_id) | {
            "title": [rich("Tasks")],
            "description": [],
            "is_inline": False,
            "parent": {"type": "database_id", "database_id": self.database_id},
            "database_parent": {"type": "workspace", "workspace": True},
            "properties": properties,
        }

    def _query(self, given, table_id):
        table = self._table(table_id)
        rows = [page for page in self.pages.values() if page.table is table and not page.in_trash]
        rows = [page for page in rows if "filter" not in given or _passes(page, given["filter"])]
        listing = self._list("page_or_data_source", [*map(self._page_object, rows[: self.most_rows])], given)
        if len(rows) > self.most_rows and not listing["has_more"]:
            listing["request_status"] = {"type": "incomplete", "incomplete_reason": "query_result_limit_reached"}
        return listing

    def _page_object(self, page):
        database_id = self.database_id if page.table in self.tables else new_id()
        return self._frame("page", page.id) | {
            "url": page.url,
            "in_trash": page.in_trash,
            "is_archived": False,
            "parent": {"type": "data_source_id", "data_source_id": page.table.id, "database_id": database_id},
            "properties": {
                name: {"id": _property_id(name), "type": kind, kind: _shown(kind, page.values.get(name))}
                for name, kind in page.table.properties.items()
            },
        }

    def _property(self, given, page_id, property_id):
        page = self._page(page_id)
        names = [name for name in page.table.properties if _property_id(name) == property_id]
        require(names, "Could not find property.", 404)
        about = {"id": property_id, "type": "rich_text"}
        entries = [{"object": "property_item", **about, "rich_text": item} for item in page.values.get(names[0], [])]
        listing = self._list("property_item", entries, given)
        return listing | {"property_item": about | {"rich_text": {}, "next_url": None}}

    def _update_page(self, given, page_id):
        page, changes = self._page(page_id), {}
        for name, value in given["properties"].items():
            kind = page.table.properties.get(name)
            require(kind in value, f"{name} is not a property that exists, or is expected to be {kind}.")
            if kind == "rich_text":
                changes[name] = _accepted(value[kind])
            elif kind == "multi_select":
                changes[name] = [option["name"] for option in value[kind]]
            else:
                changes[name] = value[kind]["name"]
                require(kind == "select" or changes[name] in _statuses(), "Invalid status option.")
        page.values |= changes
        return self._page_object(page)

    def _markdown(self, _, page_id):
        page = self._page(page_id)
        gaps = {"truncated": page.truncated, "unknown_block_ids": page.unknown_block_ids}
        return {"object": "page_markdown", "id": page.id, "markdown": page.body, **gaps}

    def _async_task(self, _, task_id):
        """It is running when first asked about, and then makes its change."""
        task, status = self.background[task_id], {"status": "running", "poll_after_seconds": 0}
        task["polls"] += 1
        if task["polls"] == 2:
            try:
                task["outcome"] = {"status": "succeeded", "result": self._update_markdown(*task["change"])}
            except Refusal as refusal:
                task["outcome"] = {"status": "failed", "error": {"status": refusal.status, "message": refusal.message}}
        return {"object": "async_task", "id": task_id, **task.get("outcome", status)}

    def _update_markdown(self, given, page_id):
        if given.get("allow_async"):
            self.background[task_id := new_id()] = {"polls": 0, "change": (given | {"allow_async": False}, page_id)}
            return {"object": "async_task", "id": task_id, "status": "queued", "poll_after_seconds": 0}
        page, change = self._page(page_id), given[given["type"]]
        if given["type"] == "replace_content":
            require("<page " not in page.body or change.get("allow_deleting_content"), "It would delete child pages.")
            text = re.sub("<unknown url=[^>]*>", "", change["new_str"])  # The tag can't bring its block back.
        else:
            text = f"{page.body}\n{change['content']}".lstrip()
        page.body = re.sub(r"(?m)^\* ", "- ", text)  # Markdown doesn't come back as it was sent.
        return self._markdown(None, page_id)

    def _blocks(self, given, parent_id):
        blocks = self.children.get(parent_id, [])
        return self._list("block", [block | {"has_children": block["id"] in self.children} for block in blocks], given)

    def _comments(self, given):
        require("read comments" in self.rights, "Insufficient permissions for this endpoint.", 403)
        page = self._page(given["block_id"])
        return self._list("comment", [_comment(page, text) for text in page.comments], given)

    def _add_comment(self, given):
        require("insert comments" in self.rights, "Insufficient permissions for this endpoint.", 403)
        page = self._page(given["parent"]["page_id"])
        page.comments.append(plain(_accepted(given["rich_text"])))
        return _comment(page, page.comments[-1])

    def _list(self, kind, entries, given):
        size, start = int(given.get("page_size", 100)), uuid.UUID(given.get("start_cursor", "0" * 32)).int
        require(1 <= size <= 100, "page_size should be at most 100.")
        end = start + min(size, self.page_size)
        more = {"has_more": end < len(entries), "next_cursor": str(uuid.UUID(int=end)) if end < len(entries) else None}
        return {"object": "list", "type": kind, kind: {}, "results": entries[start:end], **more}


def _property_id(name):
    return quote(f"?{name}")


def _statuses():
    return [name for names in _GROUPS.values() for name in names]


def _option(name):
    return {"id": f"id-{name}", "name": name, "color": "default", "description": None}


def _settings(name, kind):
    options = {"options": [*map(_option, _statuses() if name == "Status" else [])]}
    groups = [_option(group) | {"option_ids": [f"id-{each}" for each in names]} for group, names in _GROUPS.items()]
    return {"status": options | {"groups": groups}, "select": options, "multi_select": options}.get(kind, {})


def _shown(kind, value):
    if kind == "rich_text":  # A page comes with at most 25 mentions of a property.
        mentions = [position for position, item in enumerate(value or []) if item["type"] == "mention"]
        return value[: mentions[25]] if len(mentions) > 25 else value or []
    if kind in ("status", "select"):
        return value and _option(value)
    return [*map(_option, value or [])] if kind == "multi_select" else value or []


def _passes(page, condition):
    for word, combine in (("and", all), ("or", any)):
        if word in condition:
            return combine([_passes(page, each) for each in condition[word]])
    kind, value = page.table.properties.get(condition["property"]), page.values.get(condition["property"])
    require(kind in condition, "The filter doesn't match the property's type.")
    match kind, condition[kind]:
        case _, {"is_not_empty": True}:
            return bool(value)
        case "multi_select", {"contains": name}:
            return name in value
        case "status" | "select", {"equals": name}:
            require(name in _statuses(), "No such option.")
            return name == value
    raise Refusal(400, "No such operator.")


def _accepted(items):
    require(len(items) <= 100, "rich_text.length should be ≤ 100.")
    return [*map(_accepted_item, items)]


def _accepted_item(item):
    if "mention" in item:
        (kind,) = item["mention"].keys() - {"type"}
        require(kind not in ("link_preview", "link_mention"), "Such a mention can't be written.")
        return mention(kind, item["mention"][kind])
    content, link = item["text"]["content"], (item["text"].get("link") or {}).get("url")
    require(len(content.encode("utf-16-le")) <= 4_000, "length should be ≤ 2000.")
    require(not link or urlsplit(link).scheme, "Invalid URL for link.")
    return rich(content, link, **item.get("annotations", {}))


def _comment(page, text):
    return _STAMPS | {
        "object": "comment",
        "id": new_id(),
        "discussion_id": page.id,
        "parent": {"type": "page_id", "page_id": page.id},
        "rich_text": pieces(text),
        "display_name": {"type": "integration", "resolved_name": "taskflow"},
    }


class _Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        address, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(
            self.command, address.path, dict(parse_qsl(address.query)), headers, json.loads(sent or "null")
        )
        extra = self.server.notion.respond(request, len(sent))
        if request.status:
            content = request.reply if isinstance(request.reply, bytes) else json.dumps(request.reply).encode()
            with suppress(ConnectionError):  # A client may stop reading a file that is too large.
                self.send_response(request.status)
                for name, value in {"Content-Length": len(content), **extra}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

    do_GET = do_POST = do_PATCH = handle_any

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.notion = Notion(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.notion
        finally:
            server.notion.released.set()
            server.shutdown()
