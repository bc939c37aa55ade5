import json

import pytest

pytestmark = pytest.mark.anyio


def tools(project, task_id):
    return [entry["tool"] for entry in project.cli_data("log", task_id)]


async def test_it_begins_with_the_creation_however_that_came_about(project):
    project.cli("add", "One")
    async with project.connect("workflow", "tracker") as agent:
        await agent.call("create_task", title="Two")
        await agent.call("bulk_create_tasks", tasks=[{"title": f"Many {number}"} for number in range(100)])
        await agent.call("add_follow_up", task_id="one", title="Later")

    found = [tools(project, task_id) for task_id in ("one", "two", "many-99", "later")]

    assert found == [["add", "add_follow_up"], ["create_task"], ["bulk_create_tasks"], ["add_follow_up"]]


@pytest.mark.parametrize("is_from_the_first_release", [False, True])
async def test_it_follows_a_task_through_the_archive_and_leaves_out_namesakes(project, is_from_the_first_release):
    async with project.connect("workflow", "tracker") as agent:
        project.cli("add", "Login")
        await agent.call("get_task", task_id="login")
        await agent.call("delete_task", task_id="login")
        await agent.call("create_task", title="Login")
        project.cli("archive", "login")
        project.cli("unarchive", "login")
        await agent.call("resume_task", task_id="login")
    if is_from_the_first_release:
        lines = (
            {key: value for key, value in line.items() if key not in ("created", "moved")} for line in project.log()
        )
        project.put("tool_actions.log", "".join(f"{json.dumps(line)}\n" for line in lines))

    assert tools(project, "login") == ["add", "get_task", "delete_task", "unarchive", "resume_task"]
    assert tools(project, "_archive/login~2") == ["create_task", "archive"]


def test_the_id_of_an_archived_task_gives_the_calls_of_the_last_one_that_had_it(project):
    for _ in range(2):
        project.cli("add", "Login")
        project.cli("archive", "login")

    assert tools(project, "login") == ["add", "archive"]
