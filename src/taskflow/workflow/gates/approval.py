"""A person's verdict on a plan, or on finished work. No argument of an MCP tool leads here."""

import getpass
import itertools
import json
import textwrap
from collections.abc import Sequence
from enum import StrEnum

from taskflow.model import limits
from taskflow.model.documents import Document
from taskflow.model.errors import InvalidInput, Refused
from taskflow.model.record import Approval, ChangeRequest, Remark
from taskflow.model.status import Status
from taskflow.model.steps import Action, Result, Step
from taskflow.store import history
from taskflow.store.repository import Repository
from taskflow.store.workspace import Workspace
from taskflow.text import count, diffs, fingerprint, one_line, printable, timestamp
from taskflow.workflow.changes import milestones
from taskflow.workflow.checklists import items, proposals, removals
from taskflow.workflow.gates import holds
from taskflow.workflow.proving import run_state
from taskflow.workflow.rules import advice, blockers, change_requests, staleness
from taskflow.workflow.rules.blockers import Work
from taskflow.workflow.tasks import comments, journal
from taskflow.workflow.tasks.feature import features_of
from taskflow.workflow.tasks.task import Task, editing, load
from taskflow.workflow.tasks.transitions import change_status


class Via(StrEnum):
    COMMAND = "command"
    BOARD = "board"
    FORM = "form"
    PLAN_MODE = "plan mode"


def approve(
    workspace: Workspace,
    task_id: str,
    via: Via,
    note: str = "",
    remarks: Sequence[Remark] = (),
    reviewed_fingerprint: str | None = None,
) -> Result:
    """`reviewed_fingerprint` stands for what the person read, where the face knows it."""
    person = _decider(workspace, via)
    with editing(workspace, task_id, _warm_caches) as task:
        approval = _decision(task, reviewed_fingerprint, person, via)
        if note.strip() or remarks:
            quoted = (f"{textwrap.indent(r['quote'], '> ', lambda _: True)}\n\n{r['text']}" for r in remarks)
            comments.append(task, approval["by"], "\n\n".join([f"Approved the plan. {note}".strip(), *quoted]))
        if task.is_reopened:
            change_status(task, Status.IN_PROGRESS)
        entry = journal.entry(journal.Kind.APPROVED, note.strip(), by=person)
        record = journal.with_entries(task, task.record | {"approval": approval}, entry)
        record.pop("change_request", None)
        task.save_record(record)
        steps = len(proposal["items"]) if (proposal := task.proposal) else 0
        warnings = proposals.install(task)
    holds.lift_for_plan(task)
    milestones.record_approved(task)
    _announce_review(task)
    headline = f"Approved {task.folder.display_path(Document.PLAN.file)} ({approval['plan']})"
    return advice.result(f"{headline}, and installed its {count(steps, 'step')}" if steps else headline, task, warnings)


def reject(
    workspace: Workspace,
    task_id: str,
    via: Via,
    reason: str,
    remarks: Sequence[Remark] = (),
    reviewed_fingerprint: str | None = None,
    kept: Sequence[Remark] | None = None,
) -> Result:
    """`kept` are the comments on an earlier text that the person says still apply, if they were asked."""
    if not (reason.strip() or remarks or kept):
        raise InvalidInput("Give a reason, so that the agent knows what to change.")
    person = _decider(workspace, via)
    with editing(workspace, task_id, _warm_caches) as task:
        if task.status.is_closed:
            cause = f"The task is {task.status}, so no agent would see the request."
            raise Refused(f"Cannot request changes. {cause}", step=Step(Action.REOPEN, task.id))
        said = "\n".join([reason.strip(), *map(change_requests.describe_remark, [*(kept or ()), *remarks])]).strip()
        reason, remarks, warnings = change_requests.merged(task, reason.strip(), remarks, kept)
        size = len(reason) + sum(len(remark["quote"]) + len(remark["text"]) for remark in remarks)
        limits.require_within(size, limits.NOTES_CHARACTERS, "The request")
        request = ChangeRequest(**_decision(task, reviewed_fingerprint, person, via), reason=reason)
        if remarks:
            request["remarks"] = remarks
        entry = journal.entry(journal.Kind.REJECTED, said, by=person)
        task.save_record(journal.with_entries(task, task.record | {"change_request": request}, entry))
        holds.hold_if_rejected(task)
        _announce_review(task)
    path = task.folder.display_path(Document.PLAN.file)
    return Result(f"Requested changes to {path}. The agent sees them when it resumes.", warnings=warnings)


def review_fingerprint(task: Task) -> str:
    """Covers the plan, the steps that were proposed with it, and the request that a verdict would end."""
    covered = [fingerprint(task.require_text(Document.PLAN)), task.proposal, task.record.get("change_request")]
    return fingerprint(json.dumps(covered, sort_keys=True))


def changes_since(task: Task, plan_fingerprint: str, context: int) -> str | None:
    """The diff from an earlier text of the plan, if this machine has that."""
    earlier = staleness.earlier_text(task, Document.PLAN, plan_fingerprint)
    return earlier and diffs.diff(earlier, task.require_text(Document.PLAN), context)


def changes_since_verdict(task: Task, context: int = 3) -> tuple[str, str | None] | None:
    """Which verdict a person last gave on another text, and the diff since, if this machine has that text."""
    task.require_text(Document.PLAN)
    verdicts = (
        ("its last approval", task.record.get("approval")),
        ("changes were requested", task.record.get("change_request")),
    )
    for since, verdict in verdicts:
        if verdict and not task.is_current_plan(verdict["plan"]):
            return since, changes_since(task, verdict["plan"], context)
    return None


def user_name(workspace: Workspace) -> str:
    """This runs git, so hold no lock."""
    repository = Repository.containing(workspace.root)
    if repository and (name := one_line(printable(repository.attempt("config", "user.name").stdout))):
        return name
    try:
        return getpass.getuser()
    except (OSError, KeyError):  # A container's user may have no name.
        return "The user"


def send_back(workspace: Workspace, task_id: str, reason: str) -> Result:
    """The reason becomes a comment and, where there is a checklist, an open item, which holds up completion."""
    limits.require_within(len(reason), limits.NOTES_CHARACTERS, "The reason")
    if not (reason := reason.strip()):
        raise InvalidInput("Give a reason, so that the agent knows what to change.")
    person = user_name(workspace)
    if taken := {item["label"] for item in load(workspace, task_id).items}:
        labels = (f"Sent back{f' ({n})' if n > 1 else ''}: {one_line(reason, 80)}" for n in itertools.count(1))
        label = next(label for label in labels if label not in taken)
        items.add(workspace, task_id, label, None if label.endswith(reason) else {"detail": reason})
    with editing(workspace, task_id) as task:
        comments.append(task, person, f"Sent the work back. {reason}")
        if task.status.is_closed:
            change_status(task, Status.IN_PROGRESS)
        run_state.forget_sign_off(task)
    return Result(f"Sent '{task.id}' back. The agent sees why when it resumes.", warnings=task.warnings)


def describe_changes(task: Task) -> str | None:
    """Since the person's last verdict, if they gave one and this machine has that text."""
    since, changes = changes_since_verdict(task) or ("", None)
    return changes and f"Changes since {since}:\n{changes}"


def describe_plan(task: Task) -> str:
    """With the request for changes that approving it would end."""
    request = f"{change_requests.describe(task.open_request)}\n" if task.open_request else ""
    return request + (describe_changes(task) or task.require_text(Document.PLAN))


def describe_proposal(task: Task) -> str:
    return f"\n=== Proposed steps ===\n{proposals.describe(task.proposal)}" if task.proposal else ""


def _decider(workspace: Workspace, via: Via) -> str:
    """A client's hook can answer a form or a dialog, and we can't tell its answer from the person's."""
    return user_name(workspace) + ("'s client" if via in (Via.FORM, Via.PLAN_MODE) else "")


def _warm_caches(task: Task) -> None:
    task.require_text(Document.PLAN)
    blockers.find(task, Work.ANY)
    removals.prefetch(task)


def _announce_review(task: Task) -> None:
    for feature in features_of(task.workspace):
        feature.on_plan_reviewed(task)


def _decision(task: Task, reviewed_fingerprint: str | None, person: str, via: Via) -> Approval:
    plan = fingerprint(task.require_text(Document.PLAN))
    blockers.require_merged(task, Document.PLAN, "review the plan")
    if reviewed_fingerprint is not None and reviewed_fingerprint != review_fingerprint(task):
        subject = "The plan or the request for changes to it" if task.open_request else "The plan"
        raise Refused(f"{subject} has changed since you opened it. Read the new text first.")
    history.save_version(task.folder, Document.PLAN.file)
    return Approval(plan=plan, by=person, at=timestamp(), via=via.value)
