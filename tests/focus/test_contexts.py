import pytest
from focus.harness import WAYS_OUT, in_memory, over_stdio

pytestmark = pytest.mark.anyio

NOTES = {"notes_create", "notes_list", "notes_search", "notes_open_tagging", *WAYS_OUT}
TAGGING = {"notes_add_tag", "notes_remove_tag", "notes_open_tagging", *WAYS_OUT}


async def workflows(agent):
    (tool,) = (await agent.client.list_tools()).tools
    return set(tool.input_schema["properties"]["workflow"]["enum"])


async def test_a_client_on_the_default_revision_falls_back_and_sees_start_task_alone(project):
    async with over_stdio(project) as agent:
        assert agent.client.protocol_version == "2025-11-25"
        assert agent.client.server_capabilities.tools.list_changed
        assert await workflows(agent) == {"task", "plan", "more", "notes"}
        assert not project.store.exists()
        await agent.start("notes")
        assert (agent.tools, agent.changes) == (NOTES, 1)


async def test_a_client_that_ignores_notifications_still_gets_its_results(project):
    async with project.spawn("--focus") as agent:
        assert "notes_list" in await agent.call("start_task", workflow="notes")
        await agent.call("cancel_task")
        assert await agent.tool_names() == ["start_task"]


async def test_the_default_mode_has_no_way_to_change_its_list(project):
    async with project.connect("all", mode="legacy") as agent:
        assert not agent.client.server_capabilities.tools.list_changed
        assert not {"start_task", "cancel_task", "notes_open_tagging"} & set(await agent.tool_names())


async def test_every_context_opens_and_collapses_with_one_notification_each(project, agent):
    await agent.plan("t")
    async with in_memory(project, "all") as focused:
        contexts = await workflows(focused)
        assert contexts == {"task", "plan", "more", "notes", "queues", "refine"}
        for context in contexts:
            await focused.start(context, "t")
            assert "start_task" not in focused.tools
            await focused.call("cancel_task")
            assert focused.tools == {"start_task"}
        assert focused.changes == 2 * len(contexts)


async def test_the_queue_tools_are_there_only_when_switched_on(project, focused):
    assert "notes, plan, task" in await focused.refusal("start_task", workflow="queues")
    async with in_memory(project, "queues") as agent:
        assert 'start_task("queues")' in await agent.refusal("add_queue_item", category="simple", text="a")
        await agent.start("queues")
        assert agent.tools == {"add_queue_item", "next_queue_item", "complete_queue_item", *WAYS_OUT}
        await agent.call("add_queue_item", category="simple", text="a")
        await agent.call("complete_task")
        assert (agent.tools, agent.changes) == ({"start_task"}, 2)


async def test_the_tagging_submenu_replaces_its_parent_and_works_on_one_note(focused):
    await focused.start("notes")
    for title in "ab":
        await focused.call("notes_create", title=title, body="Text")
    await focused.refusal("notes_open_tagging", note_id="nothing")
    assert (focused.tools, focused.changes) == (NOTES, 1)

    await focused.call("notes_open_tagging", note_id="b")
    assert focused.tools == TAGGING
    await focused.call("notes_add_tag", tag="old")
    await focused.call("notes_add_tag", tag="new", note_id="")
    await focused.call("notes_remove_tag", tag="old")
    assert "notes_open_tagging without" in await focused.refusal("notes_list")
    await focused.call("notes_open_tagging")

    assert (focused.tools, focused.changes) == (NOTES, 3)
    assert [note["tags"] for note in (await focused.data("notes_list"))["notes"]] == [[], ["new"]]


async def test_leaving_from_the_submenu_forgets_its_note(project, focused):
    project.put("_notes/a.md", "Text")
    await focused.start("notes")
    await focused.call("notes_open_tagging", note_id="a")

    await focused.call("complete_task")
    await focused.start("notes")

    assert focused.tools == NOTES


@pytest.mark.parametrize(
    ("context", "tool", "way"),
    [
        (None, "write_investigation", 'Call start_task("task", task_id)'),
        (None, "list_tasks", 'start_task("task") without task_id'),
        (None, "notes_add_tag", 'start_task("notes") and notes_open_tagging'),
        (None, "cancel_task", "Call start_task"),
        (None, "start_timer", "without --focus"),
        ("notes", "start_task", "cancel_task"),
        ("notes", "notes_add_tag", "notes_open_tagging with a note_id"),
        ("task", "notes_list", 'cancel_task, then start_task("notes")'),
        ("task", "claim_checklist_item", "resume_task"),
    ],
)
async def test_a_hidden_tool_is_refused_with_the_way_to_it(project, context, tool, way):
    async with in_memory(project, "time") as agent:
        if context:
            await agent.start(context)
        assert way in await agent.refusal(tool)
    assert project.log()[-1]["tool"] == tool


async def test_each_connection_has_its_own_context(project, focused):
    await focused.start("notes")

    async with in_memory(project) as other:
        assert other.tools == {"start_task"}
        await other.start("task", "t")

    assert set(await focused.tool_names()) == NOTES
