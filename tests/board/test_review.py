import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
async def plan_under_review(project, agent, board, page):
    project.configure("[gates]\napproval = true\n")
    await agent.plan("login")
    await page.get_by_text("needs approval").wait_for()
    await page.locator(".card").click()
    await page.wait_for_url("**/review/login")


async def comment_on(page, passage, text):
    await page.locator(".prose").get_by_text(passage).click(click_count=3)
    await page.get_by_role("button", name="Comment on the selection").click()
    await page.keyboard.type(text)


async def test_a_comment_on_a_selected_passage_reaches_the_agent_with_its_quote(agent, page):
    await comment_on(page, "Warm the cache.", "Which one?")
    await page.get_by_label("Overall").fill("Too vague.")
    await page.get_by_role("button", name="Request changes").click()
    await expect(page.locator("#notices")).to_contain_text("Changes were requested")

    briefing = await agent.call("resume_task", task_id="login")
    assert 'Too vague.\n- On "Warm the cache.": Which one?' in briefing
    await agent.refusal("write_checklist", task_id="login", checklist=[{"label": "Go", "status": "pending"}])


async def test_approving_a_plan_that_changed_is_refused_and_the_comments_outlive_the_reload(project, agent, page):
    await comment_on(page, "Warm the cache.", "At night.")
    await agent.call("write_solution_plan", task_id="login", content="Warm the cache.\n\nDrop the database.\n")
    await expect(page.get_by_role("alert")).to_contain_text("The plan has changed")
    await expect(page.locator("main")).not_to_contain_text("Drop the database.")

    await page.get_by_role("button", name="Approve").click()
    await expect(page.locator("#toast")).to_contain_text("Read the new text first")
    assert "approval" not in project.json("login/TASK.json")

    await page.get_by_role("link", name="Load the new text").click()
    await expect(page.locator(".prose")).to_contain_text("Drop the database.")
    await expect(page.get_by_label("Your comment on it")).to_have_value("At night.")
    await page.get_by_role("button", name="Approve").click()
    await expect(page.get_by_text("plan approved")).to_be_visible()
    assert "> Warm the cache.\n\nAt night." in await agent.call("resume_task", task_id="login")


async def test_a_second_review_shows_what_changed_and_can_be_done_by_keyboard(project, agent, board, page):
    await page.get_by_role("button", name="Approve").press("Enter")
    await expect(page.get_by_text("plan approved")).to_be_visible()
    await agent.call("edit_document", task_id="login", document="plan", old_text="Warm", new_text="Drop")

    await page.get_by_role("link", name="Review it").press("Enter")
    await page.wait_for_url("**/review/login")
    await expect(page.locator(".diff del")).to_have_text("Warm the cache.")
    await expect(page.locator(".diff ins")).to_have_text("Drop the cache.")
    await page.get_by_role("button", name="Comment on a passage").press("Enter")
    for text in ("Drop", "Why?"):
        await page.keyboard.type(text)
        await page.keyboard.press("Tab")
    await page.get_by_role("button", name="Request changes").press("Enter")

    await expect(page.locator("#notices")).to_contain_text("Changes were requested")
    assert project.json("login/TASK.json")["change_request"]["remarks"] == [{"quote": "Drop", "text": "Why?"}]


async def test_a_second_request_on_the_same_plan_adds_to_the_first(agent, board, page):
    for text in ("Which one?", "And when?"):
        await page.goto(f"{board.url}/review/login")
        await comment_on(page, "Warm the cache.", text)
        await page.get_by_label("Overall").fill(f"Say more. {text}")
        await page.get_by_role("button", name="Request changes").click()
        await page.wait_for_url("**/tasks/login")

    briefing = await agent.call("resume_task", task_id="login")
    assert briefing.count("Which one?") == briefing.count("And when?") == 2


async def test_a_reviewer_sees_at_once_that_the_plan_was_flagged(agent, page):
    await agent.call("flag_document", task_id="login", document="plan", reason="It is warm already.")
    await expect(page.locator("main")).to_contain_text("The plan is flagged as wrong: It is warm already.")
