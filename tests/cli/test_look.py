import pytest

pytestmark = pytest.mark.anyio


async def test_list_is_a_table_with_progress_and_json_for_programs(agent, project):
    await agent.prepare("修复", "a", "b")
    await agent.set_item("修复", "a", "done")
    project.put("urgent/TASK.json", '{"title": "Outage", "priority": "high", "tags": ["web"]}')
    assert project.cli("list").splitlines() == [
        "ID      PHASE        PROGRESS        FLAGS          TITLE",
        "urgent  investigate                  high priority  Outage",
        "修复    implement    █████░░░░░ 1/2",
    ]
    (task,) = project.cli_data("list", "--phase", "implement", "--status", "In Progress")
    assert (task["id"], task["progress"]) == ("修复", {"done": 1, "total": 2})
    assert [task["id"] for task in project.cli_data("list", "--tag", "web", "--ready")] == ["urgent"]


def test_reading_a_project_without_a_store_creates_nothing(project):
    assert "No tasks" in project.cli("list")
    assert "no tasks yet" in project.cli("show", status=1)
    assert project.cli_data("search", "x") == project.cli_data("log") == project.cli_data("check") == []
    assert list(project.root.iterdir()) == []


async def test_show_gives_a_person_the_whole_plan_however_long(agent, project):
    await agent.prepare("t", "a")
    await agent.call("claim_checklist_item", task_id="t", agent="ada")
    plan = "A line of the plan.\n" * 2000
    project.put("t/SOLUTION_PLAN.md", plan)
    assert plan in project.cli("show")
    task = project.cli_data("show", "t")
    assert (task["plan"], task["stale"], task["claims"]["a"]["agent"]) == (plan, ["checklist"], "ada")


async def test_search_shows_where_the_words_are(agent, project):
    await agent.plan("t")
    assert project.cli("search", "WARM", "cache").split()[4:] == ["t", "checklist", "plan", "Warm", "the", "cache."]
    assert [hit["snippet"] for hit in project.cli_data("search", "cold")] == ["The cache is cold."]


async def test_check_passes_a_sound_store_and_names_every_problem_of_another(agent, project):
    await agent.prepare("sound", "a")
    await agent.prepare("stale", "a")
    assert "No problems" in project.cli("check")
    project.configure("typo = 1")
    project.put("stale/SOLUTION_PLAN.md", "Changed")
    project.put("gap/SOLUTION_PLAN.md", "How")
    project.put("conflict/INVESTIGATION.md", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n")
    project.put("waiting/TASK.json", '{"dependencies": ["nothing"]}')
    project.put("_archive/broken/CHECKLIST.json", "[,]")
    *problems, total = project.cli("check", status=1).splitlines()
    named = [line.partition(":")[0] for line in problems]
    assert named == [".tasks/config.toml", "_archive/broken", "conflict", "gap", "stale", "waiting"]
    assert total.startswith("6 problems")


@pytest.mark.anyio
async def test_show_without_an_id_gives_the_task_that_was_just_completed(agent, project):
    await agent.prepare("t", "a", status="done")
    await agent.prepare("other", "b")
    project.commit()
    await agent.call("complete_task", task_id="t")
    assert project.cli_data("show")["id"] == "t"
    await agent.set_item("other", "b", "done")
    assert project.cli_data("show")["id"] == "other"
