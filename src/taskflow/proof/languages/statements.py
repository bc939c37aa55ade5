"""The structure of statements in any of the languages: their bodies and branches, and how to compare two."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from taskflow.proof.languages.definitions import (
    CLOSE,
    OPEN,
    Edit,
    children,
    find,
    part,
    tokens,
)
from taskflow.proof.languages.syntax import walk

if TYPE_CHECKING:
    from tree_sitter import Node


_LISTS = {"module", "program", "source_file", "block", "statement_block", "statement_list"}
MEMBER_LISTS = {"class_body", "declaration_list", "object"}
FUNCTION_TYPES = re.compile(r"function|method_de|func_literal|closure_expression")
_TYPES = {"type", "type_annotation", "type_parameters"}
Tokens = tuple[str, ...]


class Body(NamedTuple):
    node: Node
    statements: list[Node]
    is_bare: bool = False
    """One statement or expression, with no braces of its own."""


class Branch(NamedTuple):
    """A part of a compound statement: the tokens that lead up to a body, and that body."""

    nodes: list[Node]
    body: Body | None


def branches_of(statement: Node) -> list[Branch]:
    """Empty for a simple statement."""
    bodies = {body.node.id: body for body in bodies_of(statement)}
    found: list[Branch] = []
    leading: list[Node] = []
    waiting = [statement] if bodies else []
    while waiting:
        if body := bodies.get((node := waiting.pop()).id):
            found.append(Branch(leading or [node.children[0] if node.child_count else node], body))
            leading = []
        elif any(node.start_byte <= each.node.start_byte < node.end_byte for each in bodies.values()):
            waiting += reversed(node.children)
        elif not node.is_extra and (leading or not found or node.type not in (",", "}", ")", ";")):
            leading.append(node)
    return [*found, Branch(leading, None)] if leading else found


def bodies_of(statement: Node) -> list[Body]:
    found: list[Body] = []
    waiting = [statement]
    while waiting:
        if body := (node := waiting.pop()) is not statement and _as_body(node):
            found.append(body)
        else:
            waiting += reversed(node.named_children)
    return found


def _as_body(node: Node) -> Body | None:
    parent, inside = node.parent, children(node)
    if node.type in _LISTS:
        return Body(node, children(inside[0]) if [each.type for each in inside] == ["statement_list"] else inside)
    if node.type in MEMBER_LISTS and (node.type != "object" or any(find(each, "statement_block") for each in inside)):
        return Body(node, inside)
    if not parent or node.is_extra:
        return None
    is_clause = parent.type == "else_clause" and not node.type.startswith("if_")
    is_value = parent.type == "match_arm" and node == part(parent, "value")
    is_body = parent.type in ("if_statement", "arrow_function") and node == part(parent, "consequence", "body")
    is_case = parent.type in ("switch_case", "switch_default") and node != part(parent, "value")
    return Body(node, [node], is_bare=True) if is_clause or is_value or is_body or is_case else None


def statements_in(node: Node) -> Iterator[Node]:
    yield node
    for body in bodies_of(node):
        for statement in body.statements:
            yield from statements_in(statement)


def is_call_with_callback(node: Node) -> bool:
    """It does something of its own, whatever the functions that it passes on do."""
    return all(body.node.parent and FUNCTION_TYPES.search(body.node.parent.type) for body in bodies_of(node)) and not (
        FUNCTION_TYPES.search(node.type) or node.type == "decorated_definition"
    )


def comparable(node: Node, names: Mapping[str, str]) -> Tokens:
    """Its code, without type annotations, and with the new names of what was only renamed."""
    types = {each.id for each in walk(node) if each.type in _TYPES}
    found = (token for token in tokens(node, types) if token not in (":", "->"))
    return tuple(names.get(token, token) for token in found)


def heading_of(branch: Branch, names: Mapping[str, str]) -> Tokens:
    found = (token for node in branch.nodes for token in comparable(node, names))
    return tuple(token for token in found if token not in ("if", "elif", "else", OPEN, CLOSE))


def opening_of(node: Node) -> Tokens:
    first = next((token for token in tokens(node) if token != OPEN), "")
    return node.type, first


def replacing(new: Sequence[Node], old: Sequence[Node]) -> Edit:
    return Edit(new[0].start_byte, new[-1].end_byte, reindented(old, new[0].start_point.column))


def reindented(nodes: Sequence[Node], column: int) -> str:
    was = nodes[0].start_point.column
    return (
        text_between(nodes) if was == column else re.sub(rf"\n[ \t]{{{was}}}", "\n" + " " * column, text_between(nodes))
    )


def text_between(nodes: Sequence[Node]) -> str:
    """From the first to the last, with all between."""
    if not nodes:
        return ""
    owner = nodes[0]
    while owner.parent and owner.end_byte < nodes[-1].end_byte:
        owner = owner.parent
    start, end = nodes[0].start_byte - owner.start_byte, nodes[-1].end_byte - owner.start_byte
    return (owner.text or b"")[start:end].decode(errors="surrogateescape")


def first_line(node: Node) -> int:
    return node.start_point.row + 1


def last_line(node: Node) -> int:
    return max(node.end_point.row + (node.end_point.column > 0), first_line(node))
