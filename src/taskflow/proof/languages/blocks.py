"""Splitting a file's change into blocks: the statements and branches that can be taken back one by one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import TYPE_CHECKING, TypeVar

from taskflow.proof.languages.definitions import (
    Definition,
    Edit,
    Kind,
    children,
    insert,
    is_docstring,
    pairs,
    part,
    splice,
    text,
)
from taskflow.proof.languages.statements import (
    FUNCTION_TYPES,
    MEMBER_LISTS,
    Body,
    Branch,
    Tokens,
    bodies_of,
    branches_of,
    comparable,
    first_line,
    heading_of,
    is_call_with_callback,
    last_line,
    opening_of,
    reindented,
    replacing,
    statements_in,
    text_between,
)
from taskflow.proof.languages.stubbing import File, twins
from taskflow.proof.languages.syntax import walk, words_in

if TYPE_CHECKING:
    from tree_sitter import Node

_DECLARATIVE = re.compile(
    r"import|package_clause|use_declaration|extern_crate|attribute_item|^type_|interface_|struct_item|enum_item"
    r"|signature|ambient_|global_statement|nonlocal_statement|empty_statement|hash_bang"
)
_GENERATED = re.compile(rb"(?i)@generated|code generated|do not edit|auto-?generated")
_ASSIGNING = re.compile(r"assignment|declarat|_spec$|named_expression|as_pattern")

T = TypeVar("T")


@dataclass(eq=False)
class Block:
    file: File
    node: Node | None
    """The statement that runs when the block does. None if that can't be seen."""
    start: int
    end: int
    undo: list[Edit] | None
    """None if nothing could stand in its place."""
    function: Function | None = None
    is_bare: bool = False
    heading: int = 0
    """The line of a new branch that holds nothing else. It runs even if the block doesn't."""
    old_text: str = ""
    users: set[Block] = field(default_factory=set["Block"])
    """The later blocks that use a variable which this one brings in."""
    needs: set[Block] = field(default_factory=set["Block"])
    """The blocks that must be taken back with it, since they share a new or a removed variable."""


@dataclass(eq=False)
class Function:
    """The outermost one around a block."""

    node: Node
    old: Node | None
    definition: Definition | None


def split(files: Sequence[File]) -> list[Block]:
    files = [file for file in files if not _GENERATED.search((file.head_source or b"")[:500])]
    renamed = twins(files)
    names = {old.name: new.name for new, old in renamed.items()}
    moved = {new.node.id for new in renamed}
    # The statements that have left a function, and may turn up in a new one.
    taken_out = {
        comparable(statement, names)
        for file in files
        for new, old in pairs(file.head, file.base)
        if old.kind is Kind.FUNCTION and not (new and new.tokens == old.tokens)
        for body in bodies_of(old.core)
        for statement in body.statements
        if not new or text(statement) not in new.text
    }
    blocks = [
        block for file in files if file.head_source for block in _Splitter(file, names, moved, taken_out).blocks()
    ]
    _link(blocks)
    return blocks


def without(blocks: Sequence[Block]) -> bytes | None:
    """The head's file with these blocks of it taken back."""
    file, taken = blocks[0].file, {each for block in blocks for each in (block, *block.needs)}
    if any(block.undo is None for block in taken):
        return None
    edits = [edit for block in taken for edit in file.dialect.undo_edits(block.undo or [], block.node, len(taken) == 1)]
    for function in {block.function.definition for block in taken if block.function} - {None}:
        edits += file.dialect.final_return_edits(function) if function else []
    return _with_what_it_needs(file, edits)


def with_old_body(file: File, function: Function) -> bytes | None:
    old, new = (bodies_of(node) if node else [] for node in (function.old, function.node))
    if not (old and new):
        return None
    return _with_what_it_needs(file, [replacing([new[-1].node], [old[-1].node])])


def _with_what_it_needs(file: File, edits: list[Edit]) -> bytes:
    """Old code may use an import or a helper that the change has removed."""
    words = words_in(" ".join(edit.text for edit in edits))
    gone = [each for each in file.base.members if each.key not in file.head.named and each.name in words]
    restored = file.dialect.append(file.head, [(each, file.dialect.copy(each)) for each in gone]) if gone else []
    source = splice(file.head_source or b"", [*edits, *restored])
    return file.dialect.finish(file.dialect.finish(source, file.head), file.base)


class _Splitter:
    def __init__(self, file: File, names: Mapping[str, str], moved: Set[int], taken_out: Set[Tokens]) -> None:
        self._file, self._names, self._moved, self._taken_out = file, names, moved, taken_out
        self._defined: dict[int, list[Definition]] = {}
        for each in (*file.base.walk(), *file.head.walk()):
            if each.parent:
                self._defined.setdefault(each.node.id, []).append(each)

    def blocks(self) -> Iterator[Block]:
        old, new = (Body(root.node, children(root.node)) for root in (self._file.base, self._file.head))
        return self._compare(old, new, None)

    def _compare(self, old: Body, new: Body, function: Function | None) -> Iterator[Block]:
        olds, news = ([node for node in body.statements if self._does_something(node)] for body in (old, new))
        if not function:  # Definitions may be in any order.
            by_name = {self._name(node): node for node in olds}
            kept = {node: by_name.pop(name) for node in news if (name := self._name(node)) and name in by_name}
            for node, was in kept.items():
                yield from self._changed(was, node, new, None)
            olds = [node for node in olds if not self._name(node)]
            news = [node for node in news if node not in kept]
        following: list[Node] = []
        found: list[list[Block]] = []
        for lost, gained in reversed(list(_aligned(olds, news, self._code, opening_of))):
            if len(lost) == len(gained) == 1 and not self._name(gained[0]):
                found.append(list(self._changed(lost[0], gained[0], new, function)))
            elif gained:
                found.append(list(self._replaced(lost, gained, new, function)))
            else:
                found.append(list(self._deleted(lost, following, new, function)))
            following = gained or following
        yield from (block for blocks in reversed(found) for block in blocks)

    def _changed(self, old: Node, new: Node, body: Body, function: Function | None) -> Iterator[Block]:
        if self._code(old) == self._code(new):
            return
        olds, news = branches_of(old), branches_of(new)
        if old.type != new.type or not (olds and news):
            yield from self._replaced([old], [new], body, function)
            return
        inner = function or self._function(new, old)
        for lost, gained in _aligned(olds, news, self._heading, self._body, lambda branch: self._body(branch, most=1)):
            for index, branch in enumerate(gained):
                if len(lost) != len(gained):
                    yield from self._new_branch(branch, branch is news[0], inner, set())
                    continue
                if self._heading(was := lost[index]) != self._heading(branch):
                    yield from self._changed_heading(was, branch, new, body, function, inner)
                if was.body and branch.body:
                    yield from self._compare(was.body, branch.body, self._around(branch.body, inner, was.body))
            if len(lost) > len(gained):  # A branch is gone, and only the whole statement can bring it back.
                line = first_line(gained[0].nodes[0] if gained else new)
                yield self._block(new, body, function, [replacing([new], [old])], text(old), (line, line))

    def _code(self, node: Node) -> Tokens:
        return comparable(node, self._names)

    def _heading(self, branch: Branch) -> Tokens:
        return heading_of(branch, self._names)

    def _body(self, branch: Branch, most: int | None = None) -> Tokens:
        """The code of its first statements."""
        return (
            tuple(token for node in branch.body.statements[:most] for token in self._code(node)) if branch.body else ()
        )

    def _changed_heading(
        self, old: Branch, new: Branch, statement: Node, body: Body, function: Function | None, inner: Function | None
    ) -> Iterator[Block]:
        lines, undo = (first_line(new.nodes[0]), last_line(new.nodes[-1])), [replacing(new.nodes, old.nodes)]
        if inner is function:
            yield self._block(statement, body, function, undo, text_between(old.nodes), lines)
        elif new.body and new.body.statements and (defaults := _changed_defaults(old.nodes, new.nodes)):
            # Of a function's heading, only defaults and decorators are behaviour.
            first = next(filter(self._does_something, new.body.statements), new.body.statements[-1])
            yield self._block(first, new.body, inner, defaults, "", lines)

    def _replaced(self, lost: list[Node], gained: list[Node], body: Body, function: Function | None) -> Iterator[Block]:
        """The last of the new statements brings the old ones back."""
        kept = {self._code(each) for node in lost for each in statements_in(node)}
        *others, last = gained
        for node in others:
            yield from self._inserted(node, body, function, kept)
        if not lost or self._name(last):
            yield from self._inserted(last, body, function, kept)
            return
        branches = branches_of(last)
        lines = (first_line(last), last_line(branches[0].nodes[-1] if branches else last))
        yield self._block(last, body, function, [replacing([last], lost)], text_between(lost), lines)
        for branch in branches:
            yield from self._new_branch(branch, True, function or self._function(last, None), kept)

    def _inserted(self, node: Node, body: Body, function: Function | None, kept: Set[Tokens]) -> Iterator[Block]:
        is_in_new_function = function is not None and function.old is None
        key = self._code(node)
        if not self._does_something(node) or node.id in self._moved or key in kept:
            return
        if is_in_new_function and key in self._taken_out:
            return
        branches, inner = branches_of(node), function or self._function(node, None)
        if function and branches and is_call_with_callback(node):
            yield self._block(
                node, body, function, self._removing(node, body, function), "", (first_line(node), first_line(node))
            )
        found = [block for each in branches for block in self._new_branch(each, each is branches[0], inner, kept)]
        yield from found
        if not branches or (function and not found):
            yield self._block(node, body, function, self._removing(node, body, function))

    def _new_branch(
        self, branch: Branch, is_first: bool, function: Function | None, kept: Set[Tokens]
    ) -> Iterator[Block]:
        if (body := branch.body) is None:
            return
        function = self._around(body, function, None)
        blocks = [block for node in body.statements for block in self._inserted(node, body, function, kept)]
        if len(body.statements) == len(blocks) == 1 and blocks[0].node == body.statements[0]:
            blocks[0].heading = first_line(branch.nodes[0])
            if (
                body.node.parent
                and (condition := part(body.node.parent, "condition"))
                and "if" in body.node.parent.type
            ):
                if body.node != part(body.node.parent, "alternative") and not condition.type.startswith("let_"):
                    blocks[0].undo = [
                        Edit(condition.start_byte, condition.end_byte, self._file.dialect.never(text(condition)))
                    ]
            elif not is_first and text(branch.nodes[0]) in ("case", "default"):
                blocks[0].undo = [Edit(branch.nodes[0].start_byte, body.node.end_byte, "")]
            elif text(branch.nodes[0]) in ("except", "catch"):
                blocks[0].undo = self._file.dialect.raising_again(body.node)
        yield from blocks

    def _deleted(
        self, lost: list[Node], following: list[Node], body: Body, function: Function | None
    ) -> Iterator[Block]:
        if all(self._code(node) in self._taken_out and self._is_in_head(node) for node in lost):
            return
        if not (body.statements or body.node.child_count > 1) or body.is_bare:
            return
        place = following[0] if following else None
        last = body.statements[-1] if body.statements else body.node.children[0]
        margin = "\n" + " " * (place or last).start_point.column
        code = reindented(lost, (place or last).start_point.column)
        undo = [insert(place.start_byte, code + margin) if place else insert(last.end_byte, margin + code)]
        line = first_line(place) if place else last_line(last)
        yield self._block(place or (last if body.statements else None), body, function, undo, code, (line, line))

    def _is_in_head(self, old: Node) -> bool:
        """Whether a statement that left its function was only moved to a new one."""
        new = (each for was, each in pairs(self._file.base, self._file.head) if not was)
        return any(" ".join(text(old).split()) in " ".join(each.text.split()) for each in new)

    def _removing(self, node: Node, body: Body, function: Function | None) -> list[Edit] | None:
        if not function and (defined := self._defined.get(node.id)):
            return self._file.dialect.emptying_edits(defined[0])
        is_last = body.is_bare or node == body.statements[-1]
        return self._file.dialect.removal_edits(node, function and function.definition, is_last)

    def _block(
        self,
        node: Node | None,
        body: Body,
        function: Function | None,
        undo: list[Edit] | None,
        old_text: str = "",
        lines: tuple[int, int] | None = None,
    ) -> Block:
        start, end = lines or ((first_line(node), last_line(node)) if node else (1, 1))
        is_traced = body.node.type not in MEMBER_LISTS and (function or self._file.dialect.runs_top_level)
        if function and re.match(r"(pub\S* )?const ", text(function.node)) and function.node.type == "function_item":
            is_traced = False
        return Block(self._file, node if is_traced else None, start, end, undo, function, body.is_bare, 0, old_text)

    def _function(self, node: Node, old: Node | None) -> Function | None:
        defined = next((each for each in self._defined.get(node.id, ()) if each.kind is Kind.FUNCTION), None)
        return Function(node, old, defined) if defined else None

    def _around(self, body: Body, function: Function | None, old: Body | None) -> Function | None:
        """Also a callback that is written outside all functions."""
        parent = body.node.parent
        if function or not (parent and FUNCTION_TYPES.search(parent.type)):
            return function
        return Function(parent, old.node.parent if old else None, None)

    def _name(self, node: Node) -> str:
        defined = self._defined.get(node.id)
        return self._names.get(defined[0].key, defined[0].key) if defined else ""

    def _does_something(self, node: Node) -> bool:
        defined = self._defined.get(node.id, ())
        if any(each.kind is Kind.TEST for each in defined) or (defined and all(d.kind is Kind.ALIAS for d in defined)):
            return False
        core = part(node, "declaration") or node
        is_bare_export = node.type == "export_statement" and core is node and not part(node, "value")
        is_bare_annotation = any(each.type == "assignment" and not part(each, "right") for each in node.children)
        is_declarative = _DECLARATIVE.search(core.type) and core.type != "type_switch_statement"
        return not (is_declarative or is_bare_export or is_bare_annotation or is_docstring(node))


def _aligned(olds: list[T], news: list[T], *keys: Callable[[T], Tokens]) -> Iterator[tuple[list[T], list[T]]]:
    """Pairs of those that are equal by the first key, then by the next among the rest, and the runs that are left."""
    if not keys:
        yield olds, news
        return
    matcher = SequenceMatcher(None, [*map(keys[0], olds)], [*map(keys[0], news)], autojunk=False)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        lost, gained = olds[old_start:old_end], news[new_start:new_end]
        if tag == "equal":
            yield from (([old], [new]) for old, new in zip(lost, gained, strict=True))
        else:
            yield from _aligned(lost, gained, *keys[1:])


def _changed_defaults(olds: list[Node], news: list[Node]) -> list[Edit]:
    def defaults(nodes: list[Node]) -> dict[str, Node]:
        parameters = (
            each for node in nodes for each in walk(node) if re.search("parameter$|assignment_pat", each.type)
        )
        values = {text(part(each, "name", "pattern", "left")): part(each, "value", "right") for each in parameters}
        return {name: value for name, value in values.items() if value}

    was, now = defaults(olds), defaults(news)
    edits = [replacing([now[name]], [was[name]]) for name in now if name in was and text(was[name]) != text(now[name])]
    old_ones, new_ones = ([node for node in nodes if node.type == "decorator"] for nodes in (olds, news))
    if text_between(old_ones).split() != text_between(new_ones).split():
        rest = next(node for node in news if node.type != "decorator")
        lines = "".join(f"{text(node)}\n{' ' * rest.start_point.column}" for node in old_ones)
        edits.append(Edit(news[0].start_byte, rest.start_byte, lines))
    return edits


def _link(blocks: Sequence[Block]) -> None:
    """A variable that only one version of a function has goes with the statements that use it."""
    by_function: dict[Function, list[Block]] = {}
    for block in blocks:
        if block.function and block.node:
            by_function.setdefault(block.function, []).append(block)
    for function, members in by_function.items():
        old_words, new_words = words_in(text(function.old)), words_in(text(function.node))
        words = {block: words_in(" ".join(_with_conditions(block))) for block in members}
        for index, block in enumerate(members):
            assigned, removed = _assigned(block.node) - old_words, words_in(block.old_text) - new_words
            old_words |= assigned
            block.users = {each for each in members[index + 1 :] if words[each] & assigned}
            block.needs = block.users | {each for each in members if words_in(each.old_text) & removed}
        for block in members:
            waiting = list(block.needs)
            while waiting:
                more = waiting.pop().needs - block.needs
                block.needs |= more
                waiting += more


def _assigned(node: Node | None) -> set[str]:
    if node is None or bodies_of(node):
        return set()
    targets = (part(each, "left", "name", "pattern") for each in walk(node) if _ASSIGNING.search(each.type))
    return {word for target in targets if not re.search(r"[.\[]", text(target)) for word in words_in(text(target))}


def _with_conditions(block: Block) -> Iterator[str]:
    """The block's own code, and what decides whether it runs."""
    node = block.node
    branches = branches_of(node) if node else []
    yield text_between(branches[0].nodes) if branches else text(node)
    while node and (node := node.parent) and not FUNCTION_TYPES.search(node.type):
        if re.search("(if|elif|while|for|match|switch)_", node.type):
            yield text(part(node, "condition", "right", "value", "subject") or node.named_child(0))
