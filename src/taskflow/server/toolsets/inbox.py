"""Questions for the user, and notifications."""

from typing import Annotated

from taskflow.host.progress import Progress
from taskflow.model.shapes import View
from taskflow.server.toolset import Toolset
from taskflow.store.workspace import Workspace
from taskflow.tracker import inbox
from taskflow.tracker.state import notifications
from taskflow.tracker.state.database import reading, writing

toolset = Toolset()


@toolset.tool()
def ask_user(
    workspace: Workspace,
    question: str,
    context: Annotated[str | None, "What the user needs to know to answer, in Markdown"] = None,
    choices: Annotated[list[str] | None, "Answers to pick with one tap"] = None,
    task_id: str | None = None,
) -> View:
    """Put a question in the user's inbox, where they can answer from any device. Returns an id at once; get the
    answer with check_response."""
    return {"id": inbox.ask(workspace, question, context, choices or [], task_id), "status": "pending"}


@toolset.tool(read_only=True)
def check_response(
    workspace: Workspace,
    progress: Progress,
    message_id: str,
    wait_seconds: Annotated[float, f"Wait up to this long for the answer; at most {inbox.LONGEST_WAIT_SECONDS}"] = 0,
) -> View:
    """See whether a question is pending, answered or dismissed, and get the response."""
    message = inbox.check(workspace, message_id, wait_seconds, progress)
    return {key: message[key] for key in ("id", "status", "response") if message[key] is not None}


@toolset.tool(read_only=True)
def list_notifications(
    workspace: Workspace, unread_only: bool = False, limit: int | None = None, cursor: str | None = None
) -> View:
    """List notifications, newest first: questions, plans to approve, blocked or freed tasks, failed checks."""
    with reading(workspace) as database:
        return notifications.latest(database, unread_only=unread_only, limit=limit, cursor=cursor).view("notifications")


@toolset.tool(idempotent=True)
def mark_notification_read(workspace: Workspace, notification_id: str) -> View:
    """Mark one notification as read."""
    with writing(workspace) as database:
        notifications.mark_read(database, notification_id)
    return {"marked": 1}


@toolset.tool(idempotent=True)
def mark_all_notifications_read(workspace: Workspace) -> View:
    """Mark every notification as read."""
    with writing(workspace) as database:
        return {"marked": notifications.mark_all_read(database)}


@toolset.tool(destructive=True, idempotent=True)
def clear_notifications(workspace: Workspace) -> View:
    """Delete every notification."""
    with writing(workspace) as database:
        return {"cleared": notifications.clear(database)}
