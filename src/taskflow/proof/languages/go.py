"""Go."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from taskflow.proof.languages.definitions import (
    Definition,
    Dialect,
    Edit,
    Kind,
    Place,
    Signature,
    children,
    edited,
    find,
    insert,
    origins,
    part,
    replace,
    splice,
    text,
)
from taskflow.proof.languages.syntax import parse

if TYPE_CHECKING:
    from tree_sitter import Node

_ZEROS = {
    **dict.fromkeys(("interpreted_string_literal", "raw_string_literal"), '""'),
    **dict.fromkeys(("true", "false"), "false"),
    "int_literal": "0",
    "float_literal": "0.0",
}
# A package's tests run in its folder.
_TRACER = """
var NAMESeen [COUNT]uint32
var NAMEFolder, _ = taskflowOS.Getwd()
func NAME(block int, label string) {
	if taskflowAtomic.CompareAndSwapUint32(&NAMESeen[block], 0, 1) {
		file, _ := taskflowOS.OpenFile(LOG, taskflowOS.O_APPEND|taskflowOS.O_CREATE|taskflowOS.O_WRONLY, 0600)
		file.WriteString(label + "\\t" + NAMEFolder + "\\n")
		file.Close()
	}
}
"""


class Go(Dialect):
    tripwire = 'panic("taskflow: the changed code ran")'

    def members(self, body: Node) -> Iterator[Definition]:
        for node in children(body):
            name = text(part(node, "name"))
            if node.type in ("function_declaration", "method_declaration", "method_elem"):
                receiver = [text(each) for each in find(part(node, "receiver"), "type_identifier")[:1]]
                yield Definition(Kind.FUNCTION, name, node, node, part(node, "body"), key=".".join([*receiver, name]))
            elif node.type in ("type_declaration", "const_declaration", "var_declaration", "var_spec_list"):
                yield from self.members(node)
            elif node.type == "import_declaration":
                yield Definition(Kind.ALIAS, "", node, node, key="import")
            elif node.type == "type_spec" and (of := part(node, "type")) and re.match("struct|interface", of.type):
                block = children(of)[0] if of.type == "struct_type" else of
                yield Definition(Kind.SCOPE, name, node, node, block, list(self.members(block)))
            elif node.type in ("type_spec", "type_alias", "const_spec", "var_spec", "field_declaration"):
                names = [each for each in node.children_by_field_name("name") if each.is_named]
                for each in names or find(node, "type_identifier")[:1]:
                    yield Definition(Kind.VALUE, text(each), node, node)

    def stub(self, new: Definition) -> str:
        if new.kind is Kind.FUNCTION and new.body:
            return edited(new.node, [replace(new.body, f"{{ {self.early_return(new)} }}")])
        if new.node.type not in ("const_spec", "var_spec"):
            return self.copy(new)
        keyword, (of, value, position, count) = new.node.type.removesuffix("_spec"), _specified(new)
        if keyword == "var" and of:
            return f"var {new.name} {of}"
        if "iota" in text(value) and "<<" not in text(value):
            zero = re.sub(r"\biota\b", str(count + position), text(value))  # so that it equals no old constant
        elif value and value.type == "composite_literal":
            zero = f"{text(part(value, 'type'))}{{}}"
        elif value and value.type == "binary_expression" and "iota" not in text(value) and keyword == "const":
            zero = '""' if re.search('["`]', text(value)) else f"0 * ({text(value)})"
        else:
            zero = _ZEROS.get(value.type if value else "")
        # Others, such as `errors.New(…)`, have a type that only the compiler knows.
        return f"{keyword} {new.name} {of} = {zero}" if zero else self.copy(new)

    def copy(self, new: Definition) -> str:
        if new.node.type in ("const_spec", "var_spec"):
            of, value, position, _ = _specified(new)
            code = re.sub(r"\biota\b", str(position), f" = {text(value)}" if value else "")
            return f"{new.node.type.removesuffix('_spec')} {new.name} {of}{code}"
        if new.node.type == "field_declaration" and part(new.node, "name"):
            return f"{new.name} {text(part(new.node, 'type'))} {text(part(new.node, 'tag'))}"
        return f"type {new.text}" if new.node.type in ("type_spec", "type_alias") else new.text

    def early_return(self, function: Definition) -> str:
        return f"return {', '.join(_zero(of) for _, of in _typed(part(function.core, 'result')))}"

    def signature(self, old: Definition, new: Definition) -> Signature:
        olds, news = (_typed(part(each.core, "parameters")) for each in (old, new))
        gave, gives = ([of for _, of in _typed(part(each.core, "result"))] for each in (old, new))
        old_types, new_types = ([of for _, of in each] for each in (olds, news))
        if (old_types, gave) == (new_types, gives) or not (name := part(old.core, "name")):
            return Signature()
        sources = origins(olds, news)
        listed = [
            f"{'_' if at is None else olds[at][0] or '_'} {of}" for at, of in zip(sources, new_types, strict=True)
        ]
        results = text(part(old.core, "result")) if gave == gives else f"({', '.join(gives)})" * bool(gives)
        header = f"{text(part(new.core, 'type_parameters'))}({', '.join(listed)}) {results} "
        edits = [Edit(name.end_byte, old.body.start_byte if old.body else old.node.end_byte, header)]
        dropped = [each for index, each in enumerate(olds) if index not in sources and each[0] not in ("", "_")]
        if old.body and (gives[: len(gave)] != gave or {name for name, _ in dropped} & {name for name, _ in news}):
            edits.append(replace(old.body, f"{{ {self.early_return(new)} }}"))
        elif old.body:
            opening = "".join(f"var {name} {of.replace('...', '[]')}; _ = {name}; " for name, of in dropped)
            closing = ""
            if gave != gives:
                kept = [f"_r{index}" for index in range(len(gave))]
                opening += f"{', '.join(kept)}{' := ' * bool(kept)}func() {text(part(old.core, 'result'))} {{"
                closing = f"}}(); return {', '.join([*kept, *map(_zero, gives[len(gave) :])])} "
            edits += [insert(old.body.start_byte + 1, opening), insert(old.body.end_byte - 1, closing)]
        is_variadic = new_types[:-1] == old_types and gave == gives and new_types[-1].startswith("...")
        return Signature(edits, not is_variadic)

    def may_add(self, new: Definition, scope: Definition) -> bool:
        return new.key not in ("init", "_")

    def namespace(self, path: str) -> str:
        return f"{PurePosixPath(path).parent}/"

    def blank(self, head: Definition) -> bytes:
        clause = next((node for node in head.node.children if node.type == "package_clause"), None)
        return (head.node.text or b"")[: clause.end_byte - head.node.start_byte] + b"\n" if clause else b""

    def finish(self, source: bytes, head: Definition) -> bytes:
        """An import that is missing is an error, and so is one that is unused."""
        root = parse(self.language, source)
        ours, theirs = ({_package(spec): spec for spec in find(each, "import_spec")} for each in (root, head.node))
        used, known = _qualifiers(root), _qualifiers(head.node)
        edits: list[Edit] = []
        for name, spec in ours.items():
            # A package's name is a guess from its path, which is safe for the standard library.
            is_sure = name in known or part(spec, "name") or "." not in text(part(spec, "path"))
            if is_sure and name not in {*used, "_", ".", "C"}:
                edits.append(replace(spec, f"_ {text(part(spec, 'path'))}"))
        missing = "".join(f"; import {text(theirs[name])}" for name in sorted(used & known & {*theirs} - {*ours}))
        clauses = (node for node in root.children if node.type == "package_clause")
        return splice(source, [*edits, *(insert(clause.end_byte, missing) for clause in clauses)])

    def trace_edits(self, file: Definition, places: Sequence[Place], log: str) -> list[Edit]:
        name = f"taskflowRan{places[0].number}"  # The files of a package share their names.
        tracer = _TRACER.replace("NAME", name).replace("COUNT", str(places[-1].number + 1))
        clauses = (node for node in file.node.children if node.type == "package_clause")
        return [
            *(
                insert(clause.end_byte, '; import (taskflowAtomic "sync/atomic"; taskflowOS "os")')
                for clause in clauses
            ),
            *(insert(node.start_byte, f'{name}({number}, "{number}"); ') for number, node, _ in places),
            insert(file.node.end_byte, tracer.replace("LOG", json.dumps(log))),
        ]

    def emptying_edits(self, new: Definition) -> list[Edit] | None:
        value = next(iter(children(new.node, "value")), None)
        return [replace(value, _ZEROS[value.type])] if value and value.type in _ZEROS else None

    def undo_edits(self, edits: list[Edit], statement: Node | None, is_alone: bool) -> list[Edit]:
        """A variable that only the new statement has used must still be used."""
        is_whole = statement and [edit[:2] for edit in edits] == [(statement.start_byte, statement.end_byte)]
        if not (statement and is_whole and is_alone) or "declaration" in statement.type:
            return edits
        return [replace(statement, f"if false {{ {text(statement)} }}; {edits[0].text}")]

    def final_return_edits(self, function: Definition) -> list[Edit]:
        has_result = function.body and part(function.core, "result")
        return [insert(function.node.end_byte - 1, f"\n{self.early_return(function)}\n")] if has_result else []

    def parameter_names(self, function: Definition) -> list[str]:
        return [name for name, _ in _typed(part(function.core, "parameters")) if name]


def _typed(parameters: Node | None) -> list[tuple[str, str]]:
    """The name and type of each parameter or result."""
    if parameters and parameters.type != "parameter_list":
        return [("", text(parameters))]
    return [
        (text(name), "..." * node.type.startswith("variadic") + text(part(node, "type")))
        for node in children(parameters)
        for name in [each for each in node.children_by_field_name("name") if each.is_named] or [None]
    ]


def _zero(of: str) -> str:
    return f"[1]{of}{{}}[0]" if not of.startswith(("*", "func", "<-", "chan")) else "nil"  # `new` may be a parameter


def _specified(new: Definition) -> tuple[str, Node | None, int, int]:
    """A constant's or variable's type and value, which it may repeat from above, its position and its group's size."""
    group = children(new.node.parent)
    position = group.index(new.node)
    above = (spec for spec in group[position::-1] if part(spec, "value") or spec.type == "var_spec")
    spec = next(above, new.node)
    names = [text(each) for each in new.node.children_by_field_name("name") if each.is_named]
    value = next(iter(children(spec, "value")[names.index(new.name) :]), None)
    return text(part(spec, "type")), value, position, len(group)


def _package(spec: Node) -> str:
    path = re.sub(r"[/.]v\d+$", "", text(part(spec, "path"))[1:-1])
    return text(part(spec, "name")) or re.sub(r"^go-|[-.]go$", "", path.rpartition("/")[2])


def _qualifiers(root: Node) -> set[str]:
    return {text(part(node, "operand", "package")) for node in find(root, "selector_expression", "qualified_type")}
