"""Jest, Vitest, Mocha and node --test beside a project's own settings."""

import json
import shutil

import pytest
from support.runners import npm_command

ONE_TEST = {"test/a.test.js": "it('adds', () => {});\n"}
PASSED = {"test/a.test.js::adds": "passed"}
NODE_TEST = "const { before, describe, it } = require('node:test');\n"


@pytest.mark.parametrize("script", ["jest && echo linted", "NODE_OPTIONS=--no-warnings jest && echo linted"])
def test_jest_is_found_in_the_middle_of_an_npm_script(sample, script):
    sample.use("jest", ONE_TEST | {"package.json": json.dumps({"scripts": {"test": script}})})

    run = sample.run(f"{npm_command()} test")

    assert (run.status, run.statuses) == (0, PASSED)
    assert run.output.endswith("linted\n")
    direct = sample.run_directly(*run.collected.invocations)
    assert (direct.statuses, "linted" in direct.output) == (PASSED, False)


@pytest.mark.parametrize(
    ("runner", "options", "files"),
    [
        ("jest", "--json --outputFile=own.txt", {}),
        ("vitest", "", {"vitest.config.js": "export default { test: { reporters: 'junit', outputFile: 'own.txt' } }"}),
        ("mocha", "", {".mocharc.json": '{"reporter": "xunit", "reporter-option": "output=own.txt"}'}),
        ("mocha", "--parallel --no-warnings --reporter json > own.txt", {}),
        ("node", "--test-reporter=junit > own.txt", {"test/a.test.js": NODE_TEST + ONE_TEST["test/a.test.js"]}),
    ],
)
def test_the_projects_own_reporter_still_reports(sample, runner, options, files):
    run = sample.run(f"{sample.use(runner, ONE_TEST | files)} {options}")

    assert (run.status, run.statuses, run.collected.is_complete) == (0, PASSED, True)
    assert '"adds"' in (sample.root / "own.txt").read_text()


@pytest.mark.parametrize("runner", ["jest", "vitest", "mocha", "node"])
def test_namesakes_are_numbered_and_a_failed_hook_fails_its_tests(sample, runner):
    source = f"""it('twin', () => {{}});
it('twin', () => {{}});
describe('db', () => {{
  {"before" if runner in ("mocha", "node") else "beforeAll"}(() => {{ throw new TypeError('down') }});
  it('reads', () => {{}});
}});
"""
    run = sample.run(sample.use(runner, {"test/a.test.js": NODE_TEST * (runner == "node") + source}))

    assert run.statuses == {
        "test/a.test.js::twin": "passed",
        "test/a.test.js::twin #2": "passed",
        "test/a.test.js::db > reads": "failed",
    }
    assert "TypeError: down" in run.by_id["test/a.test.js::db > reads"].failure


@pytest.mark.parametrize("runner", ["jest", "vitest"])
def test_a_copy_does_not_write_a_missing_snapshot_and_pass(sample, tmp_path, runner):
    command = sample.use(runner, {"test/a.test.js": "it('adds', () => { expect(2).toMatchSnapshot() });\n"})

    run = sample.run(f"unset CI; {command}", original=tmp_path / "original")

    assert run.statuses == {"test/a.test.js::adds": "failed"}
    assert not list(sample.root.glob("test/**/*.snap"))


@pytest.mark.parametrize("runner", ["jest", "vitest"])
def test_a_long_diff_is_cut_to_what_differs(sample, runner):
    source = """const row = Object.fromEntries([...'abcdefghijkl'].map((key) => [key, key.repeat(9)]));
it('adds', () => {
  expect({ ...row, z: 1 }).toEqual({ ...row, z: 2 });
});
"""
    run = sample.run(sample.use(runner, {"test/a.test.js": source}))

    assert run.by_id["test/a.test.js::adds"].failure.endswith('-   "z": 2,\n+   "z": 1,')


def test_a_selection_keeps_the_files_that_set_mocha_up(sample):
    files = {
        "test/_setup.js": "global.answer = 42;\n",
        "test/a.test.js": "it('adds', () => { require('assert').equal(answer + hooked, 43) });\n",
        "test/b.test.js": "before(() => { global.hooked = 1 });\nit('other', () => {});\n",
    }

    assert sample.run(sample.use("mocha", files), selection={"test/a.test.js": []}).statuses == PASSED


@pytest.mark.parametrize("arguments", ["--test", "test/a.test.js"])
def test_the_machines_own_node_reports_subtests_and_not_the_runs_that_they_start(sample, arguments):
    source = """it('table', async (t) => {
  await t.test('good', () => { require('child_process').spawnSync(process.execPath, ['inner.js']) });
  await t.test('bad', () => { throw new RangeError('no') });
});
"""
    sample.use("node", {"test/a.test.js": NODE_TEST + source, "inner.js": f"{NODE_TEST}it('inner', () => {{}});"})
    node = shutil.which("node") or "node"  # Often an older one than the pinned one.

    run = sample.run(f"{node} {arguments}")

    assert run.statuses == {"test/a.test.js::table > good": "passed", "test/a.test.js::table > bad": "failed"}
    assert run.collected.is_complete
