"""`taskflow statusline`. It runs after every message, so it imports little and never fails."""

import json
from collections.abc import Mapping
from contextlib import suppress

from taskflow.clients.adapters.claude_code import CLAUDE_CODE
from taskflow.clients.adapters.events import Payload
from taskflow.clients.hooks.answer import workspace_of
from taskflow.model.errors import EXPECTED
from taskflow.model.proof import proof_flags
from taskflow.text import one_line, printable
from taskflow.workflow.rules import blockers
from taskflow.workflow.tasks.conversations import Conversation
from taskflow.workflow.tasks.task import Task, load


def status_line(sent: bytes, named_folder: str | None, environment: Mapping[str, str]) -> str:
    """Empty if there is no task to show."""
    with suppress(*EXPECTED, ValueError, TypeError):
        payload: Payload = dict(json.loads(sent or b"{}"))
        launched_in = dict(payload.get("workspace") or {}).get("project_dir") or payload.get("cwd")
        workspace = workspace_of(CLAUDE_CODE, {"cwd": launched_in}, named_folder, environment)
        conversation = Conversation(workspace, str(payload.get("session_id")))
        task = _task_of(conversation) if "session_id" in payload else conversation.likeliest_task()
        if task and task.folder.exists:
            return printable(" · ".join(_facts(task)))
    return ""


def _task_of(conversation: Conversation) -> Task | None:
    seen = conversation.seen_tasks()
    return conversation.task() or (load(conversation.workspace, seen[-1]) if seen else None)


def _facts(task: Task) -> list[str]:
    facts = [one_line(task.id, 40), task.status if task.status.is_closed else task.phase]
    if task.items:
        facts.append(f"{task.done_count}/{len(task.items)}")
    if task.proof:
        facts += proof_flags(task.proof)[:2] if task.proof.get("tests") else [task.proof["verdict"]]
    return [*facts, "needs your approval"] if blockers.needs_approval(task) else facts
