import pytest
from support.people import set_check

pytestmark = pytest.mark.anyio


async def unread(agent):
    news = (await agent.data("list_notifications", unread_only=True))["notifications"]
    return [f"{entry['kind']} {entry['task_id']}" for entry in news]


async def test_a_question_notifies_until_it_is_settled(agent, project):
    await agent.call("create_task", title="T")
    await agent.call("ask_user", question="Which?")
    await agent.call("ask_user", question="Question 1: which?", task_id="t")
    assert await unread(agent) == ["question t", "question None"]
    project.cli("dismiss", "1")
    assert await unread(agent) == ["question t"]


async def test_a_plan_notifies_once_and_only_if_it_needs_approval(agent, project):
    await agent.plan("free")
    project.configure("gates.approval = true")
    for _ in range(2):
        await agent.plan("t")
    assert await unread(agent) == ["approval_needed t"]


async def test_a_blocked_task_notifies_by_every_route(agent):
    await agent.call("bulk_create_tasks", tasks=[{"title": "a", "status": "blocked"}, {"title": "b"}, {"title": "c"}])
    await agent.call("update_task", task_id="b", status="blocked")
    await agent.call("start_timer", task_id="c")
    await agent.call("stop_timer", task_id="c", final_status="blocked")
    assert await unread(agent) == [f"task_blocked {name}" for name in "cba"]


async def test_deleting_an_open_dependency_notifies_of_the_freed_task(agent):
    await agent.call("bulk_create_tasks", tasks=[{"title": "a"}, {"title": "b", "dependencies": ["a"]}])
    await agent.call("delete_task", task_id="a")
    assert await unread(agent) == ["task_freed b"]


async def test_a_failed_check_notifies(agent, project):
    set_check(project, "exit 3")
    await agent.call("create_task", title="T")
    await agent.refusal("complete_task", task_id="t")
    assert await unread(agent) == ["check_failed t"]
    assert "exit status 3" in await agent.call("list_notifications")


async def test_notifications_are_marked_read_and_cleared(agent):
    await agent.call("bulk_create_tasks", tasks=[{"title": name, "status": "blocked"} for name in "abc"])
    newest = (await agent.data("list_notifications"))["notifications"][0]["id"]
    await agent.call("mark_notification_read", id=newest)
    assert await unread(agent) == ["task_blocked b", "task_blocked a"]
    assert await agent.data("mark_all_notifications_read") == {"marked": 2}
    assert await unread(agent) == []
    assert await agent.data("clear_notifications") == {"cleared": 3}
    assert "not found" in await agent.refusal("mark_notification_read", id=newest)
