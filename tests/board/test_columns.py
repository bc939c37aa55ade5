import json

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.anyio


async def test_search_and_filters_live_in_the_address_and_keep_the_focus(agent, board, page):
    for title, priority in (("Slow login", "low"), ("Slow search", "high"), ("Typo", "low")):
        await agent.call("create_task", title=title, priority=priority)
    titles, priority = page.locator(".card h3"), page.get_by_label("Priority")

    await page.get_by_role("searchbox").press_sequentially("slow\n")
    await expect(titles).to_have_text(["Slow search", "Slow login"])
    await priority.press("ArrowDown")
    await expect(titles).to_have_text(["Slow login"])
    await expect(priority).to_be_focused()

    assert page.url == f"{board.url}/?q=slow&priority=low"
    await page.reload()
    await expect(page.get_by_text("1 task found")).to_be_visible()
    await page.get_by_role("link", name="Clear").click()
    await expect(titles).to_have_count(3)
    await page.get_by_role("link", name="Typo").focus()
    await agent.call("update_task", task_id="slow-login", priority="critical")
    await expect(titles.first).to_have_text("Slow login")
    await expect(page.get_by_role("link", name="Typo")).to_be_focused()
    await page.get_by_role("button", name="Theme").click()
    await expect(page.locator("html")).to_have_css("color-scheme", "dark")


async def test_a_live_update_leaves_a_cleared_search_box_empty_and_adds_to_applied_filters(agent, page):
    await agent.call("create_task", title="Zebra", priority="low", tags=["old"])
    await page.get_by_role("searchbox").press_sequentially("zebra\n")
    await page.get_by_label("Priority").select_option("low")
    await agent.call("create_task", title="Zebra two", priority="low", tags=["new"])
    await expect(page.get_by_label("Tag")).to_contain_text("new")
    await expect(page.get_by_label("Priority")).to_have_value("low")

    await page.get_by_role("searchbox").clear()
    await agent.call("create_task", title="Zebra three", priority="low")
    await expect(page.locator(".card")).to_have_count(3)
    await expect(page.get_by_role("searchbox")).to_have_value("")


async def test_cards_carry_their_marks_and_long_columns_are_paged(project, agent, board, page):
    project.configure("[gates]\napproval = true\n")
    for number in range(30):
        project.put(f"idea-{number}/TASK.json", "{}")
    project.put("given-up/TASK.json", json.dumps({"status": "dropped"}))
    for task_id in ("waiting", "outdated", "stuck", "merged"):
        await agent.plan(task_id)
    await agent.call("write_investigation", task_id="outdated", content="New findings.")
    await agent.call("update_task_status", task_id="stuck", status="blocked")
    project.put("merged/TASK.json", "<<<<<<< HEAD\n")

    await expect(page.locator("#card-merged .badge")).to_have_text(["broken"])
    for task_id, mark in (("waiting", "needs approval"), ("outdated", "stale"), ("stuck", "blocked")):
        await expect(page.locator(f"#card-{task_id}")).to_contain_text(mark)
    ideas = page.get_by_role("region", name="Investigate 30").locator(".card")
    await expect(ideas).to_have_count(25)
    await page.get_by_role("link", name="Next page").click()
    await expect(ideas).to_have_count(5)
    await page.get_by_role("link", name="1 dropped task").click()
    await expect(page.locator(".card h3")).to_have_text(["given-up"])
