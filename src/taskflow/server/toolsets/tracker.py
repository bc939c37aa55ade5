"""Tasks with fields, projects, activity and preferences."""

from typing import Annotated, Unpack

from taskflow.host.progress import Progress
from taskflow.model.pages import paginate
from taskflow.model.shapes import BLANK_IS_UNSET, View
from taskflow.model.status import Status
from taskflow.server.toolset import Offered, Toolset
from taskflow.store.workspace import Workspace
from taskflow.tracker import briefing, creation, preferences, projects, tasks
from taskflow.tracker.creation import NewTask
from taskflow.tracker.fields import Changes, parse_status
from taskflow.tracker.projects import ProjectChanges, ProjectType
from taskflow.tracker.state import activity
from taskflow.tracker.state.database import reading, writing
from taskflow.workflow.archive import Archive
from taskflow.workflow.finding import views
from taskflow.workflow.tasks.catalog import Catalog, Filters
from taskflow.workflow.tasks.task import load

toolset = Toolset()

Reason = Annotated[str | None, "Why the status changes; needed for dropped. With done: a summary"]


@toolset.tool(read_only=True, always_load=True)
def get_agent_instructions(workspace: Workspace, offered: Offered) -> View:
    """Call this at the start of a conversation: your role, first steps, rules, status transitions and live counts."""
    return briefing.briefing(workspace, offered)


@toolset.tool(open_world=True)
def create_task(workspace: Workspace, progress: Progress, **new: Unpack[NewTask]) -> View:
    """Record work to be done. The task can take an investigation later."""
    return views.fields(creation.create(workspace, [new], progress)[0])


@toolset.tool(open_world=True)
def bulk_create_tasks(workspace: Workspace, progress: Progress, tasks: list[NewTask]) -> View:
    """Create several tasks, all or none. To have one depend on another, give that one a task_id."""
    created = creation.create(workspace, tasks, progress)
    return {"tasks": [{"id": task.id, "title": task.title, "status": task.status} for task in created]}


@toolset.tool(read_only=True)
def get_task(workspace: Workspace, task_id: str) -> View:
    """Get a task's fields and description, with its phase, progress and time spent."""
    return tasks.get(workspace, task_id)


@toolset.tool(destructive=True, open_world=True)
def update_task(
    workspace: Workspace,
    progress: Progress,
    task_id: str,
    status: Annotated[str | None, ", ".join(Status)] = None,
    reason: Reason = None,
    **changes: Unpack[Changes],
) -> View:
    """Change the given fields of a task. A list replaces the old one; "", [] or 0 clears a field."""
    return tasks.update(workspace, task_id, changes, progress, parse_status(status), reason)


@toolset.tool(idempotent=True, open_world=True)
def update_task_status(
    workspace: Workspace, progress: Progress, task_id: str, status: Status, reason: Reason = None
) -> View:
    """Change a task's status, if that transition is allowed. done goes through the completion gate."""
    return tasks.update(workspace, task_id, Changes(), progress, status, reason)


@toolset.tool(destructive=True, idempotent=True)
def delete_task(workspace: Workspace, task_id: str) -> View:
    """Move a task to the archive. Other tasks stop depending on it."""
    return {"id": task_id, "archived_as": Archive(workspace).delete(task_id)}


@toolset.tool()
def create_project(
    workspace: Workspace,
    name: str,
    type: ProjectType = ProjectType.ACTIVE_PROJECT,
    color: Annotated[str | None, "Such as teal or #3b82f6"] = None,
    description: str | None = None,
) -> View:
    """Create a project, which groups tasks."""
    return projects.create(workspace, ProjectChanges(name, type, color, description)).view()


@toolset.tool(read_only=True)
def list_projects(workspace: Workspace, limit: int | None = None, cursor: str | None = None) -> View:
    """List the projects, with their task counts."""
    return paginate(projects.overview(workspace, Catalog(workspace).tasks), limit, cursor).view("projects")


@toolset.tool(read_only=True)
def get_project(workspace: Workspace, project_id: str, limit: int | None = None, cursor: str | None = None) -> View:
    """Get a project with its tasks."""
    project, catalog = projects.get(workspace, project_id), Catalog(workspace)
    page = paginate(catalog.select(Filters(project_id=project.id)), limit, cursor)
    return project.view() | page.view("tasks", lambda task: views.summary(catalog, task))


@toolset.tool(destructive=True, idempotent=True)
def update_project(
    workspace: Workspace,
    project_id: str,
    name: Annotated[str | None, BLANK_IS_UNSET] = None,
    type: ProjectType | None = None,
    color: str | None = None,
    description: str | None = None,
) -> View:
    """Change the given fields of a project."""
    return projects.update(workspace, project_id, ProjectChanges(name, type, color, description)).view()


@toolset.tool(destructive=True, idempotent=True)
def delete_project(workspace: Workspace, project_id: str) -> View:
    """Delete a project. Its tasks are unlinked and kept."""
    return {"id": project_id, "unlinked_task_count": len(projects.delete(workspace, project_id))}


@toolset.tool(read_only=True)
def get_activity_log(
    workspace: Workspace, task_id: str | None = None, limit: int | None = None, cursor: str | None = None
) -> View:
    """List recent completions, status changes and timer events, newest first."""
    task_id = load(workspace, task_id).id if task_id else None
    with reading(workspace) as database:
        return activity.latest(database, task_id, limit, cursor).view("activity")


@toolset.tool(destructive=True, idempotent=True)
def clear_activity_log(workspace: Workspace) -> View:
    """Delete all activity entries. The audit log stays."""
    with writing(workspace) as database:
        return {"cleared": activity.clear(database)}


@toolset.tool(read_only=True)
def get_setting(workspace: Workspace, key: str) -> View:
    """Get a personal preference, or its default: theme, timeline_group_by, or a key of your own."""
    return {"key": key, "value": preferences.get(workspace, key)}


@toolset.tool(destructive=True, idempotent=True)
def update_setting(workspace: Workspace, key: str, value: Annotated[object, {"type": "string"}]) -> View:
    """Set a personal preference. This can't change gates, checks or anything else in config.toml."""
    return {"key": key, "value": preferences.update(workspace, key, value)}
