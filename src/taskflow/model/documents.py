"""The three documents of a task, in their order."""

from enum import StrEnum
from typing import NamedTuple


class Document(StrEnum):
    INVESTIGATION = "investigation"
    PLAN = "plan"
    CHECKLIST = "checklist"

    @property
    def file(self) -> str:
        return _TRAITS[self].file

    @property
    def template(self) -> str:
        """What is written when no content is given."""
        return _TRAITS[self].template

    @property
    def upstream(self) -> "Document | None":
        """The document that this one is written against."""
        return _UPSTREAM.get(self)

    @property
    def downstream(self) -> "Document | None":
        return next((below for below, above in _UPSTREAM.items() if above is self), None)


class _Traits(NamedTuple):
    file: str
    template: str


_TRAITS = {
    Document.INVESTIGATION: _Traits("INVESTIGATION.md", "# Investigation\n\n"),
    Document.PLAN: _Traits("SOLUTION_PLAN.md", "# Solution Plan\n\n"),
    Document.CHECKLIST: _Traits("CHECKLIST.json", "[]"),
}
_UPSTREAM = {Document.PLAN: Document.INVESTIGATION, Document.CHECKLIST: Document.PLAN}

RECORD_FILE = "TASK.json"
COMMENTS_FILE = "COMMENTS.md"
TASK_FILES = (*(document.file for document in Document), RECORD_FILE, COMMENTS_FILE)
