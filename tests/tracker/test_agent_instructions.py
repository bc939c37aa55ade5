import re

import pytest

pytestmark = pytest.mark.anyio


async def test_instructions_give_role_steps_rules_transitions_and_live_counts(agent):
    await agent.call("create_project", name="Web")
    await agent.call("bulk_create_tasks", tasks=[{"title": "a"}, {"title": "b"}, {"title": "c", "status": "blocked"}])
    await agent.call("start_timer", task_id="a")
    await agent.call("ask_user", question="Which?")
    told = await agent.data("get_agent_instructions")
    assert all(told[part] for part in ("role", "startup", "rules"))
    assert told["transitions"]["blocked"] == ["not_started", "in_progress", "dropped"]
    assert [timer["task_id"] for timer in told["context"].pop("running_timers")] == ["a"]
    assert told["context"] == {
        "projects": 1,
        "tasks": 3,
        "in_progress_tasks": 1,
        "blocked_tasks": 1,
        "unread_notifications": 2,
        "pending_questions": 1,
    }


@pytest.mark.parametrize(
    ("toolset", "tool"),
    [("tracker", "create_task"), ("workflow", "resume_task"), ("time", "start_timer"), ("inbox", "ask_user")],
)
async def test_instructions_mention_only_tools_that_are_switched_on(agent, project, toolset, tool):
    async with project.connect("tracker", toolset) as fewer:
        words = set(re.findall(r"\w+", await fewer.call("get_agent_instructions")))
        assert tool in words
        assert words & set(await agent.tool_names()) <= set(await fewer.tool_names())
