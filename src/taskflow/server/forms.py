"""Asking the person for approval or trust through the client's own form, on either revision of the protocol."""

import secrets
import textwrap
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext

from taskflow.host import trust
from taskflow.model.errors import Refused
from taskflow.model.steps import Action, Step, for_agent
from taskflow.store.audit import run_audited
from taskflow.store.workspace import Workspace
from taskflow.text import printable
from taskflow.wording import PersonWording
from taskflow.workflow.gates import approval
from taskflow.workflow.gates.approval import Via
from taskflow.workflow.tasks.task import load

_WAIT_SECONDS = 1_800
_MOST_WAITING = 100
_KEY = "verdict"

_MOST_CHARACTERS = 50_000
# Claude Code shows four rows of a form's message and one of a description, but scrolls through a list of choices.
_CLIPPING_CLIENT = "claude-code"
_MESSAGE_ROWS, _MESSAGE_COLUMNS = 4, 74
_CHOICE_COLUMNS = 43
# The decision has no default, so that neither a stray Enter nor a client that accepts every form can approve.
_FIELDS: dict[str, Any] = {
    "decision": {"type": "string", "title": "Decision", "enum": ["approve", "reject"]},
    "reason": {"type": "string", "title": "Reason", "description": "Needed to reject. The agent reads it."},
}


@dataclass(frozen=True)
class Question:
    heading: str
    text: str
    decide: Callable[[bool, str], object]
    """Records an approval or a rejection of exactly that text, with the person's reason."""


def question_for(workspace: Workspace, step: Step) -> Question | None:
    match step.action:
        case Action.APPROVE:
            return _plan(workspace, step.task_id)
        case Action.TRUST:
            return _checks(workspace)
        case _:
            return None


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


def lay_out(question: Question, client_name: str) -> types.ElicitRequestFormParams | None:
    """None if it is too long for a form."""
    if len(question.text) > _MOST_CHARACTERS:
        return None
    message, fields = f"{question.heading}\n{question.text}", _FIELDS
    if client_name == _CLIPPING_CLIENT and len(_rows(message, _MESSAGE_COLUMNS)) > _MESSAGE_ROWS:
        # Choices must differ, so they are numbered.
        rows = [f"{number:03}│{row}" for number, row in enumerate(_rows(question.text, _CHOICE_COLUMNS), 1)]
        message = f'{question.heading}\nTo read all of it, expand "Full text" below.\n{question.text}'
        fields = {"text": {"type": "string", "title": "Full text", "enum": rows}, **_FIELDS}
    schema = {"type": "object", "properties": fields, "required": ["decision"]}
    return types.ElicitRequestFormParams(message=message, requested_schema=schema)


def _plan(workspace: Workspace, task_id: str) -> Question:
    task = load(workspace, task_id)
    reviewed_fingerprint = approval.review_fingerprint(task)

    def decide(approves: bool, reason: str) -> None:
        name, record = ("approve", approval.approve) if approves else ("reject", approval.reject)
        arguments: dict[str, object] = {"task_id": task.id, "message": reason}
        _logged(
            workspace,
            name,
            arguments,
            lambda: record(workspace, task.id, Via.FORM, reason, reviewed_fingerprint=reviewed_fingerprint),
        )

    text = f"{approval.describe_plan(task).strip()}\n{approval.describe_proposal(task)}"
    return Question(printable(f"Approve the plan of '{task.id}'?"), printable(text).strip(), decide)


def _checks(workspace: Workspace) -> Question:
    checks = workspace.config().checks
    heading = printable(f"Trust these checks? Agents can then have them run as you, in {workspace.root}.")

    def decide(approves: bool, reason: str) -> None:
        arguments: dict[str, object] = {"commands": [check.run for check in checks.values()], "message": reason}
        _logged(workspace, "trust", arguments, lambda: trust.grant(workspace, checks) if approves else "Not trusted")
        if not approves:
            step = for_agent("Don't ask again until they say so.")
            raise Refused(f"The user doesn't trust the checks, so none ran. Their reason: {reason}\n", step=step)

    return Question(heading, printable(trust.describe(checks)), decide)


def _logged(workspace: Workspace, name: str, arguments: dict[str, object], change: Callable[[], object]) -> None:
    run_audited(workspace, Via.FORM, PersonWording(workspace).describe, name, arguments, change)


def _rows(text: str, columns: int) -> list[str]:
    rows: list[str] = []
    for line in text.splitlines():
        is_wide = any(unicodedata.east_asian_width(character) in "WF" for character in line)
        rows += textwrap.wrap(line, columns // 2 if is_wide else columns, break_on_hyphens=False) or [""]
    return rows
