"""Tool calls: each is logged, checked and run on a worker thread."""

import json
import logging
import threading
from collections.abc import Mapping
from typing import Any

import anyio
from anyio import to_thread
from mcp import types
from mcp.server import ServerRequestContext

from taskflow.host.progress import Progress
from taskflow.model.errors import EXPECTED, notices_of
from taskflow.model.steps import Result, Step
from taskflow.roles import ROLES
from taskflow.server import forms, guidance
from taskflow.server.call import Call, as_progress
from taskflow.server.forms import Form, question_for
from taskflow.server.toolset import Offered, ToolList, as_text, text_block
from taskflow.store import locks
from taskflow.store.audit import audited
from taskflow.store.workspace import Workspace
from taskflow.wording import AgentWording
from taskflow.workflow.proving import run_state
from taskflow.workflow.proving.checks import CheckFailed
from taskflow.workflow.tasks import calls
from taskflow.workflow.tasks.calls import Caller
from taskflow.workflow.tasks.task import load

Context = ServerRequestContext[Any]

_WORKERS = 256
_RELISTING_SECONDS = 2
_CALL_IDS = ("claudecode/toolUseId", "callId")  # As Claude Code and Codex send it.
logger = logging.getLogger(__name__)

_WITHHELD = "\n{} keeps variables such as DATABASE_URL from checks. If this one needs any, ask the user to add {}."
# By the name that a client gives itself.
_WITHHELD_BY_CLIENT = {
    "gemini-cli-mcp-client": _WITHHELD.format(
        "Gemini CLI", '"NAME": "$NAME" to taskflow\'s env in .gemini/settings.json'
    ),
    "codex-mcp-client": _WITHHELD.format("Codex", "its name to taskflow's env_vars in .codex/config.toml"),
}


class Dispatcher:
    def __init__(self, workspace: Workspace, tool_list: ToolList, role: str, *, over_http: bool) -> None:
        self._workspace = workspace
        self._tool_list = tool_list
        self._role = role
        self._over_http = over_http
        self._forms = forms.Forms()
        self._log_level = "info"
        self._listed: anyio.Event | None = None
        self._client_follows = True
        # A pool for each tool, so that waiting calls hold up neither other tools nor the transport.
        self._workers = {name: anyio.CapacityLimiter(_WORKERS) for name in tool_list.known}

    async def list(self, _context: Context, _params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        if self._listed:
            self._listed.set()
        return types.ListToolsResult(tools=[tool.listing for tool in self._tool_list.offered().values()])

    async def call(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        """A call that needs the person's verdict asks for it, and then runs again."""
        form, answer = self._forms.take_back(params)
        while True:
            if form and (refusal := await self._settle(form, answer)):
                return _error(refusal)
            result, step = await self._run(context, params)
            if not (step and (form := await self._form(context, step, result))):
                return result
            if context.protocol_version >= "2026":
                return self._forms.hand_out(form, params)
            answer = await forms.ask_within_call(context, form)

    async def _form(self, context: Context, step: Step, refusal: types.CallToolResult) -> Form | None:
        # Over HTTP the client is on the agent's side, so its forms don't speak for the person.
        if self._over_http or not forms.can_show_forms(context):
            return None
        try:
            question = await to_thread.run_sync(question_for, self._workspace, step)
        except EXPECTED:
            return None
        layout = question and forms.lay_out(question, _client_name(context))
        return Form(question, layout, _text_of(refusal)) if question and layout else None

    async def _settle(self, form: Form, answer: object) -> str | None:
        """Record the person's verdict. Returns a refusal if the call can't go on."""
        if (verdict := forms.read_verdict(answer)) is None:
            return form.refusal
        if not (verdict.approves or verdict.reason):
            return (
                f"The user chose to reject, but gave no reason, so nothing was recorded. Ask them why.\n{form.refusal}"
            )
        try:
            await to_thread.run_sync(form.question.decide, *verdict)
        except EXPECTED as error:
            return AgentWording(self._workspace).describe(error)
        return None

    async def _run(
        self, context: Context, params: types.CallToolRequestParams
    ) -> tuple[types.CallToolResult, Step | None]:
        """The result and, for a refusal, its step."""
        step = None
        ended = threading.Event()
        call = Call(self._workspace.root, context, ended, self._log_level)
        call_id = str(next(filter(None, map((context.meta or {}).get, _CALL_IDS)), ""))
        caller = calls.caller_of(self._workspace, call_id)
        wording = AgentWording(self._workspace, ROLES.get(self._role or caller.role))
        hint = "" if self._over_http else _WITHHELD_BY_CLIENT.get(_client_name(context), "")
        injected = {
            Caller: caller,
            AgentWording: wording,
            Workspace: self._workspace,
            Call: call,
            Progress: as_progress(call, ended),
            Offered: Offered(self._tool_list.known),
        }

        @audited(self._workspace, "mcp", wording.describe, self._tool_list.task_named)
        def run(name: str, sent: Mapping[str, Any]) -> str:
            with locks.cancelled_by(ended):
                outcome = self._tool_list.call(name, sent, injected)
            reply = as_text(outcome, wording)
            if hint and name == "run_checks":  # To it, a failing check is a result.
                task_id = str(self._tool_list.task_named(name, sent))
                reply += hint if _has_failed_check(self._workspace, task_id) else ""
            if not isinstance(outcome, Result):
                return reply
            if outcome.subject:
                calls.leave_subject(self._workspace, call_id, name, sent, outcome.subject)
            return guidance.after_change(reply, outcome.next, wording)

        try:
            sent, workers = params.arguments or {}, self._workers.get(params.name)
            text = await to_thread.run_sync(run, params.name, sent, abandon_on_cancel=True, limiter=workers)
            result = types.CallToolResult(content=[text_block(text)], is_error=False)
            if self._tool_list.known[params.name].listing.output_schema:
                result.structured_content = json.loads(text, object_hook=_without_nulls)
        except Exception as error:
            if not isinstance(error, EXPECTED):
                logger.exception("%s failed", params.name)
            text = wording.describe(error) + (hint if isinstance(error, CheckFailed) else "")
            result, step = _error(text), notices_of(error)[0].step
        finally:
            ended.set()
        if self._tool_list.take_change():
            await self._announce_change(context)
        return result, step

    async def set_log_level(self, _context: Context, params: types.SetLevelRequestParams) -> types.EmptyResult:
        self._log_level = params.level
        return types.EmptyResult()

    async def _announce_change(self, context: Context) -> None:
        """Hold the result until the client has the new list. Claude Code otherwise shows its model the old one."""
        listed = self._listed = self._listed if self._listed and not self._listed.is_set() else anyio.Event()
        await context.session.send_tool_list_changed()
        if self._client_follows:
            with anyio.move_on_after(_RELISTING_SECONDS):
                await listed.wait()
            self._client_follows = listed.is_set()


def _client_name(context: Context) -> str:
    client = context.session.client_params
    return client.client_info.name if client else ""


def _error(text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[text_block(text)], is_error=True)


def _text_of(result: types.CallToolResult) -> str:
    return "".join(block.text for block in result.content if isinstance(block, types.TextContent))


def _without_nulls(fields: dict[str, object]) -> dict[str, object]:
    """The schemas have no null: an optional field is left out."""
    return {name: value for name, value in fields.items() if value is not None}


def _has_failed_check(workspace: Workspace, task_id: str) -> bool:
    run = run_state.latest(load(workspace, task_id))
    return run is not None and not all(result["passed"] for result in run["results"])
