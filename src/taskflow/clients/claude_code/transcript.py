"""What only a conversation's transcript tells."""

import json
import re
from contextlib import suppress
from pathlib import Path

from taskflow.clients.adapter import Payload, PlanAccepted

_OPENING_BYTES = 5_000_000


def first_message_id(payload: Payload) -> str | None:
    found = re.search(rb'"uuid": ?"([\w-]+)"', _read(payload, 1_000_000))
    return found[1].decode() if found else None


def opening_plan(payload: Payload) -> PlanAccepted | None:
    """After "Yes, clear context", the first message holds the plan, and names the planning conversation's file."""
    for line in _read(payload, _OPENING_BYTES).splitlines():
        with suppress(ValueError, KeyError, TypeError):
            entry = json.loads(line)
            text, message = entry["planContent"], entry["message"]["content"]
            if planner := re.search(r"([\w-]+)\.jsonl", message.partition(text)[2]):
                return PlanAccepted(planner[1], text)
    return None


def names_plan_file(payload: Payload, path: Path) -> bool:
    return f'"planFilePath":{json.dumps(str(path), ensure_ascii=False)}'.encode(errors="replace") in _read(payload, -1)


def _read(payload: Payload, most_bytes: int) -> bytes:
    with suppress(OSError, KeyError, TypeError), open(payload["transcript_path"], "rb") as transcript:
        return transcript.read(most_bytes)
    return b""
