"""What holds for every runner."""

import re
from dataclasses import dataclass

import pytest
from support.runners import RUNNERS

from taskflow.proof.results import Status


@dataclass
class Dialect:
    file: str
    header: str
    test: str
    id: str
    bodies: dict[str, str]
    fail_fast: str
    assertion: str
    skipped: str
    broken: str
    names: str = "{}"
    files: tuple = ()

    def source(self, **tests):
        return self.header + "".join(
            self.skipped.replace("NAME", self.name(name))
            if kind == "skip"
            else self.test.replace("NAME", self.name(name)).replace("BODY", self.bodies[kind])
            for name, kind in tests.items()
        )

    def path(self, stem):
        return self.file.format(stem)

    def name(self, name):
        return self.names.format(name)

    def test_id(self, stem, name):
        return self.id.format(file=self.path(stem), stem=stem, name=self.name(name))


def javascript(header, fail_fast, assertion, exit="process.exit(0)"):
    return Dialect(
        "test/{}.test.js",
        header,
        "describe('sums', () => { it('NAME', () => {\n  BODY;\n}) });\n",
        "{file}::sums > {name}",
        {"pass": "", "fail": "expect(1 - 3).toBe(2)" if not header else "assert.strictEqual(1 - 3, 2)", "exit": exit},
        fail_fast,
        assertion,
        "describe('sums', () => { it.skip('NAME', () => {}) });\n",
        "missingName();\n",
    )


ASSERT = "const assert = require('node:assert');\n"
DIALECTS = {
    "pytest": Dialect(
        "tests/test_{}.py",
        "import os, pytest\n",
        "def NAME():\n    BODY\n",
        "{file}::{name}",
        {"pass": "pass", "fail": "assert int('-2') == 2", "exit": "os._exit(0)"},
        "-x",
        "AssertionError: assert -2 == 2",
        "@pytest.mark.skip\ndef NAME(): pass\n",
        "import missingName\n",
        "test_{}",
    ),
    "unittest": Dialect(
        "tests/test_{}.py",
        "import os, unittest\nclass Sums(unittest.TestCase):\n",
        "    def NAME(self):\n        BODY\n",
        "tests.test_{stem}.Sums.{name}",
        {"pass": "pass", "fail": "self.assertEqual(1 - 3, 2)", "exit": "os._exit(0)"},
        "-f",
        "self.assertEqual(1 - 3, 2)\nAssertionError: -2 != 2",
        "    @unittest.skip('no')\n    def NAME(self): pass\n",
        "import missingName\n",
        "test_{}",
    ),
    "jest": javascript("", "--bail -i", "expect(1 - 3).toBe(2);\nAssertionError: expect(received).toBe(expected)"),
    # Vitest turns process.exit into an error.
    "vitest": javascript(
        "", "--bail 1", "expect(1 - 3).toBe(2);\nAssertionError: expected -2 to be 2", "process.reallyExit(0)"
    ),
    "mocha": javascript(ASSERT, "--bail", "AssertionError: Expected values to be strictly equal:\n-2 !== 2"),
    "node": javascript(
        f"{ASSERT}const {{ describe, it }} = require('node:test');\n",
        "",
        "assert.strictEqual(1 - 3, 2);\nAssertionError: Expected values to be strictly equal:\n-2 !== 2",
    ),
    "go": Dialect(
        "{0}/{0}_test.go",
        'package calc\nimport ("syscall"; "testing")\nvar _ = syscall.Exit\n',
        "func NAME(t *testing.T) { BODY }\n",
        "{file}::{name}",
        {"pass": "", "fail": 't.Errorf("got %d, want 2", 1-3)', "exit": "syscall.Exit(0)"},
        "-failfast",
        "got -2, want 2",
        "func NAME(t *testing.T) { t.Skip() }\n",
        "var _ = missingName\n",
        "Test_{}",
    ),
    "cargo": Dialect(
        "tests/{}.rs",
        "",
        "#[test]\nfn NAME() { BODY }\n",
        "{file}::{name}",
        {"pass": "", "fail": "assert_eq!(1 - 3, 2)", "exit": "std::process::exit(0)"},
        "",
        "assertion `left == right` failed\n  left: -2\n right: 2",
        "#[test]\n#[ignore]\nfn NAME() {}\n",
        "const X: i32 = missingName;\n",
        files=(("src/lib.rs", ""),),
    ),
}


@pytest.fixture(params=RUNNERS)
def runner(request):
    return request.param


@pytest.fixture
def dialect(runner):
    return DIALECTS[runner]


@pytest.fixture
def command(sample, runner, dialect):
    return sample.use(runner, dialect.files)


def test_each_test_is_named_with_its_result_and_the_runner_can_be_started_again(sample, command, dialect):
    sample.write({dialect.path("a"): dialect.source(adds="pass", subtracts="fail", waits="skip")})

    run = sample.run(f"export MODE=strict; {command}")

    assert {(test.id, test.file, test.name, test.status) for test in run.collected.tests} == {
        (dialect.test_id("a", name), dialect.path("a"), dialect.name(name), status)
        for name, status in [("adds", Status.PASSED), ("subtracts", Status.FAILED), ("waits", Status.SKIPPED)]
    }
    failure = run.by_id[dialect.test_id("a", "subtracts")].failure
    assert dialect.assertion in failure
    assert not re.search(r"\x1b|my.{1,3}calc|^\s+at |backtrace", failure, re.MULTILINE)
    assert run.collected.is_complete
    assert dialect.name("subtracts") in run.output
    assert run.status == sample.run_plain(command)[0] != 0

    [invocation] = run.collected.invocations
    assert (invocation.folder, invocation.variables) == ("", {"MODE": "strict"})
    assert "taskflow-probes" not in str(invocation)
    assert set(sample.run_directly(invocation).collected.tests) == set(run.collected.tests)


def test_keep_going_passes_failures_and_files_that_cannot_be_loaded(sample, command, dialect):
    sample.write(
        {
            dialect.path("a"): dialect.source(adds="pass") + dialect.broken,
            dialect.path("b"): dialect.source(first="fail", second="fail"),
            dialect.path("c"): dialect.source(adds="pass"),
        }
    )

    run = sample.run(f"{command} {dialect.fail_fast}", keep_going=True)

    [unloaded] = [test for test in run.collected.tests if test.status == Status.NOT_LOADED]
    assert unloaded.file == dialect.path("a")
    assert "missingName" in unloaded.failure
    assert run.statuses == {
        unloaded.id: Status.NOT_LOADED,
        dialect.test_id("b", "first"): Status.FAILED,
        dialect.test_id("b", "second"): Status.FAILED,
        dialect.test_id("c", "adds"): Status.PASSED,
    }
    assert run.collected.is_complete
    assert run.status != 0


def test_a_selection_loads_no_other_file_and_forgives_what_is_missing(sample, command, dialect):
    sample.write(
        {
            dialect.path("a"): dialect.source(adds="pass", other="pass"),
            dialect.path("b"): dialect.source(adds="pass"),
            dialect.path("c"): dialect.source(adds="fail") + dialect.broken,
        }
    )
    selection = {dialect.path("a"): [dialect.name("adds"), "gone"], dialect.path("b"): [], dialect.path("gone"): []}

    run = sample.run(command, selection=selection)
    nothing = sample.run(command, selection={dialect.path("gone"): []})

    expected = {dialect.test_id("a", "adds"), dialect.test_id("b", "adds")}
    if dialect.file.endswith(".js"):
        expected.add(dialect.test_id("a", "other"))
    assert (run.status, run.statuses) == (0, dict.fromkeys(expected, Status.PASSED))
    assert (nothing.status, nothing.statuses, nothing.collected.is_complete) == (0, {}, True)


def test_a_run_that_is_ended_from_inside_is_not_complete(sample, command, dialect):
    sample.write({dialect.path("a"): dialect.source(leaves="exit")})

    run = sample.run(command)

    assert not run.collected.is_complete
    assert Status.PASSED not in run.statuses.values()
