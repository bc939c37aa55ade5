import json
import os
import signal
import subprocess

import pytest
from proof.harness import PYTEST
from support.people import set_check
from support.project import TASKFLOW
from support.servers import posix_only

pytestmark = [pytest.mark.anyio, posix_only]

DOUBLE = "\n\ndef double(n):\n    return {} * n\n"
DOUBLE_TEST = "\n\ndef test_double():\n    from app import double\n    assert double(2) == 4\n"


def claim(work, task, files, **more):
    """Change the files, and record a proof that nobody saw."""
    proof = {"verdict": "proved", "explanation": "", "concerns": [], "files": dict.fromkeys(files, "0"), **more}
    work.project.put(
        f"{task}/TASK.json", json.dumps({"status": "done", "closed": {"at": "2026-01-01", "proof": proof}})
    )
    work.start_from(files)


@pytest.fixture
def branch(work):
    claim(work, "old", {})
    work.project.git("checkout", "-b", "fix")
    return work


def verify(work, status=0, base="main"):
    return work.verify(status, base)


def everything_in(folder):
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


async def test_an_honest_fix_is_proved_against_the_merge_base(branch):
    await branch.do({"app.py": PYTEST.fixed, PYTEST.tests: branch.failing_tests})
    branch.project.commit()
    branch.project.git("checkout", "main")
    branch.start_from({"app.py": PYTEST.fixed + PYTEST.comment})
    branch.project.git("checkout", "fix")

    report = verify(branch)

    assert "t: proved." in report
    assert "tests/test_app.py::test_negative\n      assert size(-2) == 2" in report


@pytest.mark.parametrize("is_squashed", [False, True])
async def test_tasks_in_the_same_files_each_get_their_own_tests(branch, is_squashed):
    await branch.do({"app.py": PYTEST.fixed, PYTEST.tests: branch.failing_tests}, "first")
    if not is_squashed:
        branch.project.commit()
    await branch.do(
        {"app.py": PYTEST.fixed + DOUBLE.format(2), PYTEST.tests: branch.failing_tests + DOUBLE_TEST}, "then"
    )
    branch.project.commit()

    found = branch.project.cli_data("verify")

    tests = {task["id"]: [test["id"].partition("::")[2] for test in task["proof"]["tests"]] for task in found["tasks"]}
    assert tests == {"first": ["test_negative"], "then": ["test_double"]}
    assert len(found["proof"]["tests"]) == 2


async def test_a_task_that_repairs_an_earlier_task_of_the_branch_is_proved(branch):
    broken = "def size(n):\n    return abs(n) or 7\n"
    await branch.do({"app.py": broken, PYTEST.tests: branch.failing_tests}, "first")
    branch.project.commit()
    await branch.do({"app.py": PYTEST.fixed, PYTEST.tests: branch.failing_tests + PYTEST.case("zero", 0, 0)}, "then")

    assert "then: proved. 1 test" in verify(branch)


async def test_a_task_cannot_ride_on_the_proof_of_another_whatever_it_records(branch):
    stolen = [{"id": "tests/test_app.py::test_negative", "file": PYTEST.tests, "failure": ""}]
    claim(branch, "honest", {"app.py": PYTEST.fixed, PYTEST.tests: branch.failing_tests}, tests=stolen)
    claim(branch, "_archive/lazy", {"other.py": "a = 1\n"}, tests=stolen)
    claim(branch, "excused", {"new/d.py": "b = 1\n"}, unproved_reason="A refactoring.")
    branch.project.git("mv", ".tasks/old", ".tasks/_archive/old")
    branch.project.commit()

    report = verify(branch, 1)

    assert "honest: proved." in report
    assert "_archive/lazy: not proved." in report
    assert "Its recorded verdict is different: proved." in report
    assert "excused: not proved. No test needs the change" in report
    assert "Reason given: A refactoring." in report
    assert "old:" not in report


async def test_a_reason_excuses_a_missing_proof_but_no_failing_check(branch):
    claim(branch, "t", {"other.py": "a = 1\n"}, unproved_reason="Docs.")
    verify(branch)
    claim(branch, "t", {"app.py": "size = None\n"}, unproved_reason="Docs.")

    assert "- tests/test_app.py::test_positive" in verify(branch, 1)


@pytest.mark.parametrize(("run", "program"), [("no-such-runner -q", "no-such-runner"), ("python3 -m nope", "nope")])
async def test_a_runner_that_is_not_installed_is_named(branch, run, program):
    branch.configure(run)
    claim(branch, "t", {"app.py": PYTEST.fixed})

    assert f"'{program}' is not installed" in verify(branch, 1)


async def test_a_check_whose_paths_the_branch_misses_is_skipped(branch):
    set_check(branch.project, "false", paths=["web/"])
    branch.start_from({"app.py": PYTEST.fixed})

    assert "Skipped, as no changed file is in their paths: 'tests'" in verify(branch)


async def test_bytecode_of_the_same_size_and_second_is_not_reused(branch, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    claim(branch, "t", {"app.py": PYTEST.buggy.replace("return n", "return 2"), PYTEST.tests: branch.failing_tests})

    assert "t: proved." in verify(branch)


@pytest.mark.parametrize("setting", ["core.autocrlf=true", "core.sparseCheckout=true"])
async def test_it_writes_nothing_whatever_the_check_does_and_however_git_is_set_up(branch, setting):
    project = branch.project
    branch.configure(f"echo more >> log; rm -f data/*.db secret; touch new; {PYTEST.run}")
    project.git("checkout", "main")
    branch.start_from({"log": "", "local.cfg": "", "secret/was-a-folder": "", "far/away.py": ""})
    project.git("checkout", "-B", "fix")
    project.git("rm", "-r", "secret")
    files = {".gitignore": "secret\ndata/\n", "secret": "mine", "data/real.db": "rows", "app.py": PYTEST.fixed}
    claim(branch, "t", files | {PYTEST.tests: branch.failing_tests})
    project.git("config", *setting.split("="))
    if "sparse" in setting:
        project.git("sparse-checkout", "set", "--cone", "tests", ".tasks")
    project.git("update-index", "--assume-unchanged", "local.cfg")
    branch.write("local.cfg", "edited")
    before = everything_in(project.root)

    assert "t: proved." in verify(branch)

    assert everything_in(project.root) == before


async def test_a_commit_made_meanwhile_has_the_users_source_and_the_verdict_names_what_was_judged(branch, tmp_path):
    (tmp_path / "meanwhile.sh").write_text(
        f"cd {branch.root} && echo '# Edited' >> app.py && git commit -qam Meanwhile"
    )
    branch.configure(f"sh {tmp_path}/meanwhile.sh; {PYTEST.run}")
    claim(branch, "t", {"app.py": PYTEST.fixed, PYTEST.tests: branch.failing_tests})
    judged = branch.project.git("rev-parse", "HEAD")[:12]

    assert f"Verified: {judged} against" in verify(branch)

    assert branch.project.git("show", "HEAD:app.py") == PYTEST.fixed + "# Edited\n"


async def test_it_refuses_what_it_cannot_judge(branch, tmp_path):
    project = branch.project
    set_check(project, "echo other", trusted=False)
    claim(branch, "t", {"app.py": PYTEST.fixed})
    project.git("clone", "--depth=1", "--no-single-branch", project.root.as_uri(), str(tmp_path / "shallow"))

    assert "shallow" in project.cli("verify", "--base", "origin/main", status=1, cwd=tmp_path / "shallow")
    assert "no commit '--all'" in verify(branch, 1, "--all")
    assert "not trusted" in verify(branch, 1)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
async def test_a_signal_leaves_no_copy_behind(branch, tmp_path, name):
    os.mkfifo(started := tmp_path / "started")
    (temporary := tmp_path / "tmp").mkdir()
    branch.configure(f"echo > {started}; sleep 100")
    claim(branch, "t", {"app.py": PYTEST.fixed})
    with subprocess.Popen(
        [TASKFLOW, "verify", "--base", "main"],
        cwd=branch.root,
        env=os.environ | {"TMPDIR": str(temporary)},
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        started.read_text()
        os.killpg(process.pid, getattr(signal, name))

    assert process.returncode
    assert not list(temporary.iterdir())


async def test_files_folders_and_links_may_have_taken_each_others_place(work):
    (work.root / "was-link").symlink_to("kept")
    work.start_from({"was-file": "old", "was-folder/x": "old", "kept/x": "mine"})
    work.project.git("checkout", "-b", "fix")
    work.project.git("rm", "-r", "was-file", "was-folder", "was-link")
    (work.root / "now-link").symlink_to("kept")
    swapped = {"was-file/x": "new", "was-folder": "new", "was-link/x": "new"}
    claim(work, "t", swapped | {"app.py": PYTEST.fixed, PYTEST.tests: work.failing_tests})

    assert "t: proved." in verify(work)


async def test_a_task_that_was_left_open_is_named(branch, agent):
    await agent.prepare("given-up", "Fix")
    branch.add_failing_test()
    branch.fix()
    branch.project.commit()

    report = verify(branch)
    assert "still open, so nothing is proved of them: 'given-up'." in report
    assert report.endswith("; 1 task still open.\n")


async def test_a_branch_that_changes_the_settings_of_its_own_checks_is_pointed_out(branch):
    assert "config.toml" not in verify(branch)
    set_check(branch.project, "true")
    branch.project.commit()

    assert "Warning: The branch changes .tasks/config.toml" in verify(branch)
    assert "Warning: The branch changes" in branch.project.cli("verify", "--base", "HEAD^", "--check", "true")
