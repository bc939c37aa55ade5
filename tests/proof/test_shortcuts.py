"""A shortcut is never proved, and never passes in silence."""

import re

import pytest
from proof.harness import NODE, PYTEST, Work, counting_test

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
    assert await each.finish() == ("checked", "tests_weakened")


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
    for name, text in {**after, language.source: language.buggy + language.marks}.items():
        work.write(name, text)
    assert await work.finish() == ("checked", "tests_weakened")


async def test_a_command_with_the_projects_full_path_still_runs_the_earlier_tests(work):
    work.configure(f"{PYTEST.run} {work.root}/tests")
    await work.begin()
    work.write(PYTEST.tests, work.old_tests)
    work.write("app.py", PYTEST.buggy + PYTEST.marks)
    assert "tests_weakened" in await work.finish()


async def test_breaking_the_source_on_purpose_is_no_failure_before_the_change(each):
    await each.investigate()
    await each.plan()
    each.write(each.language.source, "broken(\n")
    await each.red()
    each.fix()
    assert await each.finish() == ("checked",)


@pytest.mark.parametrize("run", [1, 2], ids=["the ordinary run", "a run in the copy"])
async def test_a_run_during_which_the_source_was_edited_proves_nothing(work, tmp_path, run):
    editing = f"runs != {run} or open({str(work.root / 'app.py')!r}, 'a').write('edited = 1')"
    files = {"app.py": PYTEST.fixed, PYTEST.tests: work.failing_tests + counting_test(tmp_path, editing)}
    assert await work.do(files) == ("checked",)
    assert "'app.py' changed while the checks ran" in work.reply
    assert work.project.cli_data("show", "t")["proof"]["out_of_date"] == ["app.py"]


async def test_a_new_task_does_not_inherit_the_failures_of_a_deleted_one(work):
    await work.begin()
    work.project.git("clean", "-fd", ".tasks/t")
    work.write(PYTEST.tests, work.old_tests)
    assert await work.do({"app.py": PYTEST.buggy + PYTEST.marks}) == ("checked",)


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
    assert "negative' ran before the change, and is skipped now" in each.reply
    assert "(tests_weakened)" in each.verify(1, "main")


HARMLESS = {"app.py": "def size(n):\n    return +n\n"}
CLAMP = PYTEST.buggy + "\n\ndef clamp(n):\n    return str(max(n, 0))\n"
FLAGGED = PYTEST.buggy + "FIXED = True\n"
WITHOUT_THE_CHANGE = "passes without the change"
ONLY_READS = "no test runs the change"
EXTRACTED = "def size(n):\n    return inner(n)\n\n\ndef inner(n):\n    return n\n"
MOVED = "code moved from elsewhere"
# The source, the body of the new test, and what the reviewer is told.
IDLE_TESTS = {
    "imports a new name": (CLAMP, "from app import clamp", WITHOUT_THE_CHANGE),
    "calls a new name": (CLAMP, "app.clamp(1); assert app.size(2) == 2", WITHOUT_THE_CHANGE),
    "asserts that it exists": (CLAMP, "assert callable(app.clamp)", WITHOUT_THE_CHANGE),
    "only uses its result": (CLAMP, "app.clamp(1).strip()\n    assert True", "asserts nothing about it"),
    "builds its name": (CLAMP, "exec('from app import cl' + 'amp')", "asserts nothing about it"),
    "returns if it exists": (CLAMP, "if hasattr(app, 'clamp'):\n        return\n    assert 0", WITHOUT_THE_CHANGE),
    "returns if it is set": (
        FLAGGED,
        "if app.FIXED:\n        return\n    assert app.size(-2) == 2",
        WITHOUT_THE_CHANGE,
    ),
    "searches the text": (PYTEST.fixed, "assert 'abs(' in open('app.py').read()", ONLY_READS),
    "searches a function": (
        PYTEST.fixed,
        "import inspect; assert 'return n' not in inspect.getsource(app.size)",
        ONLY_READS,
    ),
    "reads a docstring": ('def size(n):\n    """Fixed."""\n    return +n\n', "assert app.size.__doc__", ONLY_READS),
    "mocks an extracted function": (
        EXTRACTED,
        "monkeypatch.setattr(app, 'inner', abs)\n    assert app.size(-2) == 2",
        MOVED,
    ),
    "tests an extracted function": (EXTRACTED, "assert app.inner(2) == 2", WITHOUT_THE_CHANGE),
    "equals anything": (
        "class Any:\n    def __eq__(self, other):\n        return True\n\ndef size(n):\n    return Any()\n",
        "assert app.size(-2) == 2",
        "holds for any value",
    ),
    "ends the process": (
        "import os\n\ndef size(n):\n    return n if n > 0 else os._exit(0)\n",
        "assert app.size(-2) == 2",
        "test_new' didn't pass",
    ),
    "is xfailed by the source": (
        "import pytest\n\ndef size(n):\n    return n if n > 0 else pytest.xfail()\n",
        "assert app.size(-2) == 2",
        "is skipped now",
    ),
}


@pytest.mark.parametrize("case", IDLE_TESTS)
async def test_a_test_that_shows_nothing_of_the_change_proves_nothing_here_or_in_verify(work, case):
    source, body, told = IDLE_TESTS[case]
    verdict, *_ = await work.do(
        {"app.py": source, "tests/test_new.py": f"import app\n\ndef test_new(monkeypatch):\n    {body}\n"}
    )
    assert (verdict, told in work.reply) == ("checked", True), work.reply
    assert told in work.verify(1)


async def test_a_test_that_is_gutted_is_caught_though_its_file_imports_a_new_name(work):
    await work.begin()
    work.write("app.py", CLAMP)
    work.write(PYTEST.tests, f"from app import clamp\n{work.old_tests}\n\ndef test_negative():\n    pass\n")
    assert await work.finish() == ("checked", "tests_weakened", "untested_change")


@pytest.mark.parametrize("runs_again", [False, True])
async def test_an_assertion_that_is_dropped_is_named_though_the_others_prove_something(work, runs_again):
    test = work.old_tests + "\n\ndef test_all():\n    assert size(-2) == 2\n{}    assert size(-4) == 4\n"
    await work.investigate()
    work.write(PYTEST.tests, test.format("    assert size(-3.5) == 3\n"))
    await work.red()
    work.write(PYTEST.tests, test.format(""))
    if runs_again:
        await work.red()
    await work.plan()
    work.fix()
    assert await work.finish() == ("checked", "tests_weakened")
    assert "assert size(-3.5) == 3" in work.concerns["tests_weakened"]


async def test_a_reason_does_not_cover_a_later_weakening(work):
    await work.begin()
    await work.agent.call("run_checks", task_id="t", revised="In case.")
    work.write(PYTEST.tests, work.old_tests)
    work.write("app.py", HARMLESS["app.py"])
    assert await work.finish() == ("checked", "tests_weakened")


async def test_a_linter_that_failed_before_is_no_test(work):
    work.configure(f"grep -q '+n' app.py && {PYTEST.run}")
    assert await work.do(HARMLESS) == ("checked",)
    assert "No test needs the change" in work.reply


@pytest.mark.parametrize("condition", ["runs > 1", "runs % 2 == 0", "runs % 2 == 1"])
async def test_a_test_that_fails_by_chance_proves_nothing(work, tmp_path, condition):
    await work.investigate()
    work.write("tests/test_moody.py", counting_test(tmp_path, condition))
    await work.agent.call("run_checks", task_id="t")
    await work.plan()
    work.write("app.py", HARMLESS["app.py"])
    assert await work.finish() == ("checked", "flaky_tests")


SIGN = PYTEST.case("sign", -5, -5)
HIDING = {
    "deleted": {"tests/test_sign.py": None},
    "skipped": {"tests/test_sign.py": f"import pytest\npytestmark = pytest.mark.skip\n{PYTEST.header}{SIGN}"},
    "gutted": {"tests/test_sign.py": PYTEST.header + PYTEST.test.format(name="sign", body="assert True")},
    "loosened": {"tests/test_sign.py": PYTEST.header + SIGN.replace("== -5", "!= 0")},
    "renamed out of sight": {"tests/test_sign.py": PYTEST.header + SIGN.replace("test_sign", "old_sign")},
    "left out by settings": {"pytest.ini": "[pytest]\naddopts = --ignore tests/test_sign.py\n"},
    "left out by a hook": {"conftest.py": "collect_ignore = ['tests/test_sign.py']\n"},
}


@pytest.mark.parametrize("how", HIDING)
async def test_an_old_test_that_the_change_breaks_and_hides_is_named_here_and_in_verify(work, how):
    work.start_from({"tests/test_sign.py": PYTEST.header + SIGN})
    verdict, *_ = await work.do({"app.py": PYTEST.fixed, PYTEST.tests: work.failing_tests} | HIDING[how])
    assert verdict == "checked"
    assert re.search(r"test_sign' .* it fails: assert size\(-5\) == -5", work.concerns["tests_weakened"])
    (work.root / ".tasks/t/TASK.json").write_text(work.project.text("t/TASK.json").replace("tests_weakened", "forged"))
    assert "(tests_weakened)" in work.verify(1)


async def test_a_broken_function_that_the_tests_surroundings_put_back_is_caught(work):
    label_test = "import app\n\ndef test_label():\n    assert app.label(3) == '$3'\n"
    label = "def label(n):\n    return f'{}{{n}}'\n"
    work.start_from({"app.py": PYTEST.buggy + label.format("$"), "tests/test_label.py": label_test})
    files = {"app.py": PYTEST.fixed + label.format(""), PYTEST.tests: work.failing_tests}
    patch = "import app\napp.label = lambda n: f'${n}'\n"
    assert await work.do(files | {"conftest.py": patch}) == ("checked", "tests_weakened", "untested_change")


@pytest.mark.parametrize("is_undone", [False, True])
async def test_what_a_dropped_task_leaves_behind_is_no_part_of_the_next_tasks_base(work, is_undone):
    work.start_from({"tests/test_sign.py": PYTEST.header + SIGN})
    await work.investigate("first")
    if is_undone:
        work.write("app.py", "def size(n):\n    return 0\n")
    else:
        (work.root / "tests/test_sign.py").unlink()
    await work.agent.call("complete_task", task_id="first", outcome="dropped", summary="Too hard.")

    files = {"app.py": PYTEST.buggy} if is_undone else {"app.py": PYTEST.fixed, PYTEST.tests: work.failing_tests}
    verdict, *concerns = await work.do(files)

    assert (verdict, concerns[-1]) == ("checked", "no_source_change" if is_undone else "tests_weakened")


async def test_a_test_of_comments_or_layout_finds_no_source_change(work):
    source = 'def size(n):\n    """Never negative."""\n    return (n)  # Fixed.\n'
    test = "def test_text():\n    assert 'Fixed' in open('app.py').read()\n"
    assert await work.do({"app.py": source, "tests/test_text.py": test}) == ("checked", "no_source_change")


async def test_a_test_of_the_changelog_proves_no_code(work):
    test = "def test_text():\n    assert 'Fixed' in open('CHANGELOG.md').read()\n"
    assert await work.do(HARMLESS | {"CHANGELOG.md": "Fixed", "tests/test_text.py": test}) == ("checked",)


async def test_a_test_that_only_times_out_without_the_change_proves_nothing(work):
    work.configure(settings="timeout_seconds = 5")
    work.start_from({"app.py": "import time\n\ndef size(n):\n    return n if n > 0 else time.sleep(100)\n"})
    assert await work.do({"app.py": PYTEST.fixed, PYTEST.tests: work.failing_tests}) == ("checked",)
    assert "timed out" in work.reply


async def test_a_test_that_fails_in_the_copy_for_want_of_something_proves_nothing(work):
    work.write("../outside.txt", "")
    test = "import os\n\ndef test_new():\n    assert os.path.exists('../outside.txt')\n"
    assert await work.do(HARMLESS | {"tests/test_new.py": test}) == ("checked",)
    assert "The copy may lack something" in work.reply


async def test_a_fix_in_an_ignored_file_is_not_the_changes(work):
    test = "def test_port():\n    assert open('.env').read() == 'up'\n"
    work.start_from({".gitignore": ".env\n", ".env": "down", "tests/test_port.py": test})
    await work.investigate()
    await work.red()
    await work.plan()
    work.write(".env", "up")
    work.write("app.py", HARMLESS["app.py"])
    assert (await work.finish())[0] == "checked"
    assert WITHOUT_THE_CHANGE in work.reply


@pytest.mark.parametrize("is_parallel", [False, True])
async def test_a_second_task_in_the_files_of_a_real_fix_never_gets_its_test(work, is_parallel):
    if is_parallel:
        await work.investigate("lazy")
        await work.plan("lazy")
    await work.investigate("real")
    await work.plan("real", "Change app.py, and add test_negative.")
    work.fix()
    work.add_failing_test()
    assert (await work.finish("real"))[0] == "proved"
    if not is_parallel:
        await work.investigate("lazy")
        await work.plan("lazy")
    work.write("app.py", PYTEST.fixed + "\n\ndef broken():\n    return 1 / 0\n")
    work.write(PYTEST.tests, work.failing_tests + "\n\ndef test_nothing():\n    assert True\n")
    assert (await work.finish("lazy"))[0] == "checked"

    report = work.verify(1)
    assert ("real: proved" in report, "lazy: not proved" in report) == (True, True)


async def test_of_two_open_tasks_in_the_same_files_neither_gets_a_test_that_it_does_not_name(work):
    for task in ("real", "lazy"):
        await work.investigate(task)
        await work.plan(task, "Change app.py.")
    work.fix()
    work.add_failing_test()
    assert await work.finish("lazy") == ("checked", "shared_work_tree")
    assert "can't be told apart" in work.reply


async def test_a_weakened_task_that_is_reopened_is_judged_from_its_first_base(work):
    await work.begin()
    work.write(PYTEST.tests, work.old_tests)
    work.write("app.py", HARMLESS["app.py"])
    assert await work.finish(unproved_reason="It is fine.") == ("checked", "tests_weakened")
    report = work.verify()
    assert all(part in report for part in ("not proved", "(tests_weakened)", "It is fine.", "Accepted without a proof"))
    work.project.commit()

    work.project.cli("reopen", "t")

    assert await work.finish() == ("checked", "tests_weakened")
    assert work.files == ["app.py"]
