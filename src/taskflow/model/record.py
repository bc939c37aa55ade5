"""TASK.json: what is known of a task besides its documents."""

from enum import StrEnum
from typing import NotRequired, TypedDict, cast

from taskflow.model.errors import BrokenFile, InvalidInput, NewerFormat
from taskflow.model.shapes import dump_json, load_json, parse_as
from taskflow.model.status import Priority, Status
from taskflow.model.text import loose_key

FORMAT = 1
CODE_TAG = "code"


class ReportState(StrEnum):
    """How far a code task's outcome has been reported to whoever tagged it. Absent once that is done."""

    DUE = "due"
    POSTED = "posted"


class Approval(TypedDict):
    plan: str
    by: str
    at: str


class Remark(TypedDict):
    quote: str
    text: str


class ChangeRequest(Approval):
    reason: str
    remarks: NotRequired[list[Remark]]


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
    commit: NotRequired[str]
    uncommitted_changes: NotRequired[bool]


class Closure(TypedDict):
    at: str
    summary: NotRequired[str]
    forced: NotRequired[bool]
    overridden: NotRequired[list[str]]
    unfinished_items: NotRequired[list[str]]
    report: NotRequired[ReportState]


class Record(TypedDict, total=False):
    """Keys are saved in this order, and unknown ones after them."""

    format: int
    title: str
    description: str
    status: Status
    priority: Priority
    project_id: str
    dependencies: list[str]
    tags: list[str]
    links: list[str]
    due_date: str
    estimated_minutes: int
    notion_page: str
    cited_files: dict[str, str]
    plan_written_against: str
    checklist_written_against: str
    approval: Approval
    change_request: ChangeRequest
    removed_items: list[RemovedItem]
    evidence: list[Evidence]
    closed: Closure


def asks_for_code(record: Record) -> bool:
    return "notion_page" in record or CODE_TAG in map(loose_key, record.get("tags", []))


def with_report(record: Record, state: ReportState | None) -> Record:
    if "closed" not in record:
        return record
    closure = record["closed"].copy()
    closure.pop("report", None)
    if state:
        closure["report"] = state
    return record | {"closed": closure}


def require_known_format(data: object, name: str) -> None:
    version = cast(dict[str, object], data).get("format") if isinstance(data, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise NewerFormat(f"{name} has format {version}, and this version knows {FORMAT}. Upgrade taskflow-mcp.")


def parse(text: str, name: str) -> Record:
    data = load_json(text, name)
    require_known_format(data, name)
    try:
        return parse_as(data, Record)
    except InvalidInput as error:
        raise BrokenFile(f"{name}: {error}") from None


def render(record: Record) -> str:
    known = {key: record.get(key) for key in Record.__annotations__ if record.get(key) not in (None, "", [], {})}
    unknown = {key: value for key, value in record.items() if key not in Record.__annotations__}
    return dump_json({"format": FORMAT, **known, **unknown}) + "\n"
