import sqlite3
from contextlib import closing

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.anyio


async def test_a_choice_free_text_and_a_dismissal_reach_check_response(agent, board, page):
    await page.set_viewport_size({"width": 360, "height": 740})
    await page.get_by_role("link", name="Inbox").click()
    await agent.call("ask_user", question="Which store?", context="Both are **fast**.", choices=["Redis", "SQLite"])
    await agent.call("ask_user", question="What name?")
    await page.get_by_role("article", name="What name?").get_by_label("Your answer").fill("warm-cache")
    await agent.call("ask_user", question="Anything else?")
    await expect(page.locator(".unread")).to_have_count(3)
    await expect(page).to_have_title("(3) Inbox · shop")
    store, name, other = (page.get_by_role("article", name=word) for word in ("Which", "What", "Anything"))

    await page.get_by_role("button", name="Mark all as read").click()
    await expect(page.locator(".unread")).to_have_count(0)
    await expect(store.locator("strong")).to_have_text("fast")
    await store.get_by_label("Your answer").fill("only on staging")
    await store.get_by_role("button", name="SQLite").click()
    await name.get_by_role("button", name="Send").click()
    await other.get_by_role("button", name="Dismiss").click()

    await expect(page.get_by_role("article")).to_have_count(0)
    assert [await agent.data("check_response", message_id=str(number)) for number in (1, 2, 3)] == [
        {"id": 1, "status": "answered", "response": "SQLite\nonly on staging"},
        {"id": 2, "status": "answered", "response": "warm-cache"},
        {"id": 3, "status": "dismissed"},
    ]


async def test_the_time_page_charts_days_and_projects_and_follows_running_timers(project, agent, board, page):
    await page.get_by_role("link", name="Time").click()
    await expect(page.get_by_text("No time in these days")).to_be_visible()
    await agent.call("create_project", name="Payments")
    await agent.call("create_task", title="Login", project_id="payments")

    await agent.call("start_timer", task_id="login")
    await expect(page.locator("#running")).to_contain_text("login")
    await agent.call("pause_timer", task_id="login")
    with closing(sqlite3.connect(project.store / ".local/state.db")) as database, database:
        database.execute("UPDATE sessions SET started = ended - 5400")

    await expect(page.locator("#by-project")).to_contain_text("Payments1 h 30 min")
    await expect(page.locator("#running")).to_have_count(0)
    await page.get_by_role("link", name="7 days").click()
    await expect(page.locator(".chart rect")).to_have_count(7)


async def test_half_an_answer_to_a_question_that_was_settled_elsewhere_can_be_dismissed(project, agent, board, page):
    await agent.call("ask_user", question="What name?")
    await page.goto(f"{board.url}/inbox")
    await page.get_by_label("Your answer").fill("warm")
    project.cli("answer", "1", "cold")
    await expect(page.get_by_role("article")).to_contain_text("no longer open")
    await expect(page.get_by_role("button", name="Send")).to_be_disabled()
    await expect(page.get_by_label("Your answer")).to_have_value("warm")

    await page.get_by_role("button", name="Dismiss").click()

    await expect(page.get_by_role("article")).to_have_count(0)
    assert (await agent.data("check_response", message_id="1"))["response"] == "cold"
