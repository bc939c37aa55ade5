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
    await expect(page.get_by_role("alert")).to_contain_text("has changed since")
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


async def test_enter_on_an_earlier_comment_approves_nothing(project, agent, page):
    project.cli("reject", "login", "-m", "Too vague.")
    await agent.call("edit_document", task_id="login", document="plan", old_text="Warm", new_text="Drop")
    await page.reload()
    await page.evaluate("addEventListener('submit', () => (window.sent = true))")

    await page.get_by_role("checkbox", name="Too vague.").press("Enter")

    assert not await page.evaluate("window.sent")


async def test_a_request_from_another_device_appears_and_must_be_loaded_before_approving(project, page):
    project.cli("reject", "login", "-m", "Not on Fridays.")
    await expect(page.locator("#request")).to_contain_text("Not on Fridays.")

    await page.get_by_role("button", name="Approve").click()

    await expect(page.locator("#toast")).to_contain_text("request for changes to it has changed")
    assert "approval" not in project.json("login/TASK.json")
    await page.get_by_role("link", name="Load the new text").click()
    await page.wait_for_url("**opened=*")
    await page.get_by_role("button", name="Approve").click()
    await expect(page.get_by_text("plan approved")).to_be_visible()


@pytest.mark.parametrize(("quote", "is_answered"), [("", True), ("Do it all", True), ("Warm the cache.", False)])
async def test_new_steps_answer_a_request_unless_it_quotes_the_plan(agent, board, page, quote, is_answered):
    async def propose(label):
        return await agent.refusal("write_checklist", task_id="login", checklist=[{"label": label}])

    await propose("Do it all")
    await page.reload()
    seen = await page.locator("[name=seen]").input_value()
    board.act("review", task_id="login", verdict="reject", seen=seen, remarks=[{"quote": quote, "text": "Smaller."}])
    assert "Smaller." in await propose("Do it all")

    reply = await propose("Do a part")

    assert ("Revise the plan" not in reply) == is_answered
    assert ("A plan waits for your approval" in board.text("/inbox")) == is_answered
    assert "Smaller." in board.text("/review/login")


async def test_a_plan_that_changes_during_its_first_review_says_so_in_view_and_shows_how(agent, page):
    await agent.call("write_solution_plan", task_id="login", content="A line.\n\n" * 100 + "Warm it.\n")
    await page.set_viewport_size({"width": 360, "height": 740})
    await page.reload()
    await page.get_by_role("button", name="Approve").scroll_into_view_if_needed()

    await agent.call("edit_document", task_id="login", document="plan", old_text="Warm", new_text="Drop")

    await expect(page.get_by_role("link", name="Load the new text")).to_be_in_viewport()
    await page.get_by_role("link", name="Load the new text").click()
    await expect(page.locator(".diff mark")).to_have_text(["Warm", "Drop"])


async def test_an_archived_plan_cannot_be_reviewed(board, page):
    board.act("archive_task", task_id="login")

    await page.goto(f"{board.url}/review/_archive/login")

    await expect(page.get_by_text("no agent would see a review")).to_be_visible()
    await expect(page.get_by_role("button", name="Approve")).to_be_hidden()


async def test_a_selected_passage_is_commented_on_by_touch(board, browser):
    async with await browser.new_context(has_touch=True, viewport={"width": 360, "height": 740}) as phone:
        page = await phone.new_page()
        await page.goto(f"{board.url}/review/login?token={board.token}")
        await page.locator(".prose p").select_text()  # Headless Chromium has no long press.

        await page.get_by_role("button", name="Comment on the selection").tap()

        await expect(page.get_by_label("The passage")).to_have_value("Warm the cache.")
