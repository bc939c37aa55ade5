"""Python."""

from __future__ import annotations

import builtins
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
    find,
    insert,
    is_docstring,
    parameter_name,
    part,
    replace,
    text,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_BRANCHES = {"if_statement", "elif_clause", "else_clause", "try_statement", "except_clause", "with_statement", "block"}
_MAKES_TYPE = re.compile(r"(\w+\.)?(TypeVar|TypeVarTuple|ParamSpec|NewType|namedtuple|NamedTuple|TypedDict|\w*Enum)\(")
# The protocols that a new class keeps, with the least result that each allows. `object` answers for the others.
_PROTOCOLS = {
    **dict.fromkeys(("__init__", "__call__", "__exit__", "__aexit__", "__contains__"), "return"),
    **dict.fromkeys(("__getitem__", "__setitem__", "__delitem__", "__lt__", "__le__", "__gt__", "__ge__"), "return"),
    **dict.fromkeys(("__add__", "__sub__", "__mul__", "__truediv__", "__or__", "__and__", "__neg__"), "return"),
    **dict.fromkeys(("__enter__", "__aenter__", "__aiter__"), "return self"),
    "__len__": "return 0",
    "__iter__": "return iter(())",
    "__next__": "raise StopIteration",
    "__anext__": "raise StopAsyncIteration",
}
# It binds what it needs at once, since tests replace `open` and clear the environment.
_TRACER = """def _taskflow_ran(block, seen=set(), os=__import__("os"), write=__import__("io").FileIO):
    hit = block, os.environ.get("TASKFLOW_TEST") or os.environ.get("PYTEST_CURRENT_TEST", "")
    if hit not in seen:
        seen.add(hit)
        with write({log!a}, "a") as file:
            file.write(("%d\\t%s\\n" % hit).encode(errors="replace"))"""


class Python(Dialect):
    tripwire = 'raise BaseException("taskflow: the changed code ran")'
    runs_top_level = True
    index_stem = "__init__"

    @property
    def nothing(self) -> str:
        return "None"

    def members(self, body: Node) -> Iterator[Definition]:
        for node in children(body):
            core = part(node, "definition") or node
            name, block = text(part(core, "name")), part(core, "body")
            if core.type == "function_definition":
                yield Definition(Kind.FUNCTION, name, node, core, block)
            elif core.type == "class_definition" and block:
                members = list(self.members(block))
                yield Definition(Kind.SCOPE, name, node, core, block, [*_instance_attributes(members), *members])
            elif node.type in ("import_statement", "import_from_statement"):
                yield from _imports(node)
            elif node.type in _BRANCHES and "TYPE_CHECKING" not in text(part(node, "condition")):
                yield from self.members(node)
            elif node.type in ("expression_statement", "type_alias_statement"):
                yield from _assignments(node)

    def stub(self, new: Definition) -> str:
        if new.kind is Kind.ALIAS:
            return self.copy(new)
        if new.kind is Kind.VALUE:
            return self._value(new)
        lines = [text(node) for node in children(new.node) if node.type == "decorator"]
        if new.kind is Kind.SCOPE:
            header = text(part(new.core, "type_parameters")) + text(part(new.core, "superclasses"))
            members = [self.stub(each) for each in new.members if _belongs_in_stub(each)]
            return "\n".join([*lines, f"class {new.name}{header}:", *map(_indent, members or ["pass"])])
        # Without annotations and defaults, which could need more of the new code.
        parameters = ", ".join(_bare(node, has_default=bool(part(node, "value"))) for node in self.parameters(new))
        keyword = "async def" if text(new.core).startswith("async") else "def"
        body = [self.early_return(new)]
        if new.name == "__init__":
            calls = [text(node) for node in children(new.body) if re.match(r"[\w(), ]+\.__init__\(", text(node))]
            body[:0] = [f"try: {call}\nexcept Exception: pass" for call in calls]
        elif _is_generator(new):
            body = [*body, "yield"] if new.name != "__iter__" else body
        return "\n".join([*lines, f"{keyword} {new.name}({parameters}):", *map(_indent, body)])

    def _value(self, new: Definition) -> str:
        is_own = new.node.type != "attribute"
        if is_own and (
            _is_enum(new.parent) or _is_dunder(new.name) or _MAKES_TYPE.match(text(part(new.core, "right")))
        ):
            return self.copy(new)
        annotation = text(part(new.core, "type")) if is_own and new.parent and new.parent.parent else ""
        return f"{new.key}: object = None" if annotation and "ClassVar" not in annotation else f"{new.key} = None"

    def copy(self, new: Definition) -> str:
        if new.node.type == "attribute":
            return self._value(new)
        if new.key.startswith("__all__"):
            return f"if '__all__' in globals() and {new.name!r} in globals(): __all__ = [*__all__, {new.name!r}]"
        if new.kind is Kind.ALIAS:
            module = text(part(new.node, "module_name"))
            statement = f"from {module} import {text(new.core)}" if module else f"import {text(new.core)}"
            # It may be circular among the old modules, or be meant for another platform.
            return f"try: {statement}\nexcept ImportError: pass"
        return re.sub(rf"\n[ \t]{{{new.node.start_point.column}}}", "\n", new.text)

    def early_return(self, function: Definition) -> str:
        if _is_generator(function):
            return "yield; return" if "contextmanager" in function.text.partition("def ")[0] else _protocol(function)
        statements = children(function.body)
        inner = {f"return {text(part(part(node, 'definition') or node, 'name'))}" for node in statements}
        if statements and text(statements[-1]) in inner:
            # Returns a function, so it may be a decorator, with or without arguments.
            first = next((name for name in self.parameter_names(function) if name not in ("self", "cls")), "None")
            return f"return {first} if callable({first}) else lambda f=None, *a, **k: f if callable(f) else None"
        return _protocol(function)

    def signature(self, old: Definition, new: Definition) -> Signature:
        olds, news = self.parameters(old), self.parameters(new)
        old_names, new_names = self.parameter_names(old), self.parameter_names(new)
        if old_names == new_names or not (listed := part(old.core, "parameters")):
            return Signature()
        old_order, new_order = _positional(olds), _positional(news)
        renamed = {
            now: was
            for was, now in zip(old_order, new_order, strict=False)
            if was not in new_names and now not in old_names
        }
        leading: list[str] = []
        for index, node in enumerate(olds[: _count_leading(olds)]):
            is_dropped = {*old_order[index:]}.isdisjoint([*new_names, *renamed.values()]) and parameter_name(node)
            leading.append(text(node) + ("=None" if is_dropped and not part(node, "value") else ""))
        trailing = [text(node) for node in olds[len(leading) :]]
        keywords = trailing.pop() if trailing and trailing[-1].startswith("**") else ""
        takes_more = bool(trailing) and trailing[0] != "*"
        extra = [name for name in new_order if name not in old_names and name not in renamed]
        used = {text(node) for node in find(old.body, "identifier")}
        for node in news:
            name, is_star = parameter_name(node), text(node).startswith("*")
            if not name or name in old_names or name in renamed:
                continue
            # Naming it would hide a global that the body uses, or take it out of `**kwargs`.
            is_hidden = is_star or name in used or bool(keywords)
            if not is_hidden:
                trailing = trailing or ([] if name in extra else ["*"])
                (leading if name in extra and not takes_more else trailing).append(f"{name}=None")
                continue
            if not takes_more and (name in extra or re.match(r"\*\w", text(node))):
                trailing, takes_more = ["*_new_args", *trailing[1:]], True
            keywords = keywords or "**_new_keywords"
        edits = [replace(listed, f"({', '.join(filter(None, [*leading, *trailing, keywords]))})")]
        kept = [index for index, name in enumerate(new_order) if name not in extra]
        if renamed or kept != list(range(len(kept))):
            # Old callers pass the old arguments; more than those means the new order.
            arguments = f"a if len(a) <= {len(old_order)} else [a[i] for i in {kept} if i < len(a)]"
            call = f"f(*({arguments}), **{{{renamed}.get(n, n): v for n, v in k.items()}})"
            decorator = f"@(lambda f: __import__('functools').wraps(f)(lambda *a, **k: {call}))"
            edits.append(insert(old.core.start_byte, f"{decorator}\n{_margin(old.core)}"))
        return Signature(edits)

    def is_implied(self, new: Definition) -> bool:
        return new.core.type == "wildcard_import"

    def may_add(self, new: Definition, scope: Definition) -> bool:
        if scope.parent:
            return not _is_dunder(new.name) and _belongs_in_stub(new) and "__getattr__" not in scope.words
        if "." in new.key:
            return not _is_dunder(new.name)
        if new.key in scope.words:
            return not hasattr(builtins, new.key) and not any(each.key.startswith("* ") for each in scope.members)
        return new.name not in ("__getattr__", "__dir__", "__path__")

    def blank(self, head: Definition) -> bytes:
        return b"".join(b"%s\n" % node.text for node in children(head.node) if node.type == "future_import_statement")

    def append(self, scope: Definition, added: Sequence[tuple[Definition, str]]) -> list[Edit]:
        added = sorted(added, key=lambda each: each[0].key.startswith("__all__"))
        if not scope.parent or not (statements := children(scope.body)):
            return super().append(scope, added)
        bases = [text(node) for node in children(scope.core, "superclasses") if not re.match(r"\*|\w+ ?=", text(node))]
        lines: list[str] = []
        for new, code in added:
            # Only the running program knows what the class inherits.
            inherited = " or ".join(f"hasattr({base}, {new.name!r})" for base in bases if not _is_enum(scope))
            lines.append(f"if not ({inherited}):\n{_indent(code)}" if inherited else code)
        margin = _margin(statements[0])
        edits = [insert(statements[-1].end_byte, "".join(f"\n{_indent(code, margin)}" for code in lines))]
        return [insert(statements[0].start_byte, f"\n{margin}"), *edits] if _is_inline(statements[0]) else edits

    def prepend(self, function: Definition, statement: str) -> list[Edit]:
        statements = children(function.body)
        for node in statements:
            if not is_docstring(node) and node.type != "future_import_statement":
                return [_before(node, statement)]
        return [insert(statements[-1].end_byte, f"; {statement}")] if statements else []

    def trace_edits(self, file: Definition, places: Sequence[Place], log: str) -> list[Edit]:
        probes = [_before(node, f"_taskflow_ran({number})") for number, node, _ in places]
        return [*self.prepend(file, _TRACER.format(log=log)), *probes]

    def removal_edits(self, statement: Node, function: Definition | None, is_last: bool) -> list[Edit] | None:
        is_yield = bool(find(statement, "yield"))  # The function must stay a generator.
        return [replace(statement, "False and (yield)" if is_yield else "pass")]

    def never(self, condition: str) -> str:
        return "False"

    def raising_again(self, handler: Node) -> list[Edit] | None:
        return [replace(handler, "raise")]

    def doctest(self, definition: Definition) -> str:
        docstring = text(_docstring(definition))
        return docstring if ">>>" in docstring else ""

    def set_doctest(self, definition: Definition, doctest: str) -> list[Edit]:
        if docstring := _docstring(definition):
            return [replace(docstring, doctest or '""')]
        if statements := children(definition.body):
            return [_before(statements[0], doctest)]
        return [] if definition.parent else [insert(definition.node.end_byte, f"\n{doctest}\n")]


def _imports(node: Node) -> Iterator[Definition]:
    for each in node.children_by_field_name("name"):
        name = text(part(each, "alias") or each).partition(".")[0]
        yield Definition(Kind.ALIAS, name, node, each)
    for star in find(node, "wildcard_import"):
        yield Definition(Kind.ALIAS, "", node, star, key=f"* {text(part(node, 'module_name'))}")


def _assignments(node: Node) -> Iterator[Definition]:
    if text(node).startswith("__all__"):
        for each in find(node, "string_content"):
            yield Definition(Kind.ALIAS, text(each), node, each, key=f"__all__ {text(each)}")
        return
    core = node if node.type == "type_alias_statement" else node.child(0)
    while core and core.type in ("assignment", "type_alias_statement"):
        for target in _targets(core):
            if re.fullmatch(r"[\w.]+", key := text(target)):
                yield Definition(Kind.VALUE, key.rpartition(".")[2], node, core, key=key)
        core = part(core, "right")


def _targets(assignment: Node) -> list[Node]:
    left = part(assignment, "left")
    return children(left) if left and left.type.endswith(("pattern_list", "_pattern")) else [left] if left else []


def _instance_attributes(members: Sequence[Definition]) -> list[Definition]:
    found = {
        text(part(target, "attribute")): target
        for method in members
        if method.kind is Kind.FUNCTION
        for assignment in find(method.body, "assignment")
        for target in _targets(assignment)
        if text(part(target, "object")) == "self"
    }
    declared = {member.name for member in members}
    return [Definition(Kind.VALUE, name, at, at.parent or at) for name, at in found.items() if name not in declared]


def _belongs_in_stub(member: Definition) -> bool:
    if member.kind is Kind.FUNCTION:
        return not _is_dunder(member.name) or member.name in _PROTOCOLS
    return member.name != "__slots__" and not (member.node.type == "attribute" and _is_enum(member.parent))


def _protocol(function: Definition) -> str:
    is_lazy = _is_generator(function) and function.name != "__iter__"
    first = next(map(parameter_name, children(function.core, "parameters")), "None")
    return "return" if is_lazy else _PROTOCOLS.get(function.name, "return").replace("self", first)


def _is_generator(function: Definition) -> bool:
    waiting = children(function.body)
    while waiting:
        if (node := waiting.pop()).type == "yield":
            return True
        waiting += [] if node.type in ("function_definition", "lambda") else node.named_children
    return False


def _is_enum(scope: Definition | None) -> bool:
    return bool(scope and re.search(r"(Enum|Flag|Choices)\b", text(part(scope.core, "superclasses"))))


def _is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _bare(parameter: Node, has_default: bool) -> str:
    return re.split("[:=]", text(parameter))[0].strip() + ("=None" if has_default else "")


def _count_leading(parameters: Sequence[Node]) -> int:
    return next((index for index, node in enumerate(parameters) if text(node).startswith("*")), len(parameters))


def _positional(parameters: Sequence[Node]) -> list[str]:
    return [name for node in parameters[: _count_leading(parameters)] if (name := parameter_name(node))]


def _docstring(definition: Definition) -> Node | None:
    return next(filter(is_docstring, children(definition.body)[:1]), None)


def _line_before(node: Node) -> str:
    """The text between the start of the line and this statement."""
    owner = node
    while owner.parent and owner.start_point.row == node.start_point.row:
        owner = owner.parent
    end = node.start_byte - owner.start_byte
    return (owner.text or b"")[max(end - node.start_point.column, 0) : end].decode(errors="replace")


def _is_inline(statement: Node) -> bool:
    return bool(_line_before(statement).strip())


def _margin(statement: Node) -> str:
    return re.sub(r"\S.*", "    ", _line_before(statement))


def _before(statement: Node, code: str) -> Edit:
    return insert(statement.start_byte, code + ("; " if _is_inline(statement) else f"\n{_margin(statement)}"))


def _indent(code: str, margin: str = "    ") -> str:
    return margin + code.replace("\n", f"\n{margin}")
