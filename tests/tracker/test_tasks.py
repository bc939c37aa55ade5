import json

import pytest

pytestmark = pytest.mark.anyio


FIELDS = {
    "title": "Fix login",
    "description": "It hangs.\n",
    "priority": "critical",
    "project_id": "web",
    "dependencies": ["first"],
    "tags": ["bug", "auth"],
    "links": ["https://example.invalid/1"],
    "due_date": "2027-03-31",
    "estimated_minutes": 90,
}


@pytest.fixture
async def login(agent):
    await agent.call("create_project", name="Web")
    await agent.call("create_task", title="First")
    return await agent.data("create_task", task_id="login", **FIELDS)


async def test_a_task_keeps_its_fields_and_shows_phase_progress_and_time(agent, project, login):
    task = await agent.data("get_task", id=login["id"])
    assert task.items() >= (FIELDS | {"status": "not_started", "phase": "investigate", "total_seconds": 0}).items()
    assert project.json("login/TASK.json").items() >= FIELDS.items()
    await agent.prepare("login", "a", "b")
    await agent.set_item("login", "a", "done")
    task = await agent.data("get_task", task_id="login")
    assert task.items() >= (FIELDS | {"phase": "implement", "progress": {"done": 1, "total": 2}}).items()


async def test_a_task_from_the_workflow_takes_a_priority_and_a_timer(agent):
    await agent.plan("auth/login")
    await agent.call("update_task", task_id="auth/login", priority="high")
    await agent.call("start_timer", task_id="auth/login")
    task = await agent.data("get_task", task_id="auth/login")
    assert (task["priority"], task["phase"], task["running"]["ended_at"]) == ("high", "checklist", None)


async def test_an_update_changes_only_what_it_names(agent, login):
    task = await agent.data("update_task", task_id="login", remove_tags=["BUG"], append_description="On Safari.")
    assert task == login | {"tags": ["auth"], "description": "It hangs.\n\nOn Safari."}


async def test_empty_values_clear_fields_and_unknown_keys_stay(agent, project, login):
    project.put("login/TASK.json", project.text("login/TASK.json").replace("{", '{"jira": "",', 1))
    empty = {key: type(value)() for key, value in FIELDS.items() if key not in ("title", "priority")}
    await agent.call("update_task", task_id="login", **empty)
    assert set(project.json("login/TASK.json")) == {"format", "title", "status", "priority", "jira"}


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        ({"title": " \n"}, "title"),
        ({"title": "x" * 1_001}, "limit"),
        ({"priority": "urgent"}, "low, medium, high, critical"),
        ({"project_id": "nowhere"}, "'web'"),
        ({"due_date": "01/02/2027"}, "due_date"),
        ({"due_date": "2027-02-30"}, "due_date"),
        ({"due_date": "2027W101"}, "due_date"),
        ({"estimated_minutes": -1}, "negative"),
        ({"description": "é" * 200_000, "links": [f"{n:02000}" for n in range(1_000)]}, "limit"),
    ],
)
async def test_a_bad_field_is_named_and_changes_nothing_not_even_the_status(agent, login, state, mistake, named):
    before = await state()
    assert named in await agent.refusal("create_task", **{"title": "New"} | mistake)
    for status in ("blocked", "done", "dropped"):
        assert named in await agent.refusal("update_task", task_id="login", status=status, reason="So", **mistake)
    assert await state() == before


@pytest.mark.parametrize("task_id", ["login", "Login", "../out", "_projects/x", "_archive/x", "con", "a/.b"])
async def test_an_id_that_is_taken_or_unsafe_is_refused(agent, login, state, task_id):
    before = await state()
    await agent.refusal("create_task", title="New", task_id=task_id)
    assert await state() == before


@pytest.mark.parametrize("tool", ["get_task", "update_task", "delete_task", "start_timer", "list_sessions"])
async def test_a_mistyped_id_is_refused_with_the_right_one(agent, project, login, tool):
    assert "'login'" in await agent.refusal(tool, task_id="logn")
    assert not (project.store / "logn").exists()


async def test_tasks_are_found_by_their_fields(agent, login):
    for wanted in ({"project_id": "web"}, {"priority": "critical"}, {"tag": "Bug"}):
        listed = await agent.call("list_tasks", **wanted)
        assert listed.startswith("1 task")
        assert "login" in listed
    for query in ("fix login", "hangs"):
        assert "login" in await agent.call("search_tasks", query=query)


async def test_a_deleted_task_takes_its_time_and_questions_to_the_archive(agent, login):
    await agent.call("start_timer", task_id="login")
    await agent.call("ask_user", question="Which browser?", task_id="login")
    archived = (await agent.data("delete_task", task_id="login"))["archived_as"]
    old = await agent.data("get_task", task_id=archived)
    assert (old["title"], old["session_count"], old["running"]) == ("Fix login", 1, None)
    assert "unarchive" in await agent.refusal("start_timer", task_id=archived)
    await agent.call("create_task", title="Login")
    assert (await agent.data("get_task", task_id="login"))["session_count"] == 0
    assert "Which browser?" not in await agent.call("resume_task", task_id="login")


async def test_activity_and_notifications_follow_a_task_into_the_archive(agent, project):
    project.configure("[gates]\napproval = true")
    await agent.plan("t")
    await agent.call("update_task_status", task_id="t", status="blocked")
    await agent.call("delete_task", task_id="t")

    assert "blocked" in await agent.call("get_activity_log", task_id="_archive/t")
    assert "blocked" not in await agent.call("get_activity_log", task_id="t")
    unread = json.loads(project.cli("inbox", "--json"))["notifications"]
    assert [(news["kind"], news["task_id"]) for news in unread] == [("task_blocked", "_archive/t")]
