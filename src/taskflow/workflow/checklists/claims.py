"""Handing out checklist items, each to one agent at a time."""

from taskflow.model import checklist, limits
from taskflow.model.checklist import Item, ItemStatus
from taskflow.model.documents import Document
from taskflow.model.errors import InvalidInput, Refused
from taskflow.model.status import Status
from taskflow.model.steps import Action, Notice, Result, Step, Subject
from taskflow.store.workspace import Workspace
from taskflow.text import one_line, quote_list
from taskflow.workflow.checklists import items
from taskflow.workflow.rules import advice, blockers
from taskflow.workflow.rules.blockers import Work
from taskflow.workflow.tasks import journal
from taskflow.workflow.tasks.task import Task, editing
from taskflow.workflow.tasks.transitions import change_status

_AGENT_CHARACTERS = 100
_EARLIER_NOTES = 3
_EARLIER_NOTES_CHARACTERS = 600


def claim(workspace: Workspace, task_id: str, agent: str, label: str | None = None) -> Result:
    limits.require_within(len(agent), _AGENT_CHARACTERS, "The agent's name")
    if not (agent := one_line(agent)):
        raise InvalidInput("agent is empty. Give a short name, so that others can see who holds the item.")
    with editing(workspace, task_id, items.prepare) as task:
        changed = list(task.require_items())
        blockers.require_none(task, Work.CLAIM_ITEM, "claim an item")
        skipped = _skipped(changed, set(checklist.clashing_labels(changed)))
        if (label := label or _first_free(task)) is None:
            return _nothing_to_claim(task, skipped)
        position = checklist.find(changed, label)
        _check_free(task, changed[position])
        item = changed[position]
        headline = f"Claimed item '{item['label']}' in {task.folder.display_path(Document.CHECKLIST.file)} for {agent}"
        lines: list[str] = []
        if item["status"] is ItemStatus.IN_PROGRESS:
            earlier = task.leases.get(item["label"]) or "no claim on record"
            lines.append(f"It was already in progress ({earlier}), so check what has been done.")
        lines += _what_is_known(task, item)
        changed[position] = {**item, "status": ItemStatus.IN_PROGRESS}
        items.save(task, changed, start={item["label"]: agent})
        if task.status is Status.PAUSED:
            change_status(task, Status.IN_PROGRESS)
    items.after_change(task)
    step = Step(Action.WORK_ON_ITEM, task.id, detail=f"{task.config.claims.minutes:g} min")
    return Result(headline, lines, skipped + task.warnings, step, Subject(task.id, item["label"]))


def _first_free(task: Task) -> str | None:
    """One that was given back goes behind the others, or the agent who couldn't do it would get it again."""
    places = {label: place for place, label in enumerate(items.given_back(task))}
    return min(task.free_items, key=lambda label: places.get(label, -1), default=None)


def _check_free(task: Task, item: Item) -> None:
    label = item["label"]
    if item["status"] is ItemStatus.DONE or task.is_held(label):
        cause = f"is {task.leases.get(label) or 'already done'}"
    elif names := task.waiting_items.get(label):
        cause = f"waits for {quote_list(names)}"
    else:
        return
    raise Refused(f"Cannot claim {quote_list([label])}: it {cause}.", step=Step(Action.CLAIM_FREE_ITEM, task.id))


def _what_is_known(task: Task, item: Item) -> list[str]:
    earlier = journal.earlier_notes(task).get(item["label"], [])[-_EARLIER_NOTES:]
    lines = [f"Detail: {detail}"] if (detail := task.details.get(item["label"], {}).get("detail")) else []
    lines += (f"Earlier notes: {one_line(entry['text'], _EARLIER_NOTES_CHARACTERS)}" for entry in earlier)
    return lines + ([f"Notes: {notes}"] if (notes := item.get("notes")) else [])


def _skipped(entries: list[Item], clashes: set[str]) -> list[Notice]:
    labels = [label for label in dict.fromkeys(checklist.unfinished(entries)) if label in clashes]
    warning = Notice(f"Skipped items that share a label: {quote_list(labels)}.", Step(Action.RENAME_ITEMS))
    return [warning] if labels else []


def _nothing_to_claim(task: Task, skipped: list[Notice]) -> Result:
    held = [f"- {one_line(label)} ({lease})" for label, lease in task.leases.items() if lease.is_live]
    if task.done_count == len(task.items):
        reason = "all items are done" if task.items else "the checklist is empty"
        return Result(f"Nothing to claim: {reason}.", next=advice.next_step(task))
    if waiting := [
        f"- {one_line(label)} (waits for {quote_list(names)})" for label, names in task.waiting_items.items()
    ]:
        step = Step(Action.WAIT_FOR_ITEMS if held else Action.USE_TOOLS, task.id)
        return Result("Nothing to claim: the other open items must wait.", held[:10] + waiting[:10], skipped, step)
    if held:
        step = Step(Action.WAIT_FOR_HOLDERS, task.id)
        return Result("Nothing to claim: the open items are all claimed.", held[:10], skipped, step)
    return Result("Nothing to claim: only items with clashing labels are left.", warnings=skipped)
