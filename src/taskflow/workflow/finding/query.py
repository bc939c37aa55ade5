"""Matching a query exactly: every word must occur."""

from collections.abc import Sequence
from typing import NamedTuple

from taskflow.model import limits
from taskflow.model.errors import InvalidInput
from taskflow.text import caseless_key, one_line

_QUERY_CHARACTERS = 500
_SNIPPET_CHARACTERS = 160


class Field(NamedTuple):
    name: str
    weight: int
    text: str


def folded(fields: Sequence[Field]) -> tuple[Field, ...]:
    return tuple(Field(name, weight, caseless_key(text)) for name, weight, text in fields)


class Query:
    """Words side by side, and in the weightier fields, rank higher."""

    def __init__(self, text: str) -> None:
        limits.require_within(len(text), _QUERY_CHARACTERS, "The query")
        self.is_quoted = text.strip().startswith('"') and text.strip().endswith('"')
        self.words = [word for part in caseless_key(text).split() if (word := part.strip('"'))]
        if not self.words:
            raise InvalidInput("The query is empty. Give a word or a phrase to look for.")
        self._phrase = " ".join(self.words)

    def score(self, fields: Sequence[Field]) -> float:
        """The fields must be `folded`. 0 if they don't match."""
        # Plain loops: this runs for every task, and a generator or a list for each field would slow it down.
        for word in self.words:
            for field in fields:
                if word in field.text:
                    break
            else:
                return 0
        total = 0.0
        for _, weight, text in fields:
            total += weight * self._strength(text, self.words)
        return total

    def snippet(self, fields: Sequence[Field], words: Sequence[str] = ()) -> tuple[str, str]:
        """The name of the field that matches best, and its text around the match. `words` stand in for the query's."""
        words = words or self.words
        field = max(fields, key=lambda field: self._strength(caseless_key(field.text), words))
        line = max(field.text.splitlines(), key=lambda line: self._strength(caseless_key(line), words))
        key = caseless_key(line)
        found = next((key.index(part) for part in (self._phrase, *words) if part in key), 0)
        start = max(found * len(line) // max(len(key), 1) - _SNIPPET_CHARACTERS // 3, 0)
        return field.name, ("…" if start else "") + one_line(line[start:], _SNIPPET_CHARACTERS)

    def _strength(self, text: str, words: Sequence[str]) -> float:
        # Repeats count for little, so that a long document can't outrank a title.
        strength = 3.0 * len(self.words) if self._phrase in text else 0.0
        for word in words:
            if uses := text.count(word):
                strength += 0.9 + min(uses, 6) / 10
        return strength
