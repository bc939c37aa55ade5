"""A verdict claims no more than it has seen, then or later, and a long suite still gets one."""

import json
import os

import anyio
import pytest
from proof.harness import PYTEST, counting_test
from support.servers import posix_only

pytestmark = pytest.mark.anyio


@pytest.fixture
async def proved(work):
    work.start_from({"app.py": PYTEST.comment * 9 + PYTEST.buggy})
    work.project.git("checkout", "-b", "fix")
    assert await work.do({"app.py": PYTEST.comment * 9 + PYTEST.fixed, PYTEST.tests: work.failing_tests}) == ("proved",)
    return work


def out_of_date(work):
    return work.project.cli_data("show", "t")["proof"]["out_of_date"]


@pytest.mark.parametrize("commits", ["never", "with the task", "later"])
async def test_every_face_names_a_proved_file_that_was_edited_afterwards(proved, commits):
    assert out_of_date(proved) == []
    if commits == "later":
        proved.project.commit()
    proved.write("app.py", PYTEST.buggy)
    if commits != "never":
        proved.project.commit()

    assert out_of_date(proved) == ["app.py"]
    for brief in (True, False):
        assert "out of date: 'app.py'" in await proved.agent.call("resume_task", task_id="t", brief=brief)
    assert "out of date: 'app.py'" in proved.project.cli("show", "t")
    assert "out of date:** `app.py`" in proved.project.cli("summary", "t")


async def test_later_work_by_another_task_casts_no_doubt(proved):
    await proved.investigate("next")
    await proved.plan("next")
    proved.write("app.py", PYTEST.fixed + PYTEST.marks)
    assert out_of_date(proved) == []
    await proved.finish("next")
    assert out_of_date(proved) == []


@pytest.mark.parametrize(("into", "other"), [("main", "fix"), ("fix", "main")])
async def test_a_merge_casts_no_doubt(proved, into, other):
    proved.project.commit()
    proved.project.git("checkout", "main")
    proved.start_from({"app.py": "import os\n" + PYTEST.comment * 9 + PYTEST.buggy})
    proved.project.git("checkout", into)
    proved.project.git("merge", "--no-edit", other)

    assert out_of_date(proved) == []


async def test_a_cap_on_the_listed_files_changes_no_count_and_no_result(work):
    work.configure(more="[gates]\nproof_seconds = 3")
    many = {f"a/{number}.txt": "" for number in range(5_000)}
    assert await work.do(many | {"app.py": PYTEST.fixed, PYTEST.tests: work.failing_tests}) == ("proved",)
    assert "Changed 5002 files" in work.reply
    assert "t: proved" in work.verify()
    unlisted = next(path for path in many if path not in work.files)
    work.write(unlisted, "edited")
    assert out_of_date(work)
    work.write("app.py", PYTEST.buggy)
    assert out_of_date(work) == ["app.py"]


async def test_a_verdict_without_tests_shows_as_proved_by_exit_status_alone(project, agent):
    failure = {"check": "tests", "at": "2026-01-01", "output": "1 failed"}
    proof = {"verdict": "proved", "explanation": "It failed.", "concerns": [], "files": {}, "failure": failure}
    project.put("t/TASK.json", json.dumps({"status": "done", "closed": {"at": "2026-01-01", "proof": proof}}))

    for text in (
        await agent.call("resume_task", task_id="t"),
        project.cli("summary"),
        project.cli("show", "t", "--json"),
    ):
        assert "proved by exit status alone" in text
    assert "1 failed" in project.cli("summary")


async def test_finished_runs_are_not_repeated_until_a_file_changes_even_an_ignored_one(work, tmp_path):
    await work.investigate()
    await work.plan()
    work.write(".gitignore", ".env\n")
    work.fix()
    work.write(PYTEST.tests, work.failing_tests + counting_test(tmp_path, "runs"))
    await work.agent.set_item("t", "Fix", "done")
    assert "Completing now would give: proved" in await work.agent.call("run_checks", task_id="t")
    runs = (tmp_path / "runs").read_text()

    assert await work.finish() == ("proved",)
    assert (tmp_path / "runs").read_text() == runs

    work.write(".env", "PORT=2")
    work.project.cli("reopen", "t")
    await work.finish()
    assert (tmp_path / "runs").read_text() != runs


@posix_only
@pytest.mark.parametrize("passes", [True, False])
async def test_the_runs_go_on_when_the_client_gives_up_and_its_next_call_gets_their_result(work, tmp_path, passes):
    os.mkfifo(gate := tmp_path / "gate")
    work.configure(f"echo run >> {tmp_path}/starts; cat {gate}; {PYTEST.run}" + "; false" * (not passes))
    await work.investigate()
    await work.plan()
    work.fix()
    work.add_failing_test()
    await work.agent.set_item("t", "Fix", "done")

    async def give_up(*_progress):
        call.cancel()

    waited = []

    async def let_it_finish(_progress, _total, message):
        if "already running" in message and not waited:
            waited.append(message)
            await anyio.to_thread.run_sync(gate.write_text, "")

    async with work.project.spawn() as agent:
        with anyio.CancelScope() as call:
            await agent.client.call_tool("complete_task", {"task_id": "t"}, progress_callback=give_up)
        result = await agent.client.call_tool("complete_task", {"task_id": "t"}, progress_callback=let_it_finish)

    assert ("Verdict: proved" if passes else "exit status 1") in result.content[0].text
    assert (tmp_path / "starts").read_text() == "run\n"


@posix_only
async def test_a_run_that_nobody_waits_for_ends_once_the_code_changes(work):
    work.configure(f"grep -q abs app.py || sleep 500; {PYTEST.run}")
    await work.investigate()
    await work.plan()
    await work.agent.set_item("t", "Fix", "done")

    async def give_up(_progress, _total, message):
        if "(5 s)" in message:
            call.cancel()

    async with work.project.spawn() as work.agent:
        with anyio.CancelScope() as call:
            await work.agent.client.call_tool("complete_task", {"task_id": "t"}, progress_callback=give_up)
        work.fix()
        work.add_failing_test()
        assert await work.finish() == ("proved",)
