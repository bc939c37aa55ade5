import subprocess
import sys

import pytest

from taskflow.proof.languages.rewriting import (
    emptied,
    equals_everything,
    is_same_code,
    new_names,
    tripwired,
    with_new_names,
    with_tests_of,
)

SAMPLES = {
    "a.py": b"import os\nclass A(B):\n  x: int = 1\n  def f(self, a, *b, c=1):\n    '>>> 1'\n    self.y = 'caf\xe9'\n",
    "a.js": b"const {a} = require('a'), b = (c) => (c)\nclass A extends B { f(x) { this.y = 1 } }\nexports.A = A\n",
    "a.tsx": b"import {a} from 'a'\nexport enum E { A }\nexport default function f(x?: E): E { return <a/> as E }\n",
    "a.go": b'package a\nimport "os"\ntype T struct{ A B }\nconst (A = iota; B)\nfunc (T) F(a int) (b T) { os.X() }\n',
    "a.rs": b"use a::{b, c::*};\n/// ```\nstruct S { a: u8 }\nimpl S { fn f(&self, a: u8) -> S { S { a } } }\n",
}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", b"x = f('a', 1)\n", b'\xef\xbb\xbf"""Doc."""\r\nx = (f(\r\n  "a",  # why\r\n  1,\r\n));\r\n'),
        ("a.py", b"", b"# nothing yet\n"),
        ("a.py", b"def f(): return 'it\\'s'", b'def f():\n    """>>> f()"""\n    return "it\'s"\n'),
        ("a.js", b"const f = x => ['a']", b'/** Doc. */\nconst f = (x) => [\n  "a",\n];\n'),
        ("a.ts", b"interface A { a: 1; b: 2 }", b"interface A {\n  a: 1\n  b: 2;\n}"),
        ("a.go", b"package a\nfunc f() { g(1); h() }", b"package a\n// Doc.\nfunc f() {\n\tg(\n1,\n)\n\th()\n}\n"),
        ("a.rs", b"fn f() {}", b"/// ```\n/// f()\n/// ```\nfn f() {}\n#[cfg(test)]\nmod t {}\n#[test]\nfn g() {}"),
    ],
)
def test_comments_layout_and_inline_tests_are_no_change(path, old, new):
    assert is_same_code(path, old, new)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", b"if a:\n  b()\n  c()", b"if a:\n  b()\nc()"),
        ("a.py", b"x = (1,)", b"x = (1)"),
        ("a.py", b"x = (a + b) * c", b"x = a + b * c"),
        ("a.py", b"x = 'a b'", b"x = 'a  b'"),
        ("a.py", b"x = '{a}'", b"x = f'{a}'"),
        ("a.js", b"f()", b"'use strict'; f()"),
        ("a.js", b"x = `a ${b}`", b"x = `c ${b}`"),
        ("a.go", b"package a", b"//go:build linux\n\npackage a"),
        ("a.rs", b"fn f() { vec![0; 3] }", b"fn f() { vec![0, 3] }"),
        ("a.rs", b"fn f() { g() }", b"fn f() { g(); }"),
        ("a.rs", b"fn f() {}", b"#[cfg(not(test))]\nfn f() {}"),
        ("a.sql", b"select 1", b"select  1"),
    ],
)
def test_what_can_change_behaviour_is_a_change(path, old, new):
    assert not is_same_code(path, old, new)


def test_new_names_are_all_that_only_the_head_defines():
    base = b"class A:\n  def f(self, a): pass"
    head = b"N = 1\nclass A:\n  def f(self, a, b): self.c = local = 1\n  def g(self): pass"
    assert new_names({"a.py": (base, head), "pkg/__init__.py": (None, b"")}) == {"N", "b", "c", "g", "pkg"}
    assert new_names({"a.py": (head, base)}) == set()


def test_a_signature_that_no_test_uses_stays_as_it_was():
    base, head = b"package a\nfunc f(a int) int { return a }", b"package a\nfunc f(a string) int { return 1 }"
    assert with_new_names({"a.go": (base, head)}, set(), used={"g"}) == {"a.go": base}
    assert b"a int" not in with_new_names({"a.go": (base, head)}, set(), used={"f"})["a.go"]


def test_inline_tests_and_doctests_are_swapped_and_the_code_stays():
    code = b"/// ```\n/// old()\n/// ```\nfn f() { 1 }\n#[test]\nfn old() {}\n"
    tests = b"/// ```\n/// new()\n/// ```\nfn f() { 2 }\n#[test]\nfn new() {}\n"
    result = with_tests_of("a.rs", code, tests)
    assert (result.count(b"old"), result.count(b"new")) == (0, 2)
    assert is_same_code("a.rs", result, code)
    assert with_tests_of("a.go", b"package a", b"package b") == b"package a"


def load(source):
    names = {}
    exec(source, names)
    return names


def test_only_changed_functions_are_emptied():
    names = load(emptied("a.py", b"def a(): return 1\ndef b(): return 1", b"def a(): return 1\ndef b(): return 2"))
    assert (names["a"](), names["b"]()) == (1, None)


def test_a_tripwire_fails_only_callers_of_the_change():
    head = b"import os\nNEW = 1\ndef a(): return 1\ndef b():\n  'Doc.'\n  return 2"
    names = load(tripwired("a.py", b"def a(): return 1\ndef b(): return 1", head))
    assert (names["a"](), names["b"].__doc__) == (1, "Doc.")
    with pytest.raises(BaseException, match="the changed code ran"):
        names["b"]()


def test_a_change_outside_functions_trips_on_import_or_has_no_tripwire():
    with pytest.raises(BaseException, match="the changed code ran"):
        load(tripwired("a.py", b"N = 1", b"from __future__ import annotations\nN = 2"))
    assert tripwired("a.go", b"package a\nconst N = 1", b"package a\nconst N = 2") is None
    assert tripwired("a.rs", b"const N: u8 = 1;", b"const N: u8 = 2;") is None


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        ("a.py", b"class A:\n  def __eq__(self, other):\n    'Doc.'\n    return True", True),
        ("a.py", b"class A:\n  def __eq__(self, other):\n    if other.a: return False\n    return True", False),
        ("a.py", b"class A:\n  def __eq__(self, other): return other is True", False),
        ("a.js", b"const a = { asymmetricMatch: () => true }", True),
        ("a.ts", b"class A { equals(other: A) { return true; } }", True),
        ("a.go", b"package a\nfunc (a A) Equal(b A) bool { return true }", True),
        ("a.rs", b"impl PartialEq for A { fn eq(&self, _: &A) -> bool { true } }", True),
        ("a.rs", b"impl PartialEq for A { fn eq(&self, b: &A) -> bool { self.0 == b.0 } }", False),
    ],
)
def test_an_equality_that_is_always_true_is_found_if_it_is_new(path, code, expected):
    assert equals_everything(path, b"", code) is expected
    assert not equals_everything(path, code, code)


@pytest.mark.parametrize("path", SAMPLES)
def test_a_damaged_file_is_rewritten_as_far_as_it_can_be(path):
    whole = SAMPLES[path]
    for cut in range(len(whole)):
        for damaged in (whole[:cut], whole[cut:], whole[:cut] + b"\xff" + whole[cut + 1 :]):
            for old, new in ((whole, damaged), (damaged, whole)):
                versions = {path: (old, new)}
                assert with_new_names(versions, new_names(versions))[path] is not None
                assert len(emptied(path, old, new)) >= len(new)
                assert len(tripwired(path, old, new) or new) >= len(new)


def test_importing_loads_no_parser():
    code = "import sys, taskflow.proof.languages.rewriting; print('tree_sitter' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").strip() == "False"
