"""Projects: named groups of tasks, one file each in `_projects`."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, TypedDict

from taskflow.model import ids, limits, shapes
from taskflow.model.errors import BrokenFile, InvalidInput, NotFound, explain
from taskflow.model.ids import unique_slug
from taskflow.model.shapes import View, dump_json
from taskflow.model.steps import for_agent
from taskflow.store import files
from taskflow.store.workspace import Workspace, display_path
from taskflow.text import caseless_key, normalize_name, quote_list
from taskflow.workflow.tasks.catalog import Catalog, Summary
from taskflow.workflow.tasks.task import load

FOLDER = "_projects"
_MIGRATIONS: list[shapes.Migration] = []


class ProjectType(StrEnum):
    ACTIVE_PROJECT = "active_project"
    PROJECT_IDEA = "project_idea"


class ProjectFile(TypedDict, total=False):
    format: int
    name: str
    type: ProjectType
    color: str
    description: str


class ProjectChanges(NamedTuple):
    """None leaves a field as it is, and empty text clears it."""

    name: str | None
    type: ProjectType | None
    color: str | None
    description: str | None


@dataclass(frozen=True)
class Project:
    id: str
    file: str
    stored: ProjectFile

    def view(self) -> View:
        known = {key: value for key in ("name", "type", "color", "description") if (value := self.stored.get(key))}
        return {"id": self.id, "name": self.id, "type": ProjectType.ACTIVE_PROJECT} | known


def get(workspace: Workspace, project_id: str) -> Project:
    known = _files(workspace)
    if (file := known.get(caseless_key(project_id))) is None:
        others = f"There are: {quote_list(list(known), 10)}." if known else "There are none yet."
        step = None if known else for_agent("Create it with create_project.")
        raise NotFound(f"Project {quote_list([project_id])} not found. {others}", step=step)
    return _read(workspace, file)


def overview(workspace: Workspace, tasks: list[Summary]) -> list[View]:
    """Every project with its task counts. A broken one is listed with its problem."""
    totals = Counter(task.project_key for task in tasks)
    still_open = Counter(task.project_key for task in tasks if not task.status.is_closed)
    views: list[View] = []
    for key, file in _files(workspace).items():
        try:
            view = _read(workspace, file).view()
        except (BrokenFile, OSError) as error:
            view = Project(_id_of(file), file, {}).view() | {"problem": explain(error)}
        views.append(view | {"task_count": totals[key], "open_task_count": still_open[key]})
    return views


def create(workspace: Workspace, changes: ProjectChanges) -> Project:
    with workspace.lock():
        project_id = unique_slug(changes.name or "", lambda slug: caseless_key(slug) in _files(workspace))
        blank = Project(project_id, f"{project_id}.json", {"format": shapes.latest_format(_MIGRATIONS)})
        return _save(workspace, blank, changes)


def update(workspace: Workspace, project_id: str, changes: ProjectChanges) -> Project:
    with workspace.lock():
        return _save(workspace, get(workspace, project_id), changes)


def delete(workspace: Workspace, project_id: str) -> list[str]:
    """Delete a project, and return the live tasks that were unlinked. They go first, so a kill leaves none dangling."""
    project, unlinked = get(workspace, project_id), list[str]()
    key = caseless_key(project.id)

    def unlink(task_id: str) -> None:
        if (task := load(workspace, task_id)).project_key == key:
            task.save_record(task.record | {"project_id": ""})
            unlinked.append(task_id)

    def unlink_members() -> None:
        everything = Catalog(workspace).tasks + Catalog(workspace, archived=True).tasks
        workspace.in_turns((summary.id for summary in everything if summary.project_key == key), unlink)

    unlink_members()
    with workspace.lock():
        files.remove(workspace.path(FOLDER, project.file))
    unlink_members()  # Some may have joined meanwhile.
    return [task_id for task_id in unlinked if not ids.is_archived(task_id)]


def _save(workspace: Workspace, project: Project, changes: ProjectChanges) -> Project:
    name, kind, color, description = changes
    limits.require_within(len(name or ""), limits.LABEL_CHARACTERS, "The name")
    limits.require_within(len(description or ""), limits.NOTES_CHARACTERS, "The description")
    if name is not None and not name.strip():
        raise InvalidInput("The project's name is empty. Give it one.")
    if color and not re.fullmatch(r"#([0-9a-fA-F]{3,4}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})|[a-zA-Z]{3,30}", color):
        raise InvalidInput(
            f"Invalid color {quote_list([color])}. Give a name such as teal, or a value such as #3b82f6."
        )
    given = {"name": name and " ".join(name.split()), "type": kind, "color": color, "description": description}
    changed = {**project.stored, **{key: value for key, value in given.items() if value is not None}}
    known = {key: changed[key] for key in ProjectFile.__annotations__ if changed.get(key)}
    unknown = {key: value for key, value in changed.items() if key not in ProjectFile.__annotations__}
    workspace.write(FOLDER, project.file, text=dump_json(known | unknown) + "\n")
    return _read(workspace, project.file)


def _files(workspace: Workspace) -> dict[str, str]:
    return files.named_files(workspace.path(FOLDER), ".json")


def _id_of(file: str) -> str:
    return normalize_name(file[: -len(".json")])


def _read(workspace: Workspace, file: str) -> Project:
    text = workspace.read(FOLDER, file) or ""
    return Project(
        _id_of(file), file, shapes.load_versioned(text, display_path(FOLDER, file), ProjectFile, _MIGRATIONS)
    )
