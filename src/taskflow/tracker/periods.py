"""Spans of local time, and cutting a session at midnight."""

# Days begin at local midnight, which naive datetimes give correctly on both sides of a clock change.
# ruff: noqa: DTZ006

import math
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from typing import NamedTuple

from taskflow.model.errors import InvalidInput
from taskflow.model.text import listing
from taskflow.store.state.sessions import Session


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
        """An end without a time includes that day."""
        start = _moment(start_date, "start_date", days_later=0) if start_date else -math.inf
        end = _moment(end_date, "end_date", days_later=1) if end_date else math.inf
        if start >= end:
            raise InvalidInput("start_date must come before end_date. Swap them.")
        return cls(start, end)

    @classmethod
    def last_days(cls, days: int) -> "Period":
        return cls(_midnight(date.today() - timedelta(days=days - 1)))  # noqa: DTZ011

    def split(self, session: Session) -> Iterator[tuple[date, float]]:
        """The seconds of the session that fall in this period, by day."""
        moment, end = max(session.started, self.start), min(session.until, self.end)
        day = datetime.fromtimestamp(moment).date()
        while moment < end:
            following = max(min(_midnight(day + timedelta(days=1)), end), moment)
            yield day, following - moment
            moment, day = following, day + timedelta(days=1)


def _midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp()


def _moment(text: str, name: str, *, days_later: int) -> float:
    with suppress(ValueError, OverflowError, OSError):
        with suppress(ValueError):
            return _midnight(date.fromisoformat(text.strip()) + timedelta(days=days_later))
        return datetime.fromisoformat(text.strip()).timestamp()
    raise InvalidInput(f"Invalid {name} {listing([text])}. Write it as 2027-03-31, or in ISO 8601 with a time.")
