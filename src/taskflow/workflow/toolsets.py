"""Which toolsets are switched on, and why."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from taskflow.host.notion_settings import is_set_up
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.store.workspace import CONFIG_FILE, Workspace

BUILT_IN = ("workflow", "tracker", "time", "inbox", "queues", "refine", "notes")
ENTRY_POINT_GROUP = "taskflow.toolsets"
VARIABLE = "TASKFLOW_TOOLSETS"


class ToolsetSelection(NamedTuple):
    names: list[str]
    reason: str
    warning: str | None = None


def choose_toolsets(workspace: Workspace, flag: str | None, environment: Mapping[str, str]) -> ToolsetSelection:
    for text, reason in ((flag, "--toolsets"), (environment.get(VARIABLE), VARIABLE)):
        if names := (text or "").replace(",", " ").lower().split():
            return ToolsetSelection(names, reason)
    warning = None
    try:
        if names := workspace.config().toolsets:
            return ToolsetSelection([name.lower() for name in names], CONFIG_FILE)
    except BrokenFile as error:
        warning = str(error)  # The server still starts, so that the message reaches the user through the agent.
    implied = {
        "queues": (workspace.root / workspace.queue_folder()).is_dir(),
        "refine": is_set_up(workspace.root, environment),
    }
    return ToolsetSelection(
        ["workflow", *(name for name, applies in implied.items() if applies)], "the default", warning
    )


def check_names(names: Iterable[str]) -> None:
    if others := [name for name in names if name.lower() not in (*BUILT_IN, "all")]:
        from importlib.metadata import entry_points

        installed = sorted(point.name.lower() for point in entry_points(group=ENTRY_POINT_GROUP))
        if unknown := next((name for name in others if name.lower() not in installed), None):
            raise InvalidInput(
                f"Unknown toolset '{unknown}'. Choose from: {', '.join([*BUILT_IN, *installed])}, or all."
            )
