import os
import sys

import anyio
import pytest
from mcp import types
from queues.harness import take
from support.servers import posix_only

pytestmark = pytest.mark.anyio


async def names(agent):
    return [prompt.name for prompt in (await agent.client.list_prompts()).prompts if prompt.name.startswith("next-")]


async def prompt(agent, name="next-simple"):
    return (await agent.client.get_prompt(name)).messages[0].content.text


async def test_a_markdown_file_in_any_of_the_three_folders_makes_a_category(agent, queue):
    for name in ("tasks/a.md", "complete/a.md", "complete/b.md", "prompts/c d.md", "tasks/.e.md", "tasks/f.md~"):
        queue.put("", name)

    assert await names(agent) == ["next-a", "next-b", "next-c-d"]
    assert '"c d"' in await prompt(agent, "next-c-d")


async def test_a_category_s_instructions_replace_only_the_middle_part(agent, queue):
    queue.put("")
    default = (await prompt(agent)).split("\n## ")
    queue.put("\ufeffPay $5 to ${category}.\r\n", "prompts/simple.md")

    heading, taking, work, finishing = (await prompt(agent)).split("\n## ")

    assert [heading, taking, finishing] == [*default[:2], default[3]]
    assert work == "Do the work\n\nPay $5 to ${category}.\n"
    assert all(word in taking for word in ("next_queue_item", "write_investigation", "taskflow queue promote"))
    assert finishing.index("Commit your changes") < finishing.index("complete_queue_item")


async def test_getting_a_prompt_changes_nothing(project, agent, queue):
    queue.put("- [ ] a\n")
    before = set(project.root.rglob("*"))

    await prompt(agent)

    assert set(project.root.rglob("*")) == before
    assert await take(agent) == "a"


async def test_a_listening_client_hears_of_a_new_category(project, queue):
    queue.put("")
    async with project.spawn() as agent, agent.client.listen(prompts_list_changed=True) as changes:
        queue.put("- [ ] a\n", "tasks/docs.md")
        with anyio.fail_after(30):
            await anext(changes)
        assert await names(agent) == ["next-docs", "next-simple"]


async def test_a_client_on_the_older_revision_hears_of_each_change(project, queue):
    queue.put("")
    heard = anyio.Semaphore(0)

    async def hear(message):
        if isinstance(message, types.PromptListChangedNotification):
            heard.release()

    async with project.spawn(mode="legacy", message_handler=hear) as agent:
        assert agent.client.server_capabilities.prompts.list_changed
        assert await names(agent) == ["next-simple"]
        with anyio.fail_after(30):
            await agent.call("add_queue_item", category="docs", text="a")
            await heard.acquire()
            assert await names(agent) == ["next-docs", "next-simple"]
            (queue.folder / "tasks/simple.md").unlink()
            await heard.acquire()
            assert await names(agent) == ["next-docs"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
async def test_a_file_name_that_is_not_utf_8_does_not_hide_the_other_prompts(agent, queue):
    queue.put("")
    queue.put("", os.fsdecode(b"tasks/caf\xe9.md"))

    assert await names(agent) == ["next-simple"]


@posix_only
async def test_a_link_that_leads_out_of_the_store_is_refused_and_leaves_the_workflow_its_prompts(project, agent, queue):
    queue.put("- [ ] a\n")
    (queue.folder / "complete").symlink_to(project.root)

    assert "by a link" in await agent.refusal("complete_queue_item", category="simple", text="a")
    assert "investigate" in [each.name for each in (await agent.client.list_prompts()).prompts]
