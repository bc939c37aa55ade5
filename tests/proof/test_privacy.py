"""Neither a secret nor a path of this machine gets into a tracked file, and snapshots are nobody else's business."""

import json
import os
import stat
import sys
from pathlib import Path

import pytest
from proof.harness import PYTEST
from support.servers import posix_only

pytestmark = pytest.mark.anyio

KEY, PASSWORD, UNNAMED = "sk-live-9f8e7d6c5b4a39281706f5e4d3c2b1a0ZZqq", "hunter2!", "Zm9vYmFy-1234-unnamed"
LEAKING_TEST = """import os
from app import size

def test_key():
    assert size(-2) == 2 or os.environ["PAYMENT_KEY"] == "something else that is long enough to be shortened"

def test_all():
    found = [os.environ["BLOB"], open("api/.env").read(), "amqp://ada:" + "tiger99@broker/queue"]
    assert size(-2) == 2, found

def test_paths():
    home = os.path.expanduser("~")
    assert size(-2) == 2, ["sqlite:////home/ada/dev.db", home + "/x/y", os.environ["PATH"][:90], "/api/users/1"]
"""


async def test_what_a_failing_test_prints_is_committed_without_secrets_and_paths(work, monkeypatch):
    monkeypatch.setenv("PAYMENT_KEY", KEY)
    monkeypatch.setenv("BLOB", UNNAMED)
    work.configure(PYTEST.run.replace(" --assert=plain", ""))
    work.start_from({".gitignore": ".env\n", "api/.env": f"\ufeffexport DB_PASSWORD='{PASSWORD}'\r\n", "api/a.py": ""})

    assert await work.do({"app.py": PYTEST.fixed, "tests/test_leaks.py": LEAKING_TEST}) == ("proved",)

    for text in (work.project.text("t/TASK.json"), work.project.cli("summary"), work.verify()):
        private = (KEY[:8], KEY[-8:], PASSWORD, UNNAMED, "tiger99", "/home/ada", str(Path(sys.executable).parent))
        assert [value for value in (*private, str(work.root.parent), f"{Path.home()}/x") if value in text] == []
        assert all(part in text for part in ("$PAYMENT_KEY", "$DB_PASSWORD", "dev.db", "/api/users/1"))


async def test_check_names_a_task_that_holds_a_secret_without_repeating_it(project, agent):
    (project.root / ".env").write_text(f"DB_PASSWORD={PASSWORD}\nPOSTGRES_PASSWORD=postgres\n")
    await agent.call("write_investigation", task_id="clean", content="See postgres://user:password@host/db.")
    project.cli("check", env={"BLOB": UNNAMED})
    await agent.call("write_investigation", task_id="pasted", content=f"It is {PASSWORD}.")
    failure = {"check": "tests", "at": "", "output": f"assert '{UNNAMED}' == ''"}
    proof = {"verdict": "proved", "explanation": "", "concerns": [], "files": {}, "failure": failure}
    project.put("_archive/old/TASK.json", json.dumps({"status": "done", "closed": {"at": "", "proof": proof}}))

    report = project.cli("check", status=1, env={"BLOB": UNNAMED})

    assert "INVESTIGATION.md holds a secret: DB_PASSWORD" in report
    assert "TASK.json holds a secret: BLOB" in report
    assert ("clean" in report, PASSWORD in report, UNNAMED in report) == (False, False, False)


def is_stored(work, content):
    (probe := work.root.parent / "probe").write_text(content)
    name = work.project.git("hash-object", str(probe)).strip()
    return (work.project.store / ".local/objects" / name[:2] / name[2:]).exists()


@posix_only
async def test_a_snapshot_is_private_and_goes_with_the_last_task_that_needs_it(work):
    work.write("keys.txt", KEY)
    for task in "ab":
        await work.investigate(task)
    (work.root / "keys.txt").unlink()
    assert stat.S_IMODE((work.project.store / ".local/objects").stat().st_mode) == 0o700

    async with work.project.connect("all") as agent:
        await agent.call("delete_task", task_id="a")
        assert is_stored(work, KEY)
        await agent.call("delete_task", task_id="b")
    assert not is_stored(work, KEY)


async def test_what_no_task_lists_is_swept_later_and_an_open_tasks_base_is_not(work):
    work.write("app.py", base := PYTEST.comment + PYTEST.buggy)
    await work.begin()
    work.write("keys.txt", KEY)
    await work.agent.call("run_checks", task_id="t")
    (work.root / "keys.txt").unlink()
    assert is_stored(work, KEY)
    for path in (work.project.store / ".local/objects").glob("??/*"):
        os.utime(path, (0, 0))
    work.fix()

    assert await work.finish() == ("proved",)
    assert (is_stored(work, KEY), is_stored(work, base)) == (False, True)


async def test_an_archived_tasks_fix_is_not_lent_to_one_that_waited(work):
    await work.investigate("idle")
    await work.do({"app.py": PYTEST.fixed, PYTEST.tests: work.failing_tests})
    work.project.cli("archive", "t")
    await work.plan("idle")
    work.write("other.py", "a = 1\n")

    assert await work.finish("idle") == ("checked", "untested_change")
    assert work.files == ["other.py"]
