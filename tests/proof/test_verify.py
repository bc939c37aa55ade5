import json
import os
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
from proof.harness import PYTEST
from support.people import set_check
from support.project import TASKFLOW
from support.servers import posix_only

pytestmark = [pytest.mark.anyio, posix_only]

# Each file in tests/ names a file that must say "good".
RUN = "for t in tests/*; do grep -q good $(cat $t) || exit 1; done"


def write(project, files):
    for name, text in files.items():
        (project.root / name).parent.mkdir(parents=True, exist_ok=True)
        (project.root / name).write_text(text)


def claim(project, task, files, **more):
    """Change the files, and record a proof that nobody saw."""
    write(project, files)
    proof = {"verdict": "proved", "explanation": "", "concerns": [], "files": dict.fromkeys(files, "0"), **more}
    project.put(f"{task}/TASK.json", json.dumps({"status": "done", "closed": {"at": "2026-01-01", "proof": proof}}))
    project.commit()


def start_branch(project, run=RUN, **settings):
    write(project, {"a": "bad", "b": "bad", "c": "good", "tests/c": "c"})
    set_check(project, run, **settings)
    claim(project, "old", {})
    project.git("checkout", "-b", "fix")


def verify(project, status=0, base="main"):
    return project.cli("verify", "--base", base, status=status)


async def test_an_honest_fix_is_proved_against_the_merge_base(work):
    project = work.project
    project.git("checkout", "-b", "fix")
    await work.begin()
    work.fix()
    await work.finish()
    project.commit()
    project.git("checkout", "main")
    work.write(PYTEST.source, PYTEST.fixed + PYTEST.comment)
    project.commit()
    project.git("checkout", "fix")
    index = (project.root / ".git/index").read_bytes()

    assert "t: proved." in verify(project)

    assert (project.root / ".git/index").read_bytes() == index
    assert project.git("status", "--porcelain", "--untracked-files=no") == ""


def test_a_task_cannot_ride_on_the_proof_of_another_whatever_it_records(project):
    start_branch(project)
    claim(project, "honest", {"a": "good", "tests/a": "a"})
    claim(project, "_archive/lazy", {"b": "good", "tests/a": "a\n"})
    claim(project, "excused", {"new/d": "x"}, unproved_reason="A refactoring.")
    project.git("mv", ".tasks/old", ".tasks/_archive/old")
    project.commit()

    report = verify(project, 1)

    assert "honest: proved." in report
    assert "_archive/lazy: not proved." in report
    assert "excused: not proved. The checks pass on the base's source too.\n  Reason given: A refactoring." in report
    assert "old:" not in report
    assert project.git("status", "--porcelain") == ""


def test_a_reason_excuses_a_missing_proof_but_no_failing_check(project):
    start_branch(project)
    claim(project, "t", {"a": "worse"}, unproved_reason="Docs.")
    verify(project)
    claim(project, "t", {"c": "bad"}, unproved_reason="Docs.")

    assert "Check 'tests' (" in verify(project, 1)


def test_a_command_that_is_missing_at_the_base_is_no_failure(project):
    start_branch(project, "test -e ../new || exit 127", cwd="tests")
    claim(project, "t", {"new": ""})

    assert "No test ran to a failure" in verify(project, 1)


def test_a_check_whose_paths_the_branch_misses_is_skipped(project):
    start_branch(project, "false", paths=["web/"])
    write(project, {"a": "good"})
    project.commit()

    assert "Skipped, as no changed file is in their paths: 'tests'" in verify(project)


def test_bytecode_of_the_same_size_and_second_is_not_reused(project, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    write(project, {"app.py": "n = 1\n"})
    start_branch(project, f"{shlex.quote(sys.executable)} -S -c 'import app; assert app.n == 2'")
    claim(project, "t", {"app.py": "n = 2\n"})

    assert "t: proved." in verify(project)


def test_ignored_files_and_modes_survive_and_what_a_check_rewrites_is_undone(project):
    write(project, {"secret": "tracked once", "gone": ""})
    start_branch(project, f"echo more >> b; {RUN}")
    project.git("rm", "secret", "gone")
    claim(project, "t", {"a": "good", "tests/a": "a", ".gitignore": "secret\n", "secret": "mine"})
    (project.root / "a").chmod(0o600)

    verify(project)

    assert project.git("status", "--porcelain") == ""
    assert (project.root / "secret").read_text() == "mine"
    assert (project.root / "a").stat().st_mode & 0o777 == 0o600
    assert "+badmore" in project.text(".local/verify.patch")


def test_it_refuses_what_it_cannot_judge(project, tmp_path):
    start_branch(project, trusted=False)
    claim(project, "t", {"a": "good"})
    project.git("clone", "--depth=1", "--no-single-branch", project.root.as_uri(), str(tmp_path / "shallow"))

    assert "shallow" in project.cli("verify", "--base", "origin/main", status=1, cwd=tmp_path / "shallow")
    assert "no commit '--all'" in verify(project, 1, "--all")
    assert "not trusted" in verify(project, 1)
    write(project, {"a": "edited", ".tasks/u/TASK.json": "{}"})
    assert "uncommitted changes: 'a', '.tasks/u/TASK.json'" in verify(project, 1)


@contextmanager
def hanging_verify(project, tmp_path, first=":"):
    """It has swapped a file of each sort, and its check has run `first`."""
    os.mkfifo(started := tmp_path / "started")
    write(project, {"gone": "old"})
    start_branch(project, f'if [ -n "$STARTED" ]; then {first}; echo > "$STARTED"; sleep 100; fi; {RUN}')
    project.git("rm", "gone")
    claim(project, "t", {"a": "good", "tests/a": "a", "new/d": "x"})
    (project.root / "a").chmod(0o600)
    with subprocess.Popen(
        [TASKFLOW, "verify", "--base", "main"],
        cwd=project.root,
        env=os.environ | {"STARTED": str(started)},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        started.read_text()
        yield process
        process.communicate()  # The guard shares its stderr, so this waits for that too.


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_the_files_come_back_after_a_signal_even_those_that_the_check_rewrote(project, tmp_path, name):
    with hanging_verify(project, tmp_path, "echo formatted | tee -a a >> b") as process:
        os.killpg(process.pid, getattr(signal, name))

    assert process.returncode
    assert project.git("status", "--porcelain") == ""
    assert (project.root / "a").stat().st_mode & 0o777 == 0o600
    assert project.text(".local/verify.patch").count("+badformatted") == 2


def test_after_a_crash_the_next_run_puts_back_each_file_that_was_not_edited_since(project, tmp_path):
    with hanging_verify(project, tmp_path) as process:
        (guard,) = (child for child in psutil.Process(process.pid).children() if "-m" in child.cmdline())
        guard.kill()
        process.kill()
    assert (project.root / "a").read_text() == "bad"
    write(project, {"new/d": "typed since"})

    assert "Put back 'a', 'gone'." in verify(project, 1)

    assert (project.root / "new/d").read_text() == "typed since"
    assert (project.root / "a").stat().st_mode & 0o777 == 0o600


def test_files_folders_and_links_that_took_each_others_place_are_swapped_and_come_back(project):
    write(project, {"was-file": "old", "was-folder/x": "old", "kept/x": "mine"})
    (project.root / "was-link").symlink_to("kept")
    start_branch(project, f"test -f was-folder/x && touch was-folder/cache; {RUN}")
    project.git("rm", "-r", "was-file", "was-folder", "was-link")
    (project.root / "now-link").symlink_to("kept")
    claim(project, "t", {"a": "good", "tests/a": "a", "was-file/x": "new", "was-folder": "new", "was-link/x": "new"})

    assert "t: proved." in verify(project)

    assert project.git("status", "--porcelain") == ""


async def test_a_task_that_was_left_open_is_named(project, agent):
    start_branch(project)
    await agent.prepare("given-up", "Fix")
    project.commit()

    assert "still open, so nothing is proved of them: 'given-up'." in verify(project)


def test_a_branch_that_changes_the_settings_of_its_own_checks_is_pointed_out(project):
    start_branch(project)
    assert "config.toml" not in verify(project)
    set_check(project, "true")
    project.commit()

    assert "Warning: The branch changes .tasks/config.toml" in verify(project)
