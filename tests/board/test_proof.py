import anyio
import pytest
from playwright.async_api import expect
from proof.harness import PYTEST, TASK, Work

pytestmark = pytest.mark.anyio


@pytest.fixture
def work(project, agent):
    made = Work(project, agent, PYTEST)
    project.commit()
    return made


@pytest.mark.usefixtures("at_both_widths")
async def test_the_page_leads_with_the_verdict_the_failure_and_the_change(project, work, board, page):
    await work.begin()
    work.fix()
    await work.finish(summary="Sizes are positive.")
    await expect(page.locator(".card .badge").first).to_have_text("proved")
    work.write("app.py", "Later work.\n")
    project.commit()
    await page.reload()
    await expect(page.locator(".card .badge").first).to_have_text("out of date")

    await page.locator(".card").click()

    await expect(page.locator("#outcome .headline")).to_contain_text("Out of date")
    await expect(page.locator("#failure")).to_contain_text("test_negative")
    await expect(page.locator("#source-patches ins")).to_have_text(["return abs(n)"])
    await expect(page.locator("#source-patches mark")).to_have_text(["abs(", ")"])
    await expect(page.locator("#tests-patches")).to_contain_text("assert size(-2) == 2")

    # As in a teammate's clone. Moved in one step, since the live page may write there at any moment.
    (project.store / ".local").rename(project.root.with_name("local"))
    await page.reload()
    await expect(page.locator("#change")).to_contain_text("not committed as they were proved")
    await expect(page.locator("#change li")).to_have_text(["app.py", "tests/test_app.py"])


@pytest.fixture
async def unproved(work, agent, board, page):
    work.configure(more='[gates]\nproof = "require"')
    await work.investigate()
    await work.plan()
    work.fix()
    await agent.set_item(TASK, "Fix", "done")
    await agent.refusal("complete_task", task_id=TASK, summary="Sizes are positive.")
    await expect(page.locator(".card")).to_contain_text("not proved, needs you")
    await page.goto(f"{board.url}/inbox")
    await page.get_by_role("link", name="See the change").click()
    await expect(page.locator("#outcome")).to_contain_text("No test needs the change")


@pytest.mark.usefixtures("at_both_widths")
async def test_a_person_completes_an_unproved_task_once_they_know_of_the_latest_code(
    project, work, unproved, page, dialogs
):
    await page.get_by_label("Why it needs no proof").fill("I tried it myself.")
    work.write("app.py", PYTEST.fixed + PYTEST.comment)
    dialogs.agree = True

    await page.get_by_role("button", name="Complete without a proof").click()

    await expect(page.locator("#outcome")).to_contain_text("Reason given: I tried it myself.")
    assert dialogs == ["The code has changed since this page showed it. Go ahead?"]
    assert project.json(f"{TASK}/TASK.json")["closed"]["summary"] == "Sizes are positive."


@pytest.mark.usefixtures("at_both_widths")
async def test_work_that_is_sent_back_leaves_the_inbox_and_becomes_the_agents_next_item(agent, unproved, page):
    await page.get_by_role("button", name="Send back").click()
    await expect(page.locator("#toast")).to_contain_text("Give a reason")
    await page.get_by_label("what is missing").fill("Add a test.")
    await page.get_by_role("button", name="Send back").click()

    await expect(page.locator("#masthead .count")).to_have_count(0)
    assert "Not done: 'Sent back: Add a test.'" in await agent.refusal("complete_task", task_id=TASK)


async def test_an_agents_run_of_the_checks_shows_as_running_and_then_with_the_end_of_its_output(
    work, agent, board, page
):
    work.configure("until test -e go; do sleep 0.1; done; seq 100; echo '<b>cause</b>'; exit 1;")
    await work.investigate()
    await page.goto(f"{board.url}/tasks/{TASK}")

    async with anyio.create_task_group() as group:
        group.start_soon(work.red)
        await expect(page.locator("#checks")).to_contain_text("Running")
        work.write("go", "")

    end = page.locator("#checks pre").first
    await expect(end).to_contain_text("100 <b>cause</b>")
    await expect(end).not_to_contain_text("50")


async def test_a_failed_completion_links_to_the_output(work, board, page):
    await work.begin()
    await work.agent.set_item(TASK, "Fix", "done")
    await page.goto(f"{board.url}/tasks/{TASK}")

    await page.get_by_role("button", name="Complete").click()
    await page.get_by_role("link", name="See its output").click()

    await expect(page.locator("#checks pre").first).to_be_in_viewport()


async def test_a_huge_binary_or_hostile_change_is_bounded_and_stays_text(work, board, page):
    await work.begin()
    work.write("a-<img src=x>.py", "<script>window.attacked = 1</script>\n" + "x" * 100_000)
    work.write("b.bin", "\0")
    work.write("c.txt", "line\n" * 200_000)
    for number in range(70):
        work.write(f"d{number}.txt", "line\n" * 1_000)
    await page.goto(f"{board.url}/tasks/{TASK}")

    await page.get_by_role("link", name="Show the changed files").click()

    for text in (
        "<script>",
        "a-<img src=x>.py",
        "A binary file",
        "file is so large",
        "Show all of this file's change",
        "leads to the other files",
    ):
        await expect(page.locator("#change")).to_contain_text(text)
    assert await page.locator("#change :is(img, script)").count() == 0
    assert len(board.text(f"/tasks/{TASK}?change=1")) < 200_000


async def test_review_marks_the_changed_words_of_a_paragraph_that_was_wrapped_anew(project, agent, board, page):
    await agent.plan("login")
    await agent.call("write_solution_plan", task_id="login", content="Keep sessions for 30 minutes\nafter each use.")
    project.cli("approve", "login")
    await agent.call("write_solution_plan", task_id="login", content="Keep sessions for\n90 minutes after each use.")

    await page.goto(f"{board.url}/review/login")

    await expect(page.locator(".diff mark")).to_have_text(["30", "90"])


SLIPPED = PYTEST.fixed + "\n" * 9 + "def unused():\n    return 1\n"


@pytest.mark.usefixtures("at_both_widths")
async def test_a_teammate_sees_the_blocks_the_commits_and_what_no_test_holds(project, work, board, page):
    await work.investigate()
    await work.plan()
    work.start_from({"app.py": PYTEST.fixed})
    work.write("app.py", SLIPPED)
    work.add_failing_test()
    await work.finish()
    project.commit("Test the size")
    (project.store / ".local").rename(project.root.with_name("local"))

    await page.goto(f"{board.url}/tasks/{TASK}")

    await expect(page.locator("#outcome .headline")).to_contain_text("1 of 2 blocks has no test")
    await expect(page.locator("#outcome .headline")).to_be_in_viewport()
    await expect(page.locator("#commits li")).to_contain_text(["Test the size", "Work"])
    await expect(page.locator("#source-patches del")).to_have_text(["return n"])
    await expect(page.locator("#source-patches ins.proved")).to_have_text(["return abs(n)"])
    await page.locator(".block.proved").get_by_role("link").click()
    await expect(page.locator("#test-0")).to_be_in_viewport()

    await page.get_by_role("link", name="Show only what no test holds").click()
    await expect(page.locator("#source-patches ins.untested")).to_have_text(["def unused():", "return 1"])
    await expect(page.locator("#change")).not_to_contain_text("abs(n)")


async def test_a_weakened_test_shows_on_the_card_and_with_the_lines_that_were_taken_out(work, board, page):
    work.start_from({"tests/test_sign.py": PYTEST.header + PYTEST.case("sign", -5, -5)})
    await work.do({"app.py": PYTEST.fixed, "tests/test_sign.py": None})
    await expect(page.locator(".card .badge").first).to_have_text("tests weakened")

    await page.locator(".card").click()

    await expect(page.locator("#outcome .headline b")).to_have_text("Tests weakened")
    await expect(page.locator("#concern-1 del")).to_have_text(["def test_sign():", "assert size(-5) == -5"])


async def test_every_file_of_a_large_change_is_reached_and_what_lines_cannot_show_is_said(work, board, page):
    work.configure("true")
    work.start_from(
        {"old.txt": "Some text\nthat moves.\n", "crlf.txt": "a\nb\n", "wide.txt": "é\n", "run.sh": "true\n"}
    )
    await work.investigate()
    await work.plan()
    (work.root / "old.txt").rename(work.root / "new.txt")
    (work.root / "crlf.txt").write_bytes(b"a\r\nb\r\n")
    (work.root / "wide.txt").write_text("é\n", "utf-16")
    (work.root / "run.sh").chmod(0o755)
    for number in range(210):
        work.write(f"z/{number:03}.txt", f"Text {number}\n")
    work.add_failing_test()
    await work.finish()

    await page.goto(f"{board.url}/tasks/{TASK}")

    for said in ("Renamed from old.txt", "from LF to CRLF", "from UTF-8 to UTF-16", "is now executable"):
        await expect(page.locator("#source-patches")).to_contain_text(said)
    await expect(page.locator("#tests-patches")).to_contain_text("assert size(-2) == 2")
    await page.get_by_role("link", name="Next page").click()
    await page.locator("#files").get_by_role("link", name="z/209.txt").click()
    await expect(page.locator("#source-patches")).to_contain_text("Text 209")


@pytest.mark.usefixtures("at_both_widths")
async def test_a_running_and_a_failed_check_show_on_the_card_and_a_second_caller_joins(work, page, tmp_path):
    gate = tmp_path / "gate"
    work.configure(f"echo run >> {tmp_path}/starts; until [ -e {gate} ]; do sleep 0.1; done; false")
    await work.investigate()
    await work.plan()
    await work.agent.set_item(TASK, "Fix", "done")

    async def complete(hear=None):
        await work.agent.client.call_tool("complete_task", {"task_id": TASK}, progress_callback=hear)

    async def let_it_end(_progress, _total, _message):
        gate.touch()

    async with anyio.create_task_group() as group:
        group.start_soon(complete)
        await expect(page.locator(".card")).to_contain_text("checks running")
        group.start_soon(complete, let_it_end)

    await expect(page.locator(".card")).to_contain_text("check failed")
    assert (tmp_path / "starts").read_text() == "run\n"


async def test_a_person_who_confirms_sees_todays_concerns(work, unproved, page, console):
    work.write("app.py", SLIPPED)
    work.write(PYTEST.tests, PYTEST.header + PYTEST.case("other", 3, 3))
    await page.reload()
    await expect(page.locator("#outcome")).to_contain_text("Lines were changed or removed")

    await page.get_by_role("button", name="Complete without a proof").click()

    await expect(page.locator("#outcome")).to_contain_text("No test runs app.py:12-13")
    assert "closed" not in work.project.json(f"{TASK}/TASK.json")
    console.clear()  # The browser reports the refusal.
