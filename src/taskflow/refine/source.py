"""What refinement needs of a place where tasks live."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from taskflow.host.progress import Progress
from taskflow.model.errors import TaskflowError
from taskflow.model.shapes import View
from taskflow.model.steps import Notice, for_agent
from taskflow.text import one_line
from taskflow.tracker.fields import Changes

MOST_IMAGES = 5
IMAGE_BYTES = 3_750_000  # As base64, the 5 MB that models accept.
OLD_DESCRIPTION = "The description before it was replaced:"

_SIGNATURES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif"}


class Unavailable(TaskflowError):
    """The whole source is out of reach for now, so there is no use in trying the next task."""


@dataclass(frozen=True)
class Ticket:
    """A task as its source has it."""

    id: str
    title: str
    status: str | None
    priority: str
    tags: list[str]
    url: str | None = None


class Image(NamedTuple):
    content: bytes
    mime_type: str


@dataclass
class Attachments:
    images: list[Image] = field(default_factory=list[Image])
    links: list[str] = field(default_factory=list[str])

    @property
    def is_full(self) -> bool:
        return len(self.images) >= MOST_IMAGES

    def add(self, address: str, content: bytes | None) -> None:
        """What is missing, too large or no image stays a link."""
        if content and len(content) <= IMAGE_BYTES and (kind := _image_type(content)):
            self.images.append(Image(content, kind))
        else:
            self.links.append(address)


@dataclass(frozen=True)
class Revision:
    fields: Changes
    status: str | None
    reason: str | None
    progress: Progress


class Listing(NamedTuple):
    tickets: list[Ticket]
    warning: str | None = None


class TaskSource(Protocol):
    name: str

    def query(self, status: str | None, *, tagged: bool) -> Listing:
        """`tagged` keeps only those with a tag that asks for work."""
        ...

    def get(self, task_id: str) -> Ticket: ...

    def list_fields(self, ticket: Ticket) -> dict[str, str]:
        """The fields that a list can show besides the ticket's, without another request."""
        ...

    def description(self, ticket: Ticket) -> str: ...

    def comments(self, ticket: Ticket) -> str: ...

    def attachments(self, ticket: Ticket) -> Attachments: ...

    def add_comment(self, ticket: Ticket, text: str) -> None: ...

    def revise(self, ticket: Ticket, revision: Revision) -> View:
        """A description that is replaced stays recoverable, and tags go only with or after the rest."""
        ...

    def remove_tags(self, ticket: Ticket, tags: Sequence[str]) -> list[str]:
        """A tag that was added since `ticket` was read stays. Returns those that are left."""
        ...

    def is_done_status(self, ticket: Ticket, status: str) -> bool: ...


def ticket_view(source: TaskSource, ticket: Ticket) -> View:
    extras = {key: one_line(text, 200) for key, text in source.list_fields(ticket).items() if text}
    return {key: value for key, value in vars(ticket).items() if value is not None} | extras


def untag_saved(source: TaskSource, ticket: Ticket, tags: Sequence[str]) -> View:
    """The last step of saving a result, and its reply."""
    try:
        return {"id": ticket.id, "saved": True, "tags": source.remove_tags(ticket, tags) if tags else ticket.tags}
    except TaskflowError as error:
        retry = Notice("", for_agent("Then call update_task with only remove_tags."))
        message = f"The result is saved, but its tag may still be there. {error}"
        raise TaskflowError(message, step=error.step, more=[retry]) from None


def _image_type(content: bytes) -> str | None:
    if content.startswith(b"RIFF") and content[8:12] == b"WEBP":
        return "image/webp"
    return next((kind for start, kind in _SIGNATURES.items() if content.startswith(start)), None)
