import pytest
from board.harness import running
from playwright.async_api import expect

pytestmark = pytest.mark.anyio


async def test_an_mcp_call_moves_a_card_with_no_reload(project, page):
    await expect(page.get_by_text("No tasks yet")).to_be_visible()
    await page.evaluate("window.neverReloaded = true")

    async with project.spawn() as agent:
        await agent.call("write_investigation", task_id="login", content="# Logins time out\n\nCold cache.")
        await expect(page.get_by_role("region", name="Plan")).to_contain_text("Logins time out")
        await agent.prepare("login", "Warm it", "Test it")
        await agent.call("claim_checklist_item", task_id="login", agent="implementer-1")

    await expect(page.get_by_role("region", name="Implement")).to_contain_text("implementer-1 Warm it")
    await expect(page.locator(".card")).to_have_count(1)
    assert await page.evaluate("window.neverReloaded")


async def test_a_live_update_keeps_what_is_typed_and_saving_keeps_what_the_agent_changed(project, agent, board, page):
    await agent.prepare("login", "Warm it")
    await page.goto(f"{board.url}/tasks/login")
    await page.get_by_text("Edit", exact=True).click()
    await page.get_by_label("Title").press_sequentially("x")
    await page.keyboard.press("Backspace")
    await agent.call("update_task", task_id="login", title="First title")
    await expect(page.get_by_label("Title")).to_have_value("First title")
    await page.get_by_label("Tags").fill("auth")
    await page.get_by_label("A new comment").press_sequentially("Half a")

    await agent.call("update_task", task_id="login", title="Second title", description="A new panel, above.")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Second title")
    await page.keyboard.type(" thought")
    await page.get_by_role("button", name="Save").click()

    await expect(page.locator("#details dl")).to_contain_text("auth")
    await expect(page.get_by_label("A new comment")).to_have_value("Half a thought")
    assert project.json("login/TASK.json")["title"] == "Second title"


async def test_a_page_follows_its_task_out_of_the_store_and_back(agent, board, page):
    await agent.plan("login")
    await page.goto(f"{board.url}/review/login")

    await agent.call("delete_task", task_id="login")
    await expect(page.get_by_text("It is archived")).to_be_visible()
    board.act("unarchive_task", task_id="login")

    await page.get_by_role("button", name="Comment on a passage").click()
    await expect(page.get_by_label("The passage")).to_be_focused()


async def test_the_page_catches_up_after_a_restart_of_the_board(project, agent, tab, console):
    await agent.prepare("login", "Warm it")
    with running(project) as board:
        await tab.goto(f"{board.url}/tasks/login?token={board.token}")
        await tab.get_by_label("A new comment").fill("Typed before")
    await expect(tab.get_by_text("Not connected")).to_be_visible()
    await tab.get_by_role("button", name="Comment").click()
    await expect(tab.locator("#toast")).to_contain_text("didn't answer")
    await agent.set_item("login", "Warm it", "done")

    with running(project, port=board.port):
        await expect(tab.get_by_role("checkbox", name="Warm it")).to_be_checked()
        await expect(tab.get_by_text("Not connected")).to_be_hidden()
        await tab.get_by_role("button", name="Comment").click()
        await expect(tab.locator("#comments .prose")).to_contain_text("Typed before")
        await tab.close()
    console[:] = [error for error in console if "net::ERR_" not in error]


@pytest.mark.parametrize("folder", [".tasks/_queues", ".mcp-tasks"])
async def test_queues_show_once_they_exist_and_follow_their_files(project, page, folder):
    queue = project.root / folder / "tasks/simple.md"
    queue.parent.mkdir(parents=True)
    queue.write_text("- [ ] Add <b>badges</b>\n", encoding="utf-8")
    queues = page.get_by_role("region", name="Queues")
    await expect(queues).to_contain_text("Add <b>badges</b>")

    async with project.connect("queues") as agent:
        await agent.call("next_queue_item", category="simple")
    await expect(queues).to_contain_text("taken")
    queue.write_text("- [ ] Mend a typo\n", encoding="utf-8")
    await expect(queues).to_contain_text("Mend a typo")


async def test_a_form_sent_before_the_script_has_come_keeps_what_is_typed(agent, board, page, console):
    await agent.plan("login")
    await page.route("**/main.js", lambda route: route.fulfill(content_type="text/javascript", body=""))
    await page.goto(f"{board.url}/review/login")
    await page.get_by_label("Overall").fill("Too vague.")

    async with page.expect_console_message(lambda message: "form-action" in message.text):
        await page.get_by_role("button", name="Request changes").click(no_wait_after=True)

    assert await page.evaluate("document.querySelector('[name=reason]').value") == "Too vague."
    assert page.url == f"{board.url}/review/login"
    console.clear()
