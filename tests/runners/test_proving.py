"""Whole proofs with each real runner: a fix before its test, a new name, and an old test that is broken and deleted."""

from typing import NamedTuple

import pytest
from proof.harness import PYTEST, Work, marked_states, states_of
from support.runners import RUNNERS, link_package, npm_command

pytestmark = pytest.mark.anyio


class Sample(NamedTuple):
    source: str
    tests: str
    buggy: str
    fixed: str
    new_function: str
    header: str
    """With {names}."""
    test: str
    """With {name}, {call} and {expected}."""

    def file(self, names, **cases):
        tests = (self.test.format(name=name, call=call, expected=expected) for name, (call, expected) in cases.items())
        return self.header.format(names=", ".join(names)) + "".join(tests)


PYTHON = ("calc.py", "tests/test_calc.py", PYTEST.buggy, PYTEST.fixed, "def double(n):\n    return 2 * n\n")
COMMON_JS = Sample(
    "calc.js",
    "test/calc.test.js",
    "exports.size = (n) => n;\n",
    "exports.size = (n) => Math.abs(n);\n",
    "exports.double = (n) => 2 * n;\n",
    'const assert = require("assert");\nconst {{ {names} }} = require("../calc");\n',
    'it("{name}", () => {{\n  assert.strictEqual({call}, {expected});\n}});\n',
)
SAMPLES = {
    "pytest": Sample(*PYTHON, "from calc import {names}\n", "def test_{name}():\n    assert {call} == {expected}\n"),
    "unittest": Sample(
        *PYTHON,
        "import unittest\nfrom calc import {names}\nclass Calc(unittest.TestCase):\n",
        "    def test_{name}(self):\n        self.assertEqual({call}, {expected})\n",
    ),
    "jest": COMMON_JS,
    "mocha": COMMON_JS,
    "node": COMMON_JS._replace(header='const {{ it }} = require("node:test");\n' + COMMON_JS.header),
    "vitest": Sample(
        "calc.ts",
        "test/calc.test.ts",
        "export function size(n: number): number {\n  return n;\n}\n",
        "export function size(n: number): number {\n  return Math.abs(n);\n}\n",
        "export const double = (n: number): number => 2 * n;\n",
        'import {{ {names} }} from "../calc";\n',
        'it("{name}", () => {{\n  expect({call}).toBe({expected});\n}});\n',
    ),
    "go": Sample(
        "calc.go",
        "calc_test.go",
        "package calc\n\nfunc size(n int) int { return n }\n",
        "package calc\n\nfunc size(n int) int { return max(n, -n) }\n",
        "func double(n int) int { return 2 * n }\n",
        'package calc\n\nimport "testing"\n',
        "func Test_{name}(t *testing.T) {{\n"
        '\tif got := {call}; got != {expected} {{\n\t\tt.Errorf("got %d", got)\n\t}}\n}}\n',
    ),
    "cargo": Sample(
        "src/lib.rs",
        "tests/calc.rs",
        "pub fn size(n: i32) -> i32 { n }\n",
        "pub fn size(n: i32) -> i32 { n.abs() }\n",
        "pub fn double(n: i32) -> i32 { 2 * n }\n",
        "use calc::{{{names}}};\n",
        "#[test]\nfn test_{name}() {{\n    assert_eq!({call}, {expected});\n}}\n",
    ),
}
OLD = {"positive": ("size(2)", 2)}
NEGATIVE = {"negative": ("size(-2)", 2)}


@pytest.fixture
def start(project, agent, monkeypatch):
    def start(name, files, run=None):
        work = Work(project, agent, PYTEST)
        for path in (PYTEST.source, PYTEST.tests):
            (work.root / path).unlink()
        for variable, value in RUNNERS[name].set_up(work.root).items():
            monkeypatch.setenv(variable, value)
        work.configure(run or RUNNERS[name].command)
        work.start_from(files)
        return work

    return start


def names(work):
    return sorted(name.rpartition("_")[2] for name in work.tests)


@pytest.mark.parametrize("runner", SAMPLES)
async def test_a_fix_and_a_new_function_are_proved_by_their_own_tests_here_and_in_verify(start, runner):
    sample = SAMPLES[runner]
    work = start(runner, {sample.source: sample.buggy, sample.tests: sample.file(["size"], **OLD)})
    tests = sample.file(["size", "double"], **OLD, **NEGATIVE, double=("double(3)", 6))

    assert await work.do({sample.source: sample.fixed + sample.new_function, sample.tests: tests}) == ("proved",)

    assert names(work) == ["double", "negative"]
    assert any("-2" in test["failure"] for test in work.proof["tests"])
    assert "t: proved. 2 tests" in work.verify()


@pytest.mark.parametrize("runner", SAMPLES)
async def test_an_old_test_that_is_broken_and_deleted_is_named(start, runner):
    sample = SAMPLES[runner]
    old_tests = sample.file(["size"], **OLD, sign=("size(-5)", -5))
    work = start(runner, {sample.source: sample.buggy, sample.tests: old_tests})

    verdict, *_ = await work.do({sample.source: sample.fixed, sample.tests: sample.file(["size"], **OLD, **NEGATIVE)})

    assert verdict == "checked"
    assert "sign' was removed or left out" in work.concerns["tests_weakened"]


@pytest.mark.parametrize(
    ("runner", "source"),
    [
        ("go", "package calc\n\nfunc size(n int, scale int) int { return n * scale }\n"),
        ("cargo", "pub fn size(n: i32, scale: i32) -> i32 { n * scale }\n"),
        ("vitest", "export function size(n: number, scale: number): number {\n  return n * scale;\n}\n"),
    ],
    ids=["go", "cargo", "typescript"],
)
async def test_a_changed_signature_is_proved_by_the_test_of_what_it_adds(start, runner, source):
    sample = SAMPLES[runner]
    work = start(runner, {sample.source: sample.buggy, sample.tests: sample.file(["size"], **OLD)})
    tests = sample.file(["size"], positive=("size(2, 1)", 2), scaled=("size(2, 3)", 6))

    assert await work.do({sample.source: source, sample.tests: tests}) == ("proved", "existing_tests_changed")
    assert names(work) == ["scaled"]


@pytest.mark.parametrize(
    ("runner", "source"),
    [
        ("go", "package calc\n\ntype number = int\n\nfunc size(n int) number { return n }\n"),
        ("cargo", "pub fn size(n: i32) -> std::primitive::i32 { n }\n"),
    ],
    ids=["go", "cargo"],
)
async def test_another_spelling_of_a_type_is_proved_by_no_test(start, runner, source):
    sample = SAMPLES[runner]
    work = start(runner, {sample.source: sample.buggy, sample.tests: sample.file(["size"], **OLD)})
    tests = sample.file(["size"], **OLD, three=("size(3)", 3))

    assert await work.do({sample.source: source, sample.tests: tests}) == ("checked",)
    assert "No test needs the change" in work.reply


@pytest.mark.parametrize(
    ("source", "expected", "is_weakened"),
    [
        ("pub fn size(n: i32) -> String { n.abs().to_string() }\n", '"2"', False),
        ("pub fn size(n: i32) -> std::primitive::i32 { n.abs() }\n", 2, True),
    ],
    ids=["another type", "another spelling"],
)
async def test_a_test_may_go_with_the_type_that_it_expected(start, source, expected, is_weakened):
    sample = SAMPLES["cargo"]
    old_tests = "use calc::size;\n#[test]\nfn sign() {\n    assert!(size(-5).is_negative());\n}\n"
    work = start("cargo", {sample.source: sample.buggy, sample.tests: old_tests})
    tests = sample.file(["size"], negative=("size(-2)", expected))

    verdict, *concerns = await work.do({sample.source: source, sample.tests: tests})

    assert (verdict, "tests_weakened" in concerns) == ("checked" if is_weakened else "proved", is_weakened)


async def test_untested_lines_are_found_although_two_tests_share_a_name(start):
    sample = SAMPLES["vitest"]
    twice = 'it("same", () => {});\n' * 2
    work = start("vitest", {sample.source: sample.buggy, sample.tests: sample.file(["size"], **OLD) + twice})
    tests = sample.file(["size"], **OLD, **NEGATIVE) + twice

    found = await work.do({sample.source: sample.fixed + sample.new_function, sample.tests: tests})

    assert found == ("proved", "untested_change")


async def test_a_rust_test_in_the_source_file_proves_the_code_beside_it(start):
    sample = SAMPLES["cargo"]
    module = "\n#[cfg(test)]\nmod tests {{\n{}}}\n"
    old, new = (
        module.format(sample.file(["size"], **cases).replace("calc", "super")) for cases in (OLD, OLD | NEGATIVE)
    )
    work = start("cargo", {sample.source: sample.buggy + old})

    assert await work.do({sample.source: sample.fixed + new}) == ("proved",)
    assert names(work) == ["negative"]


@pytest.mark.parametrize(
    ("rest", "is_weakened"), [("", False), ("pub fn one() -> i32 { 2 }\n", True)], ids=["removed", "broken"]
)
async def test_a_rust_doctest_may_go_only_with_its_function(start, rest, is_weakened):
    sample, doctest = SAMPLES["cargo"], "/// ```\n/// assert_eq!(calc::one(), 1);\n/// ```\n"
    source = sample.buggy + doctest + "pub fn one() -> i32 { 1 }\n"
    work = start("cargo", {sample.source: source, sample.tests: sample.file(["size"], **OLD)})

    assert ("tests_weakened" in await work.do({sample.source: sample.buggy + rest})) is is_weakened


async def test_typescript_that_npm_test_compiles_first_is_proved(start, project):
    sample = SAMPLES["vitest"]
    header = 'declare const require: any;\nconst { it } = require("node:test");\n'
    header += 'const expect = (a: unknown) => ({ toBe: (b: unknown) => require("assert").equal(a, b) });\n'
    files = {
        ".gitignore": "node_modules/\ndist/\n",
        "package.json": '{"scripts": {"pretest": "tsc", "test": "node --test dist/test/calc.test.js"}}',
        "tsconfig.json": '{"compilerOptions": {"outDir": "dist", "module": "nodenext", "strict": true, "types": []}}',
        sample.source: sample.buggy,
        sample.tests: header + sample.file(["size"], **OLD),
    }
    link_package(project.root, "typescript")
    work = start("node", files, f"{npm_command()} test")
    tests = header + sample.file(["size", "double"], **OLD, double=("double(3)", 6))

    assert await work.do({sample.source: sample.buggy + sample.new_function, sample.tests: tests}) == ("proved",)
    assert names(work) == ["double"]


SCRIPT_BLOCKS = """
exports.size = (n) => {
  console.debug("size"); // run
  if (n > 99)
    throw new Error("too large"); // untested
  const sign = n < 0 ? -1 : 1; // proved
  return n * sign; // proved
};
exports.half = (n) => n / 2; // untested
"""
PYTHON_BLOCKS = """
def size(n):
    print("size")  # run
    if n > 99:
        raise ValueError  # untested
    sign = -1 if n < 0 else 1  # proved
    return n * sign  # proved
"""
BLOCKS = {
    "unittest": (PYTEST.buggy, PYTHON_BLOCKS),
    **dict.fromkeys(("jest", "mocha", "node"), ("exports.size = (n) => {\n  return n;\n};\n", SCRIPT_BLOCKS)),
    "vitest": (
        "export const size = (n: number) => {\n  return n;\n};\n",
        SCRIPT_BLOCKS.replace("exports.", "export const ").replace("= (n)", "= (n: number)"),
    ),
    "go": (
        SAMPLES["go"].buggy,
        """package calc

import "log"

func size(n int) int {
	log.Print("size") // run
	if n > 99 {
		panic("too large") // untested
	}
	opposite := -n // proved
	return max(n, opposite) // proved
}

func half(n int) int { return n / 2 } // untested
""",
    ),
    "cargo": (
        SAMPLES["cargo"].buggy,
        """#![deny(warnings)]
pub fn size(n: i32) -> i32 {
    println!("size"); // run
    #[cfg(not(test))]
    #[cfg(test)]
    println!("never built"); // untested
    if n != 0 {
        #[cfg(not(windows))]
        println!("not zero"); // run
    }
    if n > 99 {
        panic!("too large"); // untested
    }
    let opposite = -n; // proved
    n.max(opposite) // proved
}

pub fn half(n: i32) -> i32 { n / 2 } // untested
""",
    ),
}


@pytest.mark.parametrize("runner", BLOCKS)
async def test_each_changed_line_is_proved_run_or_untested(start, runner):
    sample, (old, new) = SAMPLES[runner], BLOCKS[runner]
    work = start(runner, {sample.source: old, sample.tests: sample.file(["size"], **OLD)})

    changed = {sample.source: new, sample.tests: sample.file(["size"], **OLD, **NEGATIVE)}

    assert await work.do(changed) == ("proved", "untested_change")
    assert states_of(work.proof, sample.source) == marked_states(new)
