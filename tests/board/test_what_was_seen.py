"""An action lands on what the person was looking at."""

import anyio
import pytest
from board.harness import centre_of
from playwright.async_api import expect

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("at_both_widths")]

DANGER = "Drop the production orders table?"


async def statuses(agent, *numbers):
    return [(await agent.data("check_response", message_id=str(number)))["status"] for number in numbers]


async def ask(agent, question, **more):
    await agent.call("ask_user", question=question, choices=["Yes", "No"], **more)


@pytest.mark.parametrize(("button", "outcome"), [("Yes", "answered"), ("Dismiss", "dismissed")])
async def test_a_double_tap_settles_one_question(agent, board, page, button, outcome):
    for question in ("Add a test?", DANGER):
        await ask(agent, question)
    await page.goto(f"{board.url}/inbox")
    spot = await centre_of(page.get_by_role("button", name=button).first)
    place = await page.get_by_role("article", name=DANGER).bounding_box()

    await page.mouse.click(*spot)
    await expect(page.get_by_role("article")).to_have_count(1)
    await page.mouse.click(*spot)

    assert await page.get_by_role("article").bounding_box() == place
    await expect(page.locator("form[aria-busy]")).to_have_count(0)
    assert await statuses(agent, 1, 2) == [outcome, "pending"]


async def test_whatever_arrives_just_before_the_tap_leaves_the_card_in_place(project, agent, board, page):
    project.configure("[gates]\napproval = true\n")
    await ask(agent, "Add a test?")
    await page.goto(f"{board.url}/inbox")
    spot = await centre_of(page.get_by_role("button", name="Yes"))

    await ask(agent, DANGER)
    await agent.plan("login")
    await expect(page.get_by_role("article")).to_have_count(3)
    await page.mouse.click(*spot)

    await expect(page.get_by_role("article")).to_have_count(2)
    assert await statuses(agent, 1, 2) == ["answered", "pending"]


async def test_a_button_that_has_just_slid_under_the_finger_ignores_it(agent, board, page):
    await agent.plan("login")
    await page.goto(f"{board.url}/review/login")
    for text in ("First", "Second"):
        await page.get_by_role("button", name="Comment on a passage").click()
        await page.get_by_label("Your comment on it").last.fill(text)
    spot = await centre_of(page.get_by_role("button", name="Remove").first)
    # However slow this machine is, the second tap then comes within the moment.
    await (await page.context.new_cdp_session(page)).send("Animation.setPlaybackRate", {"playbackRate": 0})

    await page.mouse.click(*spot)
    await page.mouse.click(*await page.get_by_role("button", name="Remove").evaluate(CENTRE))

    await expect(page.get_by_label("Your comment on it")).to_have_value("Second")


CENTRE = "button => (({x, y, width, height}) => [x + width / 2, y + height / 2])(button.getBoundingClientRect())"


async def test_a_draft_stays_with_its_question_after_back_and_a_reload(agent, board, page):
    await agent.plan("login")
    await agent.call("ask_user", question="What name?", task_id="login")
    await page.goto(f"{board.url}/inbox")
    await page.get_by_label("Your answer").fill("warm-cache")
    await page.get_by_role("link", name="login", exact=True).click()
    await page.wait_for_url("**/tasks/login")
    await agent.call("ask_user", question=DANGER)

    for go in (page.go_back, page.reload):
        await go()
        await expect(page.get_by_role("article", name="What name?").get_by_role("textbox")).to_have_value("warm-cache")
        await expect(page.get_by_role("article", name=DANGER).get_by_role("textbox")).to_have_value("")
    await page.get_by_role("article", name="What name?").get_by_role("button", name="Send").click()

    await expect(page.get_by_role("article")).to_have_count(1)
    assert (await agent.data("check_response", message_id="1"))["response"] == "warm-cache"
    assert await page.evaluate("sessionStorage.length") == 0


@pytest.mark.parametrize("reloads", [False, True])
async def test_saving_over_what_an_agent_has_added_shows_both_texts_first(project, agent, board, page, reloads):
    await agent.call("create_task", title="Login", description="It is\r\nslow.")
    await page.goto(f"{board.url}/tasks/login")
    await page.get_by_text("Edit", exact=True).click()
    await page.get_by_label("Description").fill("It is very slow.")
    await agent.call("update_task", task_id="login", append_description="Only on Mondays.")
    if reloads:
        await page.reload()

    await page.get_by_role("button", name="Save").click()

    await expect(page.locator("#toast")).to_contain_text("Only on Mondays. Yours: It is very slow.")
    assert "Mondays" in project.json("login/TASK.json")["description"]
    await page.get_by_label("Description").fill("It is very slow on Mondays.")
    await page.get_by_role("button", name="Save").click()
    await expect(page.locator("#description")).to_contain_text("It is very slow on Mondays.")


async def test_typing_goes_on_while_an_item_is_being_added(project, agent, board, page):
    await agent.prepare("login", "Warm it")
    await page.goto(f"{board.url}/tasks/login")
    answer = anyio.Event()

    async def slowly(route):
        await answer.wait()
        await route.continue_()

    await page.route("**/actions/*", slowly)
    await page.get_by_label("Label of a new item").press_sequentially("alpha one\nWarm it\nbet")
    answer.set()
    await expect(page.locator("#toast")).to_contain_text("already exists")
    await page.keyboard.type("a two\n")

    await expect(page.get_by_label("Label of a new item")).to_have_value("Warm it\n")
    await expect(page.get_by_role("checkbox")).to_have_count(3)
    assert [item["label"] for item in project.json("login/CHECKLIST.json")] == ["Warm it", "alpha one", "beta two"]


async def test_confirming_and_trusting_cover_only_the_text_that_was_shown(project, agent, board, page):
    await agent.plan("login")
    await agent.call("flag_document", task_id="login", document="plan", reason="Too slow.")
    project.configure('[checks.tests]\nrun = "git --version"\n')
    await page.route("**/events*", lambda route: None)  # The change is not on the page yet.

    await page.goto(f"{board.url}/tasks/login")
    await agent.call("flag_document", task_id="login", document="plan", reason="It also loses data.")
    await page.get_by_role("button", name="Still holds").click()
    await expect(page.locator("#toast")).to_contain_text("Read the new text first")

    await page.goto(f"{board.url}/inbox")
    project.configure('[checks.tests]\nrun = "git gc"\n')
    await page.get_by_role("button", name="Trust these commands").click()
    await expect(page.locator("#toast")).to_contain_text("Read the new ones first")
    assert "not trusted" in await agent.refusal("run_checks", task_id="login")
