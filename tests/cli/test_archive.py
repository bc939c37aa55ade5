import pytest
from support.people import run_as_printed

pytestmark = pytest.mark.anyio


async def test_an_archived_task_is_out_of_the_way_but_can_be_read_and_brought_back(agent, project):
    await agent.plan("auth")
    await agent.plan("auth/login")
    await agent.call("write_solution_plan", task_id="auth", content="Second")
    project.cli("archive", "auth")
    assert await agent.call("list_tasks") == "1 task\nauth/login | checklist"
    assert [task["id"] for task in project.cli_data("list", "--archived")] == ["_archive/auth"]
    assert "'_archive/auth'" in await agent.refusal("resume_task", task_id="auth")
    run_as_printed(await agent.refusal("write_solution_plan", task_id="_archive/auth", content="Third"))
    assert "+Second" in project.cli("diff", "auth")


def test_a_namesake_overwrites_nothing_on_the_way_in_or_out(project):
    for text in ("First", "Second"):
        project.put("t/INVESTIGATION.md", text)
        project.cli("archive", "t")
    project.put("t/INVESTIGATION.md", "Third")
    reply = project.cli("unarchive", "t", "nothing", status=1)
    assert "A task 't' exists" in reply
    assert "The archive has no task 'nothing'" in reply
    texts = [project.text(f"{name}/INVESTIGATION.md") for name in ("_archive/t", "_archive/t~2", "t")]
    assert texts == ["First", "Second", "Third"]
