"""Requests to Notion: patient where that is safe, and explained where they fail."""

import json
import logging
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, cast

import httpx
from notion_client import Client
from notion_client.errors import HTTPResponseError, RequestTimeoutError

from taskflow.model import limits
from taskflow.model.errors import InvalidInput, NotFound, Refused, TaskflowError
from taskflow.model.text import one_line
from taskflow.refine.notion.addresses import notion_id
from taskflow.store.notion_settings import DATABASE_ID, KEYS, TOKEN, notion_settings
from taskflow.store.workspace import Workspace

Json = dict[str, Any]

BASE_URL = "NOTION_BASE_URL"
TIMEOUT_SECONDS = 10
_VERSION = "2026-03-11"
_ATTEMPTS = 4
_LONGEST_PAUSE_SECONDS = 20
_REQUEST_BYTES = 490_000
_TURNED_AWAY = (409, 429, 529)  # Nothing was done, so any request may be sent again.


class Unavailable(TaskflowError):
    """Notion failed or was silent. A change may have been made all the same."""

    def __init__(self, message: str, *, may_still_arrive: bool = False) -> None:
        super().__init__(message)
        self.may_still_arrive = may_still_arrive


class Api:
    def __init__(self, client: Client, token: str, database_id: str) -> None:
        self._client, self._token = client, token
        self.database_id = database_id

    def request(self, method: str, path: str, body: Json | None = None, query: Json | None = None) -> Json:
        """For a request that does no harm if it arrives twice."""
        for attempt in range(_ATTEMPTS - 1):
            try:
                return self._send(method, path, body, query)
            except Unavailable as failure:
                if failure.may_still_arrive and attempt:  # A second silence: the client won't wait for more.
                    raise
                time.sleep(0.25 * 2**attempt)
        return self._send(method, path, body, query)

    def request_once(self, method: str, path: str, body: Json, has_arrived: Callable[[], bool | None]) -> None:
        """For one that does. `has_arrived` looks at the page, and gives None if it can't tell."""
        if has_arrived():
            return
        for attempt in range(_ATTEMPTS):
            try:
                self._send(method, path, body, None)
                return
            except Unavailable as failure:
                time.sleep(0.25 * 2**attempt)
                if arrived := has_arrived():
                    return
                if arrived is None:
                    raise Unavailable(f"{failure} It may have been saved: look at the page before you retry.") from None
                if failure.may_still_arrive or attempt == _ATTEMPTS - 1:
                    raise

    def pages(self, method: str, path: str, given: Json | None = None) -> Iterator[Json]:
        """Each page of a list."""
        cursor: Json = {}
        while True:
            sent = {**(given or {}), "page_size": 100, **cursor}
            page = self.request(method, path, body=sent) if method == "POST" else self.request(method, path, query=sent)
            yield page
            if not (page.get("has_more") and page.get("next_cursor")):
                return
            cursor = {"start_cursor": page["next_cursor"]}

    def _send(self, method: str, path: str, body: Json | None, query: Json | None) -> Json:
        limits.require_within(len(json.dumps(body, ensure_ascii=False).encode()), _REQUEST_BYTES, "The text", "bytes")
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                return cast(Json, self._client.request(path, method, query, body))
            except HTTPResponseError as error:
                if error.status not in _TURNED_AWAY:
                    raise self._explained(error, path) from None
                pause = _retry_after(error, attempt)
                if pause > _LONGEST_PAUSE_SECONDS or attempt == _ATTEMPTS:
                    raise TaskflowError(f"Notion is too busy ({error.status}). Try again in {pause:.0f} s.") from None
                time.sleep(pause)
            # The texts of these can hold headers, so they are never shown.
            except httpx.ConnectError:
                raise TaskflowError("Notion can't be reached. Check the network, then try again.") from None
            except (RequestTimeoutError, httpx.HTTPError, json.JSONDecodeError):
                raise Unavailable("Notion didn't answer. Try again later.", may_still_arrive=True) from None
        raise AssertionError("The last attempt returns or raises.")

    def _explained(self, error: HTTPResponseError, path: str) -> TaskflowError:
        said = one_line(str(error).replace(self._token, "…"), 300)
        match error.status, path.partition("/")[0]:
            case 401, _:
                return Refused(f"Notion refused the token. Ask the user to set {TOKEN} to the integration's secret.")
            case 403, subject:
                right = "read and insert comments" if subject == "comments" else "read and update content"
                return Refused(f"The Notion integration lacks a capability. Ask the user to let it {right}.")
            case 404, "databases" | "data_sources":
                return NotFound(
                    f"Could not reach the Notion database. Ask the user to check {DATABASE_ID}, and to share the "
                    "database with the integration (••• > Connections)."
                )
            case 404, _:
                return NotFound("Page not found in Notion, or not shared. Take its id from query_tasks.")
            case status, _ if status >= 500:
                return Unavailable(f"Notion failed ({status}). Try again later.", may_still_arrive=status == 504)
            case status, _:
                return InvalidInput(f"Notion refused the request ({status}): {said}")


@contextmanager
def connect(workspace: Workspace, environment: Mapping[str, str]) -> Generator[Api]:
    settings = notion_settings(workspace.root, environment)
    if missing := [key for key in KEYS if key not in settings]:
        raise InvalidInput(
            f"Notion is not set up. Ask the user to set {' and '.join(missing)}, in the environment or .env."
        )
    token, database_id = settings[TOKEN], notion_id(settings[DATABASE_ID])
    if not (token.isascii() and token.isprintable()):
        raise InvalidInput(f"{TOKEN} holds characters that no token has. Ask the user to copy it again.")
    if database_id is None:
        raise InvalidInput(f"{DATABASE_ID} is no Notion id. Ask the user to set it to the database's address.")
    # The client's own logger prints, and its own retries cover neither queries nor 529.
    silent = logging.Logger("notion")
    silent.disabled = True
    options: Json = {"base_url": environment[BASE_URL].rstrip("/")} if environment.get(BASE_URL) else {}
    options |= {"auth": token, "notion_version": _VERSION, "timeout_ms": TIMEOUT_SECONDS * 1000}
    with httpx.Client() as http:
        yield Api(Client(options | {"retry": False, "logger": silent}, http), token, database_id)


def _retry_after(error: HTTPResponseError, attempt: int) -> float:
    with suppress(KeyError, ValueError):
        return max(0, float(error.headers["retry-after"]))
    return 0.5 * attempt
