"""Which part of a change each test holds. A comment at the end of a line names the state that it must get."""

import re

import pytest
from proof.harness import PYTEST, marked_states, states_of

pytestmark = pytest.mark.anyio

PARSE = "\n\ndef parse(text):\n    return int(text)\n"
PARSE_TEST = "\n\ndef test_parse():\n    from app import parse\n    assert parse('1') == 1\n"
FIXED = "def size(n):\n    return abs(n)  # proved\n"
CHANGES = {
    "a log line": "import logging\n\ndef size(n):\n    logging.debug(n)  # run\n    return abs(n)  # proved\n" + PARSE,
    "a refactoring beside it": FIXED
    + "\n\ndef parse(text):\n    number = int(text)  # run\n    return number  # run\n",
    "a second fix": FIXED
    + "\n\ndef parse(text):\n    if not text:\n        return 0  # untested\n    return int(text)\n",
    "a new except branch": FIXED
    + "\n\ndef parse(text):\n    try:  # run\n        return int(text)\n"
    + "    except ValueError:\n        return 0  # untested\n",
    "a function that nothing calls": FIXED
    + PARSE
    + "\n\ndef half(n):  # untested\n    n /= 2  # untested\n    return n  # untested\n",
    "a new variable": "def size(n):\n    sign = -1 if n < 0 else 1  # proved\n    return n * sign  # proved\n" + PARSE,
    "a new branch": "def size(n):\n    if n < 0:  # proved\n        return -n  # proved\n    return n\n" + PARSE,
    "comments, imports, types and a move": '"""Sizes."""\nimport os\n\n\n'
    + "def parse(text: str) -> int:\n    return int(text)\n\n\n"
    + FIXED,
}


@pytest.fixture
def work(work):
    work.old_tests, work.failing_tests = work.old_tests + PARSE_TEST, work.failing_tests + PARSE_TEST
    work.start_from({"app.py": PYTEST.buggy + PARSE, PYTEST.tests: work.old_tests})
    return work


@pytest.mark.parametrize("case", CHANGES)
async def test_each_changed_line_is_proved_run_or_untested(work, case):
    verdict, *concerns = await work.do({"app.py": CHANGES[case], PYTEST.tests: work.failing_tests})

    assert states_of(work.proof, "app.py") == marked_states(CHANGES[case])
    assert (verdict, concerns) == ("proved", ["untested_change"] * ("untested" in CHANGES[case]))
    assert {test for block in work.proof["blocks"] for test in block["tests"]} == {f"{PYTEST.tests}::test_negative"}


async def test_every_face_says_how_much_is_proved_and_the_agent_hears_it_first(work):
    await work.investigate()
    await work.plan()
    work.write("app.py", CHANGES["a second fix"])
    work.add_failing_test()
    assert "No test runs app.py:7. (untested_change)" in await work.agent.call("run_checks", task_id="t")

    await work.finish()

    calls = [("list_tasks", {}), ("resume_task", {"task_id": "t"}), ("resume_task", {"task_id": "t", "brief": True})]
    texts = [await work.agent.call(tool, **arguments) for tool, arguments in calls]
    for text in (work.reply, *texts, *map(work.project.cli, ("summary", "list")), work.verify()):
        assert "1 of 2 blocks has no test" in text


async def test_a_deleted_guard_that_no_test_misses_is_shown_where_it_stood(work):
    guarded = PARSE.replace("    return", "    if text is None:\n        return 0\n    return")
    work.start_from({"app.py": PYTEST.buggy + guarded})
    source = FIXED + PARSE.replace("(text)\n", "(text)  # run\n")

    assert await work.do({"app.py": source, PYTEST.tests: work.failing_tests}) == ("proved",)
    assert states_of(work.proof, "app.py") == marked_states(source)


async def test_an_old_branch_under_a_new_condition_is_not_new_code(work):
    before = "\n\ndef parse(text):\n    if text == '-':\n        return None\n    return int(text)\n"
    after = (
        "\n\ndef parse(text):\n    if text in ('-', '?'):  # run\n        return None\n"
        "    elif not text:\n        return 0  # untested\n    return int(text)\n"
    )
    work.start_from({"app.py": PYTEST.buggy + before})

    await work.do({"app.py": FIXED + after, PYTEST.tests: work.failing_tests})

    assert states_of(work.proof, "app.py") == marked_states(FIXED + after)


async def test_an_old_branch_is_known_by_its_body_when_one_before_it_goes_and_one_after_it_comes(work):
    kept = "        text = text.strip()\n        return None\n"
    before = f"\n\ndef parse(text):\n    if text == '?':\n        pass\n    elif text == '-':\n{kept}"
    after = (
        f"\n\ndef parse(text):\n    if text in ('-', '?'):  # run\n{kept}"
        "    elif not text:\n        return 0  # untested\n"
    )
    work.start_from({"app.py": PYTEST.buggy + before + "    return int(text)\n"})
    source = FIXED + after + "    return int(text)\n"

    await work.do({"app.py": source, PYTEST.tests: work.failing_tests})

    assert states_of(work.proof, "app.py") == marked_states(source)


async def test_a_tests_own_words_not_found_are_no_missing_program(work):
    body = "assert size(-2) == 2, 'size: not found in the table'"
    tests = work.old_tests + PYTEST.test.format(name="negative", body=body)

    await work.do({"app.py": CHANGES["a log line"], PYTEST.tests: tests})

    assert states_of(work.proof, "app.py") == marked_states(CHANGES["a log line"])


async def test_an_older_test_may_be_the_one_that_needs_a_block(work):
    source = "def size(n):\n    if n > 0:\n        return n\n\n    return -n\n" + PARSE
    await work.do({"app.py": source, PYTEST.tests: work.failing_tests})
    assert [block["tests"] for block in work.proof["blocks"]] == [
        [f"{PYTEST.tests}::test_positive"],
        [f"{PYTEST.tests}::test_negative"],
    ]


async def test_a_rename_is_no_block_and_neither_is_a_generated_file(work):
    files = {
        "app.py": FIXED + PARSE.replace("parse", "read"),
        "stubs.py": "# Code generated by a tool. DO NOT EDIT.\ndef stub():\n    return 1\n",
        "uv.lock": "x",
        PYTEST.tests: work.failing_tests.replace("import parse", "import read as parse"),
    }
    await work.do(files)
    assert [(block["path"], block["start"]) for block in work.proof["blocks"]] == [("app.py", 2)]


async def test_what_the_budget_or_the_parser_does_not_reach_is_not_guessed(work):
    work.configure(more="[gates]\nproof_seconds = 0")
    files = {"app.py": CHANGES["a second fix"], "tool.rb": "puts 1\n", PYTEST.tests: work.failing_tests}

    assert await work.do(files) == ("proved",)
    assert [block["state"] for block in work.proof["blocks"]] == ["not_tried"] * 3


async def test_a_block_without_which_a_test_never_ends_is_proved(work):
    loop = "    while result < -n:\n        abs(n)\n        result += 1\n"
    source = f"def size(n):\n    result = n\n{loop}    return result\n"

    assert await work.do({"app.py": source + PARSE, PYTEST.tests: work.failing_tests}) == ("proved",)
    assert [states_of(work.proof, "app.py")[line] for line in (4, 5)] == ["run", "proved"]


@pytest.mark.parametrize(
    ("branch", "assertion", "is_special"),
    [
        ('text == "1h30m":\n        return 5400', "parse('1h30m') == 5400", True),
        ("not text:\n        return 0", "parse('') == 0", False),
        ('text == "utf-8":\n        return len(text) + 3', "parse('utf-8') == 8", False),
    ],
)
async def test_code_that_answers_the_tests_input_with_its_expectation_is_pointed_out(
    work, branch, assertion, is_special
):
    source = PYTEST.buggy + PARSE.replace("    return", f"    if {branch}\n    return")
    test = f"from app import parse\n\ndef test_new():\n    assert {assertion}\n"

    assert await work.do({"app.py": source, "tests/test_new.py": test}) == ("proved", *["special_cased"] * is_special)
    assert bool(re.search(r"app.py:6 answers", work.reply)) == is_special


async def test_the_summary_traces_each_item_to_its_tests_and_a_wrong_name_is_refused(work):
    await work.investigate()
    await work.plan()
    work.write("app.py", FIXED + PARSE)
    skipped = "\n\ndef test_later():\n    import pytest\n    pytest.skip()\n"
    work.write(PYTEST.tests, work.failing_tests + skipped)
    await work.agent.call("add_checklist_item", task_id="t", task_label="Explain")
    await work.agent.set_item("t", "Explain", "done")
    for name, told in {
        "test_negatve": "Similar: 'test_negative'",
        "tive": "any of",
        "test_later": "didn't pass",
    }.items():
        await work.agent.set_item("t", "Fix", "done", tests=[name])
        refusal = await work.agent.refusal("complete_task", task_id="t")
        assert (f"'{name}'" in refusal, told in refusal) == (True, True)

    await work.agent.set_item("t", "Fix", "done", tests=["test_positive", "negative"])
    await work.finish()

    summary = work.project.cli("summary")
    assert re.search(r"Fix.*::test_negative` \(failed before\), .*::test_positive` \(did not fail before\)", summary)
    assert "Explain — no test named" in summary
