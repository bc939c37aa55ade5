import pytest
from playwright.async_api import expect

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("at_both_widths")]


async def test_a_person_says_that_a_stale_plan_still_holds_and_completes_the_task(agent, board, page):
    await agent.prepare("login", "Warm it", status="done")
    await agent.call("edit_document", task_id="login", document="investigation", old_text="cold", new_text="icy")
    await page.goto(f"{board.url}/tasks/login")

    await page.get_by_role("button", name="Complete").click()
    await page.get_by_role("link", name="Confirm it").click()
    await page.get_by_role("button", name="Still holds").click()
    await expect(page.get_by_role("button", name="Still holds")).to_have_count(0)
    await page.get_by_role("button", name="Complete").click()

    await expect(page.locator("#outcome")).to_contain_text("Done just now")


async def test_search_finds_archived_tasks_takes_quotes_and_is_cleared_by_escape(project, agent, board, page):
    for title in ("Old cache", "Login"):
        await agent.call("create_task", title=title)
    project.cli("archive", "old-cache")
    search = page.get_by_label("Search tasks")

    await search.press_sequentially('"\n')
    await expect(page.locator("#matches")).to_contain_text("1 task found")
    await search.press_sequentially('cache"\n')
    await expect(page.get_by_role("region", name="In the archive")).to_contain_text("Old cache")
    await expect(page.locator(".card")).to_have_count(0)
    await search.press("Escape")

    await expect(page.locator(".card")).to_have_count(1)
    assert page.url == f"{board.url}/"


async def test_an_archived_task_is_reached_from_its_old_address_and_returns_beside_a_namesake(
    project, agent, board, page, console
):
    await agent.call("create_task", title="Login", description="The first.")
    project.cli("archive", "login")
    await page.goto(f"{board.url}/tasks/login")
    console.clear()  # The status is 404.
    await expect(page.get_by_role("link", name="in the archive")).to_have_attribute("href", "/tasks/_archive/login")

    await agent.call("create_task", title="Login")
    await page.get_by_role("link", name="An archived task of this id").click()
    await page.get_by_role("button", name="Unarchive").click()

    await page.wait_for_url("**/tasks/login~2")
    await expect(page.locator("#description")).to_contain_text("The first.")


async def test_history_shows_any_version_whole_or_against_today_beside_one_that_is_no_text(project, agent, board, page):
    await agent.plan("login")
    project.put("login/SOLUTION_PLAN.md", "Café".encode("latin-1"))
    await agent.call("write_solution_plan", task_id="login", content="# Plan\n\nDrop the cache.\n")
    await page.goto(f"{board.url}/history/login")
    await expect(page.locator("pre")).to_contain_text("Drop the cache.")

    await page.get_by_role("link", name="Version 2").click()
    await expect(page.locator("#history .notice")).to_contain_text("UTF-8")
    await page.get_by_role("link", name="Version 1").click()
    await page.get_by_role("link", name="Against the current text").click()
    await expect(page.locator(".diff mark")).to_have_text(["Warm", "Drop"])
    await page.get_by_role("link", name="Whole text").click()
    await expect(page.locator("pre")).to_have_text("# Plan Warm the cache.")


async def test_a_long_queue_can_be_read_to_its_end(project, page):
    project.put("_queues/tasks/simple.md", "".join(f"- [ ] Item {number}\n" for number in range(1, 202)))

    await page.get_by_role("link", name="See all 201").click()
    await page.get_by_role("link", name="Next page").click()

    await expect(page.locator("#queue li")).to_have_text(["Item 201"])


async def test_an_error_does_not_cover_the_button_that_caused_it(board, page):
    await page.set_viewport_size({**page.viewport_size, "height": 600})
    await page.goto(f"{board.url}/new")
    await page.get_by_label("Title").fill("Login")
    await page.get_by_label("Depends on").fill("nothing")
    await page.get_by_role("button", name="Create").click()
    await expect(page.locator("#toast")).to_contain_text("no such task")

    button, toast = [
        await each.bounding_box() for each in (page.get_by_role("button", name="Create"), page.locator("#toast"))
    ]

    assert button["y"] + button["height"] <= toast["y"]


async def test_an_unclosed_code_fence_ends_with_its_comment(agent, board, page):
    await agent.plan("login")
    for comment in ("```\nunclosed", "A **later** comment"):
        board.act("add_comment", task_id="login", comment=comment)

    await page.goto(f"{board.url}/tasks/login")

    await expect(page.locator("#comments strong").last).to_have_text("later")
