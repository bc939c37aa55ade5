"""Whether an agent may edit a file now."""

import os
from pathlib import Path

from taskflow.model import checklist, record
from taskflow.model.config import EditGate, Gates
from taskflow.model.documents import RECORD_FILE, Document
from taskflow.model.errors import BrokenFile, NewerFormat
from taskflow.model.text import caseless_key
from taskflow.store import files
from taskflow.store.discovery import MCP_TASKS, STORE
from taskflow.store.workspace import CONFIG_FILE, LOCAL, display_path
from taskflow.workflow import advice
from taskflow.workflow.gates import blockers
from taskflow.workflow.tasks.conversations import Conversation

_INVALID_SETTINGS = "taskflow holds back edits until its settings are valid."
_KEPT_BY_TOOLS = {
    caseless_key(Document.CHECKLIST.file): (checklist.parse, "write_checklist, claim_checklist_item or the item tools"),
    caseless_key(RECORD_FILE): (record.parse, "the taskflow tools, such as confirm_document and complete_task"),
}


def denial(conversation: Conversation, path: Path, work_tree: Path, reading_role: str | None) -> str | None:
    """Why the edit is denied, and what to do instead. `reading_role` names a sub-agent that never edits source."""
    workspace, path = conversation.workspace, Path(os.path.realpath(path))
    # A project may be one folder of a larger work tree, whose other folders are not our business.
    elsewhere = [] if workspace.root.is_relative_to(work_tree) else [work_tree]
    stores = [workspace.store, *(tree / STORE for tree in elsewhere)]
    top = next((top for top in (*stores, *elsewhere, workspace.root) if path.is_relative_to(top)), None)
    if top is None:
        return None
    try:
        gates = workspace.config().gates
    except BrokenFile as error:
        return f"{_INVALID_SETTINGS} {error}"
    name = path.relative_to(top).as_posix()
    if top in stores:
        return None if gates.edits is EditGate.OFF else _store_denial(path, name)
    reason = _source_denial(conversation, gates, reading_role)
    try:
        return f"taskflow holds back this edit of {name}. {reason}" if reason and not _is_open(name, gates) else None
    except ValueError as error:
        return f"{_INVALID_SETTINGS} {display_path(CONFIG_FILE)}: gates.edits_allow: {error}."


def _source_denial(conversation: Conversation, gates: Gates, reading_role: str | None) -> str | None:
    if reading_role:
        return f"The {reading_role} doesn't edit source. Record what should change in the task, and hand over."
    if gates.edits is EditGate.OFF:
        return None
    if task := conversation.task():
        obstacles = blockers.obstacles(task)
        if task.items and not obstacles:
            return None
        fact = obstacles[0].fact if obstacles else "It has no checklist yet."
        return f"This conversation works on task '{task.id}'. {fact} Next: {advice.next_step(task, obstacles)}"
    if gates.edits is EditGate.ALWAYS and not conversation.queue_items():
        return (
            "Every edit in this project needs a task or a queue item. Next: start a task with write_investigation, "
            "or take an item with claim_checklist_item or next_queue_item."
        )
    return None


def _store_denial(path: Path, name: str) -> str | None:
    if caseless_key(name) == CONFIG_FILE:
        return f"{display_path(name)} is the user's to edit. Tell them what you would change, and why."
    if caseless_key(name).startswith((f"{LOCAL}/", "tool_actions.log")):
        return f"{display_path(name)} is taskflow's own record, and is not edited. Use the taskflow tools."
    if caseless_key(path.name) not in _KEPT_BY_TOOLS:
        return None
    parse, tools = _KEPT_BY_TOOLS[caseless_key(path.name)]
    try:
        if (text := files.read_text(path, display_path(name))) is not None:
            parse(text, display_path(name))
    except NewerFormat as error:
        return str(error)
    except BrokenFile:
        return None  # It needs repair, which no tool can do.
    return f"Don't edit {display_path(name)} directly. Use {tools}."


def _is_open(name: str, gates: Gates) -> bool:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines([f"/{MCP_TASKS}/**/*.md", *gates.edits_allow]).match_file(name)
