"""Files as editors, merges and people leave them."""

import json

import pytest

pytestmark = pytest.mark.anyio

ITEMS = [{"label": "Café", "status": "done"}, {"label": "b", "status": "in-progress"}]
CLEAN = json.dumps(ITEMS, indent=2, ensure_ascii=False)
HARMLESS = {
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "capital": CLEAN.replace("done", "Done"),
    "underscore": CLEAN.replace("in-progress", "in_progress"),
    "spaces": CLEAN.replace("in-progress", "In Progress "),
}
BROKEN = {
    "conflict": ("[\n<<<<<<< HEAD\n=======\n>>>>>>> other\n]", ["line 2", "conflict"]),
    "comma in list": ('[\n{"label": "a\u2028b", "status": "done"},\n]', ["line 2", "trailing comma"]),
    "comma in item": ('[{\r\n"label": "a",\r\n"status": "done",\r\n}]', ["line 3", "trailing comma"]),
    "empty": ("", ["line 1", "empty"]),
    "cut short": ('[\n{"label": "a', ["line 2", "JSON"]),
    "code page": (CLEAN.encode("cp1252"), ["line 3", "UTF-8"]),
    "no list": ("{}", ["list"]),
    "deep": ("[" * 100_000, ["nested"]),
    "half an emoji": ('[{"label": "\\ud83d", "status": "done"}]', ["Unicode"]),
    "own status": (CLEAN.replace("done", "deferred"), ["'Café'", "deferred", "pending, in-progress, done"]),
    "items run together": ('[{"label": "a", "status": "done", "label": "b", "status": "done"}]', ['"a"', "twice"]),
}


@pytest.mark.parametrize("kind", HARMLESS)
async def test_a_harmless_difference_gives_the_result_of_the_clean_file(project, agent, kind):
    await agent.plan("t")
    project.put("t/CHECKLIST.json", HARMLESS[kind])
    assert await agent.call("read_checklist", task_id="t") == CLEAN
    assert project.text("t/CHECKLIST.json") == HARMLESS[kind]
    await agent.set_item("t", "Café", "done")
    assert project.text("t/CHECKLIST.json") == CLEAN


@pytest.mark.parametrize("kind", BROKEN)
async def test_a_broken_checklist_is_explained_and_left_alone_until_it_is_replaced(project, agent, kind):
    content, words = BROKEN[kind]
    await agent.plan("t")
    project.put("sound/INVESTIGATION.md", "Why")
    path = project.put("t/CHECKLIST.json", content)
    before = path.read_bytes()
    for tool, arguments in {
        "read_checklist": {},
        "add_checklist_item": {"task_label": "c"},
        "set_checklist_item_status": {"task_label": "b", "status": "done"},
        "remove_checklist_item": {"task_label": "b"},
    }.items():
        refusal = await agent.refusal(tool, task_id="t", **arguments)
        assert all(word in refusal for word in [".tasks/t/CHECKLIST.json", "write_checklist", *words]), refusal
    await agent.refusal("complete_task", task_id="t")
    assert path.read_bytes() == before
    assert "sound" in await agent.call("list_tasks")

    await agent.call("write_checklist", task_id="t", checklist=ITEMS)
    assert project.text("t/CHECKLIST.json") == CLEAN
    assert before in [kept.read_bytes() for kept in project.store.glob(".local/**/CHECKLIST.json/*")]


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis", "utf-16"])
async def test_markdown_in_another_encoding_asks_to_be_saved_as_utf8(project, agent, encoding):
    project.put("t/INVESTIGATION.md", "# Ошибка".encode(encoding))
    refusal = await agent.refusal("read_investigation", task_id="t")
    assert "INVESTIGATION.md" in refusal
    assert "Save the file as UTF-8" in refusal


async def test_a_checklist_on_its_own_is_still_to_be_investigated(project, agent):
    project.put("t/CHECKLIST.json", CLEAN)
    assert "t | investigate" in await agent.call("list_tasks")
    assert "INVESTIGATION.md is missing" in await agent.call("resume_task", task_id="t")
    assert "INVESTIGATION.md is missing" in await agent.set_item("t", "b", "done")
