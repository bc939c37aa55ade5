"""Adding the head's new names to the base's code, with nothing in them."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from taskflow.proof.languages.definitions import (
    CLOSE,
    OPEN,
    Definition,
    Dialect,
    Edit,
    Kind,
    by_key,
    find,
    pairs,
    part,
    replace,
    splice,
    text,
    tokens,
)
from taskflow.proof.languages.syntax import walk, words_in

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass(eq=False)
class File:
    """A changed file. A side on which it is absent reads as a file that defines nothing."""

    path: str
    dialect: Dialect
    base_source: bytes | None
    head_source: bytes | None
    edits: list[Edit] = field(default_factory=list[Edit])

    @cached_property
    def source(self) -> bytes:
        return self.dialect.blank(self.head) if self.base_source is None else self.base_source

    @cached_property
    def base(self) -> Definition:
        return self.dialect.read(self.source)

    @cached_property
    def head(self) -> Definition:
        return self.dialect.read(self.head_source or b"")

    @cached_property
    def module_words(self) -> set[str]:
        return words_in(self.dialect.module_name(self.path))

    def new_names(self) -> set[str]:
        return _new_names(self.dialect, self.base, self.head) | (
            self.module_words if self.base_source is None else set()
        )

    def words_of_tests(self) -> set[str]:
        """All that the head's inline tests name, and the definitions that its doctests belong to."""
        words: set[str] = set()
        for each in self.head.walk():
            if code := each.text if each.kind is Kind.TEST else self.dialect.doctest(each):
                words |= words_in(f"{code} {each.name} {each.parent.name if each.parent else ''}")
                words |= self.module_words
        return words


def _new_names(dialect: Dialect, base: Definition, head: Definition) -> set[str]:
    names: set[str] = set()
    for old, new in pairs(base, head):
        if new.kind is not Kind.TEST and not old:
            names.add(new.name)
        if new.kind is Kind.FUNCTION:
            names |= {*dialect.parameter_names(new)} - {"self", "cls", *(dialect.parameter_names(old) if old else ())}
    return names - {"", "_"}


def add_new_names(files: Sequence[File], mentioned: Set[str], used: Set[str] | None) -> dict[str, bytes | None]:
    inline = {word for file in files for word in file.words_of_tests()}
    mentioned = mentioned | (inline & {name for file in files for name in file.new_names()})
    moved = twins(files)
    if renames := _renames(files, moved, mentioned):
        files = [_renamed(file, renames) for file in files]
        moved = twins(files)
    stubbing = _Stubbing(files, mentioned, moved.keys())
    stubbing.change_signatures(None if used is None else used | inline | mentioned)
    return stubbing.sources()


class _Stubbing:
    """Chooses the new definitions to add: those that tests mention, and then those that these need."""

    def __init__(self, files: Sequence[File], mentioned: Set[str], moved: Set[Definition]) -> None:
        self.files, self.mentioned, self.moved = files, mentioned, moved
        self.file_of = {root: file for file in files for root in (file.base, file.head)}
        self.kept: list[tuple[Definition, Definition]] = []
        self.scope_of: dict[Definition, Definition] = {}  # the scope of the base where a new definition would go
        self.waiting: dict[tuple[str, File | None], list[Definition]] = defaultdict(list)
        self.added: dict[Definition, str] = {}
        self.needs: deque[tuple[str, File | None, bool]] = deque((name, None, False) for name in sorted(mentioned))
        self.needed = set(mentioned)
        # What moved between the files of a package stays where the base has it.
        packages: dict[str, dict[str, list[Definition]]] = defaultdict(dict)
        for file in files:
            packages[file.dialect.namespace(file.path)] |= by_key(file.base.members)
        for file in files:
            olds: dict[Definition | None, Definition | None] = {}
            for old, new in pairs(file.base, file.head, packages[file.dialect.namespace(file.path)]):
                olds[new] = old
                if old:
                    self.kept.append((old, new))
                elif (scope := olds[new.parent]) and _fits(new, scope) and file.dialect.may_add(new, scope):
                    self.scope_of[new] = scope
        self._index()

    def _index(self) -> None:
        """File each new definition under the names that call for it: its own, and that of the new type it extends."""
        declared = {new.name for new in self.scope_of if not self.file_of[new.root].dialect.overrides(new)}
        owners = {new.name for new in self.scope_of if new.kind is not Kind.ALIAS and new.key == new.name}
        for new in self.scope_of:
            names = {new.name} if new.name else {each.name for each in new.members}
            if new.kind is Kind.ALIAS:
                self.waiting[new.name, self.file_of[new.root]].append(new)
            elif new.name in declared:
                for name in names | (words_in(new.key) & owners):
                    self.waiting[name, None].append(new)

    def change_signatures(self, used: Set[str] | None) -> None:
        """Give functions the head's parameters, and update the callers which that breaks."""
        functions: dict[str, list[tuple[Definition, Definition]]] = defaultdict(list)
        callers: dict[str, list[tuple[Definition, Definition]]] = defaultdict(list)
        for old, new in self.kept:
            if old.kind is new.kind is Kind.FUNCTION:
                functions[new.name].append((old, new))
            if old.kind in (Kind.FUNCTION, Kind.VALUE) and old.tokens != new.tokens:
                for word in old.words:
                    callers[word].append((old, new))
        names = [name for name in functions if used is None or name in used or name in ("__init__", "constructor")]
        replaced: set[Definition] = set()
        for name in names:
            for old, new in functions.pop(name, ()):
                file = self.file_of[old.root]
                edits, breaks_callers = file.dialect.signature(old, new)
                self._edit(file, edits)
                called = new.parent.name if name == "constructor" and new.parent else name
                for caller, update in callers.pop(called, ()) if breaks_callers else ():
                    if caller not in replaced and self._update_caller(caller, update, old, new, called):
                        replaced.add(caller)
                        names += [caller.name, *sorted(update.words)]

    def _update_caller(self, old: Definition, new: Definition, was: Definition, now: Definition, name: str) -> bool:
        """Take the head's arguments if they are all that must change, or else its whole text. True for the latter."""
        file = self.file_of[old.root]
        olds, news = (_calls(each, was, name) for each in (old, new))
        results = {text(part(each.core, "result", "return_type")) for each in (was, now)}
        unknown = {text(word) for call in news for word in find(call, "identifier")} - old.words
        is_local = any(word.islower() and (word, None) not in self.waiting for word in unknown)
        if not olds:
            return False
        if len(olds) == len(news) and len(results) == 1 and not is_local:
            self._edit(file, [replace(before, text(after)) for before, after in zip(olds, news, strict=True)])
            return False
        self._edit(file, [replace(old.node, text(new.node))])
        return True

    def _edit(self, file: File, edits: Sequence[Edit]) -> None:
        file.edits += edits
        self.needs += [(word, file, True) for edit in edits for word in sorted(words_in(edit.text))]

    def sources(self) -> dict[str, bytes | None]:
        self._add_needed()
        by_scope: dict[Definition, list[tuple[Definition, str]]] = defaultdict(list)
        for new in sorted(self.added, key=lambda each: each.node.start_byte):
            by_scope[self.scope_of[new]].append((new, self.added[new]))
        for scope, added in by_scope.items():
            file = self.file_of[scope.root]
            file.edits += file.dialect.append(scope, added)
        members = [new for new in self.added if new.parent and new.parent.parent]
        sources: dict[str, bytes | None] = {}
        for file in self.files:
            edits = [*file.dialect.repair(file.base, file.head, members), *file.edits]
            sources[file.path] = splice(file.source, edits) if self._exists(file) else None
        return sources

    def _add_needed(self) -> None:
        implied = [new for new in self.scope_of if self.file_of[new.root].dialect.is_implied(new)]
        seen: set[tuple[str, File | None, bool]] = set()
        while True:
            while self.needs:
                if (need := self.needs.popleft()) not in seen:
                    seen.add(need)
                    self._add_named(*need)
            absent = {word for file in self.files if not self._exists(file) for word in file.module_words}
            present = {file.head for file in self.files if self._exists(file)}
            ready = [
                new
                for new in implied
                if new.root in present and new not in self.added
                if new.name or new.kind is not Kind.ALIAS or absent.isdisjoint(words_in(new.key.rpartition(".")[2]))
            ]
            if not ready:
                return
            for new in ready:
                self._add(new, is_real=False)

    def _add_named(self, name: str, user: File | None, by_real_code: bool) -> None:
        self.needed.add(name)
        # An import serves its own file, and whoever imports from that.
        files: Iterable[File | None] = [user] if user else self.files
        for file in (None, *files):
            for new in self.waiting.get((name, file), ()):
                is_member = new.parent is not new.root
                if not user or by_real_code or not is_member or not user.dialect.runs_top_level:
                    is_support = by_real_code or (new.kind is Kind.VALUE and bool(user) and not is_member)
                    self._add(new, is_support and self.mentioned.isdisjoint((name, new.name)))

    def _add(self, new: Definition, is_real: bool) -> None:
        if new in self.added:
            return
        file = self.file_of[new.root]
        is_real = is_real or new in self.moved
        code = self.added[new] = file.dialect.copy(new) if is_real else file.dialect.stub(new)
        user = None if new.kind is Kind.ALIAS else file
        self.needs += [(word, user, is_real) for word in sorted(words_in(code))]

    def _exists(self, file: File) -> bool:
        if file.base_source is not None or file.head_source is None:
            return file.base_source is not None
        if not file.dialect.runs_top_level or file.path.endswith("__init__.py") or file.module_words <= self.needed:
            return True
        own = (each for each in file.head.members if each.kind is not Kind.ALIAS and each not in self.moved)
        return any(each.name in self.mentioned for each in own)


def _fits(new: Definition, scope: Definition) -> bool:
    """Not where a function became a class, or a struct an interface."""
    bodies = {each.body.type for each in (scope, new.parent) if each and each.body}
    return new.kind is not Kind.TEST and scope.kind is Kind.SCOPE and (len(bodies) == 1 or not scope.parent)


def _calls(caller: Definition, function: Definition, name: str) -> list[Node]:
    """The argument lists of what may be calls of the function. There are no types to go by."""
    is_method = function.name == name and (function.parent is not function.root or "." in function.key)
    return [
        arguments
        for call in find(caller.node, "call_expression", "new_expression")
        if (callee := part(call, "function", "constructor")) and (arguments := part(call, "arguments"))
        if text(callee).replace("::", ".").rpartition(".")[2] == name
        if callee.type != ("identifier" if is_method else "field_expression")
    ]


def twins(files: Sequence[File]) -> dict[Definition, Definition]:
    """The new definitions that are old ones, moved or renamed."""
    changed = {
        name for f in files for one, other in ((f.base, f.head), (f.head, f.base)) for name in _only_in(one, other)
    }

    def shape(definition: Definition) -> tuple[str, ...]:
        ignored = ("pub", OPEN, CLOSE) if definition.core.child_count else ()
        found = (token for token in tokens(definition.core) if token not in ignored)
        return tuple("" if token in changed or token == definition.name else token for token in found)

    dropped: dict[tuple[str, ...], list[Definition]] = defaultdict(list)
    for file in files:
        for new, old in pairs(file.head, file.base):
            is_gone = not new or new.kind is not old.kind or (old.kind is Kind.FUNCTION and old.tokens != new.tokens)
            if is_gone and old.kind is not Kind.ALIAS:
                dropped[shape(old)].append(old)
    pairing: dict[Definition, Definition] = {}
    for file in files:
        for old, new in pairs(file.base, file.head) if dropped else ():
            if not old and new.kind is not Kind.ALIAS and (found := dropped.get(shape(new))):
                pairing[new] = found.pop(0) if len(found) > 1 else found[0]
    return pairing


def _only_in(one: Definition, other: Definition) -> Iterator[str]:
    return (new.name for old, new in pairs(other, one) if not old)


def _renames(files: Sequence[File], moved: dict[Definition, Definition], mentioned: Set[str]) -> dict[str, str]:
    """Old names that gave way to new ones everywhere. A copy wouldn't do: old code must raise the renamed error."""
    base_of = {file.head: file.base for file in files}
    before = {token for file in files for token in file.base.tokens}
    after = {token for file in files for token in file.head.tokens}
    return {
        old.name: new.name
        for new, old in moved.items()
        if old.root is base_of[new.root] and new.name in mentioned and new.name not in before and old.name not in after
    }


def _renamed(file: File, renames: dict[str, str]) -> File:
    if file.base_source is None:
        return file
    leaves = (node for node in walk(file.base.node) if node.type.endswith(("identifier", "identifier_pattern")))
    listed = (each.core for each in file.base.members if each.key.startswith("__all__"))
    edits = [replace(node, renames[text(node)]) for node in (*leaves, *listed) if text(node) in renames]
    return File(file.path, file.dialect, splice(file.base_source, edits), file.head_source)
