"""What each page shows."""

from taskflow.board.pages import columns, history, inbox, task, time
from taskflow.board.rendering import PageFunction

# An id may hold slashes, so it comes last.
ROUTES: dict[str, PageFunction] = {
    "/": columns.board,
    "/queues/{category:path}": columns.queue,
    "/new": task.new,
    "/tasks/{task_id:path}": task.overview,
    "/review/{task_id:path}": task.review,
    "/history/{task_id:path}": history.document_versions,
    "/log/{task_id:path}": history.audit_trail,
    "/inbox": inbox.inbox,
    "/time": time.time_spent,
}
