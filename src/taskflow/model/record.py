"""TASK.json: what is known of a task besides its documents."""

import json
from typing import Annotated, NotRequired, TypedDict, cast

from taskflow.model import shapes
from taskflow.model.item_details import Entry, ItemDetails
from taskflow.model.proof import Proof
from taskflow.model.shapes import dump_json
from taskflow.model.status import Priority, Status
from taskflow.text import normalize_name

MIGRATIONS: list[shapes.Migration] = []


class Approval(TypedDict):
    plan: str
    by: str
    at: str
    via: NotRequired[str]
    """How the person gave it."""


class Remark(TypedDict):
    quote: str
    text: str


class ChangeRequest(Approval):
    reason: str
    remarks: NotRequired[list[Remark]]
    steps_revised: NotRequired[bool]
    """Other steps were proposed since, which may be all that it asked for."""


class RemovedItem(TypedDict):
    label: str
    status: str
    at: str


class Evidence(TypedDict):
    check: str
    run: str
    exit_status: int
    at: str
    seconds: float
    tree: NotRequired[str]
    commit: NotRequired[str]
    uncommitted_changes: NotRequired[bool]


class Closure(TypedDict):
    at: str
    summary: NotRequired[str]
    forced: NotRequired[bool]
    overridden: NotRequired[list[str]]
    unfinished_items: NotRequired[list[str]]
    proof: NotRequired[Proof]


class Flag(TypedDict):
    text: str
    """The fingerprint of the text that was found wrong."""
    reason: str
    at: str


class Proposal(TypedDict):
    """A checklist that waits for the approval of this plan."""

    plan: str
    items: list[Entry]


class JournalEntry(TypedDict):
    """Something that was said about the task, and that a later change would otherwise overwrite."""

    at: str
    kind: str
    text: str
    by: NotRequired[str]
    item: NotRequired[str]


class TaskFields(TypedDict, total=False):
    """What people and agents may set besides the title. Tool arguments, forms and views are derived from this."""

    description: str
    priority: Priority
    project_id: str
    dependencies: Annotated[list[str], "Ids of the tasks that must be closed first"]
    tags: list[str]
    links: list[str]
    due_date: Annotated[str, "YYYY-MM-DD"]
    estimated_minutes: int


class Record(TaskFields, total=False):
    """Keys that aren't declared here are kept: they belong to an optional feature, or to a later version."""

    format: int
    archived_dependencies: list[str]
    title: str
    status: Status
    template: str
    """The subfolder of `_templates` that it was started with."""
    cited_files: dict[str, str]
    added_items: dict[str, str]
    """The plan that each later item was written against, both by fingerprint. Completion clears it."""
    plan_written_against: str
    checklist_written_against: str
    approval: Approval
    change_request: ChangeRequest
    proposal: Proposal
    flags: dict[str, Flag]
    item_details: dict[str, ItemDetails]
    item_tests: dict[str, list[str]]
    """By label, the tests that the agent says show each item: their ids, or endings of those."""
    definition_of_done: list[str]
    """The labels of the items that came from `done.md`."""
    follow_up_of: str
    follow_ups: list[str]
    removed_items: list[RemovedItem]
    evidence: list[Evidence]
    journal: list[JournalEntry]
    closed: Closure


_KEY_ORDER = list(dict.fromkeys(["title", "description", "status", *Record.__annotations__]))


def parse(text: str, name: str) -> Record:
    """Names come back in one Unicode form, so no other code has to think of that."""
    record = shapes.load_versioned(text, name, Record, MIGRATIONS)
    # Version 1.1 kept these under a key of their own.
    if archived := record.pop("archived_dependencies", None):
        record["dependencies"] = list(dict.fromkeys([*record.get("dependencies", []), *archived]))
    for key in ("dependencies", "tags"):
        if key in record:
            record[key] = [normalize_name(entry) for entry in record.get(key, [])]
    if "project_id" in record:
        record["project_id"] = normalize_name(record["project_id"])
    return record


def render(record: Record) -> str:
    known = {key: record.get(key) for key in _KEY_ORDER if record.get(key) not in (None, "", [], {})}
    unknown = {key: value for key, value in record.items() if key not in _KEY_ORDER}
    return _dump({"format": shapes.latest_format(MIGRATIONS), **known, **unknown}) + "\n"


def _dump(value: object, margin: str = "", is_by_the_gate: bool = False) -> str:
    """Indented, so that git can merge it by lines. Nobody edits what the gate has recorded, so that is kept short."""
    inner = f"{margin}  "
    if not (isinstance(value, dict | list) and value and (is_by_the_gate or not margin)):
        return dump_json(cast(object, value)).replace("\n", f"\n{margin}")
    if isinstance(value, list):
        entries = (inner + json.dumps(each, ensure_ascii=False) for each in cast(list[object], value))
        return "[\n" + ",\n".join(entries) + f"\n{margin}]"
    fields = cast(dict[str, object], value)
    if len(margin) > 4:
        return json.dumps(fields, ensure_ascii=False)
    lines = (
        f"{inner}{dump_json(key)}: {_dump(each, inner, is_by_the_gate or key in ('evidence', 'closed'))}"
        for key, each in fields.items()
    )
    return "{\n" + ",\n".join(lines) + f"\n{margin}}}"
