import pytest

pytestmark = pytest.mark.anyio


async def test_projects_are_listed_with_counts_and_got_with_their_tasks(agent):
    web = await agent.data("create_project", name="Web shop", color="#3b82f6", description="Sell")
    await agent.call("create_project", name="Später", type="project_idea")
    batch = [{"title": "A", "project_id": web["id"]}, {"title": "B", "project_id": "Web-Shop", "status": "done"}]
    await agent.call("bulk_create_tasks", tasks=[*batch, {"title": "C"}])
    listed = (await agent.data("list_projects"))["projects"]
    assert [(p["id"], p["type"], p["task_count"], p["open_task_count"]) for p in listed] == [
        ("später", "project_idea", 0, 0),
        ("web-shop", "active_project", 2, 1),
    ]
    first = await agent.data("get_project", id=web["id"], limit=1)
    second = await agent.data("get_project", id=web["id"], cursor=first["next_cursor"])
    assert first.items() >= web.items()
    assert [task["id"] for task in first["tasks"] + second["tasks"]] == ["a", "b"]


async def test_an_update_keeps_the_id_unknown_keys_and_a_stable_key_order(agent, project):
    project.put("_projects/web.json", '\ufeff{"owner": "",\r\n"description": "Sell", "name": "Web"}')
    await agent.call("update_project", project_id="web", name="The\nshop", color="teal")
    expected = [("name", "The shop"), ("color", "teal"), ("description", "Sell"), ("owner", "")]
    assert list(project.json("_projects/web.json").items()) == expected
    assert "color" not in await agent.data("update_project", project_id="web", color="")


async def test_deleting_a_project_unlinks_its_tasks_and_keeps_them(agent, project):
    await agent.call("create_project", name="Web")
    await agent.call("bulk_create_tasks", tasks=[{"title": name, "project_id": "web"} for name in "ab"])
    await agent.call("delete_task", task_id="b")
    assert (await agent.data("delete_project", project_id="web"))["unlinked_task_count"] == 1
    for name in ("a", "_archive/b"):
        assert set(project.json(f"{name}/TASK.json")) == {"format", "title", "status"}
    assert "not found" in await agent.refusal("get_project", project_id="web")


@pytest.mark.parametrize("mistake", [{"name": " "}, {"type": "epic"}, {"color": "red;top:0"}, {"color": "#12345"}])
async def test_a_bad_field_changes_no_project(agent, state, mistake):
    await agent.call("create_project", name="Web")
    before = await state()
    await agent.refusal("create_project", **{"name": "Other"} | mistake)
    await agent.refusal("update_project", project_id="web", **mistake)
    assert await state() == before


async def test_a_project_id_reaches_no_other_file(agent, project):
    await agent.call("create_task", title="T")
    await agent.refusal("delete_project", project_id="../t/TASK")
    assert project.json("t/TASK.json")


@pytest.mark.parametrize(("text", "problem"), [('{"name": "x",}', "trailing comma"), ('{"format": 2}', "Upgrade")])
async def test_a_broken_or_newer_project_hides_no_other_and_is_left_alone(agent, project, text, problem):
    project.put("_projects/bad.json", text)
    project.put("_projects/good.json", '{"name": ""}')
    bad, good = (await agent.data("list_projects"))["projects"]
    assert problem in bad["problem"]
    assert good["name"] == "good"
    for tool in ("update_project", "delete_project"):
        assert problem in await agent.refusal(tool, project_id="bad")
    assert project.text("_projects/bad.json") == text


async def test_a_project_id_typed_in_another_case_counts_everywhere_and_a_wrong_one_gets_a_hint(agent, project):
    await agent.call("create_project", name="Shop")
    project.put("t/TASK.json", '{"project_id": "Shop"}')

    assert '"task_count":1' in await agent.call("list_projects")
    assert "in use: 'shop'" in await agent.call("list_tasks", project_id="Web Shop")
    await agent.call("delete_project", project_id="shop")
    assert "project_id" not in project.json("t/TASK.json")
