"""What a file defines, in terms that all languages share, and what each language has to say about it."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from taskflow.proof.languages.syntax import Language, parse, walk, words_in

if TYPE_CHECKING:
    from tree_sitter import Node

OPEN, CLOSE = "\x02", "\x03"  # stand around the tokens of a node
_DIRECTIVE = re.compile(r"//go:|// \+build|//export |/[/*]+\s*@jsx|.*^\s*#(cgo|include)\b", re.DOTALL | re.MULTILINE)
_QUOTED = re.compile(r"""(\w*)('{3}|"{3}|'|")(.*)\2""", re.DOTALL)
_BODIES = {"module", "program", "source_file", "block"}
_WRAPPERS = {"parenthesized_expression", "formal_parameters", "required_parameter", "import_from_statement"}
# In these, a semicolon or a last comma changes the meaning.
_PUNCTUATED = {"for_clause", "for_statement", "array_expression", "token_tree", "subscript"}


class Kind(Enum):
    FUNCTION = auto()
    SCOPE = auto()  # has members: a file, a class, a struct, an impl block
    VALUE = auto()  # a constant, a field, a type alias
    ALIAS = auto()  # an import or an export
    TEST = auto()


@dataclass(eq=False)
class Definition:
    kind: Kind
    name: str
    node: Node  # all of it, with `export` or decorators
    core: Node  # the function, class or value itself
    body: Node | None = None
    members: Sequence[Definition] = ()
    key: str = ""  # tells it from its siblings, where the name doesn't
    attributes: Sequence[Node] = ()  # siblings before the node that belong to it
    parent: Definition | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        self.key = self.key or self.name
        for member in self.members:
            member.parent = self

    @property
    def start(self) -> int:
        return (self.attributes[0] if self.attributes else self.node).start_byte

    @property
    def root(self) -> Definition:
        return self.parent.root if self.parent else self

    @property
    def text(self) -> str:
        return "".join(f"{text(node)}\n" for node in self.attributes) + text(self.node)

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        tests = nodes_of(each for each in self.walk() if each.kind is Kind.TEST)
        return tuple(token for node in (*self.attributes, self.node) for token in tokens(node, tests))

    @cached_property
    def words(self) -> set[str]:
        return words_in(" ".join(self.tokens))

    @cached_property
    def named(self) -> dict[str, Definition]:
        return {member.key: member for member in self.members}

    def walk(self) -> Iterator[Definition]:
        yield self
        for member in self.members:
            yield from member.walk()


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Place(NamedTuple):
    """A statement to trace."""

    number: int
    node: Node
    is_bare: bool  # it stands where only one statement or expression may


class Signature(NamedTuple):
    """How an old function comes to accept the new calls."""

    edits: Sequence[Edit] = ()
    breaks_callers: bool = False


class Dialect(ABC):
    """What differs by language."""

    tripwire: str
    runs_top_level = False
    index_stem = ""  # of the file that stands for its folder

    @property
    def nothing(self) -> str:
        """The value that suits any type, if there is one."""
        return ""

    def __init__(self, language: Language) -> None:
        self.language = language

    def read(self, source: bytes) -> Definition:
        root = parse(self.language, source)
        return Definition(Kind.SCOPE, "", root, root, root, list(self.members(root)))

    @abstractmethod
    def members(self, body: Node) -> Iterator[Definition]: ...

    @abstractmethod
    def stub(self, new: Definition) -> str:
        """The definition with nothing in it."""

    @abstractmethod
    def early_return(self, function: Definition) -> str:
        """A statement that ends the function with no result."""

    @abstractmethod
    def signature(self, old: Definition, new: Definition) -> Signature: ...

    def copy(self, new: Definition) -> str:
        """The definition as it is, able to stand alone."""
        return new.text

    def is_implied(self, new: Definition) -> bool:
        """Whether code can need it without naming it."""
        return False

    def overrides(self, new: Definition) -> bool:
        """Whether it implements a member that is declared elsewhere."""
        return False

    def may_add(self, new: Definition, scope: Definition) -> bool:
        """False if it would change what the old code of the scope does."""
        return True

    def namespace(self, path: str) -> str:
        """Equal for files that share their top-level names."""
        return path

    def module_name(self, path: str) -> str:
        file = PurePosixPath(path)
        return file.parent.name if file.stem == self.index_stem else file.stem

    def blank(self, head: Definition) -> bytes:
        """The least that a new file must hold."""
        return b""

    def append(self, scope: Definition, added: Sequence[tuple[Definition, str]]) -> list[Edit]:
        """Add members at the end, where all that they refer to exists and no old one is renumbered."""
        inside = [child for child in scope.body.children if not child.is_extra] if scope.parent and scope.body else []
        if len(inside) < 2:
            return [insert(scope.node.end_byte, "".join(f"\n{code}\n" for _, code in added))]
        last, separator = inside[-2], self.separator(scope)
        opening = "" if last.type in ("{", separator) else separator
        return [insert(last.end_byte, opening + "".join(f"\n{code}{separator}\n" for _, code in added))]

    def separator(self, scope: Definition) -> str:
        return ""

    def prepend(self, function: Definition, statement: str) -> list[Edit]:
        return [insert(function.body.start_byte + 1, f" {statement};")] if function.body else []

    def repair(self, base: Definition, head: Definition, added: Sequence[Definition]) -> list[Edit]:
        """What the file's old code needs, now that these definitions were added to it or to other files."""
        return []

    def finish(self, source: bytes, head: Definition) -> bytes:
        """Keep the compiler from objecting to a rewritten file."""
        return source

    def doctest(self, definition: Definition) -> str:
        """Its documentation, if that has examples which run."""
        return ""

    def set_doctest(self, definition: Definition, doctest: str) -> list[Edit]:
        return []

    @abstractmethod
    def trace_edits(self, file: Definition, places: Sequence[Place], log: str) -> list[Edit]:
        """Make each statement append a line to the log when a test first runs it: its number, a tab, and some sign of
        that test."""

    def removal_edits(self, statement: Node, function: Definition | None, is_last: bool) -> list[Edit] | None:
        """Take a new statement out. None if something has to stand there, and nothing neutral can."""
        return [replace(statement, "")]

    def emptying_edits(self, new: Definition) -> list[Edit] | None:
        """Keep a new constant, without its value."""
        value = part(new.core, "right", "value")
        return [replace(value, self.nothing)] if value and self.nothing else None

    def never(self, condition: str) -> str:
        return f"(false && ({condition}))"

    def raising_again(self, handler: Node) -> list[Edit] | None:
        return None

    def undo_edits(self, edits: list[Edit], statement: Node | None, is_alone: bool) -> list[Edit]:
        """The edits that take a block back, with what the compiler needs to accept them."""
        return edits

    def final_return_edits(self, function: Definition) -> list[Edit]:
        """For a function that may have lost its last `return`."""
        return []

    def parameters(self, function: Definition) -> list[Node]:
        return children(function.core, "parameters")

    def parameter_names(self, function: Definition) -> list[str]:
        return [name for node in self.parameters(function) if (name := parameter_name(node))]


def pairs(
    old: Definition | None, new: Definition, nearby: Mapping[str, list[Definition]] | None = None
) -> Iterator[tuple[Definition | None, Definition]]:
    """`new` and each definition in it, with its old version."""
    yield old, new
    olds, news = by_key(old.members if old else ()), by_key(new.members)
    for key, namesakes in news.items():
        found = olds.get(key) or (nearby or {}).get(key, [])
        # A type's methods may be spread over several blocks.
        spread = by_key(member for each in found for member in each.members) if len(found) > 1 else None
        # Counted from the last, since overloads come before the function itself.
        for index, member in enumerate(namesakes, len(found) - len(namesakes)):
            yield from pairs(found[max(index, 0)] if found else None, member, spread)


def by_key(definitions: Iterable[Definition]) -> dict[str, list[Definition]]:
    groups: dict[str, list[Definition]] = {}
    for definition in definitions:
        groups.setdefault(definition.key, []).append(definition)
    return groups


def origins(olds: Sequence[tuple[str, str]], news: Sequence[tuple[str, str]]) -> list[int | None]:
    """For each new parameter, as (name, type), the position of the old one that it is, perhaps renamed."""

    def origin(index: int, new: tuple[str, str]) -> int | None:
        if new[0] not in ("", "_") and new in olds:
            return olds.index(new)
        is_renamed = index < len(olds) and olds[index][1] == new[1] and (olds[index] == new or olds[index] not in news)
        return index if is_renamed else None

    return [origin(index, new) for index, new in enumerate(news)]


def nodes_of(definitions: Iterable[Definition]) -> set[int]:
    return {node.id for each in definitions for node in (*each.attributes, each.node)}


def tokens(root: Node, skipped: Set[int] = frozenset()) -> Iterator[str]:
    """The code and its structure, without comments, docstrings and what a formatter may change."""
    waiting: list[Node | str] = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            yield node
        elif node.id in skipped or _is_prose(node):
            continue
        elif node.type == "string" and (quoted := _QUOTED.fullmatch(text(node).replace("\r\n", "\n"))):
            prefix = quoted[1].lower().replace("u", "")
            content = quoted[3] if "r" in prefix else re.sub(r"""(\\\\)|\\(['"])""", r"\1\2", quoted[3])
            yield f'{prefix}"{content}"'
        elif node.type == "jsx_text":
            yield from text(node).split()
        elif node.type.endswith(("string", "string_literal")) or not (node.child_count or node.type in _BODIES):
            yield text(node).replace("\r\n", "\n")
        elif node.type in _WRAPPERS:
            waiting += [child for child in reversed(_significant(node)) if child.type not in ("(", ")")]
        else:
            waiting += [CLOSE, *reversed(_significant(node)), OPEN]


def _significant(node: Node) -> list[Node]:
    found = [child for child in node.children if not _is_prose(child)]
    if node.type in _PUNCTUATED:
        return found if node.type == "subscript" else _without_last_comma(found)
    return _without_last_comma([child for child in found if child.type not in (";", "\n", "\0")])


def _without_last_comma(nodes: list[Node]) -> list[Node]:
    if len(nodes) > 1 and nodes[-2].type == "," and nodes[-1].type in (")", "]", "}", ">"):
        return [*nodes[:-2], nodes[-1]]
    return nodes


def _is_prose(node: Node) -> bool:
    if node.type.endswith("comment"):
        return not _DIRECTIVE.match(text(node))
    return node.type in ("line_continuation", "empty_statement") or is_docstring(node)


def is_docstring(node: Node) -> bool:
    if node.type != "expression_statement" or not (string := node.child(0)) or string.type != "string":
        return False
    is_directive = text(string)[1:].startswith("use ")
    return not is_directive and all(part.type != "interpolation" for part in string.children)


def text(node: Node | None) -> str:
    """Unlike `text_of`, keeps bytes that aren't UTF-8, so that they can be written back."""
    return (node.text or b"").decode(errors="surrogateescape") if node else ""


def part(node: Node | None, *names: str) -> Node | None:
    """The first of these fields that the node has."""
    return next((found for name in names if node and (found := node.child_by_field_name(name))), None)


def children(node: Node | None, name: str = "") -> list[Node]:
    """The named children of the node, or of its field, without comments."""
    node = part(node, name) if name else node
    return [child for child in node.named_children if not child.is_extra] if node else []


def find(node: Node | None, *types: str) -> list[Node]:
    return [each for each in walk(node) if each.type in types] if node else []


def parameter_name(parameter: Node) -> str:
    names = find(part(parameter, "name", "pattern", "left") or parameter, "identifier")
    return text(names[0]) if names else ""


def insert(position: int, code: str) -> Edit:
    return Edit(position, position, code)


def replace(node: Node, code: str) -> Edit:
    return Edit(node.start_byte, node.end_byte, code)


def splice(source: bytes, edits: Iterable[Edit], offset: int = 0) -> bytes:
    """Apply the edits. One that lies within another is dropped."""
    pieces: list[bytes] = []
    position = 0
    for start, end, code in sorted(edits, key=lambda edit: (edit.start, edit.end > edit.start, -edit.end)):
        if start - offset >= position:
            pieces += [source[position : start - offset], code.encode(errors="surrogateescape")]
            position = end - offset
    return b"".join([*pieces, source[position:]])


def edited(node: Node, edits: Iterable[Edit]) -> str:
    return splice(node.text or b"", edits, node.start_byte).decode(errors="surrogateescape")
