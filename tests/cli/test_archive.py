import json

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
    assert "Brought back 't~2'" in reply
    assert "The archive has no task 'nothing'" in reply
    texts = [project.text(f"{name}/INVESTIGATION.md") for name in ("t~2", "_archive/t~2", "t")]
    assert texts == ["First", "Second", "Third"]


def dependencies(project, *task_ids):
    return [project.json(f"{task_id}/TASK.json").get("dependencies") for task_id in task_ids]


@pytest.fixture
def chain(project):
    """c depends on b, and b on a."""
    for task_id, earlier in {"a": [], "b": ["a"], "c": ["b"]}.items():
        project.put(f"{task_id}/TASK.json", json.dumps({"title": task_id, "dependencies": earlier}))


@pytest.mark.parametrize(("away", "back"), [("b", "b"), ("abc", "abc"), ("cba", "abc"), ("abc", "cba"), ("ba", "ba")])
def test_links_are_as_before_in_whatever_order_tasks_leave_and_return(project, chain, away, back):
    project.cli("archive", *away)
    project.cli("check")
    project.cli("unarchive", *back)

    assert dependencies(project, "b", "c") == [["a"], ["b"]]


def test_an_archived_dependency_holds_nothing_up_even_if_its_id_is_used_again(project, chain):
    project.cli("archive", "b")
    project.cli("add", "Other work", "--id", "b")
    assert "c" in [task["id"] for task in project.cli_data("list", "--ready")]

    assert "Brought back 'b~2'" in project.cli("unarchive", "b")

    assert dependencies(project, "b~2", "c") == [["a"], ["b~2"]]


async def test_dependencies_can_be_edited_while_one_is_archived(project, chain):
    project.cli("archive", "b")
    async with project.connect("tracker") as agent:
        await agent.call("update_task", task_id="c", dependencies=["_archive/b", "a"])
        await agent.refusal("update_task", task_id="a", dependencies=["_archive/b"])
