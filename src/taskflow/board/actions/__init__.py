"""The changes that a person can make from the board. They pass the same gates as an agent's, and are logged."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from anyio import to_thread
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse

from taskflow.board.actions import handlers, questions
from taskflow.board.actions.form import Done, Form
from taskflow.board.controls import BoardWording, control_for
from taskflow.board.task_form import Conflict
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

    @audited(
        workspace, "board", lambda outcome: wording.describe(outcome.result if isinstance(outcome, Done) else outcome)
    )
    def act(name: str, sent: Mapping[str, Any]) -> Done:
        if name not in handlers.BY_NAME:
            raise NotFound(f"Unknown action: {quote_list([name])}.")
        done = handlers.BY_NAME[name](workspace, Form(sent, progress))
        return done if isinstance(done, Done) else Done(Result(done) if isinstance(done, str) else done)

    def ask_or_act(name: str, sent: dict[str, object]) -> dict[str, object]:
        # The page sends the question that the person has agreed to, or none. A program sends no such key.
        agreed, form = sent.pop("agreed", None), Form(sent, progress)
        if agreed is not None and (question := questions.before(name, workspace, form)) not in ("", agreed):
            return {"question": question}
        result, go_to = act(name, sent)
        reply = {"message": wording.describe(result), "has_warning": bool(result.warnings)}
        return {**reply, "go_to": go_to, "control": control_for(result)}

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
