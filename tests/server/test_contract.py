"""The nine tools keep the words and files of taskflow-mcp 0.1.0, on both protocol revisions."""

import pytest

pytestmark = pytest.mark.anyio

REVISIONS = {"2026-07-28": {}, "2025-11-25": {"mode": "legacy"}}
CHECKLIST = ".tasks/t/CHECKLIST.json"


@pytest.fixture(params=REVISIONS)
async def agent(project, request):
    async with project.connect(**REVISIONS[request.param]) as connected:
        yield connected


def headline(reply):
    return reply.partition("\n")[0]


@pytest.mark.parametrize("revision", REVISIONS)
async def test_all_nine_tools_work_over_stdio(project, revision):
    item = {"task_id": "t", "task_label": "Fix it"}
    steps = [
        ("write_investigation", {"task_id": "t", "content": "Why"}, "Wrote .tasks/t/INVESTIGATION.md"),
        ("read_investigation", {"task_id": "t"}, "Why"),
        ("write_solution_plan", {"task_id": "t", "content": "How"}, "Wrote .tasks/t/SOLUTION_PLAN.md"),
        ("read_solution_plan", {"task_id": "t"}, "How"),
        ("write_checklist", {"task_id": "t", "checklist": []}, f"Wrote {CHECKLIST}"),
        ("add_checklist_item", item, f"Added item 'Fix it' to {CHECKLIST}"),
        ("set_checklist_item_status", item | {"status": "done"}, f"Updated item 'Fix it' in {CHECKLIST}"),
        ("remove_checklist_item", item, f"Removed item 'Fix it' from {CHECKLIST}"),
        ("read_checklist", {"task_id": "t"}, "[]"),
    ]
    async with project.spawn(**REVISIONS[revision]) as agent:
        assert agent.client.protocol_version == revision
        for tool, arguments, expected in steps:
            assert headline(await agent.call(tool, **arguments)) == expected
    assert [entry["tool"] for entry in project.log()] == [tool for tool, _, _ in steps]


async def test_omitted_content_writes_the_template(project, agent):
    for tool in ("write_investigation", "write_solution_plan", "write_checklist"):
        await agent.call(tool, task_id="t")
    assert project.text("t/INVESTIGATION.md") == "# Investigation\n\n"
    assert project.text("t/SOLUTION_PLAN.md") == "# Solution Plan\n\n"
    assert project.text("t/CHECKLIST.json") == "[]"


async def test_omitted_content_keeps_an_existing_document_and_says_so(agent):
    await agent.prepare("t", "a")
    for document in ("investigation", "solution_plan", "checklist"):
        before = await agent.call(f"read_{document}", task_id="t")
        assert (await agent.call(f"write_{document}", task_id="t")).startswith("Kept")
        assert await agent.call(f"read_{document}", task_id="t") == before


async def test_documents_are_stored_and_read_exactly_as_written(project, agent):
    for content in [
        "",
        "no newline",
        "\ufeffa\r\nb\rc\n\n",
        "  修复 🎉 e\u0301\t\x00\u2028",
        '{"a": 1}',
        "null",
        "[1]",
    ]:
        for document, file in (("investigation", "INVESTIGATION.md"), ("solution_plan", "SOLUTION_PLAN.md")):
            await agent.call(f"write_{document}", task_id="t", content=content)
            assert project.text(f"t/{file}") == content
            assert await agent.call(f"read_{document}", task_id="t") == content


async def test_a_new_item_is_pending_with_null_notes_in_readable_json(project, agent):
    await agent.prepare("t")
    await agent.call("add_checklist_item", task_id="t", task_label="Café 🎉")
    expected = '[\n  {\n    "label": "Café 🎉",\n    "status": "pending",\n    "notes": null\n  }\n]'
    assert project.text("t/CHECKLIST.json") == expected
    assert await agent.call("read_checklist", task_id="t") == expected


async def test_the_phases_come_in_order(project, agent):
    no_investigation = await agent.refusal("write_solution_plan", task_id="t", content="How")
    assert no_investigation.startswith("Cannot write SOLUTION_PLAN.md without INVESTIGATION.md")
    assert "write_investigation" in no_investigation
    assert not (project.store / "t").exists()

    await agent.call("write_investigation", task_id="t")
    no_plan = await agent.refusal("write_checklist", task_id="t", checklist=[])
    assert no_plan.startswith("Cannot write CHECKLIST.json without SOLUTION_PLAN.md")
    assert "write_solution_plan" in no_plan
    assert not (project.store / "t/CHECKLIST.json").exists()


async def test_a_missing_document_is_named_with_the_tool_that_writes_it(agent):
    for tool, arguments, file, writer in [
        ("read_investigation", {}, "INVESTIGATION.md", "write_investigation"),
        ("read_solution_plan", {}, "SOLUTION_PLAN.md", "write_solution_plan"),
        ("read_checklist", {}, "CHECKLIST.json", "write_checklist"),
        ("add_checklist_item", {"task_label": "a"}, "CHECKLIST.json", "write_checklist"),
        ("remove_checklist_item", {"task_label": "a"}, "CHECKLIST.json", "write_checklist"),
        ("set_checklist_item_status", {"task_label": "a", "status": "done"}, "CHECKLIST.json", "write_checklist"),
    ]:
        refusal = await agent.refusal(tool, task_id="t", **arguments)
        assert refusal.startswith(f"{file} not found")
        assert writer in refusal


async def test_other_errors_start_with_the_familiar_words(project, agent):
    await agent.prepare("t", "a")
    before = project.text("t/CHECKLIST.json")
    invalid_status = "Invalid status; must be one of: pending, in-progress, done"
    for tool, arguments, words in [
        ("add_checklist_item", {"task_label": "a"}, "Checklist item already exists with this label"),
        ("remove_checklist_item", {"task_label": "b"}, "Checklist item not found"),
        ("set_checklist_item_status", {"task_label": "b", "status": "done"}, "Checklist item not found"),
        ("set_checklist_item_status", {"task_label": "a", "status": "finished"}, invalid_status),
        ("write_checklist", {"checklist": [{"label": "a", "status": "finished"}]}, invalid_status),
        ("write_plan", {}, "Unknown tool"),
    ]:
        assert (await agent.refusal(tool, task_id="t", **arguments)).startswith(words)
    assert project.text("t/CHECKLIST.json") == before


async def test_a_reply_is_one_block_of_plain_text(agent):
    await agent.prepare("t", "a")
    result = await agent.client.call_tool("read_checklist", {"task_id": "t"})
    assert result.structured_content is None
    assert [block.type for block in result.content] == ["text"]
