"""What to ask the person when a call is refused for want of their approval or trust, and what their answer does."""

from collections.abc import Callable
from dataclasses import dataclass

from taskflow.host import trust
from taskflow.model.errors import Refused
from taskflow.model.steps import Action, Step, for_agent
from taskflow.model.text import printable
from taskflow.store.audit import run_audited
from taskflow.store.workspace import Workspace
from taskflow.wording import decisions
from taskflow.wording.person import PersonWording
from taskflow.workflow.gates import approval
from taskflow.workflow.gates.approval import Via
from taskflow.workflow.tasks.task import load


@dataclass(frozen=True)
class Question:
    heading: str
    text: str
    decide: Callable[[bool, str], object]
    """Records an approval or a rejection of exactly that text, with the person's reason."""


def question_for(workspace: Workspace, step: Step) -> Question | None:
    match step.action:
        case Action.APPROVE:
            return _plan(workspace, step.task_id)
        case Action.TRUST:
            return _checks(workspace)
        case _:
            return None


def _plan(workspace: Workspace, task_id: str) -> Question:
    task = load(workspace, task_id)
    seen = approval.review_fingerprint(task)

    def decide(approves: bool, reason: str) -> None:
        name, record = ("approve", approval.approve) if approves else ("reject", approval.reject)
        arguments: dict[str, object] = {"task_id": task.id, "message": reason}
        _logged(workspace, name, arguments, lambda: record(workspace, task.id, Via.FORM, reason, seen=seen))

    text = f"{decisions.plan(task).strip()}\n{decisions.proposed_steps(task)}"
    return Question(printable(f"Approve the plan of '{task.id}'?"), printable(text).strip(), decide)


def _checks(workspace: Workspace) -> Question:
    checks = workspace.config().checks
    heading = printable(f"Trust these checks? Agents can then have them run as you, in {workspace.root}.")

    def decide(approves: bool, reason: str) -> None:
        arguments: dict[str, object] = {"commands": [check.run for check in checks.values()], "message": reason}
        _logged(workspace, "trust", arguments, lambda: trust.grant(workspace, checks) if approves else "Not trusted")
        if not approves:
            step = for_agent("Don't ask again until they say so.")
            raise Refused(f"The user doesn't trust the checks, so none ran. Their reason: {reason}\n", step=step)

    return Question(heading, printable(decisions.commands(checks)), decide)


def _logged(workspace: Workspace, name: str, arguments: dict[str, object], change: Callable[[], object]) -> None:
    run_audited(workspace, Via.FORM, PersonWording(workspace).describe, name, arguments, change)
