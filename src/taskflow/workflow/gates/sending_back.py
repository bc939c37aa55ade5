"""A person finds the finished work not good enough."""

from itertools import count

from taskflow.model import limits
from taskflow.model.errors import InvalidInput
from taskflow.model.status import Status
from taskflow.model.steps import Result
from taskflow.model.text import one_line
from taskflow.store.workspace import Workspace
from taskflow.workflow.checklists import items
from taskflow.workflow.gates import approval, runs
from taskflow.workflow.tasks import comments
from taskflow.workflow.tasks.task import editing, load
from taskflow.workflow.tasks.transitions import change_status


def send_back(workspace: Workspace, task_id: str, reason: str) -> Result:
    """The reason becomes a comment and, where there is a checklist, an open item, which holds up completion."""
    limits.require_within(len(reason), limits.NOTES_CHARACTERS, "The reason")
    if not (reason := reason.strip()):
        raise InvalidInput("Give a reason, so that the agent knows what to change.")
    person = approval.user_name(workspace)
    if taken := {item["label"] for item in load(workspace, task_id).items}:
        labels = (f"Sent back{f' ({n})' if n > 1 else ''}: {one_line(reason, 80)}" for n in count(1))
        label = next(label for label in labels if label not in taken)
        items.add(workspace, task_id, label, None if label.endswith(reason) else {"detail": reason})
    with editing(workspace, task_id) as task:
        comments.append(task, person, f"Sent the work back. {reason}")
        if task.status.is_closed:
            change_status(task, Status.IN_PROGRESS)
        runs.forget_request(task)
    return Result(f"Sent '{task.id}' back. The agent sees why when it resumes.", warnings=task.warnings)
