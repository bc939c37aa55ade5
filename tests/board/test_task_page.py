import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.anyio


async def test_a_person_creates_edits_archives_and_brings_back_a_task(project, page):
    await page.get_by_role("link", name="add a task yourself").click()
    await expect(page.get_by_label("Title")).to_be_focused()
    await page.get_by_label("Tags").fill("auth\nbug")
    await page.get_by_label("Estimate").fill("45")
    await page.get_by_label("Title").fill("Fix the login")
    await page.keyboard.press("Enter")
    await expect(page.locator("#toast")).to_contain_text("Created 'fix-the-login'")

    await page.get_by_text("Edit", exact=True).click()
    await page.get_by_label("Priority").select_option("high")
    await page.get_by_label("Estimate").clear()
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_text("high priority")).to_be_visible()
    record = project.json("fix-the-login/TASK.json")
    assert (record["tags"], record["priority"], record.get("estimated_minutes")) == (["auth", "bug"], "high", None)

    await page.get_by_role("button", name="Archive").click()
    await expect(page.get_by_role("button", name="Unarchive")).to_be_visible()
    await expect(page.get_by_role("textbox")).to_have_count(0)
    for link in ("Board", "Archived tasks", "Fix the login"):
        await page.get_by_role("link", name=link, exact=True).click()
    await page.get_by_role("button", name="Unarchive").click()
    await page.wait_for_url("**/tasks/fix-the-login")
    await page.get_by_role("link", name="Audit trail").click()
    await expect(page.locator("#log b")).to_have_text(["unarchive_task", "archive_task", "update_task", "create_task"])


async def test_ticking_and_completing_pass_the_same_gates_as_for_an_agent(project, agent, board, page):
    project.configure('[gates]\nrequire_notes = true\n[checks.tests]\nrun = "git --version"\n')
    project.cli("trust", "--yes")
    await agent.prepare("login", "Warm it")
    await page.goto(f"{board.url}/tasks/login")
    await page.get_by_label("Summary").press_sequentially("Warmed\n")
    await page.get_by_role("button", name="Complete").click()
    await expect(page.locator("#toast")).to_contain_text("Not done: 'Warm it'")

    await page.get_by_label("Label of a new item").press_sequentially("Test it\n")
    page.on("dialog", lambda dialog: dialog.accept("Seen to work"))
    for label in ("Test it", "Warm it"):
        tick = page.get_by_role("checkbox", name=label)
        await tick.press("Space")
        await expect(tick).to_be_checked()
        await expect(tick).to_be_focused()
    await page.get_by_role("button", name="Complete").click()

    await expect(page.locator("#outcome")).to_contain_text("Warmed")
    await expect(page.locator("#evidence")).to_contain_text("git --version exited with 0")
    assert [item["notes"] for item in project.json("login/CHECKLIST.json")] == ["Seen to work"] * 2
    assert [entry["tool"] for entry in project.log()].count("update_task_status") == 2


async def test_history_shows_a_diff_and_restores_a_version(project, agent, board, page):
    await agent.plan("auth/login")
    await agent.call("edit_document", task_id="auth/login", document="plan", old_text="Warm", new_text="Drop")
    await page.goto(f"{board.url}/history/auth/login")
    await expect(page.locator(".diff ins")).to_have_text("Drop the cache.")

    await page.get_by_role("link", name="Version 1").click()
    await page.get_by_role("button", name="Restore").click()

    await expect(page.locator("[aria-label=Versions]")).to_contain_text("Version 3, current")
    assert "Warm the cache." in project.text("auth/login/SOLUTION_PLAN.md")


async def test_saving_one_field_keeps_a_date_that_the_browser_cannot_show(project, board, page):
    project.put("login/TASK.json", '{"due_date": "2027-2-3"}')
    await page.goto(f"{board.url}/tasks/login")
    await page.get_by_text("Edit", exact=True).click()
    await page.get_by_label("Title").fill("Slow login")
    await page.get_by_role("button", name="Save").click()

    await expect(page.get_by_role("heading", level=1)).to_have_text("Slow login")
    assert project.json("login/TASK.json")["due_date"] == "2027-2-3"


async def test_a_name_between_double_underscores_is_shown_as_typed(agent, board, page):
    await agent.call("write_investigation", task_id="t", content="See cache/__init__.py, __two words__ and **one**.")
    await page.goto(f"{board.url}/tasks/t")
    paragraph = page.locator("p", has_text="See cache")
    await expect(paragraph).to_have_text("See cache/__init__.py, two words and one.")
    await expect(paragraph.locator("strong")).to_have_text(["two words", "one"])
