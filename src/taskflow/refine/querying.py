"""Listing a source's tasks."""

from taskflow.model.shapes import View
from taskflow.refine import tags
from taskflow.refine.source import Listing, TaskSource, Ticket
from taskflow.text import one_line


def query(source: TaskSource, status: str | None, *, tagged: bool) -> Listing:
    """`tagged` keeps those with a tag that asks for work."""
    tickets, warning = source.query(status, tagged=tagged)
    return Listing([ticket for ticket in tickets if not tagged or tags.requests_work(ticket.tags)], warning)


def view(source: TaskSource, ticket: Ticket) -> View:
    extras = {key: one_line(text, 200) for key, text in source.list_fields(ticket).items() if text}
    return {key: value for key, value in vars(ticket).items() if value is not None} | extras
