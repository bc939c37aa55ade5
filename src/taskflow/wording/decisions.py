"""What a person reads before approving a plan or trusting checks, at a terminal or in their client's form."""

from taskflow.model.config import Check
from taskflow.model.documents import Document
from taskflow.model.text import fingerprint
from taskflow.workflow.checklists import proposals
from taskflow.workflow.gates import approval, change_requests
from taskflow.workflow.tasks.task import Task


def plan_changes(task: Task) -> str | None:
    """Since the person's last verdict, if they gave one and this machine has that text."""
    since, changes = approval.changes_since_verdict(task) or ("", None)
    return changes and f"Changes since {since}:\n{changes}"


def plan(task: Task) -> str:
    """With the request for changes that approving it would end."""
    request = f"{change_requests.describe(task.open_request)}\n" if task.open_request else ""
    return request + (plan_changes(task) or task.require_text(Document.PLAN))


def proposed_steps(task: Task) -> str:
    return f"\n=== Proposed steps ===\n{proposals.describe(task.proposal)}" if task.proposal else ""


def commands(checks: dict[str, Check]) -> str:
    lines: list[str] = []
    for name, check in checks.items():
        lines.append(f"  {name}: " + check.run.replace("\n", "\n      "))
        if check.cwd:
            lines.append(f"    in the folder {check.cwd}")
        if check.paths:
            lines.append(f"    only for changes to {', '.join(check.paths)}")
    return "\n".join(lines)


def commands_fingerprint(checks: dict[str, Check]) -> str:
    return fingerprint(commands(checks))
