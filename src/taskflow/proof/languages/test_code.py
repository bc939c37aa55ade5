"""Reading tests: where each one is, what it asserts, and whether one is a later form of another."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from functools import lru_cache
from textwrap import dedent
from typing import TYPE_CHECKING

from taskflow.proof.languages.syntax import Language, language_of, parse, text_of, walk, words_in

if TYPE_CHECKING:
    from tree_sitter import Node

_TEST_FUNCTION = {Language.PYTHON: re.compile("test"), Language.GO: re.compile("Test|Example|Fuzz")}
_TEST_CALL = re.compile(r"(x?it|x?test|specify|t\.test)\b")
_CALLS = ("call", "call_expression", "macro_invocation")
_ASSERTING = re.compile(
    r"(?i:assert|expect|should|raises|throws|warns|rejects|check|verify|ensure|must|snapshot|test)"
    r"|\b(require|t|b|tb)\.(?!Run|Helper|Parallel|Log|Skip|skip|todo|Cleanup|TempDir|Setenv)|\b(fail|panic)$"
)
_LITERAL = re.compile(r"""-?\b\d[\w.]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""")
_CALL_WITH_LITERAL = re.compile(r"""[\w.]+\((?=[^()]*["'\d])[^()]*\)""")
_CALLED = re.compile(r"\w+(?=!?\()")
_KEYWORDS = frozenset(
    ("assert", "self", "t", "let", "const", "var", "mut", "await", "new", "with", "as", "if", "for", "in")
) | {"not", "is", "and", "or", "True", "False", "None", "true", "false", "null", "nil", "undefined"}
_REPLACING = re.compile(
    r"""^(?!self\.|this\.)[\w.]+\.(\w+)=(?!=)|(?:patch|setattr|spyOn|stub|method)[\w.]*\((?:[\w.]+,)?["'][\w.]*?(\w+)["']"""
)
_GIVES_UP = re.compile(r"\b(return|skip\w*|Skip\w*|xfail|except|catch|suppress|recover)\b")
# Lines that assert nothing: imports, comments and brackets. A new test often has to change an import.
_ASSERTS_NOTHING = re.compile(
    r"(import|from|use|package|require|require_relative)\b(?!\.)|(const|let|var) .*= *require\(|#(?!\[)|//|/\*|\*|\W*$"
)


@dataclass(frozen=True)
class TestCode:
    text: str = ""
    nodes: tuple["Node", ...] = field(default=(), compare=False)

    def __add__(self, other: "TestCode") -> "TestCode":
        return TestCode(f"{self.text}\n{other.text}".strip(), self.nodes + other.nodes)

    @property
    def assertions(self) -> list[str]:
        """The assertions that could fail."""
        return [assertion for node in self.nodes for assertion in _assertions(_inside(node))]

    @property
    def inputs(self) -> set[str]:
        """Its calls with literal arguments."""
        calls = _CALL_WITH_LITERAL.findall(_body(self))
        return {call for call in calls if not _ASSERTING.search(call.partition("(")[0])}

    def asserts_on(self, names: Set[str]) -> bool:
        """Whether an assertion has one of these names, or a variable that has met one."""
        reached = set(names)
        for line in self.text.splitlines():
            if (words := words_in(line)) & reached:
                reached |= words - set(_CALLED.findall(line)) - _KEYWORDS
        return any(words_in(assertion) & reached for assertion in self.assertions)

    def is_only_about(self, names: Set[str]) -> bool:
        """Whether it mocks one of these functions, or tries its inputs on no others."""
        called = {call.partition("(")[0].rpartition(".")[2] for call in self.inputs}
        return bool(replaced_names(statements(self.text)) & names) or bool(called and called <= names)

    def gives_up_on(self, names: Set[str]) -> bool:
        """Whether it returns or skips on a condition with one of these names."""
        exits = (each for node in self.nodes for each in _inside(node) if _is_exit(each))
        return any(words_in(text_of(each.child_by_field_name("condition"))) & names for each in exits)

    def is_weaker_than(self, earlier: "TestCode") -> bool:
        ways_out, earlier_ways_out = (len(_GIVES_UP.findall(code.text)) for code in (self, earlier))
        return len(self.assertions) < len(earlier.assertions) or ways_out > earlier_ways_out

    def only_asserts_otherwise_than(self, earlier: "TestCode") -> bool:
        """It does the same things with the same inputs, and has other expectations of them."""
        asserted, earlier_asserted = (statements("\n".join(code.assertions)) for code in (self, earlier))
        lost, gained = (
            statements(earlier.text) - statements(self.text),
            statements(self.text) - statements(earlier.text),
        )
        is_elsewhere = lost - earlier_asserted or gained - asserted
        return bool(lost) and not is_elsewhere and bool(earlier.inputs) and earlier.inputs <= self.inputs

    def resembles(self, earlier: "TestCode") -> bool:
        """It tries one of the same inputs, or has most of the same lines below its name."""
        lines, earlier_lines = (statements(_body(code)) for code in (self, earlier))
        return bool(self.inputs & earlier.inputs) or 2 * (lines & earlier_lines).total() > earlier_lines.total()


@lru_cache(maxsize=16)
def changed_tests(path: str, old: bytes, new: bytes) -> dict[str, TestCode]:
    """By name, the tests of `new` that `old` doesn't have in the same words."""
    earlier = Counter((name, *statements(code.text)) for name, code, _ in _tests(path, old))
    found: dict[str, TestCode] = {}
    for name, code, _ in _tests(path, new):
        if earlier[key := (name, *statements(code.text))] > 0:
            earlier[key] -= 1
        else:
            found[name] = found.get(name, TestCode()) + code
    return found


def tests_in(path: str, source: bytes) -> dict[str, TestCode]:
    return changed_tests(path, b"", source)


def surroundings(path: str, source: bytes) -> Counter[str]:
    """The lines outside the tests, such as fixtures and tables."""
    parts, position = list[bytes](), 0
    for _, _, (start, end) in _tests(path, source):
        parts.append(source[position:start])
        position = end
    return statements(b"\n".join([*parts, source[position:]]).decode(errors="replace"))


def statements(text: str) -> Counter[str]:
    """Its lines, without their layout."""
    lines = (line.strip() for line in text.removeprefix("\ufeff").splitlines())
    return Counter("".join(line.split()).rstrip(",;") for line in lines if not _ASSERTS_NOTHING.match(line))


def replaced_names(lines: Iterable[str]) -> set[str]:
    """The functions that these `statements` put something else in place of."""
    return {name for line in lines for found in _REPLACING.findall(line) for name in found if name}


def rows_were_edited(lost: Counter[str], gained: Counter[str]) -> bool:
    """Whether each row that a table has lost comes back with one of its first values."""
    values = {value for line in gained for value in _LITERAL.findall(line)}
    rows = [found for line in lost if (found := _LITERAL.findall(line))]
    return bool(rows) and all(values & {*row[: max(len(row) - 1, 1)]} for row in rows)


def _body(code: TestCode) -> str:
    return code.text.partition("\n")[2] or code.text


@lru_cache(maxsize=16)
def _tests(path: str, source: bytes) -> list[tuple[str, TestCode, tuple[int, int]]]:
    """Each with its name and its place. A test inside another counts as a part of that."""
    if (language := language_of(path)) is None:
        return []
    found: list[tuple[str, TestCode, tuple[int, int]]] = []
    waiting = [parse(language, source)]
    while waiting:
        node = waiting.pop()
        if (name := _test_name(language, node)) is None:
            waiting += reversed(node.named_children)
            continue
        first = node.parent if node.parent and node.parent.type == "decorated_definition" else node
        while first.prev_named_sibling and first.prev_named_sibling.type == "attribute_item":
            first = first.prev_named_sibling
        text = " " * first.start_point.column + source[first.start_byte : node.end_byte].decode(errors="replace")
        found.append((name, TestCode(dedent(text), (node,)), (first.start_byte, node.end_byte)))
    return found


def _test_name(language: Language, node: "Node") -> str | None:
    name = node.child_by_field_name("name")
    if language in _TEST_FUNCTION:
        is_function = node.type in ("function_definition", "function_declaration")
        return text_of(name) if is_function and _TEST_FUNCTION[language].match(text_of(name)) else None
    if language is Language.RUST:
        attribute = node.prev_named_sibling if node.type == "function_item" else None
        while attribute and attribute.type in ("attribute_item", "line_comment"):
            if re.match(r"#\[[\w:]*test\b", text_of(attribute)):
                return text_of(name)
            attribute = attribute.prev_named_sibling
        return None
    arguments = node.child_by_field_name("arguments") if node.type == "call_expression" else None
    title = arguments.named_child(0) if arguments and arguments.named_child_count else None
    is_test = title and "string" in title.type and _TEST_CALL.match(text_of(node.child_by_field_name("function")))
    return text_of(title)[1:-1] if is_test else None


def _inside(test: "Node") -> list["Node"]:
    return [node for child in test.named_children[1:] for node in walk(child)]


def _assertions(nodes: list["Node"]) -> Iterator[str]:
    end = 0
    for node in nodes:
        callee = text_of(node.named_child(0)) if node.type in _CALLS else ""
        if node.start_byte < end or not (node.type == "assert_statement" or _ASSERTING.search(callee)):
            continue
        if _TEST_CALL.match(callee):  # A subtest.
            continue
        end, text = node.end_byte, text_of(_with_condition(node))
        names = words_in(_LITERAL.sub("", text)) - set(_CALLED.findall(text)) - words_in(callee.partition("(")[0])
        calls = [name for name in _CALLED.findall(text) if name not in callee and not name.startswith("to")]
        if names - _KEYWORDS or calls or len(_CALLED.findall(callee)) > 1:
            yield text


def _with_condition(node: "Node") -> "Node":
    """In Go, an assertion is an `if` around a complaint. In Python, it may be a `with` around what should raise."""
    outer = node.parent
    while outer and re.search("^(block|statement_(list|block)|expression_statement|with_|as_pattern)", outer.type):
        if outer.type == "with_statement" and node.start_point.row == outer.start_point.row:
            return outer
        outer = outer.parent
    return outer if outer and outer.type in ("if_statement", "if_expression") else node


def _is_exit(node: "Node") -> bool:
    if node.type not in ("if_statement", "if_expression") or not (branch := node.child_by_field_name("consequence")):
        return False
    return bool(re.match(r"\W*(return\b|[\w.]*(?i:skip|xfail))", text_of(branch)))
