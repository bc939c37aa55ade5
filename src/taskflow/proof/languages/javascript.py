"""JavaScript and TypeScript."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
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
    pairs,
    part,
    replace,
    text,
)
from taskflow.proof.languages.syntax import Language

if TYPE_CHECKING:
    from tree_sitter import Node

_FUNCTION = re.compile(r"(generator_)?function(_declaration|_expression)?|arrow_function|method_definition")
_CLASSES = {"class", "class_declaration", "abstract_class_declaration"}
_TYPES = {"interface_declaration", "type_alias_declaration"}
_FIELDS = {"field_definition", "public_field_definition"}
_BINDINGS = ("identifier", "shorthand_property_identifier_pattern")
# The language calls these by itself, so empty ones would change what old code does.
_HOOKS = {"toString", "valueOf", "then"}
# A declaration, so that it exists before the lines above it run.
_TRACER = """
;function taskflowRan(block) {
  const test = globalThis.__vitest_worker__?.filepath ?? globalThis.expect?.getState?.().testPath ?? process.argv[1];
  const hit = `${block}\\t${test}\\n`;
  if ((taskflowRan.seen ??= new Set()).has(hit)) return;
  taskflowRan.seen.add(hit);
  (process.getBuiltinModule?.("node:fs") ?? require("node:fs")).appendFileSync(LOG, hit);
}
"""


class JavaScript(Dialect):
    # Under a condition, since TypeScript doesn't narrow types in code that it finds unreachable.
    tripwire = 'if (Number(1)) throw new Error("taskflow: the changed code ran")'
    runs_top_level = True
    index_stem = "index"

    @property
    def nothing(self) -> str:
        return "undefined" if self.language is Language.JAVASCRIPT else "undefined as any"

    def members(self, body: Node) -> Iterator[Definition]:
        for node in children(body):
            if node.type == "import_statement":
                yield from _imports(node)
            elif node.type == "export_statement":
                yield from self._exports(node)
            elif node.type == "expression_statement":
                yield from self._assignments(node)
            else:
                yield from self._declarations(node, node)

    def _declarations(self, node: Node, core: Node) -> Iterator[Definition]:
        if core.type not in ("lexical_declaration", "variable_declaration"):
            name = text(part(core, "name", "property", "key") or (core if "identifier" in core.type else None))
            if name := name.strip("'\""):
                yield self._define(name, node, core if core.type in _TYPES else part(core, "value") or core)
            return
        for declarator in (declarators := children(core)):
            whole, target = node if len(declarators) == 1 else declarator, part(declarator, "name")
            value = part(declarator, "value") or declarator
            if target and target.type == "identifier":
                yield self._define(text(target), whole, value)
            else:
                kind = Kind.ALIAS if text(value).startswith("require(") else Kind.VALUE
                yield from (Definition(kind, text(name), whole, name) for name in find(target, *_BINDINGS))

    def _define(self, name: str, node: Node, core: Node, key: str = "") -> Definition:
        while core.type in ("as_expression", "satisfies_expression", "parenthesized_expression"):
            core = children(core)[0]
        if _FUNCTION.fullmatch(core.type):
            return Definition(Kind.FUNCTION, name, node, core, part(core, "body"), key=key)
        body = core if core.type == "object" else part(core, "body", "value")
        if body and body.type in ("object", "class_body", "enum_body", "interface_body", "object_type"):
            members = list(self.members(body))
            members += _instance_attributes(members) if core.type in _CLASSES else []
            return Definition(Kind.SCOPE, name, node, core, body, members, key)
        is_reference = core.type == "shorthand_property_identifier" or (bool(key) and core.type == "identifier")
        is_alias = is_reference or text(core).startswith("require(")
        return Definition(Kind.ALIAS if is_alias else Kind.VALUE, name, node, core, key=key)

    def _exports(self, node: Node) -> Iterator[Definition]:
        is_default = any(child.type == "default" for child in node.children)
        if declaration := part(node, "declaration"):
            for each in self._declarations(node, declaration):
                yield each
                name = "default" if is_default else each.name
                yield Definition(Kind.ALIAS, name, node.children[0], declaration, key=f"export {name}")
        elif value := part(node, "value"):
            yield self._define("default", node, value, "export default")
        elif specifiers := find(node, "export_specifier", "namespace_export"):
            for each in specifiers:
                name = text(children(each)[-1] if children(each) else each)
                yield Definition(Kind.ALIAS, name, node, each, key=f"export {name}")
        elif source := part(node, "source"):
            stem = re.sub(r"(/index)?(\.\w+)?$", "", text(source)[1:-1]).rpartition("/")[2]
            yield Definition(Kind.ALIAS, "", node, node, key=f"* {stem}")

    def _assignments(self, node: Node) -> Iterator[Definition]:
        value, key = node.child(0), ""
        while value and value.type == "assignment_expression":
            key = key or text(part(value, "left")).replace("module.exports", "exports")
            value = part(value, "right")
        if value and key == "exports" and value.type == "object":
            for member in self.members(value):
                member.key = f"exports.{member.name}"
                yield member
        elif value and re.fullmatch(r"exports|[\w$]+(\.[\w$]+)+", key):
            yield self._define(key.rpartition(".")[2], node, value, key)

    def stub(self, new: Definition) -> str:
        if new.kind is Kind.ALIAS or new.core.type in _TYPES or _is_in(new, "enum_declaration"):
            return self.copy(new)
        if new.kind is Kind.FUNCTION and new.body:
            return self._alone(new, [replace(new.body, f"{{ {self._empty_body(new)}; }}")])
        if new.kind is Kind.SCOPE and new.body:
            members = [self.stub(each) for each in new.members if each.name not in _HOOKS]
            return self._alone(new, [replace(new.body, "{\n" + f"{self.separator(new)}\n".join(members) + "\n}")])
        if new.node.type in _FIELDS and not new.name.startswith("#"):
            # A field that is defined would hide an inherited one, and show in comparisons.
            modifier = "static " if any(child.type == "static" for child in new.node.children) else ""
            optional = "?" if any(child.type == "?" for child in new.node.children) else ""
            is_typed = self.language is not Language.JAVASCRIPT
            return (
                f"declare {modifier}{new.name}{optional}{text(part(new.node, 'type')) or ': any'}" if is_typed else ""
            )
        has_value = new.core not in (new.node, part(new.node, "declaration")) and new.core.type != "variable_declarator"
        if _is_destructured(new):
            return f"let {new.name};"
        return self._alone(new, [replace(new.core, f"({self.nothing})")] if has_value else [])

    def _empty_body(self, function: Definition) -> str:
        name, words = function.name, {child.type for child in function.core.children}
        is_derived = function.parent and re.search(r"\bextends\b", text(_heritage(function.parent.core)))
        if name == "toJSON":
            return "return this"
        if not is_derived or function.core.type != "method_definition" or not re.fullmatch(r"[\w$]+", name):
            return self.early_return(function)
        # Only the running program knows whether this overrides a method.
        if name == "constructor":
            return "super(...arguments)"
        if "set" in words or "get" in words:
            return f"super.{name} = arguments[0]" if "set" in words else f"return super.{name}"
        return f"yield* super.{name}?.(...arguments) ?? []" if "*" in words else f"return super.{name}?.(...arguments)"

    def copy(self, new: Definition) -> str:
        source = f" from {text(found)}" if (found := part(new.node, "source")) else ""
        keyword = "type " if any(child.type == "type" for child in new.node.children) else ""
        if new.node.type == "import_statement" or new.core.type in ("export_specifier", "namespace_export"):
            listed = f"{{ {text(new.core)} }}" if new.core.type.endswith("specifier") else text(new.core)
            return f"{text(new.node.children[0])} {keyword}{listed}{source};"
        if new.kind is Kind.ALIAS and new.key.startswith("export ") and new.node.type != "export_statement":
            keyword = "type " if new.core.type in _TYPES else ""
            return f"export {keyword}{{ {text(part(new.core, 'name')) or new.name} as {new.name} }};"
        if _is_destructured(new):
            declarator = next(iter(find(new.node, "variable_declarator")))
            return f"const {new.name} = (() => {{ const {text(declarator)}; return {new.name}; }})();"
        return self._alone(new, [])

    def _alone(self, new: Definition, edits: Sequence[Edit]) -> str:
        """The edited definition, as a statement or a member of its own. Its export is another definition."""
        if new.node.type == "member_expression":
            return ""
        code = edited(new.node, edits)
        if part(new.node, "declaration"):
            code = re.sub(r"\bexport\s+(default\s+)?", "", code, count=1)
        if new.node.type == "variable_declarator":
            return f"let {code};"
        if new.key.startswith("exports.") and new.node.type != "expression_statement":
            return f"module.exports.{new.name} = ({{ {code} }}).{new.name};"
        if new.node.type == "shorthand_property_identifier":
            return f"get {code}() {{ return {code}; }}"  # which may be defined further down
        return code if new.parent is not new.root else f";{code};"

    def early_return(self, function: Definition) -> str:
        has_result = function.name != "constructor" and all(child.type != "set" for child in function.core.children)
        return f"return {self.nothing}" if has_result else "return"

    def signature(self, old: Definition, new: Definition) -> Signature:
        olds, news = self.parameters(old), self.parameters(new)
        old_names = [text(_pattern(node)) for node in olds]
        sources = origins([(name, "") for name in old_names], [(text(_pattern(node)), "") for node in news])
        is_reordered = sources[: len(olds)] != list(range(min(len(olds), len(news))))
        is_retyped = self.language is not Language.JAVASCRIPT and _header(old) != _header(new)
        if (
            not (is_reordered or is_retyped)
            or not old.body
            or not (listed := part(old.core, "parameters", "parameter"))
        ):
            return Signature()
        parameters: list[str] = []
        for node, source in zip(news, sources, strict=True):
            was = node if source is None else olds[source]
            pattern = _pattern(was)
            prefix = edited(was, [Edit(pattern.end_byte, was.end_byte, "")])
            if source is None and prefix == text(pattern):
                prefix = f"{'...' * prefix.startswith('...')}_new{len(parameters)}"  # so that it hides nothing
            default = "" if source is None else text(part(was, "value", "right"))
            is_optional = part(node, "value", "right") or node.type == "optional_parameter"
            default = default or (self.nothing if is_optional else "")
            parameters.append(f"{prefix}{text(part(node, 'type'))}{' = ' * bool(default)}{default}")
        for index, node in enumerate(olds):
            if index not in sources:
                is_complete = part(node, "value", "right") or "..." in old_names[index]
                parameters.append(text(node) if is_complete else f"{old_names[index]} = {self.nothing}")
        start, end = part(old.core, "type_parameters") or listed, part(old.core, "return_type") or listed
        generics, result = (text(part(new.core, name)) for name in ("type_parameters", "return_type"))
        header = f"{generics}({', '.join(parameters)}){result}"
        return Signature([Edit(start.start_byte, end.end_byte, header)], is_reordered)

    def is_implied(self, new: Definition) -> bool:
        return new.key in ("exports", "export default") or new.key.startswith("* ") or new.core.type in _TYPES

    def may_add(self, new: Definition, scope: Definition) -> bool:
        if scope.parent:
            return scope.core.type not in _TYPES and new.name not in {"constructor", *_HOOKS}
        return new.key != "exports" or "exports" not in scope.words

    def separator(self, scope: Definition) -> str:
        return ";" if scope.core.type in _CLASSES else ","

    def prepend(self, function: Definition, statement: str) -> list[Edit]:
        body, statements = function.body, children(function.body)
        if not function.parent:
            first = next((node for node in statements if not re.match(r"#!|['\"]use ", text(node))), None)
            return [insert(first.start_byte if first else function.node.end_byte, f"\n{statement};\n")]
        if body and body.type != "statement_block":
            return [insert(body.start_byte, f"{{ {statement}; return ("), insert(body.end_byte, ") }")]
        calls = [node for node in statements if text(node).startswith("super(")]
        return [insert(calls[0].end_byte, f"; {statement};")] if calls else super().prepend(function, statement)

    def repair(self, base: Definition, head: Definition, added: Sequence[Definition]) -> list[Edit]:
        """Types have no behaviour, and the head's tests are checked against the head's."""
        return [
            replace(old.core, text(new.core))
            for old, new in pairs(base, head)
            if old and new.kind is not Kind.ALIAS and {old.core.type, new.core.type} <= _TYPES
            if old.tokens != new.tokens
        ]

    def finish(self, source: bytes, head: Definition) -> bytes:
        if self.language is Language.JAVASCRIPT and b"@ts-check" not in source:
            return source
        return re.sub(rb"\A(\xef\xbb\xbf)?(#!.*\n)?", rb"\g<0>// @ts-nocheck\n", source.replace(b"@ts-check", b""))

    def trace_edits(self, file: Definition, places: Sequence[Place], log: str) -> list[Edit]:
        edits = [insert(file.node.end_byte, _TRACER.replace("LOG", json.dumps(log)))]
        for number, node, is_bare in places:
            call = f"taskflowRan({number})"
            opening, closing = (f"({call}, ", ")") if _is_expression(node) else (f"{{ {call}; ", " }")
            is_wrapped = is_bare and not (node.parent and node.parent.type.startswith("switch_"))
            pair = [insert(node.start_byte, opening), insert(node.end_byte, closing)]
            edits += pair if is_wrapped else [insert(node.start_byte, f";{call}; ")]
        return edits

    def removal_edits(self, statement: Node, function: Definition | None, is_last: bool) -> list[Edit] | None:
        if statement.parent and statement.parent.type in ("object", "class_body"):
            value = part(statement, "value")
            return [replace(value, "undefined")] if value else None
        return [replace(statement, "undefined" if _is_expression(statement) else ";")]

    def emptying_edits(self, new: Definition) -> list[Edit] | None:
        return None if new.core in (new.node, part(new.node, "declaration")) else [replace(new.core, "undefined")]

    def raising_again(self, handler: Node) -> list[Edit] | None:
        return [replace(handler.parent, "finally {}")] if handler.parent else None

    def parameters(self, function: Definition) -> list[Node]:
        return [only] if (only := part(function.core, "parameter")) else super().parameters(function)

    def parameter_names(self, function: Definition) -> list[str]:
        return [text(name) for node in self.parameters(function) for name in find(_pattern(node), *_BINDINGS)]


def _is_expression(node: Node) -> bool:
    return not node.type.endswith(("statement", "declaration"))


def _imports(node: Node) -> Iterator[Definition]:
    for clause in find(node, "import_clause"):
        for each in children(clause):
            for binding in children(each) if each.type == "named_imports" else [each]:
                yield Definition(Kind.ALIAS, text((children(binding) or [binding])[-1]), node, binding)


def _instance_attributes(members: Sequence[Definition]) -> list[Definition]:
    found = {
        text(part(target, "property")): target
        for method in members
        for assignment in find(method.body, "assignment_expression")
        if (target := part(assignment, "left")) and text(part(target, "object")) == "this"
    }
    declared = {"", *(member.name for member in members)}
    return [Definition(Kind.VALUE, name, at, at) for name, at in found.items() if name not in declared]


def _heritage(node: Node) -> Node | None:
    return next((child for child in node.children if child.type == "class_heritage"), None)


def _is_in(member: Definition, type_of_scope: str) -> bool:
    return bool(member.parent and member.parent.core.type == type_of_scope)


def _is_destructured(new: Definition) -> bool:
    return bool(new.core.type in _BINDINGS and (parent := new.core.parent) and parent.type.endswith("pattern"))


def _pattern(parameter: Node) -> Node:
    return part(parameter, "pattern", "left") or parameter


def _header(function: Definition) -> list[str]:
    return [text(part(function.core, name)) for name in ("type_parameters", "parameters", "return_type")]
