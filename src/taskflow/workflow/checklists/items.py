"""Changing a checklist. Every change goes through `save`, which holds the rules for items."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from types import MappingProxyType

from taskflow.model import checklist, item_details, limits
from taskflow.model.checklist import Item, ItemStatus
from taskflow.model.documents import Document
from taskflow.model.errors import InvalidInput, Refused
from taskflow.model.item_details import Details, ItemDetails
from taskflow.model.record import JournalEntry
from taskflow.model.shapes import dump_json
from taskflow.model.status import Status
from taskflow.model.steps import Action, Notice, Result, Step, Subject
from taskflow.store import files, task_events
from taskflow.store.leases import Lease
from taskflow.store.workspace import Workspace
from taskflow.text import fingerprint, quote_list
from taskflow.workflow.changes import cited_files, milestones
from taskflow.workflow.checklists import definition_of_done, removals
from taskflow.workflow.rules import advice, blockers, staleness
from taskflow.workflow.rules.blockers import Work
from taskflow.workflow.tasks import journal, recent
from taskflow.workflow.tasks.task import Task, editing
from taskflow.workflow.tasks.transitions import reopen_for_new_work

_FILE = Document.CHECKLIST.file
_GIVEN_BACK_FILE = "given-back.json"


def add(workspace: Workspace, task_id: str, label: str, details: ItemDetails | None = None) -> Result:
    with editing(workspace, task_id, prepare) as task:
        current = task.require_items()
        blockers.require_none(task, Work.CHANGE_ITEMS, "add an item")
        require_free_label(current, label)
        save(
            task,
            [*current, {"label": label, "status": ItemStatus.PENDING, "notes": None}],
            details={label: details} if details else {},
        )
    after_change(task, was_empty=not current)
    result = advice.result(f"Added item '{label}' to {task.folder.display_path(_FILE)}", task, routine=True)
    return result if current else replace(result, details=definition_of_done.announcement(task))


def set_status(
    workspace: Workspace,
    task_id: str,
    label: str,
    status: ItemStatus,
    notes: str | None,
    tests: list[str] | None = None,
) -> Result:
    """Notes stay unless given, or until the item is finished; empty ones clear them. Tests stay unless given."""
    limits.require_within(len("".join(tests or ())), limits.NOTES_CHARACTERS, "The list of tests")
    files.require_storable("".join(tests or ()), "The list of tests")
    with editing(workspace, task_id, prepare) as task:
        changed = list(task.require_items())
        position = checklist.find(changed, label)
        item = changed[position] = changed[position].copy()
        item["status"] = status
        if notes is not None:
            item["notes"] = notes or None
        else:
            changed[position] = without_old_notes([task.items[position]], [item])[0]
        lease, waits_for = task.leases.get(item["label"]), task.waiting_items.get(item["label"])
        save(task, changed, start={item["label"]: lease.agent if lease else ""})
        if tests is not None:
            named = task.item_tests | {item["label"]: [name.strip() for name in tests if name.strip()]}
            task.save_record(task.record | {"item_tests": {key: each for key, each in named.items() if each}})
    after_change(task)
    # What would refuse a claim only warns here, since the work may have been done already.
    in_the_way = blockers.find(task, Work.CLAIM_ITEM) if status is not ItemStatus.PENDING else []
    warnings = [Notice(blocker.text) for blocker in in_the_way]
    if status is not ItemStatus.PENDING and waits_for:
        warnings.append(Notice(f"It should wait for {quote_list(waits_for)}."))
    headline = f"Updated item '{item['label']}' in {task.folder.display_path(_FILE)}"
    # A call doesn't say who makes it, so the holder is named even to itself.
    lines = [f"Last claimed by {lease.agent}."] if lease and lease.agent and lease.is_live else []
    if changed[position] != item:
        lines.append("Its notes were from before it was done, so they moved to the journal.")
    claim = Subject(task.id, item["label"]) if status is ItemStatus.IN_PROGRESS else None
    return replace(advice.result(headline, task, warnings, routine=True), details=lines, subject=claim)


def remove(workspace: Workspace, task_id: str, label: str) -> Result:
    with editing(workspace, task_id, prepare) as task:
        changed = list(task.require_items())
        blockers.require_none(task, Work.CHANGE_ITEMS, "remove an item")
        item = changed.pop(checklist.find(changed, label))
        held = _claims_on(task, [item["label"]])
        save(task, changed)
        was_done = item["status"] is ItemStatus.DONE
        warnings = [] if was_done else [Notice("It was unfinished, and will be listed at completion.")]
        warnings += held
        headline = f"Removed item '{item['label']}' from {task.folder.display_path(_FILE)}"
        return advice.result(headline, task, warnings, routine=True)


def prepare(task: Task) -> None:
    """Do what is slow about a change to the items, before the lock is taken."""
    task.require_items()
    blockers.find(task, Work.ANY)
    removals.prefetch(task)


def after_change(task: Task, *, was_empty: bool = False) -> None:
    """Call this once the lock is released. `was_empty` says that the task had no items before."""
    milestones.on_items_changed(task, was_empty=was_empty)
    cited_files.record_own_edits(task)
    recent.mark_recent(task)


def without_old_notes(previous: list[Item], new: list[Item]) -> list[Item]:
    """Notes on an open item say nothing of how it was finished. `save` moves them to the journal."""
    old = {(item["label"], item.get("notes")) for item in previous if item["status"] is not ItemStatus.DONE}
    return [
        {**item, "notes": None}
        if item["status"] is ItemStatus.DONE and item.get("notes") and (item["label"], item.get("notes")) in old
        else item
        for item in new
    ]


def replace_all(task: Task, new: list[Item], details: Details, written_against: str | None = None) -> list[Notice]:
    """Save a whole new list, and return warnings about the progress that it discards."""
    require_unique_labels(new)
    statuses = {item["label"]: item["status"] for item in new}
    previous = _previous_items(task)
    begun = [item for item in previous if item["status"] is not ItemStatus.PENDING]
    bare = {item["label"] for item in new if not item.get("notes")}
    losses = {
        "Dropped items that were done or in progress": [i["label"] for i in begun if i["label"] not in statuses],
        "Set back to pending": [i["label"] for i in begun if statuses.get(i["label"]) is ItemStatus.PENDING],
        "Lost their notes": [i["label"] for i in previous if i.get("notes") and i["label"] in bare],
    }
    warnings = _claims_on(task, [label for label in task.leases if statuses.get(label) is not ItemStatus.IN_PROGRESS])
    warnings += definition_of_done.removal_warnings(task, new)
    save(task, new, details=details, written_against=written_against)
    return warnings + [
        Notice(f"{loss}: {quote_list(labels, 20)}. History has the old list.")
        for loss, labels in losses.items()
        if labels
    ]


def require_free_label(current: list[Item], label: str) -> None:
    if any(item["label"] == label for item in current):
        raise Refused(f"Checklist item already exists with this label: {quote_list([label])}. Choose another label.")


def require_unique_labels(new: list[Item]) -> None:
    if clashes := checklist.clashing_labels(new):
        raise InvalidInput(
            f"Checklist item already exists with this label: {quote_list(clashes)}. Labels must be unique."
        )


def given_back(task: Task) -> list[str]:
    """The labels of the items that were started and set back to pending, the latest last."""
    return files.read_optional_json(task.folder.local(_GIVEN_BACK_FILE), list[str]) or []


def save(
    task: Task,
    new: list[Item],
    start: Mapping[str, str] = MappingProxyType({}),
    details: Details | None = None,
    written_against: str | None = None,
) -> None:
    """`start` maps labels to agents: if in progress, those items take or renew a lease even when unchanged.

    `written_against` is the fingerprint of an earlier plan, if the new list was written against that.
    """
    previous, closing_items = _previous_items(task), []
    if new and not previous:
        new, details, closing_items = definition_of_done.complete(task, new, details or {})
    if len(new) > len(previous):
        limits.require_within(len(new), limits.CHECKLIST_ITEMS, "The checklist", "items")
    # Items with clashing labels may differ, so an item is compared with all that have its label.
    by_label = defaultdict[str, list[Item]](list)
    for item in previous:
        by_label[item["label"]].append(item)
    for item in new:
        earlier = by_label.get(item["label"], [])
        if item not in earlier or (item["label"] in start and item["status"] is ItemStatus.IN_PROGRESS):
            _check_change(task, item, earlier[0] if earlier else None)
    text, leases = dump_json(new), _leases(task, previous, new, start)
    files.require_storable(text, _FILE)
    all_details = item_details.updated(new, task.details, details or {}) if task.details or details else {}

    # In this order, a crash between two writes hides no removal, loses no notes and frees no item in progress.
    _reopen_if_done(task, previous, new)
    removals.record_removed(task, new)
    staleness.backfill_fingerprints(task)
    staleness.save_version_metadata(task, Document.CHECKLIST)
    facts = staleness.metadata_json(task, Document.CHECKLIST)
    if written_against:
        staleness.set_written_against(task, Document.CHECKLIST, written_against)
    elif task.has(Document.CHECKLIST) and task.status is not Status.DONE:
        before, after = (
            {(item["label"], known.get(item["label"], {}).get("detail")) for item in entries}
            for entries, known in ((previous, task.details), (new, all_details))
        )
        task.save_record(staleness.with_added_items(task, (label for label, _ in after - before)))
    if closing_items:
        task.save_record(task.record | {"definition_of_done": closing_items})
    if (replaced := _replaced_notes(previous, new)) or all_details != task.details:
        task.save_record(
            journal.with_entries(task, task.record | {"item_details": task.details | all_details}, *replaced)
        )
    task.save_leases(task.leases | leases)
    task.save_document(Document.CHECKLIST, text)
    for item in new:
        for earlier in by_label.get(item["label"], [])[:1]:
            task_events.note_changed(task.id, f"item {quote_list([item['label']])}", earlier["status"], item["status"])
    with suppress(OSError):  # The write stands, and a lease counts only while its item is in progress.
        task.save_leases(leases)
        _note_given_back(task, previous, new)
        if all_details != task.details:
            task.save_record(task.record | {"item_details": all_details})
        if staleness.metadata_json(task, Document.CHECKLIST) != facts:
            staleness.save_version_metadata(task, Document.CHECKLIST)


def rename(workspace: Workspace, task_id: str, label: str, new_label: str) -> Result:
    with editing(workspace, task_id, prepare) as task:
        if task.status.is_closed:
            raise Refused(f"Cannot rename an item. The task is {task.status}.", step=Step(Action.REOPEN, task.id))
        blockers.require_none(task, Work.CHANGE_ITEMS, "rename an item")
        changed = list(task.require_items())
        position = checklist.find(changed, label)
        label = changed[position]["label"]
        if label == new_label:
            return Result(f"Kept the label '{label}'")
        require_free_label(changed, new_label)
        checklist.check_text({"label": new_label, "status": changed[position]["status"]}, None)
        changed[position] = {**changed[position], "label": new_label}
        files.require_storable(text := dump_json(changed), Document.CHECKLIST.file)

        def renamed(name: str) -> str:
            return new_label if name == label else name

        details: Details = {
            renamed(name): {**each, "after": [*map(renamed, each["after"])]} if "after" in each else each
            for name, each in task.details.items()
        }
        leases = {renamed(name): lease for name, lease in task.leases.items()}
        removals.record_removed(task, task.items)
        staleness.save_version_metadata(task, Document.CHECKLIST)
        record = staleness.with_added_items(task, [new_label])
        if plan := task.added_items.get(label):  # A new name is no check against a new plan.
            record = record | {"added_items": record.get("added_items", {}) | {fingerprint(new_label): plan}}
        if tests := task.item_tests.get(label):
            record = record | {"item_tests": task.item_tests | {new_label: tests}}
        task.save_record(record)
        # With both labels known first, a crash between two writes loses no detail and frees no item.
        entry = journal.entry(journal.Kind.RENAMED, label, item=new_label)
        task.save_record(journal.with_entries(task, task.record | {"item_details": task.details | details}, entry))
        task.save_leases(task.leases | leases)
        task.save_document(Document.CHECKLIST, text)
        closing_items = [*map(renamed, task.record.get("definition_of_done", []))]
        task.save_record(task.record | {"item_details": details, "definition_of_done": closing_items})
        staleness.save_version_metadata(task, Document.CHECKLIST)
    return Result(f"Renamed '{label}' to '{new_label}'")


def _replaced_notes(previous: list[Item], new: list[Item]) -> list[JournalEntry]:
    """Notes that were only added to need no copy."""
    now = {item["label"]: item.get("notes") or "" for item in new}
    old = ((item["label"], item.get("notes") or "") for item in previous)
    return [
        journal.entry(journal.Kind.NOTES, notes, item=label) for label, notes in old if notes not in now.get(label, "")
    ]


def _note_given_back(task: Task, previous: list[Item], new: list[Item]) -> None:
    pending = {item["label"] for item in new if item["status"] is ItemStatus.PENDING}
    if back := [i["label"] for i in previous if i["status"] is ItemStatus.IN_PROGRESS and i["label"] in pending]:
        earlier = [label for label in given_back(task) if label in pending and label not in back]
        files.write(task.folder.local(_GIVEN_BACK_FILE), dump_json(earlier + back).encode())


def _claims_on(task: Task, labels: list[str]) -> list[Notice]:
    held = ((label, task.leases[label]) for label in labels if task.is_held(label) and task.leases[label].agent)
    return [Notice(f"This ended the claim of {lease.agent} on {quote_list([label])}.") for label, lease in held][:10]


def _check_change(task: Task, item: Item, earlier: Item | None) -> None:
    checklist.check_text(item, earlier)
    action = f"set {quote_list([item['label']])} to {item['status']}"
    if item["status"] is not ItemStatus.PENDING:
        blockers.require_none(task, Work.CHANGE_ITEMS, action)
    if blockers.lacks_required_notes(task, item):
        old = " Earlier notes don't count." if earlier and earlier.get("notes") else ""
        raise Refused(f"Cannot {action} without notes.{old} Say in notes what you did and how you checked it.")


def _leases(task: Task, previous: list[Item], new: list[Item], start: Mapping[str, str]) -> dict[str, Lease]:
    """An item that becomes in progress takes one, and one that stays so keeps what it has."""
    before, after = (
        {i["label"] for i in entries if i["status"] is ItemStatus.IN_PROGRESS} for entries in (previous, new)
    )
    kept = {label: lease for label, lease in task.leases.items() if label in after}
    taking = (label for label in after if label in start or label not in before)
    return kept | {label: Lease.starting_now(start.get(label, ""), task.config.claims.minutes) for label in taking}


def _reopen_if_done(task: Task, previous: list[Item], new: list[Item]) -> None:
    """It is stored, or finishing the reopened item would make the task done again without the gate."""
    if task.record.get("status") is Status.DONE:
        # The gate never saw a new item, even if it arrives as done.
        is_new = {item["label"] for item in new} - {item["label"] for item in previous}
        if task.is_reopened or is_new or task.has_open_work(new):
            reopen_for_new_work(task)


def _previous_items(task: Task) -> list[Item]:
    """The stored items. For a file that is broken or gone, those of its last sound version."""
    is_valid = task.has(Document.CHECKLIST) and _FILE not in task.problems
    return task.items if is_valid else removals.items_in_history(task)
