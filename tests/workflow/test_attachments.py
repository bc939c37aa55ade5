import pytest

pytestmark = pytest.mark.anyio


async def test_other_markdown_files_are_named_searched_and_readable(project, agent):
    await agent.prepare("t", "Warm")
    await agent.call("search_tasks", query="ring buffer")
    project.put("t/DESIGN.md", "Use a ring buffer.")
    project.put("t/api notes.MD", "")
    project.put("t/trace.txt", "")

    assert "Also in .tasks/t/: 'DESIGN.md', 'api notes.MD'.\n" in await agent.call("resume_task", task_id="t")
    assert "DESIGN.md: Use a ring buffer." in await agent.call("search_tasks", query="ring buffer")
    assert (await agent.client.read_resource("taskflow://tasks/t/DESIGN.md")).contents[0].text == "Use a ring buffer."

    project.put("t/DESIGN.md", "Use a skip list....")
    assert "1 task" in await agent.call("search_tasks", query="skip list")


async def test_a_broken_one_holds_nothing_up_and_a_link_leads_nowhere(project, agent, tmp_path):
    await agent.prepare("t", "Warm", status="done")
    project.put("t/DESIGN.md", b"\xff\xfe")
    (tmp_path / "private.md").write_text("swordfish")
    (project.store / "t/LINK.md").symlink_to(tmp_path / "private.md")

    assert "0 tasks" in await agent.call("search_tasks", query="swordfish")
    assert "1 task" in await agent.call("search_tasks", query="cache")
    assert "Completed" in await agent.call("complete_task", task_id="t")
