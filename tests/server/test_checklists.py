"""Items, their labels and their notes."""

import pytest

pytestmark = pytest.mark.anyio


async def test_notes_stay_until_they_are_replaced_or_cleared(project, agent):
    await agent.prepare("t", "a")
    steps = [({"notes": "x"}, "x"), ({}, "x"), ({"notes": None}, "x"), ({"notes": "y"}, "y"), ({"notes": ""}, None)]
    for notes, expected in steps:
        await agent.set_item("t", "a", "done", **notes)
        assert project.json("t/CHECKLIST.json")[0]["notes"] == expected


@pytest.mark.parametrize("label", ["café menu", "  Café Menu ", "CAFE\u0301 MENU"])
async def test_a_label_matches_despite_case_outer_spaces_and_unicode_form(project, agent, label):
    await agent.prepare("t", "Other", "Café menu")
    assert (await agent.set_item("t", label, "done")).startswith("Updated item 'Café menu'")
    await agent.call("remove_checklist_item", task_id="t", task_label=label)
    assert project.json("t/CHECKLIST.json") == [{"label": "Other", "status": "pending"}]


async def test_a_label_that_fits_two_items_needs_its_exact_spelling(project, agent):
    await agent.prepare("t", "Fix API", "fix api")
    refusal = await agent.refusal("remove_checklist_item", task_id="t", task_label="FIX API")
    assert refusal.startswith("Checklist item not found")
    assert "'Fix API', 'fix api'" in refusal
    await agent.call("remove_checklist_item", task_id="t", task_label="fix api")
    assert project.json("t/CHECKLIST.json") == [{"label": "Fix API", "status": "pending"}]


async def test_a_near_miss_is_refused_with_the_closest_labels(agent):
    await agent.prepare("t", "Add a failing test", "Deploy")
    refusal = await agent.refusal("remove_checklist_item", task_id="t", task_label="Add failing tests")
    assert "'Add a failing test'" in refusal
    assert "Deploy" not in refusal


async def test_a_new_list_names_the_progress_that_it_drops(project, agent):
    await agent.prepare("t", "Finished", "Begun", "Untouched")
    await agent.set_item("t", "Finished", "done")
    await agent.set_item("t", "Begun", "in-progress")
    old = project.text("t/CHECKLIST.json")
    reply = await agent.call("write_checklist", task_id="t", checklist=[{"label": "New", "status": "pending"}])
    assert "'Finished', 'Begun'" in reply
    assert "Untouched" not in reply
    assert project.json("t/CHECKLIST.json") == [{"label": "New", "status": "pending"}]
    project.cli("restore", "t", "checklist")
    assert project.text("t/CHECKLIST.json") == old


@pytest.mark.parametrize(
    ("item", "words"),
    [
        ({"status": "done"}, ["item 2", "label"]),
        ({"label": 7, "status": "done"}, ["item 2", "label"]),
        ({"label": "b", "status": 3}, ["item 2", "'b'", "status"]),
        ({"label": "b", "status": "done", "notes": ["x"]}, ["item 2", "'b'", "notes"]),
        ({"label": "b", "status": "done", "owner": "me"}, ["item 2", "'b'", "owner"]),
        ("b", ["item 2", "object"]),
        ({"label": " ", "status": "done"}, ["label", "blank"]),
        ({"label": "a", "status": "done"}, ["already exists", "'a'"]),
    ],
)
async def test_a_wrong_item_is_refused_naming_the_item_and_the_field(project, agent, item, words):
    await agent.prepare("t")
    refusal = await agent.refusal("write_checklist", task_id="t", checklist=[{"label": "a", "status": "pending"}, item])
    assert all(word in refusal for word in words), refusal
    assert project.text("t/CHECKLIST.json") == "[]"


async def test_keys_are_stored_in_one_order_however_they_were_sent(project, agent):
    await agent.plan("t")
    await agent.call("write_checklist", task_id="t", checklist=[{"notes": "x", "status": "done", "label": "a"}])
    assert list(project.json("t/CHECKLIST.json")[0]) == ["label", "status", "notes"]


async def test_a_long_label_is_suggested_whole(agent):
    label = "Refresh the session " * 10 + "in time"
    await agent.prepare("t", label)

    assert f"'{label}'" in await agent.refusal("remove_checklist_item", task_id="t", task_label=label[:-2])
