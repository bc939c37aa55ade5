"""Putting a question to the person through the client's own form, on either revision of the protocol."""

import secrets
from typing import Any, NamedTuple

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext

from taskflow.server.questions import Question

_WAIT_SECONDS = 1_800
_MOST_WAITING = 100
_KEY = "verdict"


class Form(NamedTuple):
    question: Question
    layout: types.ElicitRequestFormParams
    refusal: str
    """The call's reply, if no verdict comes."""


class Verdict(NamedTuple):
    approves: bool
    reason: str


class Forms:
    """From 2026-07-28 on, a call returns its form, and the client calls again with the answer."""

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[Form, object]] = {}

    def hand_out(self, form: Form, params: types.CallToolRequestParams) -> types.InputRequiredResult:
        self._waiting[ticket := secrets.token_hex()] = form, _identity(params)
        if len(self._waiting) > _MOST_WAITING:
            del self._waiting[next(iter(self._waiting))]
        return types.InputRequiredResult(
            input_requests={_KEY: types.ElicitRequest(params=form.layout)}, request_state=ticket
        )

    def take_back(self, params: types.CallToolRequestParams) -> tuple[Form | None, object]:
        """The form that this call answers, and the answer. Each form counts once, and only for the call that got it."""
        form, call = self._waiting.pop(params.request_state or "", (None, None))
        return form if call == _identity(params) else None, (params.input_responses or {}).get(_KEY)


def _identity(params: types.CallToolRequestParams) -> object:
    return params.name, params.arguments or {}


def can_show_forms(context: ServerRequestContext[Any]) -> bool:
    capabilities = context.session.client_capabilities
    modes = capabilities and capabilities.elicitation
    return modes is not None and (modes.form is not None or modes.url is None)  # Naming no mode means forms.


async def ask_within_call(context: ServerRequestContext[Any], form: Form) -> types.ElicitResult | None:
    """For revisions before 2026-07-28."""
    with anyio.move_on_after(_WAIT_SECONDS):
        try:
            return await context.session.elicit_form(
                form.layout.message, form.layout.requested_schema, context.request_id
            )
        except (MCPError, ValueError):
            return None
    return None


def read_verdict(answer: object) -> Verdict | None:
    """Headless clients cancel or decline by themselves, so only a form that was filled in counts."""
    if not (isinstance(answer, types.ElicitResult) and answer.action == "accept" and answer.content):
        return None
    decision, reason = answer.content.get("decision"), str(answer.content.get("reason") or "").strip()
    return Verdict(decision == "approve", reason) if decision in ("approve", "reject") else None
