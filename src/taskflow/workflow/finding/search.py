"""Searching all tasks, archived ones included. Files are read afresh, so there is no index to go stale."""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from taskflow.model import ids, limits
from taskflow.model.documents import COMMENTS_FILE, Document
from taskflow.model.errors import InvalidInput
from taskflow.model.pages import Page, paginate
from taskflow.model.phases import Phase
from taskflow.model.status import Status
from taskflow.model.text import caseless_key, one_line
from taskflow.store import folders
from taskflow.store.workspace import Workspace
from taskflow.workflow.tasks.task import Task

_QUERY_CHARACTERS = 500
_SNIPPET_CHARACTERS = 160


@dataclass(frozen=True)
class Hit:
    id: str
    title: str
    phase: Phase
    status: Status
    where: str
    snippet: str

    @property
    def stage(self) -> str:
        return self.status if self.status.is_closed else self.phase


class Field(NamedTuple):
    name: str
    weight: int
    text: str


class Query:
    """Every word must occur somewhere. Words side by side, and in the weightier fields, rank higher."""

    def __init__(self, text: str) -> None:
        limits.require_within(len(text), _QUERY_CHARACTERS, "The query")
        self._words = caseless_key(text).strip().strip('"').split()
        if not self._words:
            raise InvalidInput("The query is empty. Give a word or a phrase to look for.")
        self._phrase = " ".join(self._words)

    def score(self, fields: list[Field]) -> float:
        """0 if they don't match."""
        folded = [Field(name, weight, caseless_key(text)) for name, weight, text in fields]
        if not all(any(word in field.text for field in folded) for word in self._words):
            return 0
        return sum(field.weight * self._strength(field.text) for field in folded)

    def snippet(self, fields: list[Field]) -> tuple[str, str]:
        """The name of the field that matches best, and its text around the match."""
        field = max(fields, key=lambda field: self._strength(caseless_key(field.text)))
        line = max(field.text.splitlines(), key=lambda line: self._strength(caseless_key(line)))
        folded = caseless_key(line)
        found = next((folded.index(part) for part in (self._phrase, *self._words) if part in folded), 0)
        start = max(found * len(line) // max(len(folded), 1) - _SNIPPET_CHARACTERS // 3, 0)
        return field.name, ("…" if start else "") + one_line(line[start:], _SNIPPET_CHARACTERS)

    def _strength(self, folded: str) -> float:
        # Repeats count for little, so that a long document can't outrank a title.
        words = sum(1 + min(uses - 1, 5) / 10 for word in self._words if (uses := folded.count(word)))
        return words + (3 * len(self._words) if self._phrase in folded else 0)


def search(workspace: Workspace, text: str, limit: int | None = None, cursor: str | None = None) -> Page[Hit]:
    page = paginate(ranked(workspace, query := Query(text)), limit, cursor)
    hits: list[Hit] = []
    for task in map(Task, page.entries):
        where, snippet = query.snippet(_fields(task))
        hits.append(Hit(task.id, one_line(task.title), task.phase, task.status, where, snippet))
    return Page(hits, page.total, page.next_cursor)


def ranked(workspace: Workspace, query: Query) -> list[folders.TaskFolder]:
    everywhere = chain(folders.scan(workspace), folders.scan(workspace, archived=True))
    matches = [(score, folder) for folder in everywhere if (score := query.score(_fields(Task(folder))))]
    return [folder for _, folder in sorted(matches, key=lambda match: (-match[0], match[1].id))]


def _fields(task: Task) -> list[Field]:
    """Where two match equally well, the earlier gives the snippet: the id and the title are shown anyway."""
    items = "\n".join(f"{item['label']}: {item.get('notes') or ''}".removesuffix(": ") for item in task.items)
    closure = task.record.get("closed")
    fields = [
        Field("description", 3, task.record.get("description", "")),
        Field("investigation", 2, task.text(Document.INVESTIGATION) or ""),
        Field("plan", 2, task.text(Document.PLAN) or ""),
        Field("checklist", 1, items or (task.text(Document.CHECKLIST) or "")),
        Field("summary", 2, closure.get("summary", "") if closure else ""),
        Field("comments", 1, task.file_text(COMMENTS_FILE) or ""),
        Field("tags", 3, ", ".join(task.record.get("tags", []))),
        Field("title", 10, task.title),
        Field("id", 10, task.id.removeprefix(f"{ids.ARCHIVE}/")),
    ]
    return [field for field in fields if field.text]
