"""Requests to Notion: retried where that is safe, with errors that say what to do."""

import json
import logging
import re
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any, cast

import httpx
from notion_client import Client
from notion_client.errors import HTTPResponseError, RequestTimeoutError

from taskflow.host.progress import Progress
from taskflow.model import limits
from taskflow.model.errors import InvalidInput, NotFound, Refused, TaskflowError
from taskflow.model.steps import for_agent, for_person
from taskflow.refine.notion.settings import DATABASE_ID, KEYS, TOKEN, ignored_env_warning, notion_id, notion_settings
from taskflow.refine.source import Unavailable
from taskflow.store.workspace import Workspace
from taskflow.text import one_line

Json = dict[str, Any]

BASE_URL = "NOTION_BASE_URL"
TIMEOUT_SECONDS = 10
_VERSION = "2026-03-11"
_ATTEMPTS = 4
_LONGEST_WAIT_SECONDS = 300
_LONGEST_UNREPORTED_WAIT_SECONDS = 20  # For a caller that hears no progress, and can't cancel.
_PROGRESS_SECONDS = 5
_REQUEST_BYTES = 490_000
_BUSY_STATUSES = (409, 429, 529)  # Nothing was done, so any request may be sent again.


class _Busy(Unavailable):
    def __init__(self, status: int, retry_after: float | None) -> None:
        when = f"in {retry_after:.0f} s" if retry_after else "later"
        super().__init__(f"Notion is too busy ({status}). Try again {when}.")
        self.retry_after = retry_after


class _ServerError(TaskflowError):
    """The change may have been made all the same."""


class _NoAnswer(Unavailable):
    """The change may have been made, or may be yet."""


class Api:
    def __init__(self, client: Client, token: str, database_id: str, progress: Progress | None) -> None:
        self._client, self._token = client, token
        self._progress = progress or Progress()
        self._longest_wait = _LONGEST_WAIT_SECONDS if progress else _LONGEST_UNREPORTED_WAIT_SECONDS
        self.database_id = database_id

    def request(
        self, method: str, path: str, body: Json | Callable[[], Json] | None = None, query: Json | None = None
    ) -> Json:
        """Send an idempotent request. A body that can go stale is given as a function, and rebuilt for each try."""
        attempt = 0
        while True:
            sent = body() if callable(body) else body
            try:
                return self._send(method, path, sent, query)
            except (_Busy, _ServerError, _NoAnswer) as error:
                self._wait_or_give_up(error, attempt := attempt + 1)

    def request_once(
        self, method: str, path: str, body: Json | Callable[[], Json], has_arrived: Callable[[], bool | None]
    ) -> None:
        """Send a request that must not apply twice. `has_arrived` checks the page, and gives None if it can't tell."""
        for attempt in count(1):
            sent = body() if callable(body) else body
            try:
                reply = self._send(method, path, sent, None)
            except _Busy as error:
                self._wait_or_give_up(error, attempt)
            except (_ServerError, _NoAnswer) as error:
                self._wait(_backoff(attempt))
                if arrived := has_arrived():
                    return
                if arrived is None:
                    raise type(error)(f"{error} It may have been saved: look at the page first.") from None
                if isinstance(error, _NoAnswer) or attempt >= _ATTEMPTS:
                    raise
            else:
                self._wait_until_saved(reply)
                return

    def paginate(self, method: str, path: str, arguments: Json | None = None) -> Iterator[Json]:
        """Each response of a paginated endpoint."""
        cursor: Json = {}
        while True:
            sent = {**(arguments or {}), "page_size": 100, **cursor}
            page = self.request(method, path, body=sent) if method == "POST" else self.request(method, path, query=sent)
            yield page
            if not (page.get("has_more") and page.get("next_cursor")):
                return
            cursor = {"start_cursor": page["next_cursor"]}

    def _wait_until_saved(self, reply: Json) -> None:
        """Notion may answer a write with a task that it runs in the background."""
        waited = 0.0
        while reply.get("object") == "async_task" and reply["status"] != "succeeded":
            if reply["status"] == "failed":
                raise InvalidInput(f"Notion could not save it: {self._redact(reply['error']['message'])}")
            waited += (seconds := max(reply.get("poll_after_seconds", 1), _backoff(0)))
            try:
                if waited > self._longest_wait:
                    raise Unavailable("Notion is still working on it.")
                self._wait(seconds)
                reply = self.request("GET", f"async_tasks/{reply['id']}")
            except TaskflowError as error:
                raise Unavailable(f"{error} It may yet be saved: look at the page first.") from None

    def _wait_or_give_up(self, error: _Busy | _ServerError | _NoAnswer, attempt: int) -> None:
        retry_after = error.retry_after if isinstance(error, _Busy) else None
        seconds = _backoff(attempt) if retry_after is None else retry_after
        attempts = 2 if isinstance(error, _NoAnswer) else _ATTEMPTS  # An MCP client won't sit through more timeouts.
        if attempt >= attempts or seconds > self._longest_wait:
            raise error
        self._wait(seconds)

    def _wait(self, seconds: float) -> None:
        while True:
            if seconds >= 1:
                self._progress.report(f"Waiting for Notion ({seconds:.0f} s left)")
            if self._progress.cancelled.wait(min(seconds, _PROGRESS_SECONDS)):
                raise Unavailable("Cancelled while waiting for Notion.")
            if (seconds := seconds - _PROGRESS_SECONDS) <= 0:
                return

    def _send(self, method: str, path: str, body: Json | None, query: Json | None) -> Json:
        limits.require_within(len(json.dumps(body, ensure_ascii=False).encode()), _REQUEST_BYTES, "The text", "bytes")
        try:
            return cast(Json, self._client.request(path, method, query, body))
        except HTTPResponseError as error:
            raise self._translate_error(error, path) from None
        # The texts of these can hold headers, so they are never shown.
        except httpx.ConnectError:
            raise Unavailable("Notion can't be reached. Check the network, then try again.") from None
        except (RequestTimeoutError, httpx.HTTPError, json.JSONDecodeError):
            raise _NoAnswer("Notion didn't answer. Try again later.") from None

    def _redact(self, message: str) -> str:
        return one_line(message.replace(self._token, "…"), 300)

    def _translate_error(self, error: HTTPResponseError, path: str) -> TaskflowError:
        message = self._redact(str(error))
        match error.status, path.partition("/")[0]:
            case 401, _:
                return Refused("Notion refused the token.", step=for_person(f"set {TOKEN} to the integration's secret"))
            case 403, subject:
                right = "read and insert comments" if subject == "comments" else "read and update content"
                # A 403 has other causes too, such as a free workspace's block limit.
                lacks_right = re.search("permission|capabilit", message, re.IGNORECASE)
                step = for_person(f"let the integration {right}") if lacks_right else None
                return Refused(f"Notion refused the request (403): {message}", step=step)
            case 404, "databases" | "data_sources":
                remedy = f"check {DATABASE_ID}, and share the database with the integration (••• > Connections)"
                return NotFound("Could not reach the Notion database.", step=for_person(remedy))
            case 404, _:
                return NotFound(
                    "Page not found in Notion, or not shared.", step=for_agent("Take its id from query_tasks.")
                )
            case status, _ if status in _BUSY_STATUSES:
                return _Busy(status, _retry_after(error))
            case 504, _:
                return _NoAnswer("Notion didn't answer (504). Try again later.")
            case status, _ if status >= 500:
                return _ServerError(f"Notion failed ({status}). Try again later.")
            case status, _:
                return InvalidInput(f"Notion refused the request ({status}): {message}")


@contextmanager
def connect(workspace: Workspace, environment: Mapping[str, str], progress: Progress | None = None) -> Generator[Api]:
    settings = notion_settings(workspace.root, environment)
    if missing := [key for key in KEYS if key not in settings]:
        warning = ignored_env_warning(workspace.root)
        places = "the environment or a .env that git doesn't track" if warning else "the environment or .env (UTF-8)"
        raise InvalidInput(
            f"Notion is not set up. {warning or ''}".strip(),
            step=for_person(f"set {' and '.join(missing)}, in {places}"),
        )
    token, database_id = settings[TOKEN], notion_id(settings[DATABASE_ID])
    if not (token.isascii() and token.isprintable()):
        raise InvalidInput(f"{TOKEN} holds characters that no token has.", step=for_person("copy it again"))
    if database_id is None:
        raise InvalidInput(f"{DATABASE_ID} is no Notion id.", step=for_person("set it to the database's address"))
    # The client's own logger prints, and its own retries cover neither queries nor 529.
    silent = logging.Logger("notion")
    silent.disabled = True
    options: Json = {"base_url": environment[BASE_URL].rstrip("/")} if environment.get(BASE_URL) else {}
    options |= {"auth": token, "notion_version": _VERSION, "timeout_ms": TIMEOUT_SECONDS * 1000}
    with httpx.Client() as http:
        yield Api(Client(options | {"retry": False, "logger": silent}, http), token, database_id, progress)


def _backoff(attempt: int) -> float:
    return 0.125 * 2**attempt


def _retry_after(error: HTTPResponseError) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0, float(error.headers["retry-after"]))
    return None
