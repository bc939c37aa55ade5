"""What models really send."""

import json

import pytest

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    "naming", [{"task_id": 123}, {"taskId": "123"}, {"id": 123}, {"id": 123, "task_id": "123"}], ids=str
)
async def test_a_task_may_be_named_by_a_number_in_camel_case_or_as_id(project, agent, naming):
    await agent.call("write_investigation", content="Why", **naming)
    assert project.text("123/INVESTIGATION.md") == "Why"
    assert project.log()[0]["task_id"] == "123"


async def test_a_checklist_may_be_sent_as_json_text(project, agent):
    items = [{"label": "修复", "status": "done", "notes": None}]
    await agent.plan("t")
    await agent.call("write_checklist", task_id="t", checklist=" \n" + json.dumps(items))
    assert project.json("t/CHECKLIST.json") == items


@pytest.mark.parametrize("text", ['{"a":1}', "null", "[1, 2]", "123", "true"])
async def test_text_that_looks_like_json_stays_text(project, agent, text):
    await agent.prepare("t", text)
    await agent.set_item("t", text, "done", notes=text)
    assert project.json("t/CHECKLIST.json") == [{"label": text, "status": "done", "notes": text}]


async def test_null_counts_as_leaving_an_argument_out(project, agent):
    await agent.call("write_investigation", task_id="t", content=None)
    assert project.text("t/INVESTIGATION.md") == "# Investigation\n\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"task_id": "t", "contents": "Why"}, ["'contents'", "task_id, content"]),
        ({"content": "Why"}, ["Missing", "task_id"]),
        ({"task_id": None}, ["Missing", "task_id"]),
        ({"task_id": True}, ["task_id", "text"]),
        ({"task_id": ["t"]}, ["task_id", "text"]),
        ({"task_id": "t", "content": {"a": 1}}, ["content", "text"]),
        ({"task_id": "t", "taskId": "u"}, ["task_id", "twice"]),
        ({"task_id": "t", "workspace": "elsewhere"}, ["'workspace'"]),
    ],
)
async def test_a_wrong_argument_is_named_and_nothing_is_written(project, agent, arguments, words):
    refusal = await agent.refusal("write_investigation", **arguments)
    assert all(word in refusal for word in words), refusal
    assert not list(project.store.rglob("*.md"))


@pytest.mark.parametrize("checklist", ["a, b", "[{", '{"label": "a"}', {"items": []}, 3, False], ids=repr)
async def test_something_that_is_no_list_never_empties_the_checklist(project, agent, checklist):
    await agent.prepare("t", "a")
    assert "checklist" in await agent.refusal("write_checklist", task_id="t", checklist=checklist)
    assert len(project.json("t/CHECKLIST.json")) == 1


async def test_every_tool_refuses_an_unknown_argument_and_names_the_valid_ones(project):
    async with project.connect("all") as agent:
        for tool in (await agent.client.list_tools()).tools:
            refusal = await agent.refusal(tool.name, no_such_argument=1)
            assert all(name in refusal for name in ["no_such_argument", *tool.input_schema["properties"]]), refusal


async def test_a_whole_number_may_have_a_decimal_point(agent):
    await agent.plan("a")
    await agent.plan("b")

    assert (await agent.call("list_tasks", limit=1.0)).startswith("1 of 2")
    assert "whole number" in await agent.refusal("list_tasks", limit=1.5)


async def test_geminis_ordering_argument_is_accepted(agent):
    assert "Wrote" in await agent.call("write_investigation", task_id="t", wait_for_previous=True)
