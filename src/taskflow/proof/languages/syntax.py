"""Parsing source files. A grammar is imported only when a file needs it."""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import cache, lru_cache
from importlib import import_module
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from tree_sitter import Language as Grammar
    from tree_sitter import Node


class Language(StrEnum):
    PYTHON = "python"
    JAVASCRIPT = "javascript"
    TYPESCRIPT = "typescript"
    TSX = "tsx"
    GO = "go"
    RUST = "rust"


_SUFFIXES = {
    **dict.fromkeys((".py", ".pyi"), Language.PYTHON),
    **dict.fromkeys((".js", ".jsx", ".cjs", ".mjs"), Language.JAVASCRIPT),
    **dict.fromkeys((".ts", ".cts", ".mts"), Language.TYPESCRIPT),
    ".tsx": Language.TSX,
    ".go": Language.GO,
    ".rs": Language.RUST,
}
_WORD = re.compile(r"[^\W\d]\w*")


def language_of(path: str) -> Language | None:
    return _SUFFIXES.get(PurePosixPath(path).suffix)


@lru_cache(maxsize=16)
def parse(language: Language, source: bytes) -> "Node":
    from tree_sitter import Parser

    return Parser(_grammar(language)).parse(source).root_node


def walk(node: "Node") -> Iterator["Node"]:
    """The node and all below it, in the order of the text."""
    waiting = [node]
    while waiting:
        yield (current := waiting.pop())
        waiting += reversed(current.children)


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def words_in(text: str) -> set[str]:
    """All that could be a name."""
    return set(_WORD.findall(text))


@cache
def _grammar(language: Language) -> "Grammar":
    from tree_sitter import Language as Grammar

    is_typescript = language in (Language.TYPESCRIPT, Language.TSX)
    package = import_module("tree_sitter_typescript" if is_typescript else f"tree_sitter_{language}")
    return Grammar(cast(object, getattr(package, f"language_{language}" if is_typescript else "language")()))
