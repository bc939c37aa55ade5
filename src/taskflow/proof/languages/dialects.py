"""The languages whose source can be rewritten."""

from taskflow.proof.languages.definitions import Definition, Dialect
from taskflow.proof.languages.go import Go
from taskflow.proof.languages.javascript import JavaScript
from taskflow.proof.languages.python import Python
from taskflow.proof.languages.rust import Rust
from taskflow.proof.languages.syntax import Language, language_of

_DIALECTS: dict[Language, type[Dialect]] = {
    Language.PYTHON: Python,
    Language.JAVASCRIPT: JavaScript,
    Language.TYPESCRIPT: JavaScript,
    Language.TSX: JavaScript,
    Language.GO: Go,
    Language.RUST: Rust,
}


def dialect_of(path: str) -> Dialect | None:
    language = language_of(path)
    return _DIALECTS[language](language) if language else None


def definitions(language: Language, source: bytes) -> Definition:
    """The file as a scope, whose `walk()` gives all that it defines."""
    return _DIALECTS[language](language).read(source)
