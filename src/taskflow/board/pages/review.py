"""The page on which a person approves a plan, or asks for changes."""

from typing import Any

from starlette.requests import Request

from taskflow.board.pages.task import about, requested
from taskflow.board.rendering import Content
from taskflow.model.documents import Document
from taskflow.store.workspace import Workspace
from taskflow.workflow.gates import approval, change_requests


def review(workspace: Workspace, request: Request) -> Content:
    task = requested(workspace, request)
    values: dict[str, Any] = {
        "plan": task.require_text(Document.PLAN),
        "seen": approval.review_fingerprint(task),
        "earlier_comments": change_requests.earlier_comments(task),
    }
    if changes := approval.changes_since_verdict(task, context=2):
        values["since"], values["changes"] = changes
    return about(task, "review.html", values)
