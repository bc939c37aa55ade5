"""A question as a form, in which the person can read all that they are deciding on."""

import textwrap
import unicodedata
from typing import Any

from mcp import types

from taskflow.server.questions import Question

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


def _rows(text: str, columns: int) -> list[str]:
    rows: list[str] = []
    for line in text.splitlines():
        is_wide = any(unicodedata.east_asian_width(character) in "WF" for character in line)
        rows += textwrap.wrap(line, columns // 2 if is_wide else columns, break_on_hyphens=False) or [""]
    return rows
