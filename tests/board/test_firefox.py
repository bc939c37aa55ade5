"""Firefox restores forms and counts clicks in its own way."""

import pytest
from board.firefox import started

pytestmark = pytest.mark.anyio

ANSWERS = "[...document.querySelectorAll('article')].map(card => [card.id, card.querySelector('textarea').value])"


@pytest.fixture(scope="module")
def shared_firefox(tmp_path_factory):
    with started(tmp_path_factory.mktemp("firefox")) as firefox:
        yield firefox


@pytest.fixture
def firefox(board, shared_firefox):
    """Each board has its own port and project, so no test sees another's token or drafts."""
    shared_firefox.goto(board.link)
    return shared_firefox


async def test_a_double_tap_answers_one_question_and_removes_one_comment(agent, board, firefox):
    await agent.plan("login")
    for question in ("Add a test?", "Drop the production orders table?"):
        await agent.call("ask_user", question=question, choices=["Yes", "No"])
    firefox.goto(f"{board.url}/inbox")
    spot = firefox.centre_of("#question-1 [value=Yes]")

    firefox.tap(*spot, times=2)
    firefox.wait_for("!document.querySelector('#question-1')")
    firefox.tap(*spot)

    firefox.goto(f"{board.url}/review/login")
    for _ in range(2):
        firefox.tap(*firefox.centre_of("#add-remark"))
        firefox.wait_for("document.activeElement.matches('.quote')")
        firefox.type("a")
    firefox.wait_for("document.querySelectorAll('.remark').length === 2")
    firefox.tap(*firefox.centre_of(".remark button"), times=2)
    assert firefox.wait_for("[document.querySelectorAll('.remark').length]") == [1]
    assert [message["status"] for message in board.sync()["messages"]] == ["pending", "answered"]


async def test_a_draft_stays_with_its_question_after_back_and_a_reload(agent, board, firefox):
    await agent.plan("login")
    for question in ("First?", "What name?"):
        await agent.call("ask_user", question=question, task_id="login")
    firefox.goto(f"{board.url}/inbox")
    firefox.tap(*firefox.centre_of("#question-2 textarea"))
    firefox.type("warm")
    firefox.tap(*firefox.centre_of("#question-2 a"))
    firefox.wait_for("document.querySelector('#task-head') !== null")
    board.act("dismiss", message_id="1")
    await agent.call("ask_user", question="Drop the production orders table?")

    for go in (firefox.go_back, firefox.reload):
        go()
        firefox.wait_for("document.readyState === 'complete' && document.querySelector('#question-3') !== null")
        assert firefox.wait_for(ANSWERS) == [["question-2", "warm"], ["question-3", ""]]


async def test_enter_on_an_earlier_comment_approves_nothing(project, agent, board, firefox):
    await agent.plan("login")
    project.cli("reject", "login", "-m", "Too vague.")
    await agent.call("edit_document", task_id="login", document="plan", old_text="Warm", new_text="Drop")
    firefox.goto(f"{board.url}/review/login")
    firefox.wait_for("(addEventListener('submit', () => (window.sent = true)), true)")

    firefox.tap(*firefox.centre_of("[name=kept]"))
    firefox.type("\ue007")

    assert firefox.wait_for("[document.activeElement.name, 'sent' in window]") == ["kept", False]
