import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.anyio


async def test_matches_in_the_archive_obey_the_filters_and_an_unknown_filter_shows(agent, board):
    for title, priority in (("Old cache", "low"), ("Older cache", "high")):
        board.act("archive_task", task_id=(await agent.data("create_task", title=title, priority=priority))["id"])

    found = board.text("/?q=cache&priority=high")

    assert ("Older cache" in found, "Old cache" in found) == (True, False)
    assert all(f'"{name}" selected' in board.text("/?tag=gone&project=lost") for name in ("gone", "lost"))


async def test_the_audit_trail_says_who_changed_what(agent, board, page):
    await agent.call("create_task", title="Login", priority="low")
    await agent.prepare("login", "Warm it")
    await agent.call("update_task", task_id="login", priority="high", tags=["auth", "bug"])
    board.act("set_checklist_item_status", task_id="login", task_label="Warm it", status="done")

    await page.goto(f"{board.url}/log/login")

    tick, update = (page.locator("#log li").nth(number) for number in range(2))
    await expect(tick).to_contain_text("A person on the board")
    await expect(tick).to_contain_text("item 'Warm it' from “pending” to “done”")
    for text in ("An agent", "just now", "priority from “low” to “high”", "tags from nothing to “auth, bug”"):
        await expect(update).to_contain_text(text)
    await expect(page.locator("#log")).not_to_contain_text("{")


def test_a_shortened_queue_item_links_to_its_whole_text(project, board):
    project.put("_queues/tasks/simple.md", f"- [ ] {'word ' * 50}the end\n")

    assert '<a href="/queues/simple">Read it all</a>' in board.text("/")
    assert "the end" in board.text("/queues/simple")


async def test_questions_come_before_pages_of_plans_and_a_broken_config_is_not_silence(project, agent, board):
    project.configure("[gates]\napproval = true\n")
    for number in range(51):
        project.put(f"plan-{number}/INVESTIGATION.md", "# Findings\n\nIt is cold." if number else "# Cold")
        project.put(f"plan-{number}/SOLUTION_PLAN.md", "Warm it.")
    board.act("update_task", task_id="plan-0", priority="high")
    await agent.call("ask_user", question="Which cache?")

    inbox = board.text("/inbox")

    assert 'id="question-1"' in inbox
    assert '<p class="id">plan-0</p>' in inbox
    assert "Findings" not in inbox
    board.act("dismiss", message_id="1")
    project.configure("[gates]\naproval = true\n")
    assert "aproval" in board.text("/inbox")
    assert "No agent is waiting" not in board.text("/inbox")


async def test_a_new_question_closes_the_gaps_and_notifications_are_cleared_together(agent, board, page):
    await page.set_viewport_size({"width": 360, "height": 740})
    for number in range(5):
        await agent.call("ask_user", question=f"Question {number}?")
    await page.goto(f"{board.url}/inbox")
    for number in range(1, 5):
        board.act("dismiss", message_id=str(number))
    await expect(page.locator(".gap")).to_have_count(4)

    await agent.call("ask_user", question="A new one?")

    await expect(page.get_by_role("article", name="A new one?")).to_be_in_viewport()
    await page.get_by_role("button", name="Clear all").click()
    await expect(page.locator("#notifications")).to_have_count(0)
