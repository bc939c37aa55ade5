"""A check that was killed shows nothing about the code."""

import os
import subprocess
import tempfile

import pytest
from proof.harness import PYTEST
from support.servers import posix_only

pytestmark = [pytest.mark.anyio, posix_only]


@pytest.mark.parametrize("victim", ["os.getpid()", "os.getppid()"])
async def test_a_kill_in_the_copy_neither_proves_nor_accuses(work, victim):
    work.start_from({"app.py": f"import os\n\ndef size(n):\n    return n if n > 0 else os.kill({victim}, 9)\n"})

    assert await work.do({"app.py": PYTEST.fixed, PYTEST.tests: work.failing_tests}) == ("checked",)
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
