import asyncio

import pytest

pytestmark = pytest.mark.anyio


async def test_a_question_is_pending_until_a_person_answers_or_dismisses_it(agent, project):
    await agent.plan("t")
    asked = [(await agent.data("ask_user", question=text, task_id="t"))["id"] for text in ("Who?", "When?", "Why?")]
    project.cli("answer", str(asked[0]), "Zoë,\nof course")
    project.cli("dismiss", str(asked[1]))
    assert [await agent.data("check_response", message_id=number) for number in asked] == [
        {"id": asked[0], "status": "answered", "response": "Zoë,\nof course"},
        {"id": asked[1], "status": "dismissed"},
        {"id": asked[2], "status": "pending"},
    ]
    resumed = await agent.call("resume_task", task_id="t")
    assert all(text in resumed for text in ("Who?", "Zoë", "When?", "dismissed", "Why?", "pending"))


async def test_a_waiting_agent_holds_nothing_up_and_gets_the_answer(agent, project):
    await agent.call("ask_user", question="Which?")
    waiting = asyncio.create_task(agent.data("check_response", message_id=1, wait_seconds=3600))
    await agent.call("create_task", title="Meanwhile")
    assert not waiting.done()
    await asyncio.to_thread(project.cli, "answer", "1", "That one")
    assert (await waiting)["response"] == "That one"


@pytest.mark.parametrize("seconds", [-1, 0.1])
async def test_a_wait_that_runs_out_reports_pending(agent, seconds):
    await agent.call("ask_user", question="Which?")
    assert (await agent.data("check_response", id=1, wait_seconds=seconds))["status"] == "pending"


@pytest.mark.parametrize(
    "mistake",
    [{"question": " "}, {"question": "x" * 20_001}, {"choices": ["a", ""]}, {"choices": ["a"] * 21}, {"task_id": "no"}],
)
async def test_a_bad_question_is_refused_and_leaves_no_trace(agent, mistake):
    await agent.refusal("ask_user", **{"question": "Which?"} | mistake)
    assert "not found" in await agent.refusal("check_response", message_id=1, wait_seconds=50)
    assert (await agent.data("list_notifications"))["total"] == 0


async def test_the_first_answer_stands(agent, project):
    await agent.call("ask_user", question="Which?")
    assert "empty" in project.cli("answer", "1", " ", status=1)
    project.cli("answer", "1", "First")
    for command in (("answer", "1", "Second"), ("dismiss", "1")):
        assert "already answered" in project.cli(*command, status=1)
    assert (await agent.data("check_response", id=1))["response"] == "First"


async def test_an_answer_may_hold_what_looks_like_an_option(agent, project):
    await agent.call("ask_user", question="How?")
    project.cli("answer", "1", "use", "--force", "-1")

    assert (await agent.data("check_response", message_id="1"))["response"] == "use --force -1"
