"""A check that was killed shows nothing about the code."""

import os
import shutil
import subprocess
import tempfile

import pytest
from proof.harness import PYTEST
from support.servers import posix_only

pytestmark = [pytest.mark.anyio, posix_only]

IN_A_COPY = "test ! -e .git"
needs_make = pytest.mark.skipif(not shutil.which("make"), reason="needs make")


@pytest.mark.parametrize("run", ["kill -9 $$", "kill -9 $PPID", pytest.param("make", marks=needs_make)])
async def test_the_kill_of_a_check_its_supervisor_or_its_runner_is_no_failing_test(work, run):
    work.write("Makefile", "test:\n\t@kill -9 $$$$\n")
    work.configure(run)
    await work.investigate()

    assert "No test ran to a failure" in await work.red()


async def test_a_kill_in_the_scratch_copy_does_not_accuse_honest_tests(work):
    work.configure(f"if {IN_A_COPY} && ! grep -q zero {PYTEST.tests}; then kill -9 $$; fi; {PYTEST.run}")
    await work.begin()
    work.fix()
    work.write(PYTEST.tests, work.failing_tests + PYTEST.case("zero", 0, 0))

    assert await work.finish() == ("checked",)
    assert "didn't finish" in work.reply


async def test_a_folder_that_a_killed_process_left_goes_with_the_next_task(work, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with subprocess.Popen(["true"]) as ended:
        abandoned, in_use = (tmp_path / f"taskflow-scratch-{pid}-x" for pid in (ended.pid, os.getpid()))
    for folder in (abandoned, in_use):
        (folder / "modules/one").mkdir(parents=True)
        (folder / "link").symlink_to(work.root)
    (abandoned / "modules").chmod(0o555)

    await work.investigate()

    assert (abandoned.exists(), in_use.exists(), (work.root / PYTEST.source).exists()) == (False, True, True)
