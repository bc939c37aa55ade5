"""One click destroys nothing."""

import pytest
from playwright.async_api import expect

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("at_both_widths")]


async def click_and_decline(page, button):
    async with page.expect_event("dialog") as dialog:
        await button.click()
    await expect(page.locator("form[aria-busy]")).to_have_count(0)
    return (await dialog.value).message


async def test_archiving_and_back_keeps_the_links_on_both_sides(project, agent, board, page, dialogs):
    for title, earlier in {"a": [], "b": ["a"], "c": ["b"]}.items():
        await agent.call("create_task", title=title, dependencies=earlier)
    await page.goto(f"{board.url}/tasks/b")
    dialogs.agree = True

    await page.get_by_role("button", name="Archive").click()
    await page.wait_for_url("**/tasks/_archive/b")
    assert "'c' will stop waiting for it" in dialogs[0]
    assert "waits_for" not in await agent.data("get_task", task_id="c")
    await page.get_by_role("button", name="Unarchive").click()
    await page.wait_for_url("**/tasks/b")

    assert [project.json(f"{name}/TASK.json")["dependencies"] for name in "bc"] == [["a"], ["b"]]


async def test_a_tick_on_a_finished_task_asks_first_and_keeps_the_summary(project, agent, board, page, dialogs):
    await agent.prepare("login", "Warm it", status="done")
    await agent.call("complete_task", task_id="login", summary="It is warm now.")
    await page.goto(f"{board.url}/tasks/login")

    assert "reopens it" in await click_and_decline(page, page.get_by_role("checkbox"))
    assert project.json("login/TASK.json")["status"] == "done"
    dialogs.agree = True
    await page.get_by_role("checkbox").click()

    await expect(page.locator("#closed-before")).to_contain_text("It is warm now.")
    await expect(page.get_by_role("checkbox")).not_to_be_checked()


async def test_archiving_asks_about_work_that_began_after_the_page_was_loaded(project, agent, board, page, dialogs):
    await agent.prepare("login", "Warm it")
    await page.route("**/events*", lambda route: None)
    await page.goto(f"{board.url}/tasks/login")
    await agent.call("claim_checklist_item", task_id="login", agent="one")
    await agent.call("start_timer", task_id="login")
    await agent.call("ask_user", task_id="login", question="Which cache?")

    question = await click_and_decline(page, page.get_by_role("button", name="Archive"))

    assert all(fact in question for fact in ("one is working on 'Warm it'", "timer", "1 unanswered question"))
    assert (project.store / "login").exists()
    dialogs.agree = True
    await page.get_by_role("button", name="Archive").click()
    await page.wait_for_url("**/tasks/_archive/login")


async def test_a_second_request_keeps_the_comments_that_were_not_answered(project, agent, board, page):
    await agent.plan("login")
    await agent.call("write_solution_plan", task_id="login", content="1. Warm **the** cache.\n2. Drop the index.\n")
    await page.goto(f"{board.url}/review/login")
    for quote, text in {"Warm the cache.": "Which one?", "Drop the index.": "Keep it."}.items():
        await page.get_by_role("button", name="Comment on a passage").click()
        await page.get_by_label("The passage").last.fill(quote)
        await page.get_by_label("Your comment on it").last.fill(text)
    await page.get_by_label("Overall").fill("Too vague.")
    await page.get_by_role("button", name="Request changes").click()
    await page.wait_for_url("**/tasks/login")
    await agent.call("edit_document", task_id="login", document="plan", old_text="Drop", new_text="Keep")

    await page.goto(f"{board.url}/review/login")
    await expect(page.get_by_role("checkbox", name="Keep it. (its passage has changed)")).not_to_be_checked()
    await page.get_by_label("Overall").fill("Still unclear.")
    await page.get_by_role("button", name="Request changes").click()
    await page.wait_for_url("**/tasks/login")

    briefing = await agent.call("resume_task", task_id="login")
    assert 'Still unclear.\n- Too vague.\n- On "Warm the cache.": Which one?' in briefing
    assert "Keep it." not in briefing
    await agent.call("edit_document", task_id="login", document="plan", old_text="Keep", new_text="Rebuild")
    assert "This replaces 'Still unclear.', 'Too vague.'" in project.cli("reject", "login", "-m", "No.")
    assert "Which one?" in await agent.call("resume_task", task_id="login")


async def test_an_item_is_renamed_with_all_that_belongs_to_it_and_removed_after_a_question(
    project, agent, board, page, dialogs
):
    await agent.plan("login")
    steps = [{"label": "Warm it", "detail": "In cache.py"}, {"label": "Test it", "after": ["Warm it"]}]
    await agent.call("write_checklist", task_id="login", checklist=steps)
    for notes in ("First try", "Second try"):
        await agent.set_item("login", "Warm it", "pending", notes=notes)
    await page.goto(f"{board.url}/tasks/login")
    first, second = (page.locator(".items > li").nth(number) for number in range(2))

    await page.get_by_label("Change Warm it").click()
    await first.get_by_label("New label").fill("Heat it")
    await first.get_by_role("button", name="Rename").click()

    await expect(second).to_contain_text("waits for Heat it")
    await expect(first).to_be_focused()
    await first.get_by_text("Earlier notes").click()
    for text in ("In cache.py", "Second try", "First try"):
        await expect(first.get_by_text(text)).to_be_visible()
    assert "Warning" not in await agent.call("resume_task", task_id="login")

    await page.get_by_label("Change Test it").click()
    assert "removes the item 'Test it'" in await click_and_decline(page, second.get_by_role("button", name="Remove"))
    dialogs.agree = True
    await second.get_by_role("button", name="Remove").click()
    await expect(page.get_by_role("checkbox")).to_have_count(1)
    await expect(first).to_be_focused()
    assert [item["label"] for item in project.json("login/TASK.json")["removed_items"]] == ["Test it"]
