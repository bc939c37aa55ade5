"""Items that wait for others, their details, and the words that a later change would overwrite."""

import json

import pytest

pytestmark = pytest.mark.anyio

ITEMS = [
    {"label": "Use it", "after": ["Parser"], "detail": "Call parse() in cli.py."},
    {"label": "Parser", "detail": "Add parse() to text.py."},
    {"label": "Docs"},
]


@pytest.fixture
async def ordered(agent):
    await agent.plan("t")
    await agent.call("write_checklist", task_id="t", checklist=ITEMS)
    return agent


async def claim(agent, name="ann", **arguments):
    return await agent.call("claim_checklist_item", task_id="t", agent=name, **arguments)


async def test_an_item_is_handed_out_only_after_those_before_it(ordered):
    assert "Can start now, in parallel: 'Parser', 'Docs'." in await ordered.call("resume_task")
    first = await claim(ordered)
    assert "item 'Parser'" in first
    assert "Detail: Add parse() to text.py." in first
    assert "item 'Docs'" in await claim(ordered, "bob")
    assert "Use it (waits for 'Parser')" in await claim(ordered, "eve")
    refusal = await ordered.refusal("claim_checklist_item", task_id="t", agent="eve", task_label="Use it")
    assert "waits for 'Parser'" in refusal

    await ordered.set_item("t", "Parser", "done")

    assert "Call parse() in cli.py." in await claim(ordered, "eve")


async def test_the_checklist_file_keeps_its_shape_and_writing_it_back_keeps_the_order(ordered, project):
    assert all(item.keys() <= {"label", "status", "notes"} for item in project.json("t/CHECKLIST.json"))
    before = project.json("t/TASK.json")["item_details"]
    assert before["Use it"] == {"after": ["Parser"], "detail": "Call parse() in cli.py."}

    for checklist in (await ordered.data("read_checklist", task_id="t"), project.json("t/CHECKLIST.json")):
        await ordered.call("write_checklist", task_id="t", checklist=checklist)
        assert project.json("t/TASK.json")["item_details"] == before


@pytest.mark.parametrize(
    ("checklist", "named"),
    [
        ([{"label": "A", "after": ["Nowhere"]}], "'Nowhere'"),
        ([{"label": "A", "after": ["A"]}], "'A'"),
        ([{"label": "A", "after": ["B"]}, {"label": "B", "after": ["A"]}], "'B'"),
    ],
    ids=["unknown", "itself", "cycle"],
)
async def test_an_impossible_order_is_refused_and_changes_nothing(ordered, project, checklist, named):
    before = project.text("t/CHECKLIST.json"), project.text("t/TASK.json")
    assert named in await ordered.refusal("write_checklist", task_id="t", checklist=checklist)
    assert (project.text("t/CHECKLIST.json"), project.text("t/TASK.json")) == before


async def test_an_added_item_may_wait_and_removing_what_it_waits_for_frees_it(agent):
    await agent.prepare("t", "One")
    await agent.refusal("add_checklist_item", task_id="t", task_label="Two", after=["Zero"])
    await agent.call("add_checklist_item", task_id="t", task_label="Two", after=["one"], detail="Second half.")
    await agent.refusal("claim_checklist_item", task_id="t", agent="ann", task_label="Two")

    await agent.call("remove_checklist_item", task_id="t", task_label="One")

    assert "Second half." in await claim(agent)


async def test_an_item_that_was_given_back_goes_behind_the_others(ordered):
    await claim(ordered)
    await ordered.set_item("t", "Parser", "pending", notes="No time.")
    assert "item 'Docs'" in await claim(ordered)
    assert "item 'Parser'" in await claim(ordered)


async def test_replaced_notes_are_kept_and_shown_to_the_next_holder(agent, project):
    await agent.prepare("t", "Fix")
    for status, notes in [("pending", "The spec."), ("done", "Ran the tests."), ("pending", "Fails when empty.")]:
        await agent.set_item("t", "Fix", status, notes=notes)

    reply = await claim(agent)

    assert "Earlier notes: The spec.\nEarlier notes: Ran the tests.\nNotes: Fails when empty." in reply
    assert project.json("t/CHECKLIST.json")[0]["notes"] == "Fails when empty."


async def test_a_rewrite_or_a_removal_loses_no_notes(agent, project):
    await agent.prepare("t", "One", "Two")
    await agent.set_item("t", "One", "done", notes="First evidence.")
    await agent.set_item("t", "Two", "done", notes="Second evidence.")
    await agent.call("remove_checklist_item", task_id="t", task_label="Two")
    await agent.call("write_checklist", task_id="t", checklist=[{"label": "Other"}])
    journal = json.dumps(project.json("t/TASK.json")["journal"])
    assert "First evidence." in journal
    assert "Second evidence." in journal


async def test_changing_an_item_that_someone_holds_names_them(ordered):
    await claim(ordered, "ann")
    await claim(ordered, "bob")
    assert "ann" in await ordered.set_item("t", "Parser", "pending")
    assert "bob" in await ordered.call("write_checklist", task_id="t", checklist=[{"label": "Other"}])


async def test_a_label_that_is_edited_by_hand_keeps_its_order_or_draws_a_warning(ordered, project):
    text = project.text("t/CHECKLIST.json")
    project.put("t/CHECKLIST.json", text.replace('"Parser"', '"parser "').replace("Use it", "USE IT"))
    assert "waits for" in await ordered.refusal("claim_checklist_item", task_id="t", agent="ann", task_label="USE IT")
    assert "checklist lacks" not in await ordered.call("resume_task")

    project.put("t/CHECKLIST.json", text.replace('"Parser"', '"Write the parser"'))
    assert "names 'Parser', which the checklist lacks" in await ordered.call("resume_task")
