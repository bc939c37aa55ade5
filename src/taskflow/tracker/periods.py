"""Spans of local time, and cutting a session at midnight."""

# Days begin at local midnight, which naive datetimes give correctly on both sides of a clock change.
# ruff: noqa: DTZ006

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import MAXYEAR, MINYEAR, date, datetime, time, timedelta
from enum import StrEnum
from typing import NamedTuple

from taskflow.model.errors import InvalidInput
from taskflow.text import quote_list
from taskflow.tracker.state.sessions import TimerSession


class Grouping(StrEnum):
    DAY = "day"
    WEEK = "week"

    def label(self, day: date) -> str:
        year, week, _ = day.isocalendar()
        return day.isoformat() if self is Grouping.DAY else f"{year}-W{week:02}"


class Period(NamedTuple):
    start: float = -math.inf
    end: float = math.inf

    @classmethod
    def parse(cls, start_date: str | None, end_date: str | None) -> "Period":
        """An end without a time includes that day, or that week."""
        start = _parse_boundary(start_date, "start_date", is_end=False) if start_date else -math.inf
        end = _parse_boundary(end_date, "end_date", is_end=True) if end_date else math.inf
        if start >= end:
            raise InvalidInput("start_date must come before end_date. Swap them.")
        return cls(start, end)

    @classmethod
    def last_days(cls, days: int) -> "Period":
        return cls(_midnight(date.today() - timedelta(days=days - 1)))  # noqa: DTZ011

    def split(self, session: TimerSession) -> Iterator[tuple[date, float]]:
        """The seconds of the session that fall in this period, by day."""
        moment, end = max(session.started, self.start), min(session.until, self.end)
        day = datetime.fromtimestamp(moment).date()
        while moment < end:
            day_end = max(min(_midnight(day + timedelta(days=1)), end), moment)
            yield day, day_end - moment
            moment, day = day_end, day + timedelta(days=1)


def _midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp()


def _parse_boundary(text: str, name: str, *, is_end: bool) -> float:
    days = 7 if re.fullmatch(r"\d{4}-?W\d\d", text.strip()) else 1
    with suppress(ValueError, OverflowError, OSError):
        with suppress(ValueError):
            day = date.fromisoformat(text.strip())
            if day.year in (MINYEAR, MAXYEAR):  # People mean "no limit", and the system's clock can't reach them.
                return math.inf if day.year == MAXYEAR else -math.inf
            return _midnight(day + timedelta(days=days if is_end else 0))
        return datetime.fromisoformat(text.strip()).timestamp()
    raise InvalidInput(f"Invalid {name} {quote_list([text])}. Write it as 2027-03-31, or in ISO 8601 with a time.")
