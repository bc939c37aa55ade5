"""The changes that a person can make from the board. They pass the same gates as an agent's, and are logged."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from anyio import to_thread
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse

from taskflow.board.actions import confirmations, handlers
from taskflow.board.actions.handlers import Redirect
from taskflow.board.controls import BoardWording, control_for
from taskflow.board.forms import Conflict, Form
from taskflow.host.progress import Progress
from taskflow.model.errors import NotFound, TaskflowError
from taskflow.model.shapes import load_json, parse_as
from taskflow.model.steps import Result
from taskflow.store.audit import audited
from taskflow.store.workspace import Workspace
from taskflow.text import printable, quote_list

_STOPPED = "The board was stopped before this finished. What you typed is still here; try again when it is back."
logger = logging.getLogger(__name__)


def endpoint(workspace: Workspace, stopping: threading.Event) -> Callable[[Request], Awaitable[JSONResponse]]:
    wording, progress = BoardWording(workspace), Progress(cancelled=stopping)

    def describe(outcome: object) -> str:
        return wording.describe(outcome.result if isinstance(outcome, Redirect) else outcome)

    @audited(workspace, "board", describe)
    def act(name: str, sent: Mapping[str, Any]) -> Redirect | Result:
        if name not in handlers.BY_NAME:
            raise NotFound(f"Unknown action: {quote_list([name])}.")
        outcome = handlers.BY_NAME[name](workspace, Form(sent, progress))
        return Result(outcome) if isinstance(outcome, str) else outcome

    def ask_or_act(name: str, sent: dict[str, object]) -> dict[str, object]:
        # A page sends the question that the person has agreed to, or "". A program sends no such key, and isn't asked.
        agreed = sent.pop("agreed", None)
        if agreed is not None:
            question = confirmations.question_for(name, workspace, Form(sent, progress))
            if question and question != agreed:
                return {"question": question}
        outcome = act(name, sent)
        result, go_to = outcome if isinstance(outcome, Redirect) else (outcome, None)
        return {
            "message": wording.describe(result),
            "has_warning": bool(result.warnings),
            "go_to": go_to,
            "control": control_for(result),
        }

    async def respond(request: Request) -> JSONResponse:
        try:
            body = (await request.body()).decode(errors="replace")
            sent = parse_as(load_json(body, "The request"), dict[str, object])
            name = request.path_params["name"]
            return JSONResponse(await to_thread.run_sync(ask_or_act, name, sent, abandon_on_cancel=True))
        except (Exception, asyncio.CancelledError) as error:
            if stopping.is_set() or isinstance(error, asyncio.CancelledError):
                return JSONResponse({"error": _STOPPED})
            if not isinstance(error, TaskflowError | OSError | ClientDisconnect):
                logger.exception("%s failed", request.url.path)
            # A refusal is an ordinary answer. With an error status, browsers would log it as a fault of the page.
            refusal = {"error": printable(wording.describe(error)), "control": control_for(error)}
            return JSONResponse(refusal | {"current": error.current} if isinstance(error, Conflict) else refusal)

    return respond
