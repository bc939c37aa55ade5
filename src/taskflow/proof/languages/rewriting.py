"""The versions of source files that a proof runs its tests on. Bytes go in and bytes come out."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set

from taskflow.proof.languages.definitions import (
    CLOSE,
    OPEN,
    Definition,
    Edit,
    Kind,
    nodes_of,
    pairs,
    splice,
    text,
    tokens,
)
from taskflow.proof.languages.dialects import dialect_of
from taskflow.proof.languages.stubbing import File, add_new_names
from taskflow.proof.languages.test_code import statements

# Each changed source file, as the base and the head have it. None where it is absent.
Versions = Mapping[str, tuple[bytes | None, bytes | None]]

# What remains of a list or a group of declarations once its members are taken out.
_LEFT_OVER = {OPEN, CLOSE, ",", "(", ")", "pass", "const", "var", "type"}
_EQUALITY = {"__eq__", "eq", "Equal", "Equals", "equals", "isEqual", "asymmetricMatch"}


def is_same_code(path: str, old: bytes, new: bytes) -> bool:
    """Whether they differ only in comments, docstrings, layout and inline tests."""
    if old == new or not (dialect := dialect_of(path)):
        return old == new
    return dialect.read(old).tokens == dialect.read(new).tokens


def new_names(versions: Versions) -> set[str]:
    """The names that the head defines and the base's version of that file doesn't."""
    return {name for file in files_of(versions) for name in file.new_names()}


def new_definitions(versions: Versions) -> set[str]:
    """As `new_names`, without imports and parameters, whose names any test may have by chance."""
    found = (new for file in files_of(versions) for old, new in pairs(file.base, file.head) if not old)
    return {each.name for each in found if each.kind not in (Kind.ALIAS, Kind.TEST)} - {"", "_"}


def with_new_names(versions: Versions, mentioned: Set[str], used: Set[str] | None = None) -> dict[str, bytes | None]:
    """The base's code, with the head's inline tests, and with those new names, empty, that the tests mention.

    `used` is all the words in the tests. If it is given, functions that no test names keep the base's signature.
    """
    files = files_of(versions)
    sources = {path: base for path, (base, _) in versions.items()} | add_new_names(files, mentioned, used)
    is_rewritten = any(sources[file.path] != file.base_source for file in files)
    for file in files:
        if (source := sources[file.path]) is not None and file.head_source is not None:
            source = with_tests_of(file.path, source, file.head_source)
            sources[file.path] = file.dialect.finish(source, file.head) if is_rewritten else source
    return sources


def retyped_functions(files: Sequence[File]) -> set[str]:
    """The names of the old functions that `with_new_names` has to empty, so that they can take their new types."""
    return {
        new.name
        for file in files
        for old, new in pairs(file.base, file.head)
        if old and old.body and old.kind is new.kind is Kind.FUNCTION
        for edit in file.dialect.signature(old, new).edits
        if (edit.start, edit.end) == (old.body.start_byte, old.body.end_byte)
    }


def with_tests_of(path: str, code: bytes, tests: bytes) -> bytes:
    """`code`, with the inline tests and doctests of `tests` in place of its own."""
    if not (dialect := dialect_of(path)):
        return code
    edits: list[Edit] = []
    for theirs, ours in pairs(dialect.read(tests), dialect.read(code)):
        doctest = dialect.doctest(theirs) if theirs else ""
        if ours.kind is not Kind.TEST and doctest != dialect.doctest(ours):
            edits += dialect.set_doctest(ours, doctest)
        old, new = ([m for m in each.members if m.kind is Kind.TEST] if each else [] for each in (ours, theirs))
        if [test.text for test in old] != [test.text for test in new]:
            edits += [Edit(test.start, test.node.end_byte, "") for test in old]
            edits += dialect.append(ours, [(test, test.text) for test in new])
    return splice(code, edits)


def emptied(path: str, old: bytes, new: bytes) -> bytes:
    """The head's file, in which each new or changed function returns at once."""
    if not (dialect := dialect_of(path)):
        return new
    head = dialect.read(new)
    changed = _changed_functions(dialect.read(old), head)
    edits = [edit for function in changed for edit in dialect.prepend(function, dialect.early_return(function))]
    return dialect.finish(splice(new, edits), head) if edits else new


def tripwired(path: str, old: bytes, new: bytes) -> bytes | None:
    """The head's text with insertions that fail any test which runs the change. None if there is no place for them."""
    if not (dialect := dialect_of(path)):
        return None
    base, head = dialect.read(old), dialect.read(new)
    wired = _changed_functions(base, head)
    if _outside_functions(base, head) != _outside_functions(head, base):
        if not dialect.runs_top_level:
            return None
        wired = [head]
    return splice(new, [edit for each in wired for edit in dialect.prepend(each, dialect.tripwire)])


def equals_everything(path: str, old: bytes, new: bytes) -> bool:
    """Whether the head adds an equality method that is true without a look at the other value."""
    if not (dialect := dialect_of(path)):
        return False
    for function in _changed_functions(dialect.read(old), dialect.read(new)):
        if function.name in _EQUALITY and function.body:
            code = [token for token in tokens(function.body) if token not in (OPEN, CLOSE, "{", "}")]
            other = dialect.parameter_names(function)[-1:]
            ends_true = code[-1:] in (["True"], ["true"]) and code[-2:-1] in ([], ["return"])
            if ends_true and "return" not in code[:-2] and (other == ["_"] or not {*other} & {*code}):
                return True
    return False


def extracted_names(path: str, old: bytes, new: bytes) -> set[str]:
    """The new functions that hold nothing but lines which were taken out of older ones."""
    if not (dialect := dialect_of(path)):
        return set()

    def lines(function: Definition) -> Counter[str]:
        return statements(text(function.body))

    functions = [pair for pair in pairs(dialect.read(old), dialect.read(new)) if pair[1].kind is Kind.FUNCTION]
    taken_out = sum((lines(was) - lines(now) for was, now in functions if was), Counter[str]())
    return {now.name for was, now in functions if not was and lines(now) and lines(now) <= taken_out}


def files_of(versions: Versions) -> list[File]:
    return [File(path, dialect, *sides) for path, sides in versions.items() if (dialect := dialect_of(path))]


def _changed_functions(base: Definition, head: Definition) -> list[Definition]:
    functions = ((old, new) for old, new in pairs(base, head) if new.kind is Kind.FUNCTION)
    return [new for old, new in functions if not old or old.tokens != new.tokens]


def _outside_functions(file: Definition, other: Definition) -> list[str]:
    """The file's code without functions, imports, tests and what the other version doesn't define."""
    skipped = nodes_of(
        each for twin, each in pairs(other, file) if not twin or each.kind not in (Kind.SCOPE, Kind.VALUE)
    )
    return [token for token in tokens(file.node, skipped) if token not in _LEFT_OVER]
