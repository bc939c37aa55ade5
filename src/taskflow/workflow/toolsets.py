"""Which toolsets are switched on, and why."""

from collections.abc import Mapping
from typing import NamedTuple

from taskflow.model.errors import BrokenFile
from taskflow.store.workspace import CONFIG_FILE, Workspace

VARIABLE = "TASKFLOW_TOOLSETS"


class Choice(NamedTuple):
    names: list[str]
    reason: str
    warning: str | None = None


def choose_toolsets(workspace: Workspace, flag: str | None, environment: Mapping[str, str]) -> Choice:
    for text, reason in ((flag, "--toolsets"), (environment.get(VARIABLE), VARIABLE)):
        if names := (text or "").replace(",", " ").lower().split():
            return Choice(names, reason)
    try:
        if names := workspace.config().toolsets:
            return Choice([name.lower() for name in names], CONFIG_FILE)
    except BrokenFile as error:
        # The server still starts, so that the message reaches the user through the agent.
        return Choice(["workflow"], "the default", str(error))
    return Choice(["workflow"], "the default")
