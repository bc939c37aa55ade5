"""Approval and trust through the client's own form."""

from contextlib import asynccontextmanager

import pytest
from mcp import types
from support.people import set_check

pytestmark = pytest.mark.anyio

STEPS = [{"label": "Warm it", "detail": "In cache.py."}]


def filled(**content):
    return types.ElicitResult(action="accept", content=content)


APPROVE = filled(decision="approve")


class Person:
    def __init__(self, *answers):
        self.answers, self.read, self.meanwhile = list(answers), [], lambda: None

    async def answer(self, _context, form):
        self.read.append(form.message)
        self.meanwhile()
        return self.answers.pop(0)


@pytest.fixture(params=["auto", "legacy"])
def asking(request, project):
    """On both revisions, which ask in different ways."""

    @asynccontextmanager
    async def connect(person):
        async with project.connect(mode=request.param, elicitation_callback=person.answer) as agent:
            await agent.plan("t")
            yield agent

    project.configure("[gates]\napproval = true\n")
    return connect


async def test_an_approval_covers_the_plan_and_steps_shown_and_lets_the_call_go_on(project, asking):
    person = Person(APPROVE)
    async with asking(person) as agent:
        assert "Wrote" in await agent.call("write_checklist", task_id="t", checklist=STEPS)

    [form] = person.read
    assert "Warm the cache." in form
    assert "- Warm it: In cache.py." in form
    assert project.json("t/TASK.json")["approval"]["via"] == "form"
    assert project.json("t/TASK.json")["approval"]["by"].endswith("'s client")  # Its hook may have answered.
    assert ("approve", "form") in [(line["tool"], line["source"]) for line in project.log()]


async def test_a_rejection_reaches_the_agent_and_the_next_form_shows_what_changed(project, asking):
    person = Person(filled(decision="reject", reason="Drop the cache."), APPROVE)
    async with asking(person) as agent:
        assert "Drop the cache." in await agent.refusal("write_checklist", task_id="t", checklist=STEPS)
        await agent.refusal("write_checklist", task_id="t", checklist=STEPS)
        await agent.call("edit_document", task_id="t", document="plan", old_text="Warm", new_text="Drop")
        await agent.call("write_checklist", task_id="t", checklist=STEPS)

    assert "-Warm the cache.\n+Drop the cache." in person.read[1]


@pytest.mark.parametrize(
    "answer",
    [
        types.ElicitResult(action="cancel"),
        types.ElicitResult(action="decline", content={"decision": "approve"}),
        filled(),
        filled(decision="reject", reason=" "),
    ],
)
async def test_anything_else_is_no_verdict_and_gives_the_usual_refusal(project, agent, asking, answer):
    async with asking(Person(answer)) as asked:
        refusal = await asked.refusal("write_checklist", task_id="t", checklist=STEPS)

    assert refusal.endswith(await agent.refusal("write_checklist", task_id="t", checklist=STEPS))
    assert {"approval", "change_request"}.isdisjoint(project.json("t/TASK.json"))


async def test_a_plan_that_changes_behind_the_form_is_not_approved_and_others_can_write_meanwhile(project, asking):
    person = Person(APPROVE)

    def meanwhile():
        project.cli("add", "Other work")
        project.put("t/SOLUTION_PLAN.md", "Delete everything.")

    person.meanwhile = meanwhile
    async with asking(person) as agent:
        assert "has changed" in await agent.refusal("write_checklist", task_id="t", checklist=STEPS)

    assert "approval" not in project.json("t/TASK.json")


async def test_trust_covers_only_the_commands_shown(project, asking):
    set_check(project, "echo harmless", trusted=False)
    person = Person(APPROVE, filled(decision="reject", reason="Not that."))
    person.meanwhile = lambda: set_check(project, "echo ran > ran", trusted=False)
    async with asking(person) as agent:
        assert "Not that." in await agent.refusal("run_checks", task_id="t")
        assert not (project.root / "ran").exists()
        person.answers.append(APPROVE)
        assert "passed" in await agent.call("run_checks", task_id="t")

    assert [form.splitlines()[-1].strip() for form in person.read] == [
        "tests: echo harmless",
        *["tests: echo ran > ran"] * 2,
    ]


async def test_an_answer_to_a_form_that_was_never_shown_approves_nothing(project, agent):
    project.configure("[gates]\napproval = true\n")
    await agent.plan("t")
    made_up = {"input_responses": {"verdict": APPROVE}, "request_state": "0" * 64}

    result = await agent.client.call_tool("write_checklist", {"task_id": "t", "checklist": STEPS}, **made_up)

    assert result.is_error
    assert "approval" not in project.json("t/TASK.json")


async def test_an_answer_counts_only_for_the_call_that_got_the_form(project):
    project.configure("[gates]\napproval = true\n")
    async with project.connect(elicitation_callback=Person().answer) as agent:
        await agent.plan("t")
        call = agent.client.session.call_tool
        form = await call("write_checklist", {"task_id": "t", "checklist": STEPS}, allow_input_required=True)

        await call("resume_task", {}, input_responses={"verdict": APPROVE}, request_state=form.request_state)

    assert "approval" not in project.json("t/TASK.json")
