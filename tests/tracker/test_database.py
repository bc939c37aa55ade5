import pytest

pytestmark = pytest.mark.anyio


@pytest.fixture
async def database(agent, project):
    await agent.call("create_task", title="T")
    return project.store / ".local/state.db"


@pytest.mark.parametrize(
    ("damage", "remedy"), [("junk", "move that file"), ("cut", "move that file"), ("newer", "Upgrade")]
)
async def test_an_unusable_database_is_named_and_left_alone_and_tasks_still_work(
    agent, project, database, sql, damage, remedy
):
    if damage == "newer":
        sql("PRAGMA user_version = 2")
    else:
        database.write_bytes(b"junk" * 500 if damage == "junk" else database.read_bytes()[:5_000])
    before = database.read_bytes()
    for tool, arguments in {"start_timer": {"id": "t"}, "ask_user": {"question": "?"}, "get_analytics": {}}.items():
        reply = await agent.refusal(tool, **arguments)
        assert "state.db" in reply
        assert remedy in reply
    assert remedy in (await agent.data("get_agent_instructions"))["context"]["problem"]
    assert (await agent.data("get_task", task_id="t"))["status"] == "not_started"
    await agent.prepare("t", "a", status="done")
    await agent.call("resume_task")
    await agent.call("update_task_status", task_id="t", status="done")
    await agent.call("create_task", title="Other", status="blocked")
    assert database.read_bytes() == before


async def test_damage_inside_a_row_is_explained_too(agent, database, sql):
    sql("UPDATE activity SET detail = CAST(x'ff' AS TEXT)")
    assert "move that file" in await agent.refusal("get_activity_log")


async def test_a_database_that_was_moved_aside_is_kept_and_a_new_one_is_made(agent, database):
    backup = database.rename(database.with_name("state.db.bak"))
    await agent.call("start_timer", task_id="t")
    assert database.exists()
    assert backup.exists()


async def test_reading_makes_no_database(agent, project):
    for tool in ("get_agent_instructions", "get_analytics", "get_timeline", "get_activity_log", "list_notifications"):
        await agent.call(tool)
    assert not (project.store / ".local/state.db").exists()


async def test_local_state_stays_out_of_git(agent, project, database):
    await agent.call("start_timer", task_id="t")
    project.commit()
    await agent.call("ask_user", question="Which?", task_id="t")
    assert project.git("status", "--porcelain") == ""
    assert project.git("ls-files").split() == [".tasks/t/TASK.json"]
