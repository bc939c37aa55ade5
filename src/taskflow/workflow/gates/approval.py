"""A person's verdict on a plan. No MCP tool leads here."""

import getpass
import textwrap
from collections.abc import Sequence

from taskflow.model import limits
from taskflow.model.clock import timestamp
from taskflow.model.documents import Document
from taskflow.model.errors import InvalidInput, Refused
from taskflow.model.record import Approval, ChangeRequest, Remark
from taskflow.model.steps import Result
from taskflow.model.text import fingerprint
from taskflow.store import history
from taskflow.store.workspace import Workspace
from taskflow.workflow import advice
from taskflow.workflow.feature import features_of
from taskflow.workflow.gates import blockers
from taskflow.workflow.gates.blockers import Work
from taskflow.workflow.tasks import comments
from taskflow.workflow.tasks.task import Task, editing


def approve(
    workspace: Workspace, task_id: str, note: str = "", remarks: Sequence[Remark] = (), seen: str | None = None
) -> Result:
    """`seen` is the fingerprint of the text that the person read, where the face knows it."""
    with editing(workspace, task_id, _prepare) as task:
        approval = _verdict(task, seen)
        if note.strip() or remarks:
            quoted = (f"{textwrap.indent(r['quote'], '> ', lambda _: True)}\n\n{r['text']}" for r in remarks)
            comments.append(task, approval["by"], "\n\n".join([f"Approved the plan. {note}".strip(), *quoted]))
        record = task.record | {"approval": approval}
        record.pop("change_request", None)
        task.save_record(record)
        _announce_review(task)
        return advice.result(f"Approved {task.folder.display_path(Document.PLAN.file)} ({approval['plan']})", task)


def reject(
    workspace: Workspace, task_id: str, reason: str, remarks: Sequence[Remark] = (), seen: str | None = None
) -> Result:
    if not (reason.strip() or remarks):
        raise InvalidInput("Give a reason, so that the agent knows what to change.")
    with editing(workspace, task_id, _prepare) as task:
        if earlier := task.open_request:  # A second request on the same text adds to the first.
            reason = "\n".join(dict.fromkeys(filter(None, [earlier["reason"], reason.strip()])))
            made = earlier.get("remarks", [])
            remarks = [*made, *(remark for remark in remarks if remark not in made)]
        size = len(reason) + sum(len(remark["quote"]) + len(remark["text"]) for remark in remarks)
        limits.require_within(size, limits.NOTES_CHARACTERS, "The request")
        request = ChangeRequest(**_verdict(task, seen), reason=reason.strip())
        if remarks:
            request["remarks"] = list(remarks)
        task.save_record(task.record | {"change_request": request})
        _announce_review(task)
        return Result(
            f"Requested changes to {task.folder.display_path(Document.PLAN.file)}. The agent sees them when it resumes."
        )


def user_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):  # A container's user may have no name.
        return "The user"


def _prepare(task: Task) -> None:
    task.require_text(Document.PLAN)
    blockers.find(task, Work.ANY)


def _announce_review(task: Task) -> None:
    for feature in features_of(task.workspace):
        feature.on_plan_reviewed(task)


def _verdict(task: Task, seen: str | None) -> Approval:
    plan = fingerprint(task.require_text(Document.PLAN))
    blockers.require_merged(task, Document.PLAN, "review the plan")
    if seen is not None and seen != plan:
        raise Refused("The plan has changed since you opened it. Read the new text first.")
    history.remember(task.folder, Document.PLAN.file)
    return Approval(plan=plan, by=user_name(), at=timestamp())
