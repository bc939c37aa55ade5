"""The closest partial matches, by stems and BM25. The index is SQLite's FTS5, in memory and disposable."""

import itertools
import re
import sqlite3
import threading
import weakref
from collections.abc import Hashable, Sequence
from typing import Generic, TypeVar

from taskflow.model.text import without_surrogates
from taskflow.workflow.finding.query import Field

Key = TypeVar("Key", bound=Hashable)

_HEADING_WEIGHT = 5
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2,}")
_STOP_WORDS = frozenset(
    "a an and are as at be but by do does for from has have how i if in is it its my no not of on or that the then "  # noqa: SIM905
    "this to was we what when where which why will with".split()
)


class Index(Generic[Key]):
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
        if not (terms := terms_of(words)):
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


def terms_of(words: Sequence[str]) -> list[str]:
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
