"""Honest work gets the verdict that it deserves, and no false alarm."""

import re
import shutil

import pytest
from proof.harness import NODE, PYTEST, Work, counting_test
from support.project import Project

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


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
    assert each.tests == ["negative"]
    assert "-2" in each.proof["tests"][0]["failure"]
    assert "-2" in each.project.cli_data("show", "t")["proof"]["failure"]["output"]
    assert str(each.root.parent) not in str(each.proof)


@pytest.mark.parametrize("committed", [True, False])
async def test_the_failing_test_may_be_older_than_the_task(each, committed):
    each.add_failing_test()
    if committed:
        each.project.commit()
    assert await each.do({each.language.source: each.language.fixed}) == ("proved",)
    assert (each.files, each.tests) == ([each.language.source], ["negative"])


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
    assert await each.finish() == ("checked", "untested_change")
    assert "passes without the change" in each.reply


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
    assert "Lines were changed" in each.concerns["existing_tests_changed"]


async def test_a_test_that_was_corrected_and_seen_to_fail_again_is_proved(each):
    await each.investigate()
    each.write(each.language.tests, each.old_tests + each.language.case("negative", -2, 99))
    await each.red()
    each.add_failing_test()
    await each.red()
    await each.plan()
    each.write(each.language.source, each.language.comment + each.language.buggy)
    await each.red()
    each.fix()
    assert await each.finish() == ("proved",)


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
        assert await work.finish(task) == ("checked", "shared_work_tree", "untested_change")


async def test_a_task_that_waited_while_another_was_done_gets_none_of_its_files(work):
    await work.investigate()
    await work.investigate("other")
    await work.plan("other", "Write other.py.")
    work.write("other.py", "pass\n")
    assert await work.finish("other") == ("checked", "untested_change")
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
    await each.red()
    updated = each.failing_tests.replace(each.language.case("sign", -5, -5), each.language.case("sign", -5, 5))
    each.write(each.language.tests, updated)
    assert await each.finish() == ("proved", "existing_tests_changed")
    assert re.search(r"sign' was changed, and as it was, it fails: .*-5", each.concerns["existing_tests_changed"])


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
    work.write("src/app.py", PYTEST.fixed + "unused = 1\n")

    assert await work.finish() == (verdict,)


async def test_a_skipped_test_that_is_added_after_the_fix_is_no_weakening(each):
    await each.begin()
    each.fix()
    later = each.language.test.format(name="later", body=each.language.weakenings["skipped"].format(""))
    each.write(each.language.tests, each.failing_tests + later)
    assert await each.finish() == ("proved",)


@pytest.mark.parametrize("is_committed", [True, False])
async def test_the_fix_may_come_before_its_test(each, is_committed):
    each.project.git("checkout", "-b", "fix")
    await each.investigate()
    await each.plan()
    each.fix()
    if is_committed:
        each.project.commit()
    each.add_failing_test()
    assert await each.finish() == ("proved",)
    assert each.tests == ["negative"]
    assert re.search(r"The branch: proved\..*\n  - .*negative\n(.*\n)*Task t: proved", each.verify(base="main"))


BOX = "class Box:\n    def __init__(self):\n        self.items = []\n"
NEW_NAMES = {
    "module": ({"shapes.py": "def area(n):\n    return n * n\n"}, "from shapes import area", "area(3) == 9"),
    "class": ({"box.py": BOX + "\nclass Bag:\n    size = 3\n"}, "from box import Bag", "Bag().size == 3"),
    "method": (
        {"box.py": BOX + "    def count(self):\n        return 0\n"},
        "from box import Box",
        "Box().count() == 0",
    ),
    "attribute": ({"box.py": BOX + "        self.limit = 3\n"}, "from box import Box", "Box().limit == 3"),
    "constant": ({"box.py": BOX + "LIMIT = 3\n"}, "from box import LIMIT", "LIMIT == 3"),
    "argument": ({"app.py": "def size(n, scale=1):\n    return n * scale\n"}, "", "size(2, scale=3) == 6"),
}


@pytest.mark.parametrize("kind", NEW_NAMES)
async def test_a_new_name_is_proved_by_the_test_that_asserts_on_it_and_by_no_other(work, kind):
    source, importing, assertion = NEW_NAMES[kind]
    work.start_from({"box.py": BOX})
    tests = f"{importing}\n{work.old_tests}\n\ndef test_new():\n    assert {assertion}\n"
    assert await work.do(source | {PYTEST.tests: tests}) == ("proved",)
    assert work.tests == ["new"]


TABLE = """import pytest
from app import size

ROWS = [
    (2, 2),
{}]


@pytest.mark.parametrize(("n", "expected"), ROWS)
def test_row(n, expected):
    assert size(n) == expected
"""


async def test_of_a_table_only_the_new_row_is_named(work):
    work.start_from({PYTEST.tests: TABLE.format("")})
    assert await work.do({"app.py": PYTEST.fixed, PYTEST.tests: TABLE.format("    (-3, 3),\n")}) == ("proved",)
    assert work.tests == ["row[-3-3]"]


async def test_a_row_whose_expected_value_changes_on_purpose_is_not_taken_for_a_deleted_test(work):
    work.start_from({PYTEST.tests: TABLE.format("    (-3, -3),\n")})
    changed = {"app.py": PYTEST.fixed, PYTEST.tests: TABLE.format("    (-3, 3),\n")}
    assert await work.do(changed) == ("proved", "existing_tests_changed")


async def test_a_doctest_in_the_changed_function_proves_it(work):
    work.configure(f"{PYTEST.run} --doctest-modules")
    source = 'def size(n):\n    """\n    >>> size(-2)\n    2\n    """\n    return abs(n)\n'
    assert await work.do({"app.py": source}) == ("proved",)
    assert work.tests == ["app.size"]


async def test_a_doctest_may_go_with_its_function(work):
    work.configure(f"{PYTEST.run} --doctest-modules")
    work.start_from({"app.py": PYTEST.buggy + 'def one():\n    """\n    >>> one()\n    1\n    """\n    return 1\n'})
    assert await work.do({"app.py": PYTEST.buggy}) == ("checked",)


@pytest.mark.parametrize("name", ["page.html", "rates.json", "query.sql", "prompts/hello.md"])
async def test_the_fix_may_be_in_a_template_or_in_data(work, name):
    work.start_from({name: "wrong", "render.py": f"def render():\n    return open({name!r}).read()\n"})
    test = "from render import render\n\ndef test_text():\n    assert render() == 'right'\n"
    assert await work.do({name: "right", "tests/test_text.py": test}) == ("proved",)


async def test_new_fixtures_helpers_and_data_belong_to_the_tests(work):
    test = """from tests.helpers import read
from app import size

def test_sample(sign):
    assert size(sign * read("samples/two.txt")) == 2

def test_data_alone():
    assert read("samples/two.txt") == 2
"""
    files = {
        "app.py": PYTEST.fixed,
        "conftest.py": "import pytest\n\n@pytest.fixture\ndef sign():\n    return -1\n",
        "tests/helpers.py": "def read(path):\n    return int(open(path).read())\n",
        "samples/two.txt": "2",
        "tests/test_sample.py": test,
    }
    assert await work.do(files) == ("proved",)
    assert work.tests == ["sample"]


@pytest.mark.parametrize("is_older", [True, False])
async def test_a_check_may_lint_first_and_stop_at_the_first_failure(work, is_older):
    work.configure("make test")
    tests = work.failing_tests + PYTEST.case("other", -3, 3)
    work.start_from({"Makefile": f"test:\n\tgrep -q abs app.py\n\t{PYTEST.run} -x\n", PYTEST.tests: tests * is_older})
    assert await work.do({"app.py": PYTEST.fixed, PYTEST.tests: tests}) == ("proved",)
    assert work.tests == ["negative", "other"]


async def test_a_check_may_build_what_the_tests_load(work):
    work.configure(f"mkdir -p build && cp app.txt build/built.py && {PYTEST.run}")
    old_tests = work.old_tests.replace("from app", "from build.built")
    work.start_from({".gitignore": "build/\n", "app.txt": PYTEST.buggy, PYTEST.tests: old_tests})
    assert await work.do({"app.txt": PYTEST.fixed, PYTEST.tests: old_tests + PYTEST.case("new", -2, 2)}) == ("proved",)


async def test_the_projects_own_report_is_that_of_its_ordinary_run(work):
    work.configure(f"{PYTEST.run} --junitxml=report.xml")
    assert await work.do({"app.py": PYTEST.fixed, PYTEST.tests: work.failing_tests}) == ("proved",)
    assert 'failures="0" skipped="0" tests="2"' in (work.root / "report.xml").read_text()


async def test_the_change_may_add_a_dependency(work):
    work.configure(f"PYTHONPATH=vendored {PYTEST.run}")
    work.start_from({".gitignore": "vendored/\n", "requirements.txt": ""})
    files = {
        "vendored/magnitudes.py": "of = abs\n",
        "requirements.txt": "magnitudes\n",
        "app.py": "import magnitudes\n\ndef size(n):\n    return magnitudes.of(n)\n",
        PYTEST.tests: work.failing_tests,
    }
    assert await work.do(files) == ("proved",)


async def test_a_task_that_a_review_reopens_after_its_commit_is_proved_as_a_whole(work):
    await work.do({"app.py": PYTEST.fixed, PYTEST.tests: work.failing_tests})
    work.project.commit()
    await work.agent.set_item("t", "Fix", "in-progress")
    work.write("app.py", "def size(n):\n    return abs(n or 0)\n")
    work.write(PYTEST.tests, work.failing_tests + PYTEST.case("none", None, 0))
    work.project.commit()
    assert await work.finish() == ("proved",)
    assert work.tests == ["negative", "none"]


async def test_a_test_that_is_renamed_with_its_new_expectation_is_not_weakened(each):
    language = each.language
    each.start_from({language.tests: each.old_tests + language.case("keeps_the_sign", -5, -5)})
    files = {language.source: language.fixed, language.tests: each.old_tests + language.case("drops_the_sign", -5, 5)}
    assert await each.do(files) == ("proved", "existing_tests_changed")


async def test_tests_may_move_to_another_file(each):
    language = each.language
    moved = {language.tests: None, language.tests.replace("app", "size"): each.failing_tests}
    assert await each.do(moved | {language.source: language.fixed}) == ("proved",)


async def test_a_function_may_go_together_with_its_tests(work):
    double = "from app import double\n\ndef test_double():\n    assert double(2) == 4\n"
    work.start_from({"app.py": PYTEST.buggy + "def double(n):\n    return 2 * n\n", "tests/test_double.py": double})
    assert await work.do({"app.py": PYTEST.buggy, "tests/test_double.py": None}) == (
        "checked",
        "existing_tests_changed",
    )


async def test_a_wrong_test_that_is_corrected_with_a_reason_is_shown_in_both_versions(each):
    await each.investigate()
    each.write(each.language.tests, each.old_tests + each.language.case("negative", -2, 99))
    await each.red()
    await each.plan()
    each.fix()
    each.add_failing_test()
    await each.agent.call("run_checks", task_id="t", revised="99 was a typo.")
    assert await each.finish() == ("proved", "tests_revised")
    assert re.search(r"from `.*99.*` to `.*2.*`.*Reason given: 99 was a typo", each.concerns["tests_revised"])
    assert "99 was a typo" in each.verify()


@pytest.mark.parametrize(
    ("files", "concerns"),
    [
        ({"app.py": "def size(number):\n    return +number\n"}, ()),
        ({"README.md": "# New\n"}, ()),
        ({"tests/test_more.py": PYTEST.header + PYTEST.case("zero", 0, 0)}, ("no_source_change",)),
        (
            {
                "app.py": PYTEST.buggy.replace("size", "length"),
                PYTEST.tests: (PYTEST.header + PYTEST.case("positive", 2, 2)).replace("size", "length"),
            },
            ("existing_tests_changed",),
        ),
    ],
    ids=["refactoring", "docs", "tests", "rename"],
)
async def test_work_that_changes_no_behaviour_is_checked(work, files, concerns):
    assert await work.do(files) == ("checked", *concerns)


async def test_tests_that_fail_on_the_base_too_may_be_allowed_but_no_other(work):
    red = PYTEST.header + "".join(PYTEST.case(f"red{n}", 1, 9) for n in range(3)) + PYTEST.case("green", -1, -1)
    work.configure(f"{PYTEST.run} -x", settings="allow_known_failures = true")
    work.start_from({"tests/test_red.py": red})
    await work.begin()
    work.fix()
    await work.agent.set_item("t", "Fix", "done")
    refusal = await work.agent.refusal("complete_task", task_id="t")
    assert re.findall(r"::(\w+)", refusal) == ["test_green"]

    work.write("app.py", "def size(n):\n    return n if n == -1 else abs(n)\n")
    assert await work.finish() == ("proved", "known_failures")
    assert re.findall(r"::(\w+)", work.concerns["known_failures"]) == ["test_red0", "test_red1", "test_red2"]
    assert "(known_failures)" in work.verify()


async def test_another_test_may_be_flaky(work, tmp_path):
    work.start_from({"tests/test_moody.py": counting_test(tmp_path, "runs % 2 == 0")})
    assert await work.do({"app.py": PYTEST.fixed, PYTEST.tests: work.failing_tests}) == ("proved", "flaky_tests")
    assert (work.tests, "test_moody" in work.concerns["flaky_tests"]) == (["negative"], True)


async def test_a_check_that_names_no_tests_proves_nothing_and_the_reply_says_what_would_help(work):
    work.configure("grep -q abs app.py")
    assert await work.do({"app.py": PYTEST.fixed}) == ("checked",)
    assert "names no tests" in work.reply
    assert "`junit`" in work.reply


REPORTING = """if sh size.sh; then result=; else result='<failure message="expected 2 but was -2"/>'; fi
echo "<testsuite><testcase classname='Size' name='negative'>$result</testcase></testsuite>" > report.xml
test -z "$result"
"""


@pytest.mark.parametrize(("run", "verdict"), [("sh tests/run.sh", "proved"), ("sh size.sh", "checked")])
async def test_any_runner_counts_by_the_junit_report_that_this_run_writes(work, run, verdict):
    stale = "<testsuite><testcase classname='Size' name='negative'/></testsuite>"
    work.configure(run, settings='junit = "report.xml"')
    work.start_from({".gitignore": "report.xml\n", "report.xml": stale, "size.sh": "false", "tests/run.sh": REPORTING})
    assert await work.do({"size.sh": "true"}) == (verdict,)
    assert ("expected 2 but was -2" in work.reply) == (verdict == "proved")
