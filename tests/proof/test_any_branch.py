"""`taskflow verify` on a branch with no task, at a terminal and in CI."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt
from proof.harness import PYTEST
from support.project import Project
from support.runners import write_files
from support.servers import posix_only

pytestmark = posix_only

REPOSITORY = Path(__file__).parents[2]
OLD_TESTS = PYTEST.header + PYTEST.case("positive", 2, 2)
FIX = {"app.py": PYTEST.fixed, PYTEST.tests: OLD_TESTS + PYTEST.case("negative", -2, 2)}
BREAKAGE = {
    "app.py": "def size(n):\n    return 0\n\ndef unused():\n    return 1\n",
    PYTEST.tests: "def test_none(): pass\n",
}


@pytest.fixture(autouse=True)
def branch(project, monkeypatch):
    for name in ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_DIFF_BASE_SHA"):
        monkeypatch.delenv(name, raising=False)
    write_files(project.root, {"app.py": PYTEST.buggy, PYTEST.tests: OLD_TESTS})
    project.commit()
    project.git("checkout", "-b", "work")


def verify(project, *options, status=0, **more):
    return project.cli("verify", "--check", PYTEST.run, *options, status=status, **more)


def test_an_honest_fix_is_proved_with_no_set_up_and_nothing_is_left(project):
    write_files(project.root, FIX)
    before = set(project.root.rglob("*"))

    report = verify(project, "--require")

    assert "- tests/test_app.py::test_negative\n      assert size(-2) == 2" in report
    assert re.search(r"\nVerified: \w+ with uncommitted changes against \w+; 1 of 1 block proved.\n$", report)
    assert set(project.root.rglob("*")) == before


def test_a_broken_feature_whose_tests_were_deleted_fails_until_a_commit_gives_the_reason(project):
    write_files(project.root, BREAKAGE)
    project.commit()

    report = verify(project, status=1)
    assert "'tests/test_app.py::test_positive' was removed" in report
    assert "tests were weakened, with no reason given." in report

    project.git("commit", "--amend", "-m", "Drop sizes\n\nTests-Revised: Sizes are gone.")
    proof = json.loads(verify(project, "--json"))["proof"]
    assert "Reason given: Sizes are gone." in proof["concerns"][0]["message"]
    assert [block["state"] for block in proof["blocks"]] == ["untested", "untested"]


def test_a_branch_that_is_not_proved_is_not_called_verified_and_fails_only_if_required(project):
    assert "Not judged" in verify(project)
    write_files(project.root, {"app.py": "def size(n):\n    return +n\n"})

    assert re.search(r"Run by tests, but needed by none: app.py:2\nAccepted without a proof", verify(project))
    assert "it is not proved." in verify(project, "--require", status=1)


def test_the_base_is_the_nearest_main_line_and_what_is_missing_is_said(project, tmp_path):
    project.git("branch", "develop")
    project.git("checkout", "develop")
    project.commit("On develop")
    base = project.git("rev-parse", "HEAD").strip()
    project.git("checkout", "-B", "work")
    project.commit()
    project.git("checkout", "main")
    project.git("clone", "--depth=1", "--branch=work", project.root.as_uri(), str(tmp_path / "shallow"))
    project.git("checkout", "work")

    assert project.cli_data("verify", "--check", "true")["base"] == base
    assert "--check 'pytest -q'" in project.cli("verify", status=1)
    assert "git fetch --unshallow" in verify(project, status=1, cwd=tmp_path / "shallow")


def test_the_action_runs_on_a_shallow_merge_commit_and_keeps_a_tests_words_as_text(project, tmp_path):
    hostile = "\\n::error::forged\\n```\\n# Heading <b>%0A"
    project.git("checkout", "main")
    test = f"{PYTEST.header}\ndef test_size():\n    assert size(2) == 2, '{hostile}'\n"
    write_files(project.root, {"tests/test_a,b.py": test})
    project.commit()
    project.git("checkout", "-B", "work")
    (project.root / "tests/test_a,b.py").unlink()
    write_files(project.root, BREAKAGE)
    project.commit()
    project.git("checkout", "--detach", "main")
    project.git("merge", "--no-ff", "work")
    project.git("update-ref", "refs/pull/1/merge", "HEAD")
    runner = Project(tmp_path / "runner")
    runner.git("init")
    runner.git("remote", "add", "origin", project.root.as_uri())
    runner.git("fetch", "--no-tags", "--depth=1", "origin", "+refs/pull/1/merge:refs/remotes/pull/1/merge")
    runner.git("checkout", "--force", "refs/remotes/pull/1/merge")
    inputs = {"base": "main", "check": PYTEST.run, "require": "false"}
    variables = {"GITHUB_ACTION_PATH": str(REPOSITORY), "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}

    steps = []
    for step in yaml.safe_load((REPOSITORY / "action.yml").read_text())["runs"]["steps"]:
        given = {name: inputs[value.split()[1].removeprefix("inputs.")] for name, value in step.get("env", {}).items()}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        steps.append(subprocess.run(command, cwd=runner.root, env=os.environ | variables | given, capture_output=True))

    assert [step.returncode for step in steps] == [0, 0, 1], [step.stderr for step in steps]
    token, log = re.fullmatch(r"::stop-commands::(\w+)\n(.*)", steps[-1].stdout.decode(), re.DOTALL).groups()
    commands = log.partition(f"::{token}::\n")[2].splitlines()
    assert [command.partition("::As it was")[0].partition("::No test")[0] for command in commands] == [
        "::error file=tests/test_a%2Cb.py,title=Test weakened",
        "::error file=tests/test_app.py,title=Test weakened",
        "::warning file=app.py,line=2,endLine=2,title=Untested change",
        "::warning file=app.py,line=4,endLine=5,title=Untested change",
    ]
    blocks = MarkdownIt().parse((tmp_path / "summary.md").read_text())
    kinds = [token.type for block in blocks for token in (block, *(block.children or ()))]
    assert (kinds.count("heading_open"), "html_inline" in kinds, "fence" in kinds) == (1, False, False)
