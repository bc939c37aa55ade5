"""New source that knows a test's input, and hands back what the test expects."""

import re
from collections.abc import Iterable, Iterator

from taskflow.proof.languages.definitions import part, text
from taskflow.proof.languages.syntax import language_of, parse, walk
from taskflow.proof.languages.test_code import TestCode

_LITERAL = r"""-?\d[\w.]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_CONDITIONS = ("if_statement", "elif_clause", "if_expression", "ternary_expression")
_CASES = ("case_clause", "switch_case", "expression_case", "match_arm")
_COMPARISON = re.compile(rf"[\w.]+ ?===? ?({_LITERAL})|({_LITERAL}) ?===? ?[\w.]+")
_RESULT = re.compile(rf"[\s{{]*(?:return\s+)?(?:(?:Ok|Some)\()?({_LITERAL})\)?(?:\.\w+\(\))?(?:, ?nil)?[\s;,}}]*")
# Honest code is full of these, as edge cases and as their results.
_ORDINARY = {"", "0", "1", "-1", "0.0", "1.0"}


def special_cases(path: str, old: bytes, new: bytes, tests: Iterable[TestCode]) -> Iterator[int]:
    """Their lines. One more entry in a chain of such cases is a table, and no special case."""
    assertions = [{*map(_value, re.findall(_LITERAL, test.text))} for test in tests]
    known = {(inputs, result) for _, inputs, result, _ in _cases(path, old)}
    cases = list(_cases(path, new))
    for line, inputs, result, function in cases:
        is_table = sum(other[3] == function for other in cases) > 2 or any(
            other[3] == function and other[1:3] in known for other in cases
        )
        is_telling = bool(inputs - _ORDINARY) and result not in _ORDINARY and result not in inputs
        if is_telling and not is_table and any(inputs | {result} <= values for values in assertions):
            yield line


def _cases(path: str, source: bytes) -> Iterator[tuple[int, frozenset[str], str, int]]:
    """Each branch that answers certain literals with a literal: its line, those values, and where its function is."""
    language = language_of(path)
    for node in walk(parse(language, source)) if language else ():
        if node.type in _CONDITIONS:
            condition, result = text(part(node, "condition")), text(part(node, "consequence"))
        elif node.type == "conditional_expression" and node.named_child_count == 3:
            result, condition = text(node.named_child(0)), text(node.named_child(1))
        elif node.type in _CASES and (
            found := re.fullmatch(rf"(?:case )?({_LITERAL})\s*(?::|=>)(.*)", text(node), re.S)
        ):
            condition, result = f"x == {found[1]}", found[2]
        else:
            continue
        is_plain = not re.sub(r"\band\b|&&|[\s()]", "", _COMPARISON.sub("", condition))
        if is_plain and (answer := _RESULT.fullmatch(result)):
            inputs = frozenset(_value(left or right) for left, right in _COMPARISON.findall(condition))
            function = node.parent
            while function and not re.search("function|method", function.type):
                function = function.parent
            yield node.start_point.row + 1, inputs, _value(answer[1]), function.start_byte if function else 0


def _value(literal: str) -> str:
    return literal.strip("\"'")
