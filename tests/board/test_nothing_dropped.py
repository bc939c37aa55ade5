"""What a person types, ticks or replaces is saved, or stays with the reason."""

import pytest
from board.harness import centre_of, running
from playwright.async_api import expect
from support.servers import posix_only

pytestmark = pytest.mark.anyio


async def test_a_replaced_description_is_in_history_and_can_be_restored(project, agent, board, page):
    await agent.call("create_task", title="Login", description="It is slow.\n\nOn Mondays.")
    board.act("update_task", task_id="login", description="Fix it.")
    await page.goto(f"{board.url}/history/login")

    await page.get_by_role("link", name="Description").click()
    await page.get_by_role("button", name="Restore this description").click()

    await expect(page.locator("pre").first).to_have_text("Fix it.")
    assert project.json("login/TASK.json")["description"] == "It is slow.\n\nOn Mondays."


@pytest.mark.parametrize(
    ("document", "file", "edit"),
    [
        ("plan", "SOLUTION_PLAN.md", "By hand."),
        ("checklist", "CHECKLIST.json", '[{"label": "By hand.", "status": "pending"}]'),
    ],
)
async def test_a_hand_edit_that_a_restore_replaces_is_in_history(project, agent, board, document, file, edit):
    await agent.prepare("login", "Warm it")
    project.put(f"login/{file}", edit)
    restoring = {"task_id": "login", "document": document, "version": 1}
    if document == "checklist":
        assert "replaces every item" in board.act("restore", agreed="", **restoring)["question"]

    assert "Restored" in board.act("restore", **restoring)["message"]

    assert "By hand." in board.text(f"/history/login?document={document}&version=2&view=whole")


async def test_the_next_box_takes_a_tick_right_after_a_claimed_item_was_ticked(agent, board, page):
    await agent.prepare("login", "Warm it", "Test it", "Ship it")
    await agent.call("claim_checklist_item", task_id="login", agent="one")
    await page.goto(f"{board.url}/tasks/login")
    first, second = (page.get_by_role("checkbox", name=name) for name in ("Warm it", "Test it"))
    spot = await centre_of(second)
    # However slow this machine is, the second tick then comes within the moment.
    await (await page.context.new_cdp_session(page)).send("Animation.setPlaybackRate", {"playbackRate": 0})

    await first.click()
    await expect(first).to_be_checked()
    await page.mouse.click(*spot)

    await expect(second).to_be_checked()
    await page.mouse.click(*spot)
    await expect(page.locator("#toast")).to_contain_text("nothing was done")


async def test_items_that_were_typed_ahead_outlive_a_reload(project, agent, board, page):
    await agent.prepare("login", "Warm it")
    await page.goto(f"{board.url}/tasks/login")
    await page.evaluate("void (window.fetch = () => new Promise(() => {}))")
    field = page.get_by_label("Label of a new item")
    await field.press_sequentially("one\ntwo\nthree")

    await page.reload()

    await expect(field).to_have_value("one\ntwo\nthree")
    await field.press("Enter")
    await expect(page.get_by_role("checkbox")).to_have_count(4)


async def test_a_summary_typed_while_the_agent_completes_the_task_becomes_a_comment(agent, board, page):
    await agent.prepare("login", "Warm it", status="done")
    await page.goto(f"{board.url}/tasks/login")
    await page.get_by_label("Summary").fill("Mine,\nin two lines.")
    await agent.call("complete_task", task_id="login", summary="The agent's.")
    await expect(page.locator("#outcome")).to_contain_text("The agent's.")

    await page.get_by_role("button", name="Complete").click()

    await expect(page.locator("#toast")).to_contain_text("kept as a comment")
    await expect(page.locator("#comments time")).to_have_text("just now")
    assert await page.locator("#comments .prose p").last.inner_text() == "Mine,\nin two lines."


async def test_an_answer_is_refused_if_another_question_has_the_number(agent, board):
    await agent.call("ask_user", question="Drop the table?")

    assert "another has its number" in board.act("answer", message_id="1", seen="earlier", response="Yes")["error"]


@posix_only
async def test_stopping_the_board_during_a_check_says_so(project, agent, browser):
    project.configure('[checks.tests]\nrun = "sleep 60"\n')
    project.cli("trust", "--yes")
    await agent.prepare("login", "Warm it", status="done")

    async with await browser.new_context() as context:
        page = await context.new_page()
        with running(project) as board:
            await page.goto(f"{board.url}/tasks/login?token={board.token}")
            await page.get_by_role("button", name="Complete").click()
            await expect(page.locator("#checks")).to_contain_text("Running")
            board.process.terminate()
            await expect(page.locator("#toast")).to_contain_text("The board was stopped")

    assert "was cancelled" in await agent.call("resume_task", task_id="login")
