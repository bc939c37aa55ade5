"""Steps as the board shows them: as a link to the page that has the control."""

from typing import NamedTuple
from urllib.parse import quote

from taskflow.model.errors import notices_of
from taskflow.model.steps import Action, Result, Step
from taskflow.wording import PersonWording
from taskflow.workflow.proving.checks import CheckFailed


class Control(NamedTuple):
    label: str
    href: str


_CONTROLS = {
    Action.LIST_TASKS: Control("See all tasks", "/"),
    Action.LIST_ARCHIVE: Control("See the archive", "/?archived=1"),
    Action.APPROVE: Control("Review the plan", "/review/{}"),
    Action.PROPOSE: Control("Review the plan", "/review/{}"),
    Action.REVISE_FOR_APPROVAL: Control("See the request", "/review/{}"),
    Action.REPAIR_CHECKLIST: Control("Restore an earlier version", "/history/{}?document=checklist"),
    Action.REVISE_OR_CONFIRM: Control("Confirm it, if it still holds", "/tasks/{}#notices"),
    Action.REVISE_FLAGGED: Control("Confirm it, if it still holds", "/tasks/{}#notices"),
    Action.TRUST: Control("Read and trust them", "/inbox"),
    Action.COMPLETE: Control("Complete it", "/tasks/{}#actions"),
    Action.DROP: Control("Drop it instead", "/tasks/{}#actions"),
    Action.REOPEN: Control("Reopen it", "/tasks/{}#actions"),
    Action.UNARCHIVE: Control("Open it in the archive", "/tasks/_archive/{}"),
}


class BoardWording(PersonWording):
    """A step that has a control needs no sentence. The page itself shows what comes next."""

    def step(self, step: Step) -> str:
        return "" if step.action in _CONTROLS else super().step(step)

    def describe(self, outcome: object) -> str:
        """A failed check's output is on the task's page, where it stays."""
        return str(outcome) if isinstance(outcome, CheckFailed) and outcome.task_id else super().describe(outcome)

    def next_line(self, step: Step | None) -> list[str]:
        return []


def quote_path(task_id: str) -> str:
    return quote(task_id, errors="replace")


def task_url(task_id: str) -> str:
    return f"/tasks/{quote_path(task_id)}"


def control_for(outcome: Result | Exception) -> dict[str, str] | None:
    if isinstance(outcome, CheckFailed) and outcome.task_id:
        return {"label": "See its output", "href": f"{task_url(outcome.task_id)}#checks"}
    steps = [outcome.next] if isinstance(outcome, Result) else [notice.step for notice in notices_of(outcome)]
    for step in filter(None, steps):
        if control := _CONTROLS.get(step.action):
            task_id = step.task_id.removeprefix("_archive/") if step.action is Action.UNARCHIVE else step.task_id
            return {"label": control.label, "href": control.href.format(quote_path(task_id))}
    return None
