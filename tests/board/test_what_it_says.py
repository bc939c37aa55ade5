"""What the board says is true."""

import shutil
import sqlite3
import time
from contextlib import closing

import pytest
from playwright.async_api import expect

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("at_both_widths")]


async def test_the_inbox_lists_and_counts_everything_that_needs_the_person(project, agent, board, page):
    project.configure('[gates]\nproof = "require"\n')
    await agent.prepare("unproved", "Do it", status="done")
    await agent.refusal("complete_task", task_id="unproved")
    await agent.plan("flagged")
    await agent.call("flag_document", task_id="flagged", document="plan", reason="It loses data.")
    await agent.call("ask_user", question="What name?")
    await page.goto(f"{board.url}/inbox")
    await expect(page).to_have_title("(3) Inbox · shop")
    await expect(page.get_by_role("article", name="only you can complete it: unproved")).to_be_visible()
    await expect(page.get_by_role("article", name="flagged as wrong")).to_contain_text("It loses data.")

    project.configure('[gates]\napproval = true\n[checks.tests]\nrun = "git --version"\n')

    await expect(page.get_by_role("article", name="A plan waits for your approval")).to_have_count(2)
    await expect(page).to_have_title("(6) Inbox · shop")
    await page.get_by_role("button", name="Trust these commands").click()
    await expect(page.locator("#masthead .count")).to_have_text("5")
    assert "passed" in await agent.call("run_checks", task_id="flagged")


async def test_no_page_of_the_inbox_says_that_nobody_waits_while_someone_does(agent, board, page):
    for number in range(51):
        await agent.call("ask_user", question=f"Question {number}?", choices=["Yes"])
    await page.goto(f"{board.url}/inbox")
    await page.get_by_label("Pages of what waits").get_by_role("link", name="Next page").click()
    await expect(page.get_by_role("article")).to_have_count(1)

    await page.get_by_role("button", name="Yes").click()

    await expect(page.get_by_role("article")).to_have_count(50)
    await expect(page.get_by_text("No agent is waiting")).to_have_count(0)


async def test_the_count_shows_when_scrolled_down_and_in_a_hidden_tab(agent, board, page):
    await agent.call("write_investigation", task_id="login", content="A line.\n\n" * 100)
    await page.goto(f"{board.url}/tasks/login")
    await page.get_by_role("button", name="Archive").scroll_into_view_if_needed()
    await page.evaluate("scrollTo(0, 2000)")
    await page.evaluate(
        "Object.defineProperty(document, 'hidden', {value: true});document.dispatchEvent(new Event('visibilitychange'))"
    )

    for number in (1, 2):
        await agent.call("ask_user", question="What name?")
        await expect(page).to_have_title(f"({number}) login · shop")
    await expect(page.locator("#masthead .count")).to_be_in_viewport()


async def test_an_unread_notification_comes_first_and_can_be_read_or_removed(agent, board, page):
    for number in range(35):
        await agent.call("ask_user", question=f"Question {number}?")
    for number in range(3, 36):
        board.act("dismiss", message_id=str(number))
    await page.goto(f"{board.url}/inbox")
    first = page.locator("#notifications li").first
    await expect(first).to_contain_text("Question 1?")

    await first.get_by_role("button", name="Mark as read").click()
    await expect(first).to_contain_text("Question 0?")
    await first.get_by_role("button", name="Remove").click()

    await expect(page.locator(".unread")).to_have_count(0)
    assert len(board.sync()["notifications"]) == 34


async def test_a_closed_tasks_requests_end_with_it(project, agent, board, page):
    project.configure("[gates]\napproval = true\n")
    await agent.plan("login")
    await agent.call("ask_user", task_id="login", question="Which cache?")
    await page.goto(f"{board.url}/review/login")
    await expect(page.locator("#masthead .count")).to_have_text("2")

    project.cli("drop", "login", "-m", "Not a bug.")

    await expect(page.get_by_text("no agent would see a review")).to_be_visible()
    await expect(page.get_by_role("button", name="Request changes")).to_be_hidden()
    await page.get_by_role("link", name="Inbox").click()
    await expect(page.get_by_text("No agent is waiting")).to_be_visible()
    await expect(page.locator(".unread")).to_have_count(0)
    assert "no agent would see" in project.cli("reject", "login", "-m", "No.", status=1)


async def test_the_audit_trail_is_this_tasks_alone_and_follows_refusals(agent, board, page):
    await agent.call("create_task", title="Login")
    await agent.call("delete_task", task_id="login")
    await agent.call("create_task", title="Login")
    await page.goto(f"{board.url}/log/login")
    await expect(page.locator("#log b")).to_have_text(["create_task"])

    await agent.refusal("write_solution_plan", task_id="login", content="Too early.")

    await expect(page.locator("#log b")).to_have_text(["write_solution_plan", "create_task"])


@pytest.mark.parametrize(("words", "notice"), [(100, False), (2_000, True)])
async def test_a_long_quote_reaches_the_agent_whole_or_with_a_notice(agent, board, page, words, notice):
    await agent.plan("login")
    await agent.call("write_solution_plan", task_id="login", content=f"Begin {'word ' * words}and drop the table.")
    await page.goto(f"{board.url}/review/login")
    await page.locator(".prose p").select_text()
    await page.get_by_role("button", name="Comment on the selection").click()
    await page.keyboard.type("Not the last part.")
    await page.get_by_role("button", name="Request changes").click()
    await page.wait_for_url("**/tasks/login")

    briefing = await agent.call("resume_task", task_id="login")
    assert 'and drop the table.": Not the last part.' in briefing
    assert ("characters left out]" in briefing) == notice


async def test_time_stays_with_its_project_and_survives_days_that_round_to_nothing(project, agent, board, page):
    await agent.call("create_project", name="Payments")
    await agent.call("create_task", title="Login", project_id="payments")
    with closing(sqlite3.connect(project.store / ".local/state.db")) as database, database:
        starts = [time.time() - days * 24 * 3600 for days in (1, 2, 3)]
        query = "INSERT INTO sessions (task_id, started, ended) VALUES ('login', ?, ?)"
        database.executemany(query, [(start, start + 0.4) for start in starts])
    shutil.rmtree(project.store / "login")  # As checking out another branch does.

    await page.goto(f"{board.url}/time")

    await expect(page.locator("#by-project")).to_contain_text("Payments")
