"""Changing a checklist. Every change goes through `save`, which holds the rules for items."""

from contextlib import suppress

from taskflow.model import checklist, limits
from taskflow.model.checklist import Item, ItemStatus
from taskflow.model.clock import timestamp
from taskflow.model.documents import Document
from taskflow.model.errors import BrokenFile, InvalidInput, Refused
from taskflow.model.record import RemovedItem
from taskflow.model.shapes import dump_json
from taskflow.model.status import Status
from taskflow.model.text import listing, one_line
from taskflow.store import files, history
from taskflow.store.leases import Lease
from taskflow.store.workspace import Workspace
from taskflow.workflow import advice, guard
from taskflow.workflow.task import Task, editing
from taskflow.workflow.transitions import change_status, store_reopening

_FILE = Document.CHECKLIST.file
# These two keep TASK.json far below the size limit.
_REMOVALS_KEPT = 1_000
_REMOVED_LABEL_CHARACTERS = 200


def add(workspace: Workspace, task_id: str, label: str) -> str:
    with editing(workspace, task_id) as task:
        current = task.require_items()
        guard.refuse("add an item", guard.missing_approval(task))
        if any(item["label"] == label for item in current):
            raise Refused(f"Checklist item already exists with this label: {listing([label])}. Choose another label.")
        save(task, [*current, {"label": label, "status": ItemStatus.PENDING, "notes": None}])
        return advice.reply(f"Added item '{label}' to {task.folder.shown(_FILE)}", task, routine=True)


def set_status(workspace: Workspace, task_id: str, label: str, status: ItemStatus, notes: str | None) -> str:
    """Notes stay unless given; empty ones clear them."""
    with editing(workspace, task_id) as task:
        changed = list(task.require_items())
        position = checklist.find(changed, label)
        item = changed[position] = changed[position].copy()
        item["status"] = status
        if notes is not None:
            item["notes"] = notes or None
        lease = task.leases.get(item["label"])
        save(task, changed, start={item["label"]: lease.agent if lease else ""})
        waiting = guard.open_dependencies(task) if status is not ItemStatus.PENDING else []
        warnings = [f"This task should wait for {listing(waiting)}."] if waiting else []
        headline = f"Updated item '{item['label']}' in {task.folder.shown(_FILE)}"
        return advice.reply(headline, task, warnings, routine=True)


def remove(workspace: Workspace, task_id: str, label: str) -> str:
    with editing(workspace, task_id) as task:
        changed = list(task.require_items())
        guard.refuse("remove an item", guard.missing_approval(task))
        item = changed.pop(checklist.find(changed, label))
        save(task, changed)
        warnings = [] if item["status"] is ItemStatus.DONE else ["It was unfinished, and will be listed at completion."]
        headline = f"Removed item '{item['label']}' from {task.folder.shown(_FILE)}"
        return advice.reply(headline, task, warnings, routine=True)


def replace_all(task: Task, new: list[Item]) -> list[str]:
    """Save a whole new list, and return warnings about the progress that it discards."""
    if clashes := checklist.clashing_labels(new):
        raise InvalidInput(f"Checklist item already exists with this label: {listing(clashes)}. Labels must be unique.")
    statuses = {item["label"]: item["status"] for item in new}
    previous = _previous_items(task)
    begun = [item for item in previous if item["status"] is not ItemStatus.PENDING]
    bare = {item["label"] for item in new if not item.get("notes")}
    losses = {
        "Dropped items that were done or in progress": [i["label"] for i in begun if i["label"] not in statuses],
        "Set back to pending": [i["label"] for i in begun if statuses.get(i["label"]) is ItemStatus.PENDING],
        "Lost their notes": [i["label"] for i in previous if i.get("notes") and i["label"] in bare],
    }
    save(task, new)
    return [f"{loss}: {listing(labels, 20)}. History has the old list." for loss, labels in losses.items() if labels]


def save(task: Task, new: list[Item], start: dict[str, str] | None = None) -> None:
    """`start` maps labels to agents: if in progress, those items take or renew a lease even when unchanged."""
    start = start or {}
    previous = _previous_items(task)
    # Items with clashing labels may differ, so an item is compared with all that have its label.
    earlier: dict[str, list[Item]] = {}
    for item in previous:
        earlier.setdefault(item["label"], []).append(item)
    if len(new) > len(previous):
        limits.require_within(len(new), limits.CHECKLIST_ITEMS, "The checklist", "items")
    leases: dict[str, Lease] = {}
    for item in new:
        label, twins = item["label"], earlier.get(item["label"], [])
        renewing = label in start and item["status"] is ItemStatus.IN_PROGRESS
        if renewing or item not in twins:
            _check_change(task, item, twins[0] if twins else None)
        if item["status"] is ItemStatus.IN_PROGRESS:
            if renewing or all(twin["status"] is not ItemStatus.IN_PROGRESS for twin in twins):
                leases[label] = Lease.starting_now(start.get(label, ""), task.config.claims.minutes)
            elif label in task.leases:
                leases[label] = task.leases[label]
    text = dump_json(new)
    files.encode(text, _FILE)

    # In this order, a crash between two writes hides no removal and frees no item that is still in progress.
    store_reopening(task)
    if task.status is Status.DONE and any(item["label"] not in earlier for item in new):
        change_status(task, Status.IN_PROGRESS)  # The gate never saw that item, even if it arrives as done.
    record_removals(task, new)
    task.save_leases(task.leases | leases)
    task.save_document(Document.CHECKLIST, text)
    with suppress(OSError):  # The write stands, and a lease counts only while its item is in progress.
        task.save_leases(leases)
    task.leases = leases
    store_reopening(task)


def removed_unfinished(task: Task) -> list[str]:
    """Items that left the checklist before they were done, and haven't come back."""
    return [entry["label"] for entry in _removals(task, task.items)]


def record_removals(task: Task, new: list[Item]) -> None:
    """Note in TASK.json the unfinished items that `new` lacks, also those that an editor took out."""
    if (removals := _removals(task, new)) != task.record.get("removed_items", []):
        task.save_record(task.record | {"removed_items": removals})


def lacks_required_notes(task: Task, item: Item) -> bool:
    done = item["status"] is ItemStatus.DONE
    return done and task.config.gates.require_notes and not (item.get("notes") or "").strip()


def _check_change(task: Task, item: Item, earlier: Item | None) -> None:
    checklist.check_text(item, earlier)
    action = f"set {listing([item['label']])} to {item['status']}"
    if item["status"] is not ItemStatus.PENDING:
        guard.refuse(action, guard.missing_approval(task))
    if lacks_required_notes(task, item):
        raise Refused(f"Cannot {action} without notes. Say in notes what you did and how you checked it.")


def _previous_items(task: Task) -> list[Item]:
    """The stored items. For a file that is broken or gone, those of its last sound version."""
    if task.items or (task.has(Document.CHECKLIST) and _FILE not in task.problems):
        return task.items
    return _last_saved_items(task)


def _last_saved_items(task: Task) -> list[Item]:
    # History outlives a deleted folder, and a new task of the same id owes nothing to the old one.
    if task.has(Document.CHECKLIST) or task.baseline(Document.CHECKLIST):
        for text in history.texts(task.folder, _FILE):
            if text == task.text(Document.CHECKLIST) and task.items:
                return task.items
            with suppress(BrokenFile):
                return checklist.parse(text, _FILE)
    return []


def _removals(task: Task, new: list[Item]) -> list[RemovedItem]:
    # An item that came back is no longer removed, and may yet be finished and then removed in good order.
    removals = {entry["label"]: entry for entry in task.record.get("removed_items", [])}
    if removals:
        for item in task.items:
            removals.pop(one_line(item["label"], _REMOVED_LABEL_CHARACTERS), None)
    kept, present = ({item["label"] for item in entries} for entries in (new, task.items))
    gone_by_hand = [item for item in _last_saved_items(task) if item["label"] not in present]
    for item in (*gone_by_hand, *task.items):
        if item["label"] not in kept and item["status"] is not ItemStatus.DONE:
            label = one_line(item["label"], _REMOVED_LABEL_CHARACTERS)
            removals.setdefault(label, RemovedItem(label=label, status=item["status"].value, at=timestamp()))
    return list(removals.values())[-_REMOVALS_KEPT:]
