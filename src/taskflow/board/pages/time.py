"""Where the time went."""

from datetime import datetime, timedelta

from starlette.requests import Request

from taskflow.board.rendering import Content
from taskflow.store.workspace import Workspace
from taskflow.tracker import analytics
from taskflow.tracker.periods import Grouping, Period

_SPANS_IN_DAYS = ("7", "14", "30")


def time_spent(workspace: Workspace, request: Request) -> Content:
    span = request.query_params.get("days")
    days = int(span if span in _SPANS_IN_DAYS else _SPANS_IN_DAYS[1])
    period = Period.last_days(days)
    seconds = {row["period"]: row["total_seconds"] for row in analytics.timeline(workspace, period, Grouping.DAY)}
    first = datetime.fromtimestamp(period.start).date()  # noqa: DTZ006 - Days are local.
    by_day = [(day, seconds.get(day.isoformat(), 0)) for day in (first + timedelta(days=n) for n in range(days))]
    values = {"spans": _SPANS_IN_DAYS, "days": days, "by_day": by_day, "summary": analytics.summary(workspace, period)}
    return Content("time.html", values)
