"""The built-in features and toolsets: plugging the former into a workspace, and choosing among the latter."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from taskflow.importing.feature import ImportFeature
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.notes.feature import NotesFeature
from taskflow.queues.feature import QueuesFeature
from taskflow.refine.feature import RefineFeature
from taskflow.store.workspace import CONFIG_FILE, Workspace
from taskflow.tracker.feature import TrackerFeature
from taskflow.workflow.tasks.feature import features_of

BUILT_IN = ("workflow", "tracker", "time", "inbox", "queues", "refine", "notes")
ENTRY_POINT_GROUP = "taskflow.toolsets"
VARIABLE = "TASKFLOW_TOOLSETS"
_FEATURES = (QueuesFeature, TrackerFeature, RefineFeature, NotesFeature, ImportFeature)


class ToolsetSelection(NamedTuple):
    names: list[str]
    reason: str
    warning: str | None = None


def open_workspace(root: Path, launch_folder: Path | None = None) -> Workspace:
    workspace = plug_in(Workspace(root))
    workspace.launch_folder = launch_folder
    return workspace


def plug_in(workspace: Workspace, toolsets: Collection[str] | None = None) -> Workspace:
    """Without `toolsets`, those count as on that the config and the environment would give a server."""

    def is_on(name: str) -> bool:
        names = choose_toolsets(workspace, None, os.environ).names if toolsets is None else toolsets
        return name in names or "all" in names

    workspace.features = [feature(workspace, is_on) for feature in _FEATURES]
    return workspace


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
    implied = [name for feature in features_of(workspace) for name in feature.default_toolsets(environment)]
    return ToolsetSelection(["workflow", *implied], "the default", warning)


def check_names(names: Iterable[str]) -> None:
    if others := [name for name in names if name.lower() not in (*BUILT_IN, "all")]:
        from importlib.metadata import entry_points

        installed = sorted(point.name.lower() for point in entry_points(group=ENTRY_POINT_GROUP))
        if unknown := next((name for name in others if name.lower() not in installed), None):
            raise InvalidInput(
                f"Unknown toolset '{unknown}'. Choose from: {', '.join([*BUILT_IN, *installed])}, or all."
            )
