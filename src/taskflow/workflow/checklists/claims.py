"""Handing out checklist items, each to one agent at a time."""

from taskflow.model import checklist, limits
from taskflow.model.checklist import Item, ItemStatus
from taskflow.model.documents import Document
from taskflow.model.errors import InvalidInput, Refused
from taskflow.model.status import Status
from taskflow.model.text import one_line, quote_list
from taskflow.store.workspace import Workspace
from taskflow.workflow import advice
from taskflow.workflow.checklists import items
from taskflow.workflow.gates import blockers
from taskflow.workflow.tasks.task import Task, editing
from taskflow.workflow.tasks.transitions import change_status

_AGENT_CHARACTERS = 100


def claim(workspace: Workspace, task_id: str, agent: str, label: str | None = None) -> str:
    limits.require_within(len(agent), _AGENT_CHARACTERS, "The agent's name")
    if not (agent := one_line(agent)):
        raise InvalidInput("agent is empty. Give a short name, so that others can see who holds the item.")
    with editing(workspace, task_id) as task:
        changed = list(task.require_items())
        _check_workable(task)
        clashes = set(checklist.clashing_labels(changed))
        skipped = _skipped(changed, clashes)
        if label:
            position = checklist.find(changed, label)
            _check_free(task, changed[position])
        else:
            free = (n for n, item in enumerate(changed) if item["label"] not in clashes and _is_free(task, item))
            if (position := next(free, None)) is None:
                return "\n".join([f"Nothing to claim: {_why_nothing(task)}", *skipped])
        item = changed[position]
        lines = [f"Claimed item '{item['label']}' in {task.folder.display_path(Document.CHECKLIST.file)} for {agent}"]
        if item["status"] is ItemStatus.IN_PROGRESS:
            earlier = task.leases.get(item["label"]) or "no claim on record"
            lines.append(f"It was already in progress ({earlier}), so check what has been done.")
        if notes := item.get("notes"):
            lines.append(f"Notes: {notes}")
        changed[position] = {**item, "status": ItemStatus.IN_PROGRESS}
        items.save(task, changed, start={item["label"]: agent})
        if task.status is Status.PAUSED:
            change_status(task, Status.IN_PROGRESS)
        lines.append(
            f"Next: Do it, then set_checklist_item_status to done with notes. The lease lasts "
            f"{task.config.claims.minutes:g} min; set it in-progress to renew, or pending to give it back."
        )
        return "\n".join(lines + skipped)


def _check_workable(task: Task) -> None:
    forced = task.status is Status.DONE and task.done_count < len(task.items)
    if forced or task.status in (Status.DROPPED, Status.BLOCKED):
        raise Refused(f"Cannot claim an item. The task is {task.status}. {advice.how_to_reopen(task)}")
    blockers.refuse("claim an item", next(iter(blockers.obstacles(task)), None))
    if waiting := blockers.open_dependencies(task):
        raise Refused(f"Cannot claim an item. The task depends on {quote_list(waiting)}. Finish that first.")


def _is_free(task: Task, item: Item) -> bool:
    return item["status"] is not ItemStatus.DONE and not task.is_held(item["label"])


def _check_free(task: Task, item: Item) -> None:
    if not _is_free(task, item):
        state = task.leases.get(item["label"]) or "already done"
        raise Refused(
            f"Cannot claim {quote_list([item['label']])}: it is {state}. Leave out task_label to get a free one."
        )


def _skipped(entries: list[Item], clashes: set[str]) -> list[str]:
    labels = [label for label in dict.fromkeys(checklist.unfinished(entries)) if label in clashes]
    warning = f"Warning: Skipped items that share a label: {quote_list(labels)}. Rename them with write_checklist."
    return [warning] if labels else []


def _why_nothing(task: Task) -> str:
    if not task.items:
        return "the checklist is empty. Add items with write_checklist."
    if task.done_count == len(task.items):
        return f"all items are done.\nNext: {advice.next_step(task, [])}"
    held = [f"\n- {one_line(label)} ({lease})" for label, lease in task.leases.items() if lease.is_live]
    if not held:
        return "only items with clashing labels are left."
    return f"the open items are all claimed.{''.join(held[:10])}\nNext: {advice.ALL_HELD}"
