"""Refinement's keys in TASK.json: `notion_page`, and `report` in `closed`."""

from enum import StrEnum
from typing import Any, cast

from taskflow.model.record import Record
from taskflow.text import loose_key

CODE_TAG = "code"


class ReportState(StrEnum):
    """How far a code task's outcome has been reported to whoever tagged it. Absent once that is done."""

    DUE = "due"
    POSTED = "posted"


def linked_page(record: Record) -> str | None:
    page = record.get("notion_page")
    return page if isinstance(page, str) else None


def with_page(record: Record, page_id: str) -> Record:
    return cast(Record, {**record, "notion_page": page_id})


def has_code_tag(record: Record) -> bool:
    return CODE_TAG in map(loose_key, record.get("tags", []))


def asks_for_code(record: Record) -> bool:
    return linked_page(record) is not None or has_code_tag(record)


def report_state(record: Record) -> ReportState | None:
    stored = _closure(record).get("report")
    return stored and (ReportState.POSTED if stored == ReportState.POSTED else ReportState.DUE)


def with_report(record: Record, state: ReportState | None) -> Record:
    closure = {key: value for key, value in _closure(record).items() if key != "report"}
    return cast(Record, {**record, "closed": closure | ({"report": state} if state else {})}) if closure else record


def _closure(record: Record) -> dict[str, Any]:
    return dict(record.get("closed", {}))
