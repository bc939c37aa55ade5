"""A checklist that was refused only for want of approval. The person sees it with the plan; approving installs it."""

from taskflow.model import checklist, item_details
from taskflow.model.checklist import Item, ItemStatus
from taskflow.model.documents import Document
from taskflow.model.item_details import Details
from taskflow.model.record import Proposal
from taskflow.model.steps import Notice
from taskflow.text import fingerprint, quote_list
from taskflow.workflow.checklists import definition_of_done, items
from taskflow.workflow.rules import change_requests, staleness
from taskflow.workflow.tasks.feature import features_of
from taskflow.workflow.tasks.task import Task


def save_proposal(task: Task, new: list[Item], details: Details) -> None:
    """For use within `editing`. Whatever would keep it from being installed is refused now."""
    items.require_unique_labels(new)
    if not task.items:
        new, details, _ = definition_of_done.complete(task, new, details)
    current = {item["label"]: item for item in task.items}
    for item in new:
        checklist.check_text(item, current.get(item["label"]))
    entries = item_details.joined(new, item_details.updated(new, task.details, details))
    proposal = Proposal(plan=fingerprint(task.require_text(Document.PLAN)), items=entries)
    record, request = task.record | {"proposal": proposal}, task.open_request
    if request and proposal != task.proposal and change_requests.may_be_about_steps(task, request):
        task.save_record(record | {"change_request": {**request, "steps_revised": True}})
        for feature in features_of(task.workspace):
            feature.on_approval_needed(task)
    else:
        task.save_record(record)


def install(task: Task) -> list[Notice]:
    """For use within `editing`, once the plan is approved. A proposal lists steps, so it can't mark any as done."""
    warnings: list[Notice] = []
    if proposal := task.proposal:
        proposed, details = item_details.split(proposal["items"])
        current = {item["label"]: item for item in task.items}
        new = [current.get(item["label"]) or _pending(item) for item in proposed]
        warnings = items.replace_all(
            task, new, {label: {"after": [], "detail": "", **each} for label, each in details.items()}
        )
        staleness.mark_current(task, Document.CHECKLIST)
    elif "proposal" in task.record:
        warnings.append(Notice("The steps were proposed for an earlier text of the plan, so they were not installed."))
    discard(task)
    return warnings


def discard(task: Task) -> None:
    record = task.record.copy()
    record.pop("proposal", None)
    task.save_record(record)


def describe(proposal: Proposal) -> str:
    lines: list[str] = []
    for entry in proposal["items"]:
        after = f" (after {quote_list(names)})" if (names := entry.get("after")) else ""
        said = " ".join(filter(None, [entry.get("detail"), entry.get("notes")]))
        lines.append(f"- {entry['label']}{after}{': ' if said else ''}{said}")
    return "\n".join(lines)


def _pending(item: Item) -> Item:
    return {**item, "status": ItemStatus.PENDING}
