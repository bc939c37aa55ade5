"""Personal preferences. No gate, check or terminal ever reads them."""

import json
import re
from dataclasses import fields
from enum import StrEnum

from taskflow.model import limits
from taskflow.model.config import Config, Gates
from taskflow.model.errors import InvalidInput, Refused
from taskflow.model.shapes import parse_as
from taskflow.store.workspace import Workspace
from taskflow.tracker.feature import InboxSettings
from taskflow.tracker.periods import Grouping
from taskflow.tracker.state.database import reading, writing


class Theme(StrEnum):
    SYSTEM = "system"
    LIGHT = "light"
    DARK = "dark"


DEFAULTS: dict[str, object] = {"theme": Theme.SYSTEM, "timeline_group_by": Grouping.DAY}
_CONFIG_KEYS = {field.name for field in (*fields(Config), *fields(Gates), *fields(InboxSettings)) if field.init}


def everything(workspace: Workspace) -> dict[str, object]:
    with reading(workspace) as database:
        return DEFAULTS | {key: json.loads(value) for key, value in database.execute("SELECT key, value FROM settings")}


def get(workspace: Workspace, key: str) -> object:
    return everything(workspace).get(_validated_key(workspace, key))


def update(workspace: Workspace, key: str, value: object) -> object:
    key = _validated_key(workspace, key)
    if key in DEFAULTS:
        value = parse_as(value, type(DEFAULTS[key]), key)
    text = json.dumps(value, ensure_ascii=False)
    limits.require_within(len(text), limits.NOTES_CHARACTERS, "The value")
    with writing(workspace) as database:
        database.execute("INSERT OR REPLACE INTO settings (key, value) VALUES (?, ?)", (key, text))
    return value


def _validated_key(workspace: Workspace, key: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,100}", key):
        raise InvalidInput(f"A setting's key is one word of up to 100 characters, such as {' or '.join(DEFAULTS)}.")
    # Storing it would change nothing, but the agent would believe that it had.
    tables = {feature.config_table[0] for feature in workspace.features if feature.config_table}
    if key.lower().partition(".")[0] in _CONFIG_KEYS | tables:
        raise Refused(
            f"'{key}' is no personal preference. It belongs in .tasks/config.toml, which only the user edits."
        )
    return key
