"""Work that was discovered along the way, as a task of its own."""

from contextlib import suppress

from taskflow.model import limits
from taskflow.model.errors import InvalidInput, TaskflowError
from taskflow.model.ids import unique_slug
from taskflow.model.record import Record
from taskflow.model.status import Status
from taskflow.model.steps import Result
from taskflow.store import files, folders
from taskflow.store.workspace import Workspace
from taskflow.text import caseless_key, quote_list
from taskflow.workflow.tasks.feature import features_of
from taskflow.workflow.tasks.task import Task, editing, load


def add(workspace: Workspace, task_id: str, title: str, description: str | None) -> Result:
    """Create a task that links back, and holds nothing up. Sent again, it creates no second one."""
    limits.require_within(len(title), limits.LABEL_CHARACTERS, "The title")
    limits.require_within(len(description or ""), limits.PROSE_CHARACTERS, "The description")
    if not (title := " ".join(title.split())):
        raise InvalidInput("The title is empty. Say in a few words what the task is.")
    with editing(workspace, task_id) as task:
        record = Record(title=title, description=description or "", status=Status.NOT_STARTED, follow_up_of=task.id)
        for other in of(task.require_existing()):
            if (other.title, other.record.get("description", "")) == (title, description or ""):
                return Result(f"The follow-up '{other.id}' is already there.")
        taken = {caseless_key(name) for name in files.names_in(workspace.store)}
        new = load(workspace, unique_slug(title, lambda slug: caseless_key(slug) in taken))
        folders.check_new(new.folder)
        new.save_record(record)
        task.save_record(task.record | {"follow_ups": [*task.record.get("follow_ups", []), new.id]})
    for feature in features_of(workspace):
        feature.on_created([new])
    return Result(f"Created the follow-up '{new.id}'. It is for later, so go on with '{task.id}'.")


def of(task: Task) -> list[Task]:
    """The task's follow-ups that are still in the store."""
    found: list[Task] = []
    for name in task.record.get("follow_ups", []):
        with suppress(TaskflowError):
            found += [other] if (other := load(task.workspace, name)).folder.exists else []
    return found


def lines(task: Task) -> list[str]:
    names = task.record.get("follow_ups", [])
    origin = [f"A follow-up of '{parent}'."] if (parent := task.record.get("follow_up_of")) else []
    return origin + ([f"Follow-ups: {quote_list(names, 20)}."] if names else [])
