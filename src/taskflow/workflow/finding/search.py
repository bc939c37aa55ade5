"""Searching all tasks, archived ones included, and what optional features keep. Hand edits show at once."""

import itertools
import re
import sqlite3
import threading
import weakref
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from taskflow.model import ids
from taskflow.model.documents import COMMENTS_FILE, Document
from taskflow.model.pages import Page, page_bounds, paginate
from taskflow.model.phases import Phase
from taskflow.model.status import Status
from taskflow.store.cache import FolderCache
from taskflow.store.folders import TaskFolder
from taskflow.store.workspace import Workspace
from taskflow.text import one_line, without_surrogates
from taskflow.workflow.finding.query import Field, Query, folded
from taskflow.workflow.tasks import comments
from taskflow.workflow.tasks.feature import Searchable, features_of
from taskflow.workflow.tasks.task import Task

_MOST_PARTIAL = 5
_STEM_CHARACTERS = 5

Found = TaskFolder | Searchable

Key = TypeVar("Key", bound=Hashable)

_HEADING_WEIGHT = 5
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2,}")
_STOP_WORDS = frozenset(
    "a an and are as at be but by do does for from has have how i if in is it its my no not of on or that the then "  # noqa: SIM905
    "this to was we what when where which why will with".split()
)


@dataclass(frozen=True)
class Hit:
    id: str
    title: str
    phase: Phase | None
    status: Status | None
    where: str
    snippet: str
    kind: str = "task"
    partial: bool = False

    @property
    def stage(self) -> str:
        return (self.status if self.status and self.status.is_closed else self.phase) or self.kind

    @property
    def place(self) -> str:
        return f"{self.where} (partial match)" if self.partial else self.where


class _Texts:
    """Each task's folded fields. An entry is a new object whenever its files have changed."""

    def __init__(self) -> None:
        self._caches = {archived: FolderCache[tuple[Found, Sequence[Field]]]() for archived in (False, True)}

    def of_tasks(self, workspace: Workspace) -> dict[Found, Sequence[Field]]:
        entries = (cache.refresh(workspace, _read, archived=archived) for archived, cache in self._caches.items())
        return {found: fields for each in entries for found, fields in each}


def search(workspace: Workspace, text: str, limit: int | None = None, cursor: str | None = None) -> Page[Hit]:
    """Exact matches, then, if those are few, the closest partial ones. The total counts the exact ones."""
    query, everything = Query(text), workspace.shared(_Texts).of_tasks(workspace)
    everything |= {
        found: folded(_fields(found)) for feature in features_of(workspace) for found in feature.searchable()
    }
    page = paginate(exact := _ranked(everything, query), limit, cursor)
    hits = [_hit(found, query, ()) for found in page.entries]
    room = min(_MOST_PARTIAL, page_bounds(limit, cursor)[1]) - len(exact)
    if room > 0 and not (cursor or query.is_quoted):
        near = workspace.shared(_SimilarTexts[Found]).closest(everything, query.words, _MOST_PARTIAL)
        stems = [term[:_STEM_CHARACTERS] for term in _terms(query.words)]
        hits += map(partial(_hit, query=query, stems=stems), [found for found in near if found not in exact][:room])
    return Page(hits, page.total, page.next_cursor)


def matching_ids(workspace: Workspace, text: str) -> set[str]:
    """The ids of the tasks that match exactly."""
    return {found.id for found in _ranked(workspace.shared(_Texts).of_tasks(workspace), Query(text))}


class _SimilarTexts(Generic[Key]):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        # Without a copy of the texts, which the caller has.
        self._database.execute("CREATE VIRTUAL TABLE texts USING fts5(heading, body, content='', tokenize='porter')")
        self._rows: dict[Key, tuple[int, Sequence[Field]]] = {}
        self._numbers = itertools.count(1)

    def closest(self, everything: dict[Key, Sequence[Field]], words: Sequence[str], limit: int) -> list[Key]:
        """A key must change whenever its fields do."""
        if not (terms := _terms(words)):
            return []
        with self._lock, self._database:
            self._refresh(everything)
            statement = (
                f"SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY bm25(texts, {_HEADING_WEIGHT}, 1) LIMIT ?"
            )
            found = self._database.execute(statement, (" OR ".join(f'"{term}"' for term in terms), limit)).fetchall()
            keys = {number: key for key, (number, _) in self._rows.items()}
            return [keys[number] for (number,) in found]

    def _refresh(self, everything: dict[Key, Sequence[Field]]) -> None:
        gone = [self._rows.pop(key) for key in self._rows.keys() - everything.keys()]
        new = {key: (next(self._numbers), fields) for key, fields in everything.items() if key not in self._rows}
        self._rows |= new
        for command, rows in (("delete", gone), (None, new.values())):
            values = ((command, number, *_columns(fields)) for number, fields in rows)
            self._database.executemany("INSERT INTO texts (texts, rowid, heading, body) VALUES (?, ?, ?, ?)", values)


def _ranked(everything: dict[Found, Sequence[Field]], query: Query) -> list[Found]:
    matches = [(score, found) for found, fields in everything.items() if (score := query.score(fields))]
    return [found for _, found in sorted(matches, key=lambda match: (-match[0], match[1].id))]


def _read(folder: TaskFolder, _changed_at: float) -> tuple[Found, Sequence[Field]]:
    return folder, folded(_fields(folder))


def _hit(found: Found, query: Query, stems: Sequence[str]) -> Hit:
    """`stems` are given for a partial match."""
    where, snippet = query.snippet(_fields(found), stems)
    if isinstance(found, Searchable):
        return Hit(found.id, one_line(found.title), None, None, where, snippet, found.kind, bool(stems))
    task = Task(found)
    return Hit(task.id, one_line(task.title), task.phase, task.status, where, snippet, partial=bool(stems))


def _fields(found: Found) -> list[Field]:
    """Where two match equally well, the earlier gives the snippet: the id and the title are shown anyway."""
    if isinstance(found, Searchable):
        return [field for field in (Field("text", 1, found.text), Field("title", 5, found.title)) if field.text]
    task = Task(found)
    items = "\n".join(f"{item['label']}: {item.get('notes') or ''}".removesuffix(": ") for item in task.items)
    closure = task.record.get("closed")
    fields = [
        Field("description", 3, task.record.get("description", "")),
        Field("investigation", 2, task.text(Document.INVESTIGATION) or ""),
        Field("plan", 2, task.text(Document.PLAN) or ""),
        Field("checklist", 1, items or (task.text(Document.CHECKLIST) or "")),
        Field("items", 1, "\n".join(details.get("detail", "") for details in task.details.values()).strip()),
        Field("summary", 2, closure.get("summary", "") if closure else ""),
        Field("comments", 1, task.file_text(COMMENTS_FILE) or ""),
        *(Field(each.name, 1, each.text) for each in comments.attachments(found)),
        Field("journal", 1, "\n".join(entry["text"] for entry in task.record.get("journal", [])).strip()),
        Field("tags", 3, ", ".join(task.record.get("tags", []))),
        Field("title", 10, task.title),
        Field("id", 10, task.id.removeprefix(f"{ids.ARCHIVE}/")),
    ]
    return [field for field in fields if field.text]


def _terms(words: Sequence[str]) -> list[str]:
    parts = re.findall(r"[^\W_]+", _in_pairs(" ".join(words)))
    return [part for part in dict.fromkeys(parts) if part not in _STOP_WORDS]


def _columns(fields: Sequence[Field]) -> list[str]:
    headings = [field.text for field in fields if field.weight >= _HEADING_WEIGHT]
    others = [field.text for field in fields if field.weight < _HEADING_WEIGHT]
    return [without_surrogates(_in_pairs("\n".join(texts))) for texts in (headings, others)]


def _in_pairs(text: str) -> str:
    """Chinese and Japanese have no spaces, so each two neighbouring characters count as a word."""
    if text.isascii():
        return text
    return _UNSPACED.sub(lambda run: f" {' '.join(map(''.join, itertools.pairwise(run[0])))} ", text)
