import asyncio

import pytest
from mcp import MCPError
from support.notion import rich, serving
from support.refining import finish, prompt, results

pytestmark = pytest.mark.anyio


@pytest.fixture
def page(notion):
    return notion.add_page(tags=["expand"], body="Old")


@pytest.fixture
def save(agent, page):
    return lambda: agent.attempt("add_comment", task_id=page.id, comment="The result.", remove_tags=["expand"])


@pytest.mark.parametrize("how", [409, 429, 529, 500, 502, 503, "drop"])
async def test_a_query_outlasts_a_passing_failure(agent, notion, page, how):
    notion.fail("POST .*/query", how)

    assert (await agent.data("query_tasks"))["total"] == 1


@pytest.mark.parametrize("status", [429, 529])
async def test_a_retry_after_of_an_hour_is_passed_on_and_no_request_follows(agent, notion, page, status):
    notion.add_page(tags=["expand"])
    notion.fail("GET .*/markdown", status, retry_after="3600")

    reply = await agent.data("process_tasks")

    assert "in 3600 s" in reply["results"][0]["error"]
    assert reply["remaining"] == 1
    assert notion.requests[-1].status == status


@pytest.mark.parametrize("tool", ["query_tasks", "process_tasks", "add_comment", "update_task"])
async def test_a_retry_after_of_a_minute_is_waited_for_with_progress(agent, notion, page, tool):
    arguments = {"add_comment": {"task_id": page.id, "comment": "Hello"}, "update_task": {"task_id": page.id}}
    notion.fail("GET", 429, retry_after="60")

    assert "60 s left" in await cancel_at_first_progress(agent, tool, **arguments.get(tool, {}))
    assert len(notion.requests) == 1


async def test_a_cancelled_wait_writes_nothing_and_frees_the_page(agent, notion, page):
    notion.fail("PATCH", 429, retry_after="240")
    await cancel_at_first_progress(agent, "update_task", task_id=page.id, description="New")

    await agent.call("update_task", task_id=page.id, append_description="More")

    assert (page.body, page.comments) == ("Old\nMore", [])


async def cancel_at_first_progress(agent, tool, **arguments):
    heard = asyncio.get_running_loop().create_future()

    async def listen(_progress, _total, message):
        heard.set_result(message)

    call = asyncio.create_task(agent.client.call_tool(tool, arguments, progress_callback=listen))
    await asyncio.wait([heard, call], return_when=asyncio.FIRST_COMPLETED)
    assert call.cancel(), call.result()
    await asyncio.wait([call])
    return heard.result()


async def test_the_call_goes_on_after_the_wait(notion, page, save):
    notion.fail("POST comments", 429, retry_after="1")

    await save()

    assert (page.comments, page.tags) == (["The result."], [])


async def test_a_prompt_which_cannot_report_progress_passes_a_long_wait_on(agent, notion, page):
    notion.fail("GET", 429, retry_after="60")

    with pytest.raises(MCPError, match="in 60 s"):
        await prompt(agent, "expand_task", page.id)


async def test_a_403_shows_notions_message_and_blames_no_capability(agent, notion, page):
    notion.fail("PATCH", 403, message="This workspace has reached its block limit.")

    text = await agent.refusal("update_task", task_id=page.id, append_description="More")

    assert text.endswith("This workspace has reached its block limit.")


async def test_retries_come_to_an_end(agent, notion):
    notion.fail("GET", 429, times=100)

    assert "too busy" in await agent.refusal("query_tasks")
    assert len(notion.requests) == 4


async def test_one_page_that_fails_does_not_stop_the_others(agent, notion, page):
    notion.add_page(tags=["expand"])
    notion.fail(f"GET pages/{page.id}", 404)

    assert ["error" in entry for entry in await results(agent)] == [True, False]


@pytest.mark.parametrize(
    ("how", "applied"), [(429, False), (529, False), (500, False), (500, True), (504, True), ("drop", True)]
)
async def test_a_comment_is_posted_once_whenever_its_request_fails(notion, page, save, how, applied):
    notion.fail("POST comments", how, applied=applied)

    failed, _ = await save()

    assert (failed, page.comments, page.tags) == (False, ["The result."], [])


async def test_a_comment_that_may_yet_arrive_keeps_the_tag_and_a_retry_does_not_double_it(notion, page, save):
    notion.fail("POST comments", "drop")

    assert (await save())[0]
    assert (page.comments, page.tags) == ([], ["expand"])

    page.comments += ["The result.", "Someone's answer."]
    await save()
    assert (page.comments, page.tags) == (["The result.", "Someone's answer."], [])


async def test_without_the_right_to_read_comments_the_agent_is_told_to_look_first(notion, page, save):
    notion.rights.remove("read comments")
    notion.fail("POST comments", 500, applied=True)

    assert "may have been saved" in (await save())[1]
    assert (page.comments, page.tags) == (["The result."], ["expand"])


async def test_if_only_untagging_fails_the_agent_learns_that_the_result_is_saved(notion, page, save):
    notion.fail("PATCH", 429, times=4)

    failed, text = await save()

    assert failed
    assert "result is saved" in text
    assert (page.comments, page.tags) == (["The result."], ["expand"])


@pytest.mark.parametrize("field", ["description", "append_description"])
async def test_a_description_that_was_not_saved_keeps_its_tag(agent, notion, page, field):
    notion.fail("PATCH .*/markdown", 529, times=4)

    await agent.refusal("update_task", task_id=page.id, remove_tags=["expand"], **{field: "New"})

    assert (page.body, page.tags) == ("Old", ["expand"])


@pytest.mark.parametrize("applied", [False, True])
@pytest.mark.parametrize("place", [{"body": "Old"}, {"Description": [rich("Old")]}], ids=["body", "property"])
async def test_an_addition_arrives_once_whenever_its_request_fails(agent, notion, place, applied):
    page = notion.add_page(tags=["expand"], **place)
    notion.fail("PATCH", 500, applied=applied)

    await agent.call("update_task", task_id=page.id, append_description="* More")

    assert (await results(agent))[0]["description"].count("More") == 1


async def test_an_addition_that_the_agent_repeats_arrives_once(agent, page):
    for _ in range(2):
        await agent.call("update_task", task_id=page.id, append_description="* As a reader, I want a dark theme.")

    assert page.body.count("As a reader") == 1


@pytest.mark.parametrize(("request_line", "how"), [("POST comments", None), ("PATCH", 429)])
async def test_a_tag_added_meanwhile_stays(notion, page, save, request_line, how):
    notion.fail(request_line, how, meanwhile=lambda: page.tags.append("critique"))

    await save()

    assert page.tags == ["critique"]


async def test_a_real_timeout_posts_once_and_holds_up_no_local_tool(agent, notion, local):
    page = notion.add_page(tags=["code"])
    await finish(agent, (await results(agent))[0]["steps"][0]["local_task_id"])
    notion.fail("POST comments", "hang", applied=True)
    reporting = asyncio.create_task(results(agent))
    assert await asyncio.to_thread(notion.hanging.wait, 60)
    asked = len(notion.requests)

    await finish(agent, task := local.add("expand"))
    await agent.call("add_comment", task_id=task, comment="Local.")
    await agent.call("list_tasks")
    await agent.client.list_resources()
    local.add("code")
    await results(agent, source="local")

    assert len(notion.requests) == asked
    await reporting
    assert (len(page.comments), page.tags) == (1, [])


async def test_a_notion_that_cannot_be_reached_is_said_to_be_so(agent, notion, monkeypatch):
    with serving() as gone:
        monkeypatch.setenv("NOTION_BASE_URL", gone.url)

    assert "can't be reached" in await agent.refusal("process_tasks")
