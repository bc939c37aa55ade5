"""pytest and unittest, behind wrappers and in a copy."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from support.programs import require_program
from support.runners import write_files

from taskflow.model.config import Check

ONE_TEST = {"tests/test_a.py": "def test_adds():\n    assert 1 + 1 == 2\n"}
PASSED = {"tests/test_a.py::test_adds": "passed"}
# tox and uv get pytest from the environment that runs these tests, so they need no network.
TOX_INI = f"[tox]\nno_package = true\n[testenv]\nallowlist_externals = *\ncommands = {sys.executable} -m pytest\n"


@pytest.fixture(autouse=True)
def python(sample):
    sample.use("pytest", ONE_TEST)
    sample.environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "VIRTUALENV_NO_SEED": "1"}
    # In CI, tox would ask pip what is installed.
    sample.environment["TOX_LIST_DEPENDENCIES"] = "false"


@pytest.mark.parametrize("options", ["", "-p xdist.plugin -n 2"])
def test_pytest_gives_one_result_for_each_kind_of_test(sample, options):
    source = """import pytest
@pytest.fixture
def broken(): raise KeyError(object())
@pytest.fixture
def untidy():
    yield
    raise OSError(__file__)
def test_setup(broken): pass
def test_teardown(untidy): pass
@pytest.mark.xfail
def test_expected(): assert False
@pytest.mark.xfail
def test_unexpected(): pass
def test_gives_up(): pytest.xfail()
def test_parts(subtests):
    for n in (1, 2, 1):
        with subtests.test(n=n):
            assert n == 1
class TestTable:
    @pytest.mark.parametrize("text", ["a::b", "c"])
    def test_row(self, text): assert text == "c"
"""
    sample.write({"tests/test_a.py": source, "calc.py": 'def add():\n    """\n    >>> 1 + 1\n    3\n    """\n'})

    run = sample.run(f"pytest --doctest-modules {options}")

    assert {test.id.removeprefix("tests/test_a.py::"): (test.name, test.status) for test in run.collected.tests} == {
        "calc.py::calc.add": ("", "failed"),
        "test_setup": ("test_setup", "failed"),
        "test_teardown": ("test_teardown", "failed"),
        "test_expected": ("test_expected", "skipped"),
        "test_unexpected": ("test_unexpected", "skipped"),
        "test_gives_up": ("test_gives_up", "skipped"),
        "test_parts": ("test_parts", "failed"),
        "TestTable::test_row[a::b]": ("test_row", "failed"),
        "TestTable::test_row[c]": ("test_row", "passed"),
    }
    assert run.by_id["calc.py::calc.add"].failure == ">>> 1 + 1\nExpected:\n    3\nGot:\n    2"
    assert run.by_id["tests/test_a.py::test_setup"].failure.endswith("KeyError: <object object at 0x…>")
    assert run.by_id["tests/test_a.py::test_teardown"].failure.endswith("OSError: tests/test_a.py")
    assert len(run.collected.invocations) == 1
    selected = sample.run(
        f"pytest --doctest-modules {options}", selection={"calc.py": [""], "tests/test_a.py": ["test_row"]}
    )
    assert len(selected.statuses) == 3


def test_a_selection_adds_nothing_to_the_files_that_the_command_names(sample):
    sample.write({"tests/test_b.py": "def test_b(): pass\n", "tests/test_c.py": "raise SystemExit\n"})

    run = sample.run("pytest tests/test_a.py tests/test_c.py", selection={"tests/test_a.py": [], "tests/test_b.py": []})

    assert (run.status, run.statuses) == (0, PASSED)


def test_a_broken_conftest_is_not_loaded(sample):
    sample.write({"conftest.py": "import missing_name\n"})

    run = sample.run("pytest")

    assert run.statuses == {"conftest.py": "not_loaded"}
    assert run.by_id["conftest.py"].failure == "ModuleNotFoundError: No module named 'missing_name'"
    assert run.collected.is_complete


def test_a_session_that_a_test_calls_off_is_not_complete(sample):
    sample.write({"tests/test_b.py": "import pytest\ndef test_b(): pytest.exit('enough', returncode=0)\n"})

    run = sample.run("pytest")

    assert (run.status, run.statuses, run.collected.is_complete) == (0, PASSED, False)


def test_runs_that_a_test_starts_are_not_reported_or_narrowed(sample):
    outer = """import subprocess, sys, pytest
def test_adds():
    assert pytest.main(["inner/check.py"]) == 1
    assert subprocess.run([sys.executable, "-m", "pytest", "inner/check.py"]).returncode == 1
"""
    sample.write({"tests/test_a.py": outer, "inner/check.py": "def test_inner(): assert False\n"})

    run = sample.run("pytest", selection={"tests/test_a.py": []})

    assert (run.statuses, len(run.collected.invocations)) == (PASSED, 1)


def test_a_test_can_collect_results_of_its_own(sample):
    outer = """import os, pathlib, subprocess
from taskflow.model.config import Check
from taskflow.proof.runners import Request, collecting
def test_adds():
    with collecting(Check("pytest check.py"), pathlib.Path("inner"), os.environ, Request()) as collector:
        subprocess.run(collector.command, shell=True, cwd="inner", env=collector.environment)
        assert [test.id for test in collector.read().tests] == ["check.py::test_inner"]
"""
    sample.write({"tests/test_a.py": outer, "inner/check.py": "def test_inner(): pass\n"})

    assert sample.run("pytest", original=sample.root.with_name("original")).statuses == PASSED


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("make test", {"Makefile": "test:\n\ttrue\n\tpytest\n"}),
        ("true && PYTHONPATH=src pytest", {}),
        ("export A='b c' PYTHONPATH=\"$PWD/src\"; pytest", {}),
        ("tox", {"tox.ini": f"{TOX_INI}set_env = PYTHONPATH = src\n"}),
        ("python -E -m tox", {"tox.ini": TOX_INI}),
        (
            "tox",
            {
                "tox.toml": 'no_package = true\n[env_run_base]\nallowlist_externals = ["*"]\n'
                f'commands = [["{sys.executable}", "-m", "pytest"]]\n'
            },
        ),
        ("uv run --offline --no-project --no-cache pytest", {}),
    ],
)
def test_pytest_is_found_behind_a_wrapper_and_can_be_started_without_it(sample, command, files):
    require_program("make")
    sample.write(files)

    run = sample.run(command)

    assert (run.status, run.statuses) == (0, PASSED)
    [invocation] = run.collected.invocations
    assert invocation.arguments[-1].endswith("pytest")
    assert "taskflow-probes" not in str(invocation)
    assert sample.run_directly(invocation).statuses == PASSED


def test_tox_still_passes_what_the_project_lets_through_and_no_more(sample):
    test = "import os\ndef test_adds(): assert os.environ['MINE'] and 'private' not in os.environ['PYTHONPATH']\n"
    sample.write({"tox.ini": f"{TOX_INI}passenv = MINE\n", "tests/test_a.py": test})

    assert sample.run("tox", {"MINE": "1", "PYTHONPATH": "private"}).statuses == PASSED


def test_pytest_still_names_its_tests_when_a_script_resets_the_path(sample):
    sample.write({"test.sh": "PYTHONPATH=src pytest\n"})

    run = sample.run("sh test.sh")

    assert (run.status, run.statuses) == (0, PASSED)


@pytest.mark.parametrize("command", ["pytest", "sh test.sh"])
def test_the_projects_own_report_is_written_and_counted_once(sample, command):
    sample.write({"pytest.ini": "[pytest]\naddopts = --junitxml=out.xml\n", "test.sh": "PYTHONPATH=src pytest\n"})

    assert sample.run(Check(command, junit="out.xml")).statuses == PASSED
    assert '<testcase classname="tests.test_a" name="test_adds" time=' in (sample.root / "out.xml").read_text()


def test_a_tracer_sees_no_file_of_the_probes(sample):
    script = """import sys, unittest
files = set()
sys.settrace(lambda frame, *_: files.add(frame.f_code.co_filename))
unittest.main("tests.test_b", exit=False)
sys.settrace(None)
assert not [file for file in files if "taskflow-probes" in file]
"""
    sample.write(
        {"trace_tests.py": script, "tests/test_b.py": "import unittest\nclass B(unittest.TestCase):\n def test_b(_): 0"}
    )

    run = sample.run("python trace_tests.py")

    assert (run.status, run.statuses) == (0, {"tests.test_b.B.test_b": "passed"})


def test_another_sitecustomize_still_runs(sample):
    sample.write(
        {"site/sitecustomize.py": "MINE = 1\n", "tests/test_a.py": "from sitecustomize import MINE\ndef test_adds(): 0"}
    )

    assert sample.run("pytest", {"PYTHONPATH": "site"}).statuses == PASSED


def test_a_runner_built_on_unittest_reports_subtests_fixtures_and_doctests(sample):
    source = '''import doctest, sys, unittest
def add():
    """
    >>> 1 + 1
    3
    """
class Rows(unittest.TestCase):
    def test_rows(self):
        for n in (1, 2):
            with self.subTest(n=n):
                self.assertEqual(n, 1)
    @unittest.expectedFailure
    def test_expected(self): self.fail()
class Unready(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise KeyError("db")
    def test_query(self): pass
def load_tests(loader, tests, pattern):
    tests.addTests(doctest.DocTestSuite(sys.modules[__name__]))
    return tests
'''
    manage = "import unittest\nunittest.TextTestRunner().run(unittest.defaultTestLoader.discover('.'))\n"
    sample.write({"tests/test_a.py": source, "manage.py": manage})

    run = sample.run("python manage.py test")

    assert {test.id.removeprefix("tests.test_a."): (test.status, test.failure) for test in run.collected.tests} == {
        "Rows.test_rows": ("failed", "self.assertEqual(n, 1)\nAssertionError: 2 != 1\nin subtest (n=2)"),
        "Rows.test_expected": ("skipped", ""),
        "Unready.test_query": ("failed", "def setUpClass(cls): raise KeyError(\"db\")\nKeyError: 'db'"),
        "add": ("failed", "AssertionError: 1 + 1\nExpected:\n    3\nGot:\n    2"),
    }
    assert {test.file for test in run.collected.tests} == {"tests/test_a.py"}


FINDER = """import sys
from importlib.util import spec_from_file_location
class Finder:
    def find_spec(name, path=None, target=None):
        return spec_from_file_location(name, {!r}) if name == "calc" else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("install", ["pth", "finder", "PYTHONPATH", "folder", "archive"])
def test_a_copy_and_its_children_import_the_copys_source(sample, tmp_path, install):
    test = """import subprocess, sys, unittest, calc.where, dependency
class Where(unittest.TestCase):
    def test_here(self):
        self.assertEqual(calc.where.PLACE, "copy")
        child = subprocess.check_output([sys.executable, "-c", "import calc.where as w; print(w.PLACE)"], env=ENV)
        self.assertEqual(child.strip(), b"copy")
"""
    original, copy = sample.root, tmp_path / "copy"
    package = {"calc/__init__.py": "", "calc/where.py": "PLACE = 'original'\n"}
    write_files(original / "src", package)
    sample.write({"pyproject.toml": "", "tests/test_a.py": f"{test}ENV = {None if install == 'PYTHONPATH' else {}}\n"})
    shutil.copytree(original, copy)
    write_files(copy, {"src/calc/where.py": "PLACE = 'copy'\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", original / ".venv"], check=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": original / ".venv"}))
    source = original / ".tox/.tmp/package/1/calc-1.tar.gz" if install == "archive" else original
    plain = package | {
        "calc-1.dist-info/RECORD": "calc/__init__.py,,\n",
        "calc-1.dist-info/direct_url.json": json.dumps({"url": source.as_uri()}),
    }
    installs = {
        "pth": {"calc.pth": f"{original / 'src'}\n"},
        "finder": {"calc.pth": "import finder\n", "finder.py": FINDER.format(str(original / "src/calc/__init__.py"))},
        "PYTHONPATH": {},
    }
    write_files(packages, {"dependency.py": "", **installs.get(install, plain)})
    variables = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPATH": str(original / "src") if install == "PYTHONPATH" else ""}

    run = sample.run(f"'{original}/.venv/bin/python' -m unittest", variables, root=copy, original=original)

    assert run.statuses == {"tests.test_a.Where.test_here": "passed"}
    assert not list((original / "src").rglob("__pycache__"))


def test_pip_in_a_copy_leaves_the_users_environment_alone(sample, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    sample.write({"pip/__init__.py": "", "pip/__main__.py": "import pip._internal", "pip/_internal.py": "print('ran')"})
    (tmp_path / "tmp").mkdir()

    def output(arguments, temporary):
        run = sample.run(
            f"{tmp_path}/venv/bin/python -m pip {arguments}", {"TMPDIR": temporary}, original=tmp_path / "o"
        )
        return run.status, run.output

    assert output("install -e .", str(tmp_path / "tmp")) == (0, "")
    assert output("list", str(tmp_path / "tmp")) == (0, "ran\n")
    assert output("install -e .", str(tmp_path)) == (0, "ran\n")
