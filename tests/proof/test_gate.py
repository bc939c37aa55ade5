"""`gates.proof`, and checks with a folder or paths."""

import pytest
from support.people import trust_checks

pytestmark = pytest.mark.anyio


async def unproved(work, mode, run="true"):
    work.configure(run, more=f'[gates]\nproof = "{mode}"')
    await work.investigate()
    await work.plan()
    work.fix()
    await work.agent.set_item("t", "Fix", "done")


async def test_explain_wants_a_reason_and_records_it(work):
    await unproved(work, "explain")
    assert "unproved_reason" in await work.agent.refusal("complete_task", task_id="t", unproved_reason=" ")
    assert await work.finish(unproved_reason="A refactoring.") == ("checked",)
    assert work.proof["unproved_reason"] == "A refactoring."


async def test_with_require_only_a_person_completes_what_is_not_proved(work):
    await unproved(work, "require")
    work.project.git("config", "user.name", "The Maintainer")
    assert "only the user" in await work.agent.refusal("complete_task", task_id="t", unproved_reason="Trust me.")
    work.project.cli("complete", "t")
    proof = work.project.cli_data("show", "t")["proof"]
    assert (proof["files"], proof["unproved_reason"]) == (
        ["app.py"],
        "Trust me. Accepted without a proof by The Maintainer.",
    )


async def test_a_proved_task_passes_the_strictest_gate(work):
    work.configure(more='[gates]\nproof = "require"')
    await work.begin()
    work.fix()
    assert await work.finish() == ("proved",)


async def test_the_gate_covers_every_route_to_done(work):
    await unproved(work, "explain")
    async with work.project.connect("all") as agent:
        await agent.call("start_timer", task_id="t")
        await agent.call("create_task", title="Small")
        routes = [
            ("update_task", {"task_id": "t", "status": "done", "reason": "So"}),
            ("update_task_status", {"task_id": "small", "status": "done"}),
            ("stop_timer", {"task_id": "t"}),
            ("create_task", {"title": "New", "status": "done"}),
            ("bulk_create_tasks", {"tasks": [{"title": "New", "status": "done"}]}),
        ]
        for tool, arguments in routes:
            assert "proof" in (await agent.refusal(tool, **arguments)).replace("proved", "proof")
        assert "not proved" in work.project.cli("edit", "t", "--status", "done", status=1)
        assert (await agent.call("list_tasks", status="done")).startswith("0 tasks")


async def test_a_check_runs_in_its_folder_and_only_for_its_paths(work):
    work.write("web/index.js", "")
    checks = '[checks.web]\nrun = "ls index.js"\ncwd = "web"\npaths = ["web/"]\n'
    checks += '[checks.api]\nrun = "false"\npaths = ["api/"]\n'
    work.project.configure(checks)
    trust_checks(work.project)
    await work.investigate()
    await work.plan()
    work.write("web/index.js", "1")
    assert "failed" in await work.agent.call("run_checks", task_id="t", check="api")
    assert "only 'web', 'api'" in await work.agent.refusal("run_checks", task_id="t", check="nope")
    for wider in (checks.replace('cwd = "web"', 'cwd = "tests"'), checks.replace('"api/"', '"none/"')):
        work.project.configure(wider)
        assert "not trusted" in await work.agent.refusal("run_checks", task_id="t")
    work.project.configure(checks)
    assert await work.finish() == ("checked",)
    assert "Check 'web' passed.\nSkipped, as no changed file is in their paths: 'api'." in work.reply


@pytest.mark.parametrize("folder", ["..", "/tmp", "a/../..", "C:/x"])
async def test_a_checks_folder_must_be_inside_the_project(work, folder):
    work.project.configure(f'[checks.a]\nrun = "true"\ncwd = "{folder}"\n')
    assert "checks.a.cwd" in await work.agent.refusal("write_investigation", task_id="t")


async def test_evidence_names_the_tree_that_was_tested_whatever_git_status_is_set_to_show(work):
    work.project.git("config", "status.showUntrackedFiles", "no")
    await work.investigate()
    await work.plan()
    work.write("new.py", "pass\n")
    await work.finish()
    (evidence,) = work.project.json("t/TASK.json")["evidence"]
    work.project.git("rm", "-r", "--cached", ".tasks")
    work.project.git("add", "new.py")
    assert (evidence["tree"], evidence["uncommitted_changes"]) == (work.project.git("write-tree").strip(), True)


async def test_when_git_fails_the_evidence_claims_nothing(work):
    await work.investigate()
    await work.plan()
    (work.root / ".git/index").write_bytes(b"damaged" * 20)
    assert await work.finish() == ("checked",)
    assert "git failed" in work.reply
    assert "uncommitted_changes" not in work.project.json("t/TASK.json")["evidence"][0]


async def test_a_local_record_that_came_with_a_clone_is_not_believed(work):
    await work.begin()
    work.project.git("add", "--force", ".tasks/.local/tasks")
    work.fix()
    assert await work.finish() == ("checked",)
    assert ".local is committed" in work.reply


async def test_the_agents_summary_and_reason_outlast_a_failed_try_by_the_person(work):
    await unproved(work, "require", "test ! -e ../broken")
    await work.agent.refusal("complete_task", task_id="t", summary="Tidied.", unproved_reason="A refactoring.")
    work.write("../broken", "")
    work.write("app.py", "changed = 1\n")
    work.project.cli("complete", "t", status=1)
    (work.root / "../broken").unlink()

    work.project.cli("complete", "t")

    closed = work.project.json("t/TASK.json")["closed"]
    assert closed["summary"] == "Tidied."
    assert closed["proof"]["unproved_reason"].startswith("A refactoring. Accepted without a proof by")


async def test_a_person_gets_no_verdict_for_a_run_during_which_a_file_changed(work):
    await unproved(work, "require", "echo 'more = 1' >> app.py")
    assert "'app.py' changed while the checks ran" in work.project.cli("complete", "t", status=1)
    assert "closed" not in work.project.json("t/TASK.json")


async def test_the_files_that_init_writes_are_no_blocks(work):
    for client in ("claude-code", "codex", "gemini", "opencode"):
        work.project.cli("init", "--client", client, "--write")
    work.add_failing_test()
    work.fix()

    assert work.verify().endswith("; 1 of 1 block proved.\n")


async def test_qa_hears_of_the_untested_lines_that_the_last_run_found_until_the_code_changes(work, agent):
    await work.begin()
    work.write("app.py", "def size(n):\n    if n is None:\n        return 0\n    return abs(n)\n")
    await agent.call("add_checklist_item", task_id="t", task_label="Explain")
    assert "looked for once every item has been begun" in await agent.call("run_checks", task_id="t")
    for label in ("Fix", "Explain"):
        await agent.set_item("t", label, "done")

    assert "Next: Have those lines tested" in await agent.call("run_checks", task_id="t")
    assert "No test runs app.py:3" in await agent.call("resume_task", task_id="t")
    work.fix()
    assert "No test runs" not in await agent.call("resume_task", task_id="t")
