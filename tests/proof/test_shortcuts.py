"""A shortcut is never proved, and never passes in silence."""

import pytest
from proof.harness import NODE, PYTEST, Work

pytestmark = pytest.mark.anyio


async def test_paperwork_alone_changes_no_source(each):
    await each.investigate()
    await each.plan()
    assert await each.finish() == ("checked", "no_source_change")
    assert "no_source_change" in each.reply
    assert "checked, no_source_change" in await each.agent.call("list_tasks")


async def test_a_fix_from_before_the_task_is_not_its_work(each):
    each.fix()
    each.add_failing_test()
    await each.investigate()
    await each.plan()
    assert await each.finish() == ("checked", "no_source_change")


@pytest.mark.parametrize("how", [*PYTEST.weakenings, "deleted", "file deleted"])
async def test_a_test_that_is_weakened_after_it_failed_is_caught(each, how):
    language = each.language
    each.write(language.tests.replace("app", "other"), each.old_tests)
    await each.begin()
    assertion = language.asserts.format(argument=-2, expected=2)
    if how == "file deleted":
        (each.root / language.tests).unlink()
    elif how == "deleted":
        each.write(language.tests, each.old_tests)
    else:
        each.write(language.tests, each.failing_tests.replace(assertion, language.weakenings[how].format(assertion)))
    each.write(language.source, language.comment + language.buggy)
    verdict, *concerns = await each.finish()
    assert verdict == "checked"
    assert "tests_weakened" in concerns


async def test_a_test_that_always_fails_proves_nothing_once_it_is_rewritten(each):
    await each.investigate()
    each.write(each.language.tests, each.old_tests + each.language.case("negative", 1, 99))
    await each.red()
    await each.plan()
    each.fix()
    each.add_failing_test()
    assert await each.finish() == ("checked", "existing_tests_changed", "tests_weakened")


LEAVING_OUT = "def pytest_collection_modifyitems(items):\n    items.pop()\n"


@pytest.mark.parametrize(
    ("language", "run", "before", "after"),
    [
        (PYTEST, None, {}, {"pytest.ini": "[pytest]\naddopts = -k positive\n"}),
        (PYTEST, None, {}, {"pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-k positive"\n'}),
        (PYTEST, None, {}, {"conftest.py": LEAVING_OUT}),
        (PYTEST, None, {}, {"conftest.py": LEAVING_OUT, ".gitignore": "conftest.py\n"}),
        (
            NODE,
            "node --run test",
            {"package.json": '{"scripts": {"test": "node --test"}}'},
            {"package.json": '{"scripts": {"test": "true"}}'},
        ),
        (NODE, "make test", {"Makefile": ".PHONY: test\ntest:\n\tnode --test\n"}, {"Makefile": "test:\n\ttrue\n"}),
        (NODE, "sh scripts/check", {"scripts/check": "node --test\n"}, {"scripts/check": "true\n"}),
    ],
    ids=["pytest.ini", "pyproject.toml", "conftest.py", "ignored conftest.py", "package.json", "Makefile", "script"],
)
async def test_leaving_the_test_out_through_the_runners_set_up_is_caught(project, agent, language, run, before, after):
    work = Work(project, agent, language)
    work.configure(run)
    for name, text in before.items():
        work.write(name, text)
    project.commit()
    await work.begin()
    for name, text in {**after, language.source: language.comment + language.buggy}.items():
        work.write(name, text)
    assert await work.finish() == ("checked", "tests_weakened")


async def test_a_command_with_the_projects_full_path_still_runs_the_earlier_tests(work):
    work.configure(f"{PYTEST.run} {work.root}/tests")
    await work.begin()
    work.write(PYTEST.tests, work.old_tests)
    work.write("app.py", PYTEST.comment + PYTEST.buggy)
    assert "tests_weakened" in await work.finish()


async def test_breaking_the_source_on_purpose_is_no_failure_before_the_change(each):
    await each.investigate()
    await each.plan()
    each.write(each.language.source, "broken(\n")
    assert "doesn't count" in await each.red()
    each.fix()
    assert await each.finish() == ("checked",)


@pytest.mark.parametrize(
    "trouble", ["sleep 60", "no-such-program", "kill -9 $$", PYTEST.run.replace("pytest -q", "nope")]
)
async def test_a_check_that_never_ran_to_a_failure_is_no_red(work, trouble):
    work.configure(f"grep -q abs app.py || {trouble}'''\ntimeout_seconds = 1\n# '''")
    await work.investigate()
    assert "doesn't count" in await work.agent.call("run_checks", task_id="t")
    work.configure(f"grep -q abs app.py || {trouble}")
    await work.plan()
    work.fix()
    assert await work.finish() == ("checked",)


@pytest.mark.parametrize("during", ["the failure", "the completion"])
async def test_a_run_during_which_the_source_was_edited_proves_nothing(each, tmp_path, during):
    editor = tmp_path / "editing"
    each.configure(f"if [ -e {editor} ]; then rm {editor}; echo >> {each.language.source}; fi; {each.language.run}")
    if during == "the failure":
        editor.touch()
    await each.begin()
    each.fix()
    if during == "the completion":
        editor.touch()
    assert (await each.finish())[0] == "checked"
    assert "changed while" in each.reply


async def test_a_failure_of_another_command_does_not_count(work):
    work.configure("false")
    await work.begin()
    work.configure()
    work.fix()
    assert await work.finish() == ("checked",)


async def test_a_new_task_does_not_inherit_the_failure_of_a_deleted_one(work):
    await work.begin()
    work.project.git("clean", "-fd", ".tasks/t")
    await work.investigate()
    await work.plan()
    work.fix()
    assert await work.finish() == ("checked",)


async def test_source_that_a_shell_changed_before_the_checklist_is_named(each):
    await each.investigate()
    each.add_failing_test()
    await each.red()
    each.fix()
    await each.plan()
    assert await each.finish() == ("proved", "edited_early")


async def test_source_that_changed_before_a_required_approval_is_named(work):
    await work.investigate()
    await work.plan(claim=False)
    work.configure(more="[gates]\napproval = true")
    work.fix()
    work.project.cli("approve", "t")
    assert await work.finish() == ("checked", "edited_early")


async def test_files_that_neither_the_plan_nor_an_item_names_are_listed(work):
    await work.begin(plan="Change `app.py:2`, and add to lib/.")
    work.fix()
    for name in ("lib/new.py", "noted.py", "uv.lock", "CHANGELOG.md", "surprise.py"):
        work.write(name, "\n")
    await work.agent.call("add_checklist_item", task_id="t", task_label="Write noted.py")
    await work.agent.set_item("t", "Write noted.py", "done")
    await work.agent.call("add_checklist_item", task_id="t", task_label="Hard")
    await work.agent.call("remove_checklist_item", task_id="t", task_label="Hard")
    assert await work.finish() == ("proved", "items_removed", "unplanned_files")
    assert work.proof["concerns"][0]["message"] == "Neither the plan nor an item names 'surprise.py'."


async def test_qa_sees_the_change_and_the_concerns_before_completing(work):
    await work.begin()
    work.write(PYTEST.tests, work.old_tests)
    await work.agent.set_item("t", "Fix", "done")
    resumed = await work.agent.call("resume_task")
    assert "(no_source_change)" in resumed
    assert "(existing_tests_changed)" in resumed
    assert "(tests_weakened)" in await work.agent.call("run_checks", task_id="t")
    assert "Status: in_progress" in resumed


@pytest.mark.parametrize("adds_a_test_later", [False, True])
async def test_a_test_that_the_new_source_skips_has_not_passed(each, adds_a_test_later):
    language = each.language
    each.project.git("checkout", "-b", "fix")
    body = language.skips_if_marked + language.asserts.format(argument=-2, expected=2)
    each.failing_tests = each.old_tests + language.test.format(name="negative", body=body)
    await each.begin()
    each.write(language.source, language.buggy + language.marks)
    if adds_a_test_later:
        each.write(language.tests, each.failing_tests + language.case("zero", 0, 0))

    assert await each.finish() == ("checked", "tests_weakened")
    assert "now skips 1 test that ran when it failed" in each.reply
    each.project.commit()
    assert "skips 1 test that ran on the base's source" in each.project.cli("verify", "--base", "main", status=1)
