"""Rust."""

from __future__ import annotations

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
    splice,
    text,
)
from taskflow.proof.languages.syntax import parse, words_in

if TYPE_CHECKING:
    from tree_sitter import Node

_TEST = re.compile(r"#\[\s*(cfg\(\s*(all\(\s*)?test\b|(\w+::)*(rs)?test\b)")
_ALLOW = "#![allow(warnings, unused, missing_docs, unreachable_pub, missing_debug_implementations)]\n"
_NEVER = "unimplemented!()"
_ZEROS = {
    r"|\(\)": "()",
    r"[iu](\d+|size)": "0",
    r"f\d+": "0.0",
    "bool": "false",
    "char": r"'\0'",
    r"&('\w+ )?str|impl (\w+::)*(Display|Debug)": '""',
    r"&('\w+ )?\[[^;]*\]": "&[]",
    r"Option<.*": "None",
    r"(\w+::)*(String|Vec|VecDeque|BTreeMap|BTreeSet|HashMap|HashSet|PathBuf|Duration|Cow)(<.*)?": "Default::default()",
    r"(\w+::)*Ordering": "0.cmp(&0)",
    r"impl (\w+::)*\w*Iterator\b.*": "None.into_iter()",
}
# Each test has a thread with its name. `extern crate` serves crates that go without std.
_TRACER = """{
    extern crate std;
    std::thread_local!(static SEEN: std::cell::Cell<bool> = std::cell::Cell::new(false));
    if !SEEN.try_with(|seen| seen.replace(true)).unwrap_or(true) {
        let hit = std::format!("BLOCK\\t{}\\n", std::thread::current().name().unwrap_or(""));
        let file = std::fs::OpenOptions::new().append(true).create(true).open(LOG);
        let _ = file.and_then(|mut file| std::io::Write::write_all(&mut file, hit.as_bytes()));
    }
};"""


class Rust(Dialect):
    # Under a condition, so that the rest isn't unreachable, which a crate may deny.
    tripwire = 'if true { panic!("taskflow: the changed code ran") } '
    index_stem = "mod"

    def members(self, body: Node) -> Iterator[Definition]:
        above: list[Node] = []
        for node in body.named_children:
            if node.type == "attribute_item" or part(node, "outer"):
                above.append(node)
            elif not node.is_extra:
                for each in self._define(node, any(_TEST.match(text(attribute)) for attribute in above)):
                    each.attributes = above
                    yield each
                above = []

    def _define(self, node: Node, is_test: bool) -> Iterator[Definition]:
        name, body = text(part(node, "name")), part(node, "body")
        if is_test:
            yield Definition(Kind.TEST, name, node, node, key=f"test {name}")
        elif node.type in ("function_item", "function_signature_item"):
            yield Definition(Kind.FUNCTION, name, node, node, body)
        elif node.type == "use_declaration":
            for leaf in _leaves(part(node, "argument")):
                name = re.split(r"::| as ", _path(leaf))[-1]
                is_nameless = name in ("*", "_")
                yield Definition(Kind.ALIAS, name * (not is_nameless), node, leaf, key=f"* {_path(leaf)}" * is_nameless)
        elif body and body.type != "ordered_field_declaration_list" and node.type != "enum_variant":
            trait = f"{text(part(node, 'trait'))} for " if part(node, "trait") else ""
            key = f"impl {trait}{_type_name(part(node, 'type'))}" if node.type == "impl_item" else ""
            yield Definition(Kind.SCOPE, name, node, node, body, list(self.members(body)), key)
        elif node.type in ("mod_item", "extern_crate_declaration"):
            yield Definition(Kind.ALIAS, name, node, node, key=f"mod {name}")
        elif name:
            yield Definition(Kind.VALUE, name, node, node)

    def stub(self, new: Definition) -> str:
        edits: list[Edit] = []
        if new.kind is Kind.FUNCTION and new.body:
            edits = [replace(new.body, f"{{ {_result(new)} }}")]
        elif new.body and new.node.type in ("impl_item", "trait_item", "mod_item"):
            members = [self.stub(each) for each in new.members if each.kind is not Kind.TEST]
            edits = [replace(new.body, "{\n" + "\n".join(members) + "\n}")]
        elif new.node.type in ("const_item", "static_item") and (value := part(new.node, "value")):
            zero = _zero(part(new.node, "type"), new, is_const=True)
            edits = [] if _NEVER in zero else [replace(value, zero)]
        return _attributes(new) + edited(new.node, edits) if edits else self.copy(new)

    def copy(self, new: Definition) -> str:
        if new.node.type == "use_declaration":
            return f"{_attributes(new)}{text(_visibility(new))} use {_path(new.core)};"
        return _attributes(new) + text(new.node)

    def early_return(self, function: Definition) -> str:
        is_opaque = "impl " in text(part(function.core, "return_type"))  # every result must then be of one type
        return f"if true {{ return {_NEVER if is_opaque else _result(function)} }} "

    def signature(self, old: Definition, new: Definition) -> Signature:
        olds, news = _typed(old), _typed(new)
        gave, gives = (text(part(each.core, "return_type")) for each in (old, new))
        name, new_name = part(old.core, "name"), part(new.core, "name")
        if ([of for _, of in olds], gave) == ([of for _, of in news], gives) or not name or not new_name:
            return Signature()
        sources = origins(olds, news)
        renamed = [
            replace(pattern, "_" if at is None else olds[at][0])
            for at, node in zip(sources, self.parameters(new), strict=True)
            if (pattern := part(node, "pattern"))
        ]
        cuts = [Edit(new.node.start_byte, new_name.end_byte, ""), *([replace(new.body, "")] if new.body else [])]
        header = edited(new.node, [*cuts, *renamed])
        edits = [Edit(name.end_byte, old.body.start_byte if old.body else old.node.end_byte, header)]
        dropped = [node for index, node in enumerate(self.parameters(old)) if index not in sources]
        is_retyped = {name for index, (name, _) in enumerate(olds) if index not in sources} & {name for name, _ in news}
        wrapper = re.match(rf"(?:\w+::)*(Option|Result)<{re.escape(gave or '()')}[,>]", gives)
        if old.body and (is_retyped or not (gave == gives or wrapper or not gave)):
            edits.append(replace(old.body, f"{{ {_result(new)} }}"))
        elif old.body:
            opening = "".join(f"let {text(n)} = {_zero(part(n, 'type'), old)}; " for n in dropped if part(n, "type"))
            closing = ""
            if gave != gives:
                opening += f"{('Some' if wrapper[1] == 'Option' else 'Ok') if wrapper else ''}((move || {{"
                closing = "})())" if wrapper else f"}})()); {_result(new)}"
            edits += [insert(old.body.start_byte + 1, opening), insert(old.body.end_byte - 1, closing)]
        return Signature(edits, breaks_callers=True)

    def is_implied(self, new: Definition) -> bool:
        if new.node.type == "use_declaration":
            # It may be a trait, whose methods are called without its name.
            return bool(re.match(r"(std|core|alloc|crate|self|super)::(.*::)?[A-Z]", _path(new.core))) or not new.name
        return new.key.startswith("mod ") or bool(part(new.core, "trait"))

    def overrides(self, new: Definition) -> bool:
        return bool(new.parent and part(new.parent.core, "trait"))

    def may_add(self, new: Definition, scope: Definition) -> bool:
        if trait := part(new.core, "trait"):
            owners = (each for each in scope.members if each.name == _type_name(part(new.core, "type")))
            return all(_type_name(trait) not in _derives(owner) for owner in owners)
        return True

    def separator(self, scope: Definition) -> str:
        return "," if scope.node.type in ("struct_item", "enum_item", "union_item") else ""

    def append(self, scope: Definition, added: Sequence[tuple[Definition, str]]) -> list[Edit]:
        # A macro can be used only below its definition.
        macros = {new for new, _ in added if scope.members and re.search("macro_(rules|use)", new.text[:200])}
        first = [insert(scope.members[0].start, f"{code}\n") for new, code in added if new in macros and new.name]
        return first + super().append(scope, [each for each in added if each[0] not in macros or not each[0].name])

    def repair(self, base: Definition, head: Definition, added: Sequence[Definition]) -> list[Edit]:
        edits: list[Edit] = []
        implemented = {re.sub(r"(\w+::)+", "", each.key) for each in base.members}
        for old, new in pairs(base, head):
            if old and old.parent and old.node.type == new.node.type and old.kind is not Kind.TEST:
                derives = {each for each in _derives(new) if f"impl {each} for {old.name}" not in implemented}
                if derives := derives - _derives(old):
                    edits.append(insert(old.start, f"#[derive({', '.join(sorted(derives))})]\n"))
                was, now = _visibility(old), text(_visibility(new))
                if now and text(was) not in (now, "pub") and old.node.type != "use_declaration":
                    edits.append(replace(was, now) if was else insert(old.node.start_byte, f"{now} "))
        fields = [each for each in added if each.node.type == "field_declaration"]
        enums = {each.parent for each in added if each.node.type == "enum_variant" and each.parent}
        variants = {variant.name for enum in enums for variant in enum.members}
        for owner in base.walk() if fields or variants else ():
            if owner.kind in (Kind.FUNCTION, Kind.VALUE):
                edits += _completions(owner, fields, variants)
        return edits

    def finish(self, source: bytes, head: Definition) -> bytes:
        root = parse(self.language, source)
        items = (node for node in root.children if node.type != "inner_attribute_item" and not part(node, "inner"))
        first = next((node for node in items if not node.is_extra or part(node, "outer")), None)
        return splice(source, [insert(first.start_byte, _ALLOW)] if first else [])

    def doctest(self, definition: Definition) -> str:
        docs = "".join(f"{text(node).rstrip()}\n" for node in _docs(definition))
        return docs if "```" in docs and definition.kind is not Kind.ALIAS else ""

    def set_doctest(self, definition: Definition, doctest: str) -> list[Edit]:
        # Some text stays, for crates that deny missing docs.
        docs = doctest or ("/// .\n" if definition.parent else "//! .\n")
        return [insert(definition.start, docs), *(replace(node, "") for node in _docs(definition))]

    def trace_edits(self, file: Definition, places: Sequence[Place], log: str) -> list[Edit]:
        edits: list[Edit] = []
        for number, node, is_bare in places:
            first, probe = node, _TRACER.replace("BLOCK", str(number)).replace("LOG", f'r#"{log}"#')
            while first.prev_named_sibling and first.prev_named_sibling.type == "attribute_item":
                first = first.prev_named_sibling
                if text(first).startswith("#[cfg("):  # What isn't compiled doesn't run.
                    probe = f"{text(first)} {probe}"
            edits += [insert(first.start_byte, "{ " * is_bare + probe), insert(node.end_byte, " }" * is_bare)]
        return edits

    def removal_edits(self, statement: Node, function: Definition | None, is_last: bool) -> list[Edit] | None:
        is_value = is_last and not text(statement).endswith(";")
        ends_function = is_last and function and statement.parent == function.body and "return" in text(statement)
        if not (is_value or ends_function):
            # An empty block stays for an attribute, such as `#[cfg]`, to apply to.
            return [replace(statement, "{}")]
        return (
            [replace(statement, f"return {zero}")] if function and _NEVER not in (zero := _result(function)) else None
        )

    def emptying_edits(self, new: Definition) -> list[Edit] | None:
        value, zero = part(new.node, "value"), _zero(part(new.node, "type"), new, is_const=True)
        return [replace(value, zero)] if value and _NEVER not in zero else None

    def parameters(self, function: Definition) -> list[Node]:
        return [node for node in super().parameters(function) if node.type != "attribute_item"]


def _completions(owner: Definition, fields: Sequence[Definition], variants: set[str]) -> Iterator[Edit]:
    """Struct literals and patterns must cover new fields, and matches new variants."""
    for node in find(owner.node, "struct_expression", "struct_pattern", "match_block"):
        last = [child for child in node.children if not child.is_extra][-2]
        comma = "" if text(last).endswith((",", "{")) else ","
        if node.type == "match_block":
            if any(variants & words_in(text(part(arm, "pattern"))) for arm in children(node)):
                yield insert(last.end_byte, f"{comma} _ => {_NEVER}")
            continue
        name = _resolved(part(node, "name", "type"), owner)
        lacking = [field for field in fields if field.parent and field.parent.name == name]
        if lacking and (body := part(node, "body")):
            if all(each.type != "base_field_initializer" for each in children(body)):
                zeros = (f"{field.name}: {_zero(part(field.node, 'type'), field)}," for field in lacking)
                yield insert(body.start_byte + 1, "".join(zeros).replace(_NEVER, "Default::default()"))
        elif lacking and last.type != "remaining_field_pattern":
            yield insert(last.end_byte, f"{comma} ..")


def _result(function: Definition) -> str:
    return _zero(
        part(function.core, "return_type"), function, is_const="const" in function.text.partition("fn ")[0].split()
    )


def _zero(of: Node | None, user: Definition, is_const: bool = False, depth: int = 0) -> str:
    """The emptiest value of a type, where its text or its definition in the same file shows one."""
    written = text(of)
    for pattern, zero in _ZEROS.items():
        if re.fullmatch(pattern, written, re.DOTALL):
            return _NEVER if is_const and "Default" in zero else zero
    if depth > 4 or not of:
        return _NEVER

    def zero_of(inner: Node | None) -> str:
        return _zero(inner, user, is_const, depth + 1)

    name = _resolved(of, user)
    if name == "Result":
        return f"Ok({zero_of(next(iter(children(of, 'type_arguments')), None))})"
    if of.type == "tuple_type":
        return f"({', '.join(map(zero_of, children(of)))},)"
    if of.type == "reference_type":
        return "self" if depth == 0 and written in ("&Self", "&mut Self") else _NEVER
    if (
        written == "Self"
        and user.kind is Kind.FUNCTION
        and any(n.removeprefix("mut ") == "self" == t for n, t in _typed(user))
    ):
        return "self"
    found = user.root.named.get(name)
    if found and "Default" in _derives(found) and not is_const:
        return "Default::default()"
    if found and found.node.type == "enum_item":
        return next((f"{name}::{each.name}" for each in found.members if not part(each.node, "body")), _NEVER)
    if found and found.node.type == "struct_item":
        types = body.children_by_field_name("type") if (body := part(found.node, "body")) else []
        fields = [(each.name, part(each.node, "type")) for each in found.members] or enumerate(types)
        return f"{name} {{ {', '.join(f'{field}: {zero_of(inner)}' for field, inner in fields)} }}"
    return _NEVER


def _typed(function: Definition) -> list[tuple[str, str]]:
    """The pattern and type of each parameter. Whether `self` is borrowed counts as its type."""
    nodes = [node for node in children(function.core, "parameters") if node.type != "attribute_item"]
    return [
        ("mut " * text(node).startswith("mut ") + text(part(node, "pattern")), text(part(node, "type")))
        if part(node, "type")
        else ("self", text(node).removeprefix("mut "))
        for node in nodes
    ]


def _type_name(of: Node | None) -> str:
    return text(of).partition("<")[0].rpartition("::")[2]


def _resolved(of: Node | None, user: Definition) -> str:
    name = _type_name(of)
    return _type_name(part(user.parent.core, "type")) if name == "Self" and user.parent else name


def _leaves(tree: Node | None) -> list[Node]:
    if tree and tree.type.endswith("use_list"):
        return [leaf for branch in children(part(tree, "list") or tree) for leaf in _leaves(branch)]
    return [tree] if tree else []


def _path(leaf: Node) -> str:
    path, node = text(leaf), leaf.parent
    while node and node.type != "use_declaration":
        path, node = f"{text(prefix)}::{path}" if (prefix := part(node, "path")) else path, node.parent
    return re.sub(r"::self\b", "", path)


def _attributes(definition: Definition) -> str:
    return "".join(f"{text(node)}\n" for node in definition.attributes if not node.is_extra)


def _derives(definition: Definition) -> set[str]:
    lists = re.findall(r"#\[derive\(([^)]*)", _attributes(definition))
    return {name.strip() for names in lists for name in names.split(",")} - {""}


def _visibility(definition: Definition) -> Node | None:
    return next((node for node in definition.node.children[:1] if node.type == "visibility_modifier"), None)


def _docs(definition: Definition) -> list[Node]:
    if definition.parent:
        return [node for node in definition.attributes if node.is_extra]
    return [node for node in definition.node.children if part(node, "inner")]
