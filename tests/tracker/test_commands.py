import pytest

pytestmark = pytest.mark.anyio


async def test_add_and_edit_set_the_fields_that_agents_see(agent, project):
    project.cli("add", "First")
    options = "-p high -t bug -t ui --depends-on first --due 2027-03-31 --estimate 30 -d Hangs."
    assert "'fix-login'" in project.cli("add", "Fix", "login", *options.split())
    project.cli("edit", "fix-login", "-t", "auth", "--remove-tag", "bug", "--append", "Often.", "--depends-on", "")
    task = await agent.data("get_task", task_id="fix-login")
    assert (task["priority"], task["due_date"], task["estimated_minutes"]) == ("high", "2027-03-31", 30)
    assert (task["tags"], task["description"], task.get("dependencies")) == (["ui", "auth"], "Hangs.\n\nOften.", None)
    assert [entry["tool"] for entry in project.log()][:3] == ["add", "add", "edit"]


async def test_add_and_edit_obey_the_table_and_the_gate(agent, project, state):
    await agent.prepare("t", "a")
    project.configure("gates.approval = true")
    before = await state()
    assert "approved plan" in project.cli("add", "New", "--status", "done", status=1)
    assert "Not done" in project.cli("edit", "t", "--title", "New", "--status", "done", status=1)
    assert "only to" in project.cli("edit", "t", "--title", "New", "--status", "not_started", status=1)
    assert "at least one option" in project.cli("edit", "t", status=2)
    assert await state() == before
    assert "Dropped" in project.cli("edit", "t", "--status", "dropped", "-m", "Not a bug")


async def test_report_draws_time_by_day_and_project(agent, project, worked):
    await agent.call("create_project", name="Web")
    await agent.call("create_task", title="T", project_id="web")
    worked("t", "2024-05-06T23:00", "2024-05-07T02:00")
    lines = project.cli("report", "--from", "2024-05-01").splitlines()
    bars = {" ".join(line.split()[:-1]): line.count("█") for line in lines if "█" in line}
    assert bars == {"2024-05-06 1 h 00 min": 15, "2024-05-07 2 h 00 min": 30, "Web 3 h 00 min": 30}
    by_week = project.cli_data("report", "--to", "2024-05-06", "--by", "week")
    assert by_week["timeline"] == [{"period": "2024-W19", "total_seconds": 3600}]
    assert "14 days: 0 s" in project.cli("report")


async def test_inbox_shows_open_questions_and_news_without_control_codes(agent, project):
    await agent.call("create_task", title="T", status="blocked")
    await agent.call("ask_user", question="Which\x1b[2J?", context="Both work.", choices=["Old", "New"], task_id="t")
    shown = project.cli("inbox")
    assert all(text in shown for text in ("Question 1 on 't'", "Which\ufffd[2J?", "Both work.", "Old | New", "blocked"))
    project.cli("answer", "1", "the", "new", "one")
    assert "No open questions" in project.cli("inbox")
    assert project.cli_data("inbox", "--all")["messages"][0]["response"] == "the new one"


def test_looking_and_failing_create_no_store(project):
    project.cli("inbox")
    project.cli("report")
    project.cli("answer", "1", "Yes", status=1)
    assert not project.store.exists()
