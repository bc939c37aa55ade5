import pytest

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
async def chain(agent):
    waits = {"a": [], "b": ["a"], "c": ["a", "b"]}
    await agent.call("bulk_create_tasks", tasks=[{"title": name, "dependencies": on} for name, on in waits.items()])


async def ready(agent):
    listed = await agent.call("list_tasks", ready=True)
    return {line.split(" | ")[0].removeprefix("- ") for line in listed.splitlines() if " | " in line}


@pytest.mark.parametrize(
    ("task_id", "dependency", "named"),
    [("a", "ghost", "'ghost'"), ("a", "a", "a → a"), ("a", "b", "a → b → a"), ("a", "../x", "Invalid")],
)
async def test_a_dependency_must_exist_and_a_cycle_is_named(agent, state, task_id, dependency, named):
    before = await state()
    assert named in await agent.refusal("update_task", task_id=task_id, title="New", dependencies=[dependency])
    assert await state() == before


async def test_ready_tasks_are_open_unblocked_and_wait_for_nothing(agent):
    assert await ready(agent) == {"a"}
    await agent.call("update_task_status", task_id="a", status="dropped", reason="Superseded")
    assert await ready(agent) == {"b"}
    await agent.call("update_task_status", task_id="b", status="blocked")
    assert await ready(agent) == set()


async def test_a_waiting_task_can_be_planned_but_its_items_not_claimed(agent):
    await agent.prepare("b", "item")
    assert "depends on 'a'" in await agent.refusal("claim_checklist_item", task_id="b", agent="me")
    await agent.call("complete_task", task_id="a")
    await agent.call("claim_checklist_item", task_id="b", agent="me")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("complete_task", {}),
        ("stop_timer", {}),
        ("update_task", {"status": "done"}),
        ("update_task_status", {"status": "dropped", "reason": "Given up"}),
    ],
)
async def test_closing_a_task_names_and_notifies_of_only_those_that_it_frees(agent, tool, arguments):
    await agent.call("start_timer", task_id="a")
    assert "frees 'b'." in await agent.call(tool, task_id="a", **arguments)
    news = (await agent.data("list_notifications"))["notifications"]
    assert [(n["kind"], n["task_id"]) for n in news] == [("task_freed", "b")]


async def test_deleting_a_task_leaves_no_dependency_dangling(agent, project):
    await agent.call("delete_task", task_id="a")
    assert project.json("c/TASK.json")["dependencies"] == ["b"]
    assert await ready(agent) == {"b"}
    for name in ("a", "_archive/a"):
        await agent.refusal("update_task", task_id="b", dependencies=[name])


async def test_a_task_back_from_the_archive_has_none_dangling_either(agent, project):
    for name in "cb":
        await agent.call("delete_task", task_id=name)
    project.cli("unarchive", "c")
    assert project.json("c/TASK.json")["dependencies"] == ["a"]
