"""The page on which a person approves a plan, or asks for changes."""

from starlette.requests import Request

from taskflow.board.pages.task import about, requested
from taskflow.board.rendering import Content
from taskflow.model.documents import Document
from taskflow.store.workspace import Workspace
from taskflow.text import fingerprint
from taskflow.workflow.gates import approval
from taskflow.workflow.rules import change_requests


def review(workspace: Workspace, request: Request) -> Content:
    task = requested(workspace, request)
    plan, opened = task.require_text(Document.PLAN), request.query_params.get("opened")
    comparisons = [since_verdict] if (since_verdict := approval.changes_since_verdict(task, context=2)) else []
    if opened and not task.is_current_plan(opened):
        comparisons.insert(0, ("you opened it", approval.changes_since(task, opened, context=2)))
    values = {
        "plan": plan,
        "plan_fingerprint": fingerprint(plan),
        "seen": approval.review_fingerprint(task),
        "comparisons": comparisons,
        "earlier_comments": change_requests.earlier_comments(task),
    }
    return about(task, "review.html", values)
