"""Honest work gets the verdict that it deserves, and no false alarm."""

import shutil

import pytest
from proof.harness import NODE, PYTEST, Work
from support.project import Project

pytestmark = pytest.mark.anyio


def colleague_commits(work, tmp_path, files):
    """In a clone of their own. Returns its path."""
    clone = Project(tmp_path / "colleague")
    if not (clone.root / ".git").exists():
        clone.git("clone", str(work.root), ".")
    for name, text in files.items():
        (clone.root / name).write_text(text, "utf-8")
    clone.commit("Theirs")
    return str(clone.root)


async def test_a_test_that_fails_and_then_passes_proves_the_change(each):
    await each.begin()
    each.fix()
    assert await each.finish() == ("proved",)
    assert each.files == sorted([each.language.source, each.language.tests])
    assert "Verdict: proved" in each.reply
    assert "negative" in each.proof["failure"]["output"] or "actual: -2" in each.proof["failure"]["output"]
    assert str(each.root.parent) not in str(each.proof)


@pytest.mark.parametrize("committed", [True, False])
async def test_the_failing_test_may_be_older_than_the_task(each, committed):
    each.add_failing_test()
    if committed:
        each.project.commit()
    await each.investigate()
    await each.red()
    await each.plan()
    each.fix()
    assert await each.finish() == ("proved",)
    assert each.files == [each.language.source]


async def test_the_work_may_be_in_several_commits_on_a_branch_that_is_then_merged(each):
    await each.begin()
    each.project.git("checkout", "-b", "fix")
    each.project.commit("Test")
    each.fix()
    each.project.commit("Fix")
    each.project.git("checkout", "main")
    each.project.git("merge", "--no-ff", "fix")
    assert await each.finish() == ("proved",)
    assert each.files == sorted([each.language.source, each.language.tests])


@pytest.mark.parametrize("language", [PYTEST, NODE], ids=["pytest", "node"])
@pytest.mark.parametrize("is_committed", [True, False])
async def test_the_project_may_be_a_subfolder_and_the_repository_need_have_no_commit(tmp_path, language, is_committed):
    outer = Project(tmp_path / "mono repo")
    project = Project(outer.root / "services/ä shop")
    async with project.connect() as agent:
        work = Work(project, agent, language)
        outer.commit() if is_committed else outer.git("init")
        await work.begin()
        work.fix()
        work.write(language.tests, work.failing_tests + language.case("more", -3, 3))
        work.write("../other.py", "Somebody else's")
        assert await work.finish() == ("proved",)
    assert work.files == sorted([language.source, language.tests])


async def test_tests_that_are_added_after_the_fix_may_need_ignored_folders(each):
    each.write(".gitignore", ".venv/\nnode_modules/\ndata/\n")
    for folder in (".venv", "node_modules", "data"):
        each.write(f"{folder}/needed", "")
    each.configure(f"ls .venv/needed node_modules/needed data/needed && {each.language.run}")
    await each.begin()
    each.fix()
    each.write(each.language.tests, each.failing_tests + each.language.case("more", -3, 3))
    assert await each.finish() == ("proved",)


async def test_a_package_that_is_installed_editable_is_proved(work, tmp_path, monkeypatch):
    work.write(".gitignore", ".venv/\n")
    work.write(".venv/sitecustomize.py", f"import sys; sys.path.append({str(work.root / 'src')!r})")
    monkeypatch.setenv("PYTHONPATH", ".venv")
    (work.root / "app.py").unlink()
    work.write("src/app.py", PYTEST.buggy)
    await work.begin()
    work.write("src/app.py", PYTEST.fixed)
    work.write(PYTEST.tests, work.failing_tests.replace("import size", "import size, __doc__"))
    assert await work.finish() == ("proved",)


async def test_a_check_that_cannot_run_in_a_copy_is_not_mistaken_for_weakened_tests(each):
    each.configure(f"test -d .git && {each.language.run}")
    await each.begin()
    each.fix()
    each.write(each.language.tests, each.failing_tests + each.language.case("more", -3, 3))
    assert await each.finish() == ("checked",)
    assert "can't run in a scratch copy" in each.reply


async def test_the_persons_earlier_edits_are_not_the_tasks_and_git_is_only_read(each):
    each.write("staged.py", "a = 1\n")
    each.project.git("add", "staged.py")
    each.write("staged.py", "a = 2\n")
    each.write("untracked.py", "")
    (each.root / "huge.bin").write_bytes(bytes(range(256)) * 30_000)
    before = {path: path.read_bytes() for path in (each.root / ".git").rglob("*") if path.is_file()}
    await each.begin(plan=f"Change {each.language.source}.")
    each.fix()
    each.write(each.language.tests, each.failing_tests + each.language.case("more", -3, 3))
    assert await each.finish() == ("proved",)
    assert each.files == sorted([each.language.source, each.language.tests])
    assert {path: path.read_bytes() for path in (each.root / ".git").rglob("*") if path.is_file()} == before
    assert not list(each.project.store.rglob(each.project.git("hash-object", "huge.bin")[2:40]))


@pytest.mark.parametrize("how", ["--ff-only", "--no-rebase", "--rebase"])
async def test_other_peoples_commits_are_not_the_tasks(each, tmp_path, how):
    language = each.language
    theirs = {"other.py": "a = 1\n"}
    if how != "--ff-only":  # Also in a file that the task changes.
        each.write(language.source, language.comment * 9 + language.buggy)
        each.project.commit()
        theirs[language.source] = "\n" + language.comment * 9 + language.buggy
    clone = colleague_commits(each, tmp_path, theirs)
    await each.begin(plan=f"Change {language.source}.")
    each.write(language.source, language.comment * 9 + language.fixed)
    if how != "--ff-only":
        each.project.commit()
    each.project.git("pull", "--no-edit", how, clone, "main")
    assert await each.finish() == ("proved",)
    assert each.files == sorted([language.source, language.tests])


async def test_a_fix_that_arrives_by_pull_is_not_the_tasks_proof(each, tmp_path):
    clone = colleague_commits(each, tmp_path, {each.language.source: each.language.fixed})
    await each.begin()
    each.project.git("pull", clone, "main")
    each.write("useless.py", "a = 1\n")
    assert await each.finish() == ("checked",)
    assert "run_checks" in each.reply


@pytest.mark.parametrize("is_committed", [True, False])
async def test_what_a_check_leaves_in_the_tree_changes_nothing(each, is_committed):
    each.configure(f"echo $$ > run.log; mkdir -p coverage; echo $$ > coverage/sorter.js; {each.language.run}")
    if is_committed:
        each.write("run.log", "From an earlier run")
        each.project.commit()
    await each.begin(plan=f"Change {each.language.source}.")
    each.fix()
    assert await each.finish() == ("proved",)
    assert each.files == sorted([each.language.source, each.language.tests])


async def test_changing_behaviour_on_purpose_is_proved_and_names_the_rewritten_test(each):
    await each.investigate()
    each.write(each.language.tests, each.language.header + each.language.case("positive", -2, 2))
    await each.red()
    await each.plan()
    each.fix()
    assert await each.finish() == ("proved", "existing_tests_changed")
    assert each.language.tests in each.proof["concerns"][0]["message"]


async def test_a_test_that_was_corrected_and_seen_to_fail_again_is_proved(each):
    await each.investigate()
    each.write(each.language.tests, each.old_tests + each.language.case("negative", -2, 99))
    await each.red()
    each.add_failing_test()
    await each.red()
    await each.plan()
    each.write(each.language.source, each.language.comment + each.language.buggy)
    assert "An earlier failure does" in await each.red()
    each.fix()
    assert await each.finish() == ("proved",)


@pytest.mark.parametrize("name", ["README.md", "helper.py"])
async def test_docs_or_a_refactoring_are_checked(each, name):
    await each.investigate()
    await each.plan()
    each.write(name, "# New\n")
    assert await each.finish() == ("checked",)
    assert "No check was seen to fail" in each.reply


async def test_a_new_version_in_the_package_file_is_source_like_any_other(work):
    work.write("pyproject.toml", '[project]\nversion = "1"\n[tool.pytest.ini_options]\n')
    work.project.commit()
    await work.investigate()
    work.write("tests/test_version.py", "def test_it():\n    assert '\"2\"' in open('pyproject.toml').read()\n")
    await work.red()
    await work.plan()
    work.write("pyproject.toml", '[project]\nversion = "2"\n[tool.pytest.ini_options]\n')
    assert await work.finish() == ("proved",)


async def test_without_git_it_is_checked_and_says_why(each):
    shutil.rmtree(each.root / ".git")
    await each.begin()
    each.fix()
    assert await each.finish() == ("checked",)
    assert "not in a git repository" in each.reply


@pytest.mark.parametrize("test_is_older", [True, False])
async def test_tests_inside_the_source_cannot_be_run_apart(work, test_is_older):
    tests = "\n#[cfg(test)]\nmod tests { /* wants abs */ }\n"
    work.configure("! grep -q 'wants abs' lib.rs || grep -q 'n.abs()' lib.rs")
    work.write("lib.rs", "fn size(n: i32) { n }\n" + (tests if test_is_older else ""))
    work.project.commit()
    await work.investigate()
    work.write("lib.rs", "fn size(n: i32) { n }\n" + tests)
    await work.red()
    await work.plan()
    work.write("lib.rs", "fn size(n: i32) { n.abs() }\n" + tests.replace("*/", "and more */"))
    assert await work.finish() == ("checked",)
    assert "lib.rs" in work.proof["explanation"]


async def test_with_no_check_or_by_force_it_is_unchecked(work):
    await work.begin()
    work.project.cli("complete", "t", "--force")
    forced = work.project.cli_data("show", "t")["proof"]
    assert (forced["verdict"], [c["kind"] for c in forced["concerns"]]) == ("unchecked", ["no_source_change"])
    work.project.configure("")
    await work.investigate("u")
    await work.plan("u")
    work.fix()
    assert await work.finish("u") == ("unchecked",)


@pytest.mark.parametrize("claim", [True, False])
async def test_two_tasks_at_once_share_the_work_tree_and_nobody_guesses(work, claim):
    for task in "ab":
        await work.investigate(task)
        await work.plan(task, f"Write {task}.py.", claim=claim)
    for task in "ab":
        work.write(f"{task}.py", "pass\n")
    for task in "ab":
        assert await work.finish(task) == ("checked", "shared_work_tree")


async def test_a_task_that_waited_while_another_was_done_gets_none_of_its_files(work):
    await work.investigate()
    await work.investigate("other")
    await work.plan("other", "Write other.py.")
    work.write("other.py", "pass\n")
    assert await work.finish("other") == ("checked",)
    work.project.commit()
    work.add_failing_test()
    await work.red()
    await work.plan(text="Change app.py.")
    work.fix()
    assert await work.finish() == ("proved",)
    assert work.files == ["app.py", "tests/test_app.py"]


async def test_a_reopened_task_keeps_its_proof_and_not_what_was_committed_meanwhile(work):
    await work.begin(plan="Change app.py.")
    work.fix()
    await work.finish(summary="The first time.")
    work.write("later.md", "Unrelated")
    work.project.commit()
    assert "reopened" in await work.agent.set_item("t", "Fix", "in-progress")
    work.write("app.py", PYTEST.comment + PYTEST.fixed)
    assert await work.finish(summary="The second time.") == ("proved",)
    assert work.files == ["app.py", "tests/test_app.py"]
    assert "The first time." in await work.agent.call("resume_task", task_id="t")


async def test_an_old_assertion_that_is_updated_after_the_fix_is_not_called_a_weakened_test(each):
    old = each.old_tests + each.language.case("sign", -5, -5)
    each.write(each.language.tests, old)
    each.project.commit()
    each.failing_tests = old + each.language.case("negative", -2, 2)
    await each.begin()
    each.fix()
    updated = each.failing_tests.replace(each.language.case("sign", -5, -5), each.language.case("sign", -5, 5))
    each.write(each.language.tests, updated)
    assert await each.finish() == ("checked", "existing_tests_changed")
    assert "Older tests" in each.reply


@pytest.mark.parametrize(("is_fixed", "verdict"), [(True, "proved"), (False, "checked")])
async def test_a_package_installed_after_the_failure_does_not_count_as_the_fix(work, is_fixed, verdict):
    site = ".venv/lib/python3/site-packages"
    work.write(".gitignore", ".venv/\n")
    work.write(f"{site}/other.py", "")
    work.write("conftest.py", f"import site\nsite.addsitedir({site!r})\n")
    (work.root / "app.py").unlink()
    work.write("src/app.py", PYTEST.buggy if is_fixed else PYTEST.fixed)
    await work.begin()

    work.write(f"{site}/app.pth", f"{work.root / 'src'}\n")
    work.write("src/app.py", PYTEST.fixed + PYTEST.comment)

    assert await work.finish() == (verdict,)


async def test_replies_ask_for_the_failing_test_until_one_was_seen(work, agent):
    assert "call run_checks" in await agent.call("write_investigation", task_id="t", content="It is negative.")
    await work.plan()
    assert "No check was seen to fail yet" in await agent.call("resume_task")

    work.add_failing_test()
    await work.red()

    assert "No check was seen to fail yet" not in await agent.call("resume_task")


async def test_a_skipped_test_that_is_added_after_the_fix_is_no_weakening(each):
    await each.begin()
    each.fix()
    later = each.language.test.format(name="later", body=each.language.weakenings["skipped"].format(""))
    each.write(each.language.tests, each.failing_tests + later)
    assert await each.finish() == ("proved",)


async def test_a_failure_after_only_the_changelog_was_edited_is_said_to_count(work):
    await work.investigate()
    work.write("CHANGELOG.md", "- Sizes are never negative.\n")
    work.add_failing_test()
    assert "Recorded as the failure" in await work.red()
    await work.plan()
    work.fix()
    assert await work.finish() == ("proved",)


async def test_a_test_that_cannot_be_imported_counts_with_a_word_of_caution(work):
    await work.investigate()
    work.add_failing_test()
    assert "could not be imported" not in await work.red()
    work.write(work.language.tests, "from app import magnitude\n" + work.failing_tests)
    reply = await work.red()
    assert "Recorded as the failure" in reply
    assert "could not be imported" in reply


async def test_the_agent_is_told_to_show_the_failure_again_once_the_check_has_changed(work):
    await work.begin()
    assert "No check was seen to fail yet" not in await work.agent.call("resume_task", task_id="t")
    work.configure(f"{work.language.run} -x")
    assert "No check was seen to fail yet" in await work.agent.call("resume_task", task_id="t")
