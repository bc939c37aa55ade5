"""A reviewer's request for changes to the plan: what it keeps of the one before, and how it reads."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from taskflow.model.documents import Document
from taskflow.model.record import ChangeRequest, Remark
from taskflow.model.steps import Notice
from taskflow.text import byte_size, caseless_key, clip_bytes, quote_list
from taskflow.workflow.tasks.task import Task

_REQUEST_BYTES = 6_000
_QUOTE_END_CHARACTERS = 150


class EarlierComment(NamedTuple):
    remark: Remark
    """The overall comment has no quote."""
    is_passage_changed: bool


def earlier_comments(task: Task) -> list[EarlierComment]:
    """The comments of a request on an earlier text of the plan."""
    if task.open_request or not (request := task.record.get("change_request")):
        return []
    overall = [Remark(quote="", text=request["reason"])] if request["reason"] else []
    plan = _letters(task.text(Document.PLAN) or "") + _steps(task)
    return [EarlierComment(each, _letters(each["quote"]) not in plan) for each in overall + request.get("remarks", [])]


def may_be_about_steps(task: Task, request: ChangeRequest) -> bool:
    """Whether new steps can answer it: there were steps to object to, and it quotes nothing else."""
    steps = _steps(task)
    return bool(steps) and all(_letters(remark["quote"]) in steps for remark in request.get("remarks", []))


def merged(
    task: Task, reason: str, remarks: Sequence[Remark], kept: Sequence[Remark] | None
) -> tuple[str, list[Remark], list[Notice]]:
    """The new request's reason and remarks, and a warning that names what it drops unasked."""
    dropped: list[str] = []
    if earlier := task.open_request:  # A second request on the same text adds to the first.
        reason = "\n".join(dict.fromkeys(filter(None, [earlier["reason"], reason])))
        kept = [*earlier.get("remarks", []), *(kept or ())]
    elif kept is None:
        comments = earlier_comments(task)
        kept = [remark for remark, is_changed in comments if remark["quote"] and not is_changed]
        dropped = [remark["text"] for remark, _ in comments if remark not in kept and remark["text"] != reason]
    unique = {(remark["quote"], remark["text"]): remark for remark in (*kept, *remarks)}
    warning = f"This replaces {quote_list(dropped)}, from the earlier request. Repeat what still applies."
    return reason, list(unique.values()), [Notice(warning)] if dropped else []


def describe(request: ChangeRequest) -> str:
    """Quotes give way first, since they repeat the plan."""

    def text_with(remarks: Sequence[Remark]) -> str:
        lines = "".join(f"\n- {describe_remark(remark)}" for remark in remarks)
        return f"{request['by']} asked for changes to the plan: {request['reason']}{lines}"

    if byte_size(text := text_with(request.get("remarks", []))) <= _REQUEST_BYTES:
        return f"{text}\n"
    shortened = text_with([{**remark, "quote": _both_ends(remark["quote"])} for remark in request.get("remarks", [])])
    return f"{clip_bytes(shortened, _REQUEST_BYTES)} (all of it is in TASK.json)\n"


def describe_remark(remark: Remark) -> str:
    quote = " ".join(remark["quote"].split())
    return f'On "{quote}": {remark["text"]}' if quote else remark["text"]


def _both_ends(quote: str) -> str:
    if (omitted := len(quote) - 2 * _QUOTE_END_CHARACTERS) < _QUOTE_END_CHARACTERS:
        return quote
    return f"{quote[:_QUOTE_END_CHARACTERS]} [{omitted:,} characters left out] {quote[-_QUOTE_END_CHARACTERS:]}"


def _steps(task: Task) -> str:
    """The letters of the proposed steps, in the order in which a reviewer sees them."""
    shown = ""
    for step in task.proposal["items"] if task.proposal else ():
        after = "".join(["After", *names]) if (names := step.get("after")) else ""
        shown += f"{step['label']}{after}{step.get('detail', '')}{step.get('notes') or ''}"
    return _letters(shown)


def _letters(text: str) -> str:
    """A passage is selected in the rendered plan, which lacks Markdown's marks, list numbers and link addresses."""
    return re.sub(r"(?m)^[ \t>]*\d+[.)] |]\([^)\n]{0,500}\)|[\W_]", "", caseless_key(text))
