"""Whether an agent may edit a file now."""

import os
from pathlib import Path
from typing import NamedTuple

from taskflow.model import checklist, ids, record
from taskflow.model.config import EditGate, Gates
from taskflow.model.documents import RECORD_FILE, Document
from taskflow.model.errors import BrokenFile, NewerFormat
from taskflow.model.file_kinds import matcher
from taskflow.model.steps import Action, Notice, Step
from taskflow.store import files
from taskflow.store.discovery import STORE
from taskflow.store.links import LOG_FILE
from taskflow.store.workspace import CONFIG_FILE, LOCAL, Workspace, display_path
from taskflow.text import caseless_key
from taskflow.workflow.gates import holds
from taskflow.workflow.rules import advice, blockers
from taskflow.workflow.rules.blockers import Work
from taskflow.workflow.tasks.conversations import Conversation
from taskflow.workflow.tasks.feature import features_of

_PARSERS = {caseless_key(Document.CHECKLIST.file): checklist.parse, caseless_key(RECORD_FILE): record.parse}


class Agent(NamedTuple):
    """A sub-agent that has one of our roles."""

    role: str
    edits_source: bool


def denial(conversation: Conversation, path: Path, work_tree: Path, agent: Agent | None) -> Notice | None:
    """Why the edit is denied, and what to do instead."""
    workspace, path = conversation.workspace, Path(os.path.realpath(path))
    # A project may be one folder of a larger work tree, whose other folders are not our business.
    elsewhere = [] if workspace.root.is_relative_to(work_tree) else [work_tree]
    stores = [workspace.store, *(tree / STORE for tree in elsewhere)]
    top = next((top for top in (*stores, *elsewhere, workspace.root) if path.is_relative_to(top)), None)
    if top is None:
        return None
    name = path.relative_to(top).as_posix()
    try:
        gates = workspace.config().gates
        if top in stores:
            return None if gates.edits is EditGate.OFF else _store_denial(path, name)
        if (reason := _source_denial(conversation, gates, agent, name)) and not _is_open(workspace, name, gates):
            setting = "gates.test_files" if gates.edits_allow is None else "gates.edits_allow"
            text = f"taskflow holds back this edit of {name}. (Tests stay open: the files that match {setting}.)"
            return reason._replace(text=f"{text} {reason.text}")
    except BrokenFile as error:
        return Notice(f"taskflow holds back edits until its settings are valid. {error}", error.step)
    return None


def _source_denial(conversation: Conversation, gates: Gates, agent: Agent | None, name: str) -> Notice | None:
    if agent and not agent.edits_source:
        return Notice(f"The {agent.role} doesn't edit source. Record what should change in the task, and hand over.")
    if gates.edits is EditGate.OFF:
        return None
    if (task := conversation.task()) and (found := blockers.find(task, Work.EDIT_SOURCE)):
        return Notice(f"This conversation works on task '{task.id}'. {found[0].text}", advice.next_step(task))
    for task_id in holds.holders(conversation, name):
        cause = f"The user rejected the plan of '{task_id}', and this is one of the files that it concerns."
        return Notice(cause, Step(Action.LIFT_HOLD, task_id))
    if task or any(feature.has_work_for(conversation) for feature in features_of(conversation.workspace)):
        return None
    if agent:
        return Notice(f"The {agent.role} edits source only for a task.", Step(Action.CLAIM_ITEM))
    if gates.edits is EditGate.ALWAYS:
        return Notice("Every edit in this project needs a task.", Step(Action.TAKE_WORK))
    return None


def _store_denial(path: Path, name: str) -> Notice | None:
    if caseless_key(name).partition("/")[0] in (CONFIG_FILE, ids.TEMPLATES):
        return Notice(f"{display_path(name)} is the user's to edit. Tell them what you would change, and why.")
    if caseless_key(name).startswith((f"{LOCAL}/", LOG_FILE)):
        return Notice(f"{display_path(name)} is taskflow's own record, and is not edited.", Step(Action.USE_TOOLS))
    if (parse := _PARSERS.get(caseless_key(path.name))) is None:
        return None
    try:
        if (text := files.read_text(path, display_path(name))) is not None:
            parse(text, display_path(name))
    except NewerFormat as error:
        return Notice(str(error))
    except BrokenFile:
        return None  # It needs repair, which no tool can do.
    return Notice(f"Don't edit {display_path(name)} directly.", Step(Action.USE_TOOLS))


def _is_open(workspace: Workspace, name: str, gates: Gates) -> bool:
    patterns = [pattern for feature in features_of(workspace) for pattern in feature.open_paths()]
    if gates.edits_allow is None:
        return matcher([*patterns, *gates.test_files], "gates.test_files")(name)
    return matcher([*patterns, *gates.edits_allow], "gates.edits_allow")(name)
