"""Giving an item another label. Its status, notes, order, detail, claim and history stay with it."""

from taskflow.model import checklist
from taskflow.model.documents import Document
from taskflow.model.errors import Refused
from taskflow.model.item_order import Details
from taskflow.model.shapes import dump_json
from taskflow.model.steps import Action, Result, Step
from taskflow.model.text import fingerprint
from taskflow.store import files
from taskflow.store.workspace import Workspace
from taskflow.workflow.checklists import items, removals
from taskflow.workflow.documents import context, staleness
from taskflow.workflow.gates import blockers
from taskflow.workflow.gates.blockers import Work
from taskflow.workflow.tasks import journal
from taskflow.workflow.tasks.task import editing


def rename(workspace: Workspace, task_id: str, label: str, new_label: str) -> Result:
    with editing(workspace, task_id, items.prepare) as task:
        if task.status.is_closed:
            raise Refused(f"Cannot rename an item. The task is {task.status}.", step=Step(Action.REOPEN, task.id))
        blockers.require_none(task, Work.CHANGE_ITEMS, "rename an item")
        changed = list(task.require_items())
        position = checklist.find(changed, label)
        label = changed[position]["label"]
        if label == new_label:
            return Result(f"Kept the label '{label}'")
        items.require_free_label(changed, new_label)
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
        removals.record(task, task.items)
        context.remember(task, Document.CHECKLIST)
        record = staleness.with_added_items(task, [new_label])
        if plan := task.added_items.get(label):  # A new name is no check against a new plan.
            record = record | {"added_items": record.get("added_items", {}) | {fingerprint(new_label): plan}}
        if tests := task.item_tests.get(label):
            record = record | {"item_tests": task.item_tests | {new_label: tests}}
        task.save_record(record)
        # With both labels known first, a crash between two writes loses no detail and frees no item.
        entry = journal.entry(journal.Kind.RENAMED, label, item=new_label)
        task.save_record(journal.extended(task, task.record | {"item_details": task.details | details}, entry))
        task.save_leases(task.leases | leases)
        task.save_document(Document.CHECKLIST, text)
        closing_items = [*map(renamed, task.record.get("definition_of_done", []))]
        task.save_record(task.record | {"item_details": details, "definition_of_done": closing_items})
        context.remember(task, Document.CHECKLIST)
    return Result(f"Renamed '{label}' to '{new_label}'")
