from datetime import UTC, datetime

import pytest
from queues.harness import Queue, complete, take

pytestmark = pytest.mark.anyio


async def test_the_item_goes_to_the_archive_with_the_date_and_notes_and_the_emptied_file_stays(agent, queue):
    queue.put("* [ ] Add badges\n  - [ ] build\n")
    queue.put("# Done\n- [x] Older", "complete/simple.md")
    days = [datetime.now(UTC).astimezone().date()]

    await complete(agent, await take(agent), notes="Added.\n- [ ] Checked")

    days.append(datetime.now(UTC).astimezone().date())
    assert queue.text == ""
    assert queue.archive == (
        "# Done\n- [x] Older\n- [x] Add badges\n  - [ ] build\n  - Completed DATE: Added.\n    - [ ] Checked\n"
    )
    assert any(str(day) in (queue.folder / "complete/simple.md").read_text("utf-8") for day in days)
    assert "empty" in await agent.call("next_queue_item", category="simple")


@pytest.mark.parametrize("text", ["Fix it\n  soon", "Fix it", "- [ ] Fix it", " fix  IT ", "Fix it\r\nsoon"])
async def test_exactly_the_named_item_moves_however_a_model_spells_it(agent, queue, text):
    queue.put("- [ ] Fix it all\n- [ ] Fix it\n  soon\n- [ ] Fix\n")

    await complete(agent, text)

    assert queue.text == "- [ ] Fix it all\n- [ ] Fix\n"


async def test_an_unknown_item_or_category_is_refused_with_what_there_is(agent, queue):
    queue.put("- [ ] Add badges\n")

    assert "'Add badges'" in await agent.refusal("complete_queue_item", category="simple", text="Add badge")
    assert "'simple'" in await agent.refusal("next_queue_item", category="simpel")
    assert queue.text == "- [ ] Add badges\n"


async def test_an_item_that_the_agent_ticked_itself_is_still_archived(agent, queue):
    queue.put("- [x] a\n- [ ] b\n")

    assert (await complete(agent, "a"))["open"] == 1
    assert (queue.text, queue.archive) == ("- [ ] b\n", "- [x] a\n  - Completed DATE\n")


async def test_a_retry_does_not_double_an_item_but_one_that_recurs_is_archived_again(agent, queue):
    for times in (1, 2):
        queue.put("- [ ] Update the pins\n")
        assert "already_completed" not in await complete(agent, await take(agent))
        assert (await complete(agent, "Update the pins"))["already_completed"]
        assert (queue.text, queue.archive.count("[x]")) == ("", times)


async def test_of_two_equal_items_each_call_completes_one(agent, queue):
    queue.put("- [ ] a\n- [ ] b\n- [ ] a\n")

    await complete(agent, "a")
    assert queue.text == "- [ ] b\n- [ ] a\n"
    await complete(agent, "a")
    assert (queue.text, queue.archive.count("[x] a")) == ("- [ ] b\n", 2)


@pytest.mark.parametrize("first", ["Fix the test\n  in login.py", "Fix the test"])
async def test_a_retry_does_not_take_along_another_item_with_the_same_first_line(agent, queue, first):
    other = "- [ ] Fix the test\n  in cart.py\n"
    queue.put(f"- [ ] {first}\n{other}")
    await complete(agent, first)

    assert (await complete(agent, first))["already_completed"]
    assert queue.text == other


async def test_a_first_line_that_fits_two_items_means_the_one_that_was_taken(agent, queue):
    queue.put("- [ ] Fix\n  this\n- [ ] Fix\n  that\n")

    assert "whole text" in await agent.refusal("complete_queue_item", category="simple", text="Fix")
    await take(agent)
    await complete(agent, "Fix")
    assert queue.text == "- [ ] Fix\n  that\n"


async def test_a_full_archive_is_named_and_loses_nothing(agent, queue):
    queue.put("- [ ] a\n")
    queue.put("x" * 2**21, "complete/simple.md")

    assert "complete/simple.md" in await agent.refusal("complete_queue_item", category="simple", text="a")
    queue.put("", "complete/simple.md")
    await complete(agent, "a")
    assert (queue.text, queue.archive.count("[x] a")) == ("", 1)


async def test_a_project_from_mcp_tasks_needs_no_setting_and_keeps_its_folder_as_it_is(project):
    queue = Queue(project.root / ".mcp-tasks")
    queue.put("- [ ] Add badges\n")
    queue.put("4. Write tests first\n", "prompts/simple.md")

    async with project.spawn() as agent:
        assert "4. Write tests first" in (await agent.client.get_prompt("next-simple")).messages[0].content.text
        assert not project.store.exists()
        await complete(agent, await take(agent))
        await agent.call("add_queue_item", category="simple", text="More")

    assert queue.text == "- [ ] More\n"
    assert queue.archive.startswith("- [x] Add badges\n")
    assert [path.name for path in queue.folder.rglob("*") if path.is_file()] == ["simple.md"] * 3
    assert not (project.store / "_queues").exists()
